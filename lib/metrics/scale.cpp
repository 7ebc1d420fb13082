#include "lib/metrics/scale.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>

#include "kernels/cpu/decode.h"
#include "lib/metrics/row_layout.h"
#include "lib/tensor/scratch_buffer.h"
#include "lib/tensor/storage_order.h"
#include "lib/tensor/tensor_reader.h"

namespace tensoreval {
namespace {

constexpr std::int64_t kSampledValues = 1 << 16;
/// A value this many times the median magnitude is an outlier, such as a massive activation.
constexpr double kOutlier = 1000;
/// A value that is repeated many times is a mask or a fill value from this many times on.
constexpr double kFillAbove = 100;

void append_reals(const Values& stored, std::int64_t count, std::vector<double>& values) {
  values.resize(values.size() + count);
  double* const out = values.data() + values.size() - count;
  const double* const decoded = cpu::as_doubles(stored, count, out);
  if (decoded != out) std::copy_n(decoded, count, out);
}

/// Appends the values of runs of `length` elements, by their flat indices in C order.
void fetch(Engine& engine, const Tensor& tensor, const std::vector<std::int64_t>& starts,
           std::int64_t length, std::vector<double>& values) {
  if (engine.holds(tensor)) {
    return append_reals(engine.fetch_runs(tensor, starts, length), std::ssize(starts) * length,
                        values);
  }
  const TensorReader reader(tensor);
  const ScratchBuffer stored(length * size_of(tensor.dtype));
  for (const std::int64_t start : starts) {
    append_reals(reader.read_flat(start, length, stored.data()), length, values);
  }
}

/// From 0 to 1. Golden-ratio offsets keep a sample from aliasing with the period of rows or
/// channels.
double offset_of(std::int64_t index) {
  return std::fmod(0.5 + 0.6180339887498949 * static_cast<double>(index), 1.0);
}

/// A start in each of `runs` equal intervals of [0, count), with room for `length` after it.
std::vector<std::int64_t> spread(std::int64_t count, std::int64_t runs, std::int64_t length) {
  std::vector<std::int64_t> starts;
  for (std::int64_t run = 0; run < runs; ++run) {
    const std::int64_t begin = count * run / runs;
    const std::int64_t room = count * (run + 1) / runs - begin - length;
    starts.push_back(begin + static_cast<std::int64_t>(offset_of(run) * static_cast<double>(room)));
  }
  return starts;
}

/// Appends one part's share of the sample. Returns whether that is all of it, in C order.
bool sample_values(Engine& engine, const Tensor& part, std::int64_t total,
                   std::vector<double>& values) {
  const std::int64_t count = part.count();
  auto wanted = static_cast<std::int64_t>(Int128{kSampledValues} * count / total);
  if (2 * (wanted + 1) >= count) {
    fetch(engine, part, {0}, count, values);
    return true;
  }
  if (count < total) ++wanted;
  const std::int64_t runs = std::clamp<std::int64_t>(std::min(count / 16384, wanted / 128),
                                                     std::min<std::int64_t>(wanted, 64), 512);
  const std::int64_t length = (wanted + runs - 1) / runs;
  // In memory order, so that each run is a cheap read.
  fetch(engine, part.is_dense() ? part : permuted(part, axes_in_storage_order(part)),
        spread(count, runs, length), length, values);
  return false;
}

double median_of(std::vector<double>& magnitudes) {
  if (magnitudes.empty()) return 0;
  const auto middle = magnitudes.begin() + (std::ssize(magnitudes) - 1) / 2;
  std::nth_element(magnitudes.begin(), middle, magnitudes.end());
  return *middle;
}

/// That of the small magnitudes, if a wide gap parts them from those that may be masks.
double median_beside_masks(std::vector<double>& magnitudes) {
  std::vector<double> small = magnitudes;
  std::erase_if(small, [](double magnitude) { return magnitude > -kMaskLevel; });
  const double median = median_of(small);
  return median > 0 && median * kFillAbove < -kMaskLevel ? median : median_of(magnitudes);
}

struct Extremes {
  /// Larger magnitudes do not count towards the RMS.
  double largest_usual = HUGE_VAL;
  double mask_level = -HUGE_VAL;
};

/// Tells the usual values from outliers and masks, by a few hundred of them.
Extremes find_extremes(const std::vector<double>& values) {
  std::vector<double> all;
  const std::size_t step = values.size() / 512 | 1U;
  std::size_t low = 0;
  for (std::size_t i = 0; i < values.size(); i += step) {
    if (values[i] != 0 && std::isfinite(values[i])) all.push_back(std::fabs(values[i]));
    low += values[i] < kMaskLevel ? 1 : 0;
  }
  if (all.empty()) return {};

  // A fill value is the largest magnitude, many times over. It may even be the majority.
  const double largest = *std::max_element(all.begin(), all.end());
  const std::size_t looked_at = (values.size() + step - 1) / step;
  const std::size_t repeats = std::erase(all, largest);
  const double others = median_of(all);
  const bool is_filled =
      repeats >= 2 + looked_at / 100 && largest > kFillAbove * others && (others > 0 || low > 0);
  if (!is_filled) all.insert(all.end(), repeats, largest);
  // Masks that were added to scores differ a little, and may be the majority too.
  const bool has_masks = low >= 2 + looked_at / 100;
  const double median = has_masks ? median_beside_masks(all) : median_of(all);
  // A few values far below the rest are more likely massive activations, which must stay in view.
  return {std::min(kOutlier * median, is_filled ? std::nextafter(largest, 0.0) : HUGE_VAL),
          std::min(kMaskLevel, -median * kOutlier * (has_masks ? 1 : kOutlier))};
}

struct Squares {
  long double sum = 0;
  std::int64_t count = 0;

  /// Adds the finite values from `lowest` to `highest`, which lie on either side of 0.
  void add(std::span<const double> values, double lowest, double highest) {
    constexpr std::size_t kLanes = 8;
    std::array<double, kLanes> lanes = {};
    std::size_t done = 0;
    for (; done + kLanes <= values.size(); done += kLanes) {
#pragma GCC unroll 8
      for (std::size_t i = 0; i < kLanes; ++i) lanes[i] += values[done + i] * values[done + i];
    }
    // A sum in this range rules out values beyond the bounds, NaN and significant underflow.
    const double quick = std::accumulate(lanes.begin(), lanes.end(), 0.0);
    if (quick > 0x1p-900 && quick < std::min(lowest * lowest, highest * highest)) {
      sum += quick;
      count += static_cast<std::int64_t>(done);
    } else {
      done = 0;
    }
    for (const double value : values.subspan(done)) {
      if (!(value >= lowest && value <= highest && std::isfinite(value))) continue;
      sum += static_cast<long double>(value) * value;
      ++count;
    }
  }
};

/// Calls use() for each piece of `length` values; the last may be shorter.
template <class Use>
void for_each_piece(std::span<const double> values, std::size_t length, const Use& use) {
  for (std::size_t first = 0; first < values.size(); first += length) {
    use(values.subspan(first, std::min(length, values.size() - first)));
  }
}

/// The geometric mean of the norms that are not 0.
class TypicalRow {
 public:
  explicit TypicalRow(double mask_level) : mask_level_(mask_level) {}

  /// Each piece of `length` values stands for a row of `width`.
  void add(std::span<const double> values, std::int64_t length, std::int64_t width) {
    for_each_piece(values, length, [&](std::span<const double> piece) {
      Squares squares;
      squares.add(piece, mask_level_, HUGE_VAL);
      if (squares.sum == 0) return;
      int exponent = 0;
      product_ = std::frexp(product_ * squares.sum * width / length, &exponent);
      exponent_ += exponent;
      ++rows_;
    });
  }

  [[nodiscard]] double norm() const {
    if (rows_ == 0) return 0;
    const auto log = std::log2(static_cast<double>(product_)) + static_cast<double>(exponent_);
    return std::exp2(log / static_cast<double>(2 * rows_));
  }

 private:
  double mask_level_;
  long double product_ = 1;
  std::int64_t exponent_ = 0;
  std::int64_t rows_ = 0;
};

/// Reads a piece from each of up to 256 rows, spread over the part.
void sample_rows(Engine& engine, const Tensor& part, std::int64_t total, TypicalRow& typical) {
  const std::int64_t width = RowLayout(part.shape).width();
  // Where a row is scattered over the file, each element costs a read.
  const bool is_scattered = part.shape.back() > 1 && std::abs(part.strides.back()) > 64;
  const std::int64_t length = std::min<std::int64_t>(width, is_scattered ? 32 : 512);
  const std::int64_t rows = part.count() / width;
  const auto share =
      static_cast<std::int64_t>(Int128{is_scattered ? 64 : 256} * part.count() / total);
  std::vector<std::int64_t> starts = spread(rows, std::clamp<std::int64_t>(share, 1, rows), 0);
  for (std::int64_t i = 0; i < std::ssize(starts); ++i) {
    starts[i] =
        starts[i] * width + std::llround(offset_of(i) * static_cast<double>(width - length));
  }
  thread_local std::vector<double> values;
  values.clear();
  fetch(engine, part, starts, length, values);
  typical.add(values, length, width);
}

}  // namespace

GoldenScale measure_scale(Engine& engine, const std::vector<Tensor>& parts) {
  std::int64_t total = 0;
  for (const Tensor& part : parts) total += part.count();
  // Kept between calls, since fresh pages would cost more than the sums.
  thread_local std::vector<double> values;
  values.clear();
  // Where each part that was read whole begins among the values.
  std::vector<std::optional<std::size_t>> places(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::size_t place = values.size();
    if (parts[i].count() > 0 && sample_values(engine, parts[i], total, values)) places[i] = place;
  }

  const Extremes extremes = find_extremes(values);
  Squares usual;
  for_each_piece(values, 1024, [&](std::span<const double> piece) {
    usual.add(piece, std::max(kMaskLevel, -extremes.largest_usual), extremes.largest_usual);
  });
  TypicalRow typical(extremes.mask_level);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (places[i]) {
      const std::int64_t width = RowLayout(parts[i].shape).width();
      typical.add(std::span(values).subspan(*places[i], parts[i].count()), width, width);
    } else if (parts[i].count() > 0) {
      sample_rows(engine, parts[i], total, typical);
    }
  }
  return {usual.count == 0 ? 0 : static_cast<double>(std::sqrt(usual.sum / usual.count)),
          typical.norm(), extremes.mask_level};
}

}  // namespace tensoreval
