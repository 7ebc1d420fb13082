#include "lib/diagnose/search/sample.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>

#include "kernels/cpu/decode.h"
#include "lib/diagnose/pass.h"

namespace tensoreval::diagnosis {
namespace {

constexpr std::int64_t kSampleSize = 1024;
/// Tensors up to this size are loaded whole, which costs about as much as a search's single reads.
constexpr std::int64_t kHeldBytes = 4 << 20;

/// Random points, with two changes. Each group of four shares its position on one axis, so that an
/// effect that varies along an axis is detectable however long the axis is. And some points lie on
/// an edge, the only place where a shift along an axis differs from a flat shift.
Shape scattered_indices(const Shape& shape) {
  Shape axes;
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] > 1) axes.push_back(axis);
  }
  std::mt19937_64 random(element_count(shape));
  Shape flat;
  Shape index(shape.size());
  for (std::int64_t point = 0; point < kSampleSize; ++point) {
    const std::int64_t shared = axes[point / 4 % std::ssize(axes)];
    for (const std::int64_t axis : axes) {
      if (axis == shared && point % 4 != 0 && axes.size() > 1) continue;
      index[axis] = static_cast<std::int64_t>(UInt128{random()} * shape[axis] >> 64U);
    }
    const std::int64_t edge = axes[random() % axes.size()];
    if (point % 8 == 7 && edge != shared) index[edge] = point % 16 == 7 ? 0 : shape[edge] - 1;
    flat.push_back(ravel(index, shape));
  }
  std::sort(flat.begin(), flat.end());
  flat.erase(std::unique(flat.begin(), flat.end()), flat.end());
  return flat;
}

/// If nearly all of the sample is one value, as in sparse data, scans for other values to add.
void add_rare_elements(const Elements& elements,
                       std::vector<std::pair<std::int64_t, double>>& drawn) {
  constexpr std::int64_t kEnough = 48;
  constexpr std::int64_t kRuns = 256;
  constexpr std::int64_t kLongestRun = 4096;
  const double first = drawn.front().second;
  const double middle = drawn[drawn.size() / 2].second;
  const double common = first == middle ? first : drawn.back().second;
  const auto is_rare = [&](const auto& element) { return element.second != common; };
  if (std::count_if(drawn.begin(), drawn.end(), is_rare) >= kEnough) return;

  const std::int64_t count = elements.tensor().count();
  const std::int64_t runs = std::min(kRuns, divide_up(count, 64));
  for (std::int64_t run = 0; run < runs; ++run) {
    const Range range = Portion{run, run + 1, runs}.of(count);
    const std::vector<double> values =
        elements.run(range.begin, std::min(range.size(), kLongestRun));
    const auto rare = std::find_if(values.begin(), values.end(), [&](double value) {
      return value != common && std::isfinite(value);
    });
    if (rare != values.end()) drawn.emplace_back(range.begin + (rare - values.begin()), *rare);
  }
  std::sort(drawn.begin(), drawn.end());
  drawn.erase(std::unique(drawn.begin(), drawn.end()), drawn.end());
}

}  // namespace

Elements::Elements(Tensor tensor, double unit, bool seldom_read)
    : reader_(std::move(tensor)), unit_(unit) {
  const std::int64_t size = reader_.tensor().byte_count();
  if (seldom_read || size > kHeldBytes) return;
  // Unlike a vector's, these bytes are not zeroed first.
  bytes_.reset(::operator new(size), [](void* bytes) { ::operator delete(bytes); });
  held_ = reader_.read(Box::whole(reader_.tensor().shape), static_cast<std::byte*>(bytes_.get()));
}

double Elements::read_one(std::int64_t flat) const {
  alignas(double) std::array<std::byte, sizeof(double)> stored;
  return value_at(reader_.read_flat(flat, 1, stored.data()), 0);
}

std::vector<double> Elements::run(std::int64_t first, std::int64_t count) const {
  std::vector<double> values;
  if (held_.data == nullptr) {
    values = reader_.reals_flat(first, count);
  } else {
    values.resize(count);
    const double* const decoded = cpu::as_doubles(held_.from(first), count, values.data());
    if (decoded != values.data()) std::copy_n(decoded, count, values.begin());
  }
  for (double& value : values) value *= unit_;
  return values;
}

Points Points::at(Shape shape, Shape flat) {
  Shape indices(flat.size() * shape.size());
  for (std::size_t point = 0; point < flat.size(); ++point) {
    std::int64_t rest = flat[point];
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
      indices[point * shape.size() + axis] = rest % shape[axis];
    }
  }
  return {std::move(shape), std::move(flat), std::move(indices)};
}

Sample draw_sample(const Tensor& golden) {
  Shape wanted(std::min(golden.count(), kSampleSize));
  std::iota(wanted.begin(), wanted.end(), 0);
  if (golden.count() > kSampleSize) wanted = scattered_indices(golden.shape);

  const Elements elements(golden, 1);
  std::vector<std::pair<std::int64_t, double>> drawn;
  drawn.reserve(wanted.size());
  for (const std::int64_t flat : wanted) {
    if (const double value = elements.at(flat); std::isfinite(value))
      drawn.emplace_back(flat, value);
  }
  if (!drawn.empty() && golden.count() > kSampleSize) add_rare_elements(elements, drawn);

  Sample sample;
  Shape kept;
  double largest = 0;
  for (const auto& [flat, value] : drawn) {
    kept.push_back(flat);
    sample.golden.push_back(value);
    largest = std::max(largest, std::abs(value));
  }
  sample.unit = unit_for(largest);
  for (double& value : sample.golden) value *= sample.unit;
  sample.points = Points::at(golden.shape, std::move(kept));
  return sample;
}

std::vector<double> glimpse_of(const Tensor& tensor) {
  constexpr std::int64_t kRuns = 32;
  constexpr std::int64_t kRunLength = 8;
  const TensorReader reader(tensor);
  if (tensor.count() <= kRuns * kRunLength) return reader.reals_flat(0, tensor.count());
  std::minstd_rand random(1);
  std::vector<double> values;
  for (std::int64_t run = 0; run < kRuns; ++run) {
    const Range range = Portion{run, run + 1, kRuns}.of(tensor.count());
    const auto skipped = static_cast<std::int64_t>(random()) % (range.size() - kRunLength + 1);
    const std::vector<double> more = reader.reals_flat(range.begin + skipped, kRunLength);
    values.insert(values.end(), more.begin(), more.end());
  }
  return values;
}

SampledValues::SampledValues(const Sample& from, const std::vector<double>& test_values)
    : sample(&from) {
  points.reserve(test_values.size());
  golden.reserve(test_values.size());
  test.reserve(test_values.size());
  for (int point = 0; point < from.points.size(); ++point) {
    if (!std::isfinite(test_values[point])) continue;
    points.push_back(point);
    golden.push_back(from.golden[point]);
    test.push_back(test_values[point]);
  }
  if (points.empty()) return;
  // Summing offsets from the first value gives constant data an exact mean and zero scatter.
  for (const double value : golden) mean += value - golden[0];
  mean = golden[0] + mean / size();
  for (int i = 0; i < size(); ++i) {
    energy += golden[i] * golden[i];
    scatter += (golden[i] - mean) * (golden[i] - mean);
    error += (test[i] - golden[i]) * (test[i] - golden[i]);
  }
}

double SampledValues::relative(double squares) const {
  return std::sqrt(squares / energy);
}

}  // namespace tensoreval::diagnosis
