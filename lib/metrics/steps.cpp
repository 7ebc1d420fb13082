#include "lib/metrics/steps.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "kernels/cpu/decode.h"
#include "kernels/cpu/run_sums.h"
#include "kernels/cpu/vectorised.h"
#include "lib/engine/plan.h"
#include "lib/metrics/error_parts.h"
#include "lib/tensor/scratch_buffer.h"

namespace tensoreval {
namespace {

constexpr std::int64_t kLongestRun = 32;
/// Rows of whole runs are summed together, up to this many runs, which is all of a usual chunk.
constexpr std::int64_t kBatchRuns = 4096;

/// These are squares of ratios to the step. A run above the first is looked into, and with
/// an importance matrix one above the second.
constexpr double kSuspectRun = 3 * 3;
constexpr double kStrainedRun = 1.5 * 1.5;
/// What a method has done on purpose counts up to these, which lie just below the limits.
constexpr double kExcusedRow = 2.8 * 2.8;
constexpr double kExcusedRun = 4.5 * 4.5;
/// Chance seldom makes a systematic error, so it weighs more. That finds a doubled scale in 3 bits.
constexpr double kSystematicWeight = 1.5 * 1.5;
/// Brings a bar below the worst run so far, so that neither a tie nor rounding to f32 hides one.
constexpr double kNearly = 0.999;

class FloatScratch : public ScratchOf<float> {
 public:
  using ScratchOf::ScratchOf;

  const float* decode(const Values& values, std::int64_t count) const {
    if (values.affine.is_identity()) return cpu::as_floats(values, count, data());
    for (std::int64_t i = 0; i < count; ++i) data()[i] = static_cast<float>(value_at(values, i));
    return data();
  }
};

/// In several partial sums, which the compiler may then vectorise.
double sum_of(const float* values, std::int64_t count) {
  constexpr std::int64_t kParts = 8;
  std::array<double, kParts> parts = {};
  const std::int64_t whole = count / kParts * kParts;
  for (std::int64_t i = 0; i < whole; i += kParts) {
#pragma GCC unroll 1
    for (std::int64_t part = 0; part < kParts; ++part) parts[part] += values[i + part];
  }
  return std::reduce(parts.begin(), parts.end()) + std::reduce(values + whole, values + count, 0.0);
}

std::int64_t run_of(const StepModel& model, std::int64_t width) {
  if (model.is_plain_rounding) return 1;
  return model.peak_share == 0 || model.block >= width ? kLongestRun
                                                       : std::gcd(model.block, kLongestRun);
}

/// Measures one chunk, some rows at a time.
class StepMeter {
 public:
  StepMeter(const StepModel& model, const Box& box)
      : model_(model),
        box_(box),
        width_(box.extent.empty() ? 1 : box.extent.back()),
        run_(run_of(model, width_)),
        runs_((width_ + run_ - 1) / run_),
        runs_in_block_(model.block >= width_ ? runs_ : model.block / run_),
        last_run_(width_ - (runs_ - 1) * run_),
        rows_(width_ % run_ == 0 ? std::min(kBatchRuns / runs_ + 1, box.count() / width_) : 1),
        golden_(rows_ * width_),
        test_(rows_ * width_),
        careful_(2 * width_),
        sums_(4 * rows_ * runs_),
        request_{run_, static_cast<float>(model.unit), model.peak_share > 0 ? peaks() : nullptr,
                 model.rms_share > 0 ? squares() : nullptr, errors()} {}

  /// What the chunk's `diff` may fill in passing, to save a pass. Null if that would not serve.
  [[nodiscard]] RunRequest* request() {
    const bool is_one_batch = width_ % run_ == 0 && rows_ * width_ == box_.count();
    return is_one_batch && model_.column_order.empty() ? &request_ : nullptr;
  }

  void add(const Values& golden, const Values& test, const Values* noise, StepTotals& totals) {
    const std::int64_t count = box_.count();
    worst_run_.square = std::min(totals.block.square, kSuspectRun) * kNearly;
    for (std::int64_t first = 0; first < count; first += rows_ * width_) {
      const std::int64_t length = std::min(rows_ * width_, count - first);
      if (noise != nullptr) {
        const float* const values = golden_.decode(noise->from(first), length);
        cpu::sum_runs(values, values, length, {run_, request_.unit, nullptr, noises(), errors()});
      }
      if (model_.column_order.empty() && !request_.is_met) {
        cpu::sum_runs(golden_.decode(golden.from(first), length),
                      test_.decode(test.from(first), length), length, request_);
      }
      cpu::vectorised([&] {
        for (std::int64_t row = 0, at = first; at < first + length; ++row, at += width_)
          add_row(golden.from(at), test.from(at), row * runs_, at, noise != nullptr);
      });
    }
    const int exponent = -2 * std::ilogb(model_.unit);
    totals.error.add(error_, exponent);
    totals.expected.add(expected_, exponent);
    totals.row.merge({worst_row_.square, box_.index_of(worst_row_.at)});
    totals.block.merge({worst_run_.square, box_.index_of(worst_run_.at)});
    for (const auto& [column, runs] : strained_) totals.strained[column].merge(runs);
    if (box_.origin.empty() || box_.origin.back() == 0) totals.rows += count / width_;
  }

 private:
  struct Worst {
    double square = 0;
    std::int64_t at = 0;
  };

  [[nodiscard]] float* peaks() const { return sums_.data(); }
  [[nodiscard]] float* squares() const { return sums_.data() + rows_ * runs_; }
  [[nodiscard]] float* errors() const { return sums_.data() + 2 * rows_ * runs_; }
  [[nodiscard]] float* noises() const { return sums_.data() + 3 * rows_ * runs_; }

  /// Sums a row whose runs start at `first`, with its columns in order, and without NaN and
  /// infinities, which have their own check. The two sides become the copies that it has summed.
  [[gnu::noinline]] void sum_with_care(Values& stored_golden, Values& stored_test,
                                       std::int64_t first) const {
    const float* const golden = golden_.decode(stored_golden, width_);
    const float* const test = test_.decode(stored_test, width_);
    float* const g = careful_.data();
    float* const t = g + width_;
    const std::vector<std::int32_t>& order = model_.column_order;
    for (std::int64_t column = 0; column < width_; ++column) {
      const std::int64_t from = order.empty() ? column : order[column];
      const bool is_finite = std::isfinite(golden[from]) && std::isfinite(test[from]);
      g[column] = is_finite ? golden[from] : 0;
      t[column] = is_finite ? test[from] : 0;
    }
    stored_golden = {g, DType::f32, {}};
    stored_test = {t, DType::f32, {}};
    cpu::sum_runs(g, t, width_, request_.from(first * run_));
  }

  /// Turns the row's peaks into the expected mean square of each run's error.
  void expect(std::int64_t first, bool has_noise) const {
    float* const expected = peaks() + first;
    const auto square = [](double value) { return static_cast<float>(value * value); };
    const float peak_part = square(model_.peak_share);
    const float floor = std::max(square(model_.floor * model_.unit), 1e-30F);
    if (peak_part == 0) std::fill_n(expected, runs_, 0.0F);
    for (std::int64_t at = 0; peak_part > 0 && runs_in_block_ > 1 && at < runs_;
         at += runs_in_block_) {
      float* const end = expected + std::min(at + runs_in_block_, runs_);
      std::fill(expected + at, end, *std::max_element(expected + at, end));
    }
    for (std::int64_t i = 0; i < runs_; ++i)
      expected[i] = expected[i] * expected[i] * peak_part + floor;
    const auto add_part = [&](const float* sums, float share) {
      for (std::int64_t i = 0; i + 1 < runs_; ++i) expected[i] += sums[i] * (share / run_);
      expected[runs_ - 1] += sums[runs_ - 1] * (share / last_run_);
    };
    if (model_.rms_share > 0) add_part(squares() + first, square(model_.rms_share));
    if (has_noise) add_part(noises() + first, 1);
  }

  [[nodiscard]] double suspect_square() const {
    return model_.may_sacrifice ? kStrainedRun : kSuspectRun;
  }

  /// Replaces the error of each run that stands out by what counts against it, and returns the same
  /// for the row, which starts at `at`. `mean` is the mean square that is expected of it.
  [[gnu::noinline]] double look_into(const Values& stored_golden, const Values& stored_test,
                                     std::int64_t first, std::int64_t at, double mean) {
    const float* const golden = golden_.decode(stored_golden, width_);
    const float* const test = test_.decode(stored_test, width_);
    std::vector<ErrorParts> runs(runs_);
    ErrorParts row;
    double scatter = 0;
    for (std::int64_t i = 0; i < runs_; ++i) {
      for (std::int64_t j = i * run_; j < std::min((i + 1) * run_, width_); ++j)
        runs[i].add(golden[j] * model_.unit, (double{test[j]} - golden[j]) * model_.unit);
      row.merge(runs[i]);
      scatter += (runs[i].total() - runs[i].systematic()) / width_;
    }
    double error = 0;
    for (std::int64_t i = 0; i < runs_; ++i) {
      float& found = errors()[first + i];
      const double own = std::max<double>(peaks()[first + i], mean);
      const double excused = kExcusedRun * own * run_;
      error += model_.may_sacrifice ? std::min<double>(found, excused) : found;
      if (found <= suspect_square() * own * run_) continue;
      double counted =
          std::max(model_.may_move ? std::min<double>(found, excused) : found,
                   kSystematicWeight * runs[i].systematic() * own / std::max(own, scatter));
      if (model_.may_sacrifice) {
        strained_[(box_.origin.empty() ? 0 : box_.origin.back()) + i * run_].merge(
            {1, runs[i].is_lost() ? 1 : 0, {counted / (own * run_), box_.index_of(at + i * run_)}});
        counted = std::min(counted, excused);
      }
      found = static_cast<float>(counted);
    }
    if (!model_.may_move) return error;
    return std::min(error, std::max(kExcusedRow * mean * width_, row.systematic()));
  }

  void add_row(Values golden, Values test, std::int64_t first, std::int64_t at, bool has_noise) {
    const float* const found = errors() + first;
    double error = model_.column_order.empty() ? sum_of(found, runs_) : HUGE_VAL;
    if (!is_finite(error)) {
      sum_with_care(golden, test, first);
      error = sum_of(found, runs_);
    }
    expect(first, has_noise);
    const float* const expected = peaks() + first;
    const std::int64_t whole = last_run_ == run_ ? runs_ : runs_ - 1;
    const double rest = whole < runs_ ? double{expected[whole]} * last_run_ : 0;
    const double mean = (sum_of(expected, whole) * run_ + rest) / width_;
    // Methods that move weights spread the error over a row, and into its quiet blocks.
    const float least = model_.is_plain_rounding ? 0 : static_cast<float>(mean);
    const auto any_above = [&](double square) {
      const auto bar = static_cast<float>(square * run_);
      int above = 0;
      for (std::int64_t i = 0; i < runs_; ++i)
        above += found[i] > bar * std::max(expected[i], least) ? 1 : 0;
      return above > 0;
    };
    const bool stands_out = any_above(std::min(suspect_square(), worst_run_.square) * kNearly);
    if (!model_.is_plain_rounding && error < HUGE_VAL &&
        (error > kExcusedRow * mean * width_ || (stands_out && any_above(suspect_square()))))
      error = look_into(golden, test, first, at, mean);
    error_ += error;
    expected_ += mean * width_;
    // A few values vary too much to be judged as a row, or as a whole run.
    const double square = error / (mean * std::max(width_, run_));
    if (square > worst_row_.square) worst_row_ = {square, at};

    if (!stands_out || !any_above(worst_run_.square * kNearly)) return;
    for (std::int64_t i = 0; i < runs_; ++i) {
      const double own = found[i] / (double{std::max(expected[i], least)} * run_);
      const std::int64_t column = i * run_;
      if (own > worst_run_.square)
        worst_run_ = {own,
                      at + (model_.column_order.empty() ? column : model_.column_order[column])};
    }
  }

  const StepModel& model_;
  const Box& box_;
  std::int64_t width_;
  std::int64_t run_;
  std::int64_t runs_;
  std::int64_t runs_in_block_;
  std::int64_t last_run_;
  std::int64_t rows_;
  FloatScratch golden_;
  FloatScratch test_;
  FloatScratch careful_;
  FloatScratch sums_;
  RunRequest request_;
  double error_ = 0;
  double expected_ = 0;
  Worst worst_row_;
  Worst worst_run_;
  std::map<std::int64_t, StrainedRuns> strained_;
};

}  // namespace

void StepTotals::merge(const StepTotals& other) {
  error.merge(other.error);
  expected.merge(other.expected);
  row.merge(other.row);
  block.merge(other.block);
  for (const auto& [column, runs] : other.strained) strained[column].merge(runs);
  rows += other.rows;
}

WorstStep StepTotals::worst_block() const {
  WorstStep worst = block;
  for (const auto& [column, runs] : strained) {
    const bool is_sacrifice =
        runs.count >= std::max<std::int64_t>(rows / 100, 4) && runs.lost < rows / 4;
    if (!is_sacrifice) worst.merge(runs.worst);
  }
  return worst;
}

std::vector<Shape*> StepTotals::indices() {
  std::vector<Shape*> all = {&row.index, &block.index};
  for (auto& [column, runs] : strained) all.push_back(&runs.worst.index);
  std::erase_if(all, [](const Shape* index) { return index->empty(); });
  return all;
}

void add_steps(const Box& box, const StepModel& model, StepTotals& totals,
               const std::function<std::pair<Values, Values>(RunRequest*)>& compare) {
  StepMeter meter(model, box);
  const auto [golden, test] = compare(meter.request());
  meter.add(golden, test, nullptr, totals);
}

StepTotals measure_steps(Engine& engine, const Tensor& golden, const Tensor& test,
                         const StepModel& model, Portion portion) {
  constexpr std::int64_t kLongestPiece = 1 << 16;
  constexpr std::int64_t kChunkBytes = 256 << 10;
  if (golden.count() == 0) return {};
  Shape step = golden.shape;
  if (!step.empty()) {
    Shape least(step.size(), 1);
    const std::int64_t block = std::max(model.block, kLongestRun);
    const bool is_cut = step.back() > std::max(kLongestPiece, block) && model.column_order.empty();
    least.back() = is_cut ? std::max(kLongestPiece / block * block, block) : step.back();
    step = plan_chunks({&golden, &test}, kChunkBytes, least).step();
    step.back() = least.back();
  }
  const ChunkPlan plan(golden.shape, step);
  const TensorReader golden_reader(golden);
  const TensorReader test_reader(test);
  const std::optional<TensorReader> noise_reader(model.noise);
  return engine.reduce(portion.of(plan.count()), StepTotals(), [&](auto chunk, StepTotals& totals) {
    const Box box = plan.box(chunk);
    const ScratchBuffer bytes(noise_reader ? box.count() * size_of(DType::f32) : 0);
    const Values noise = noise_reader ? noise_reader->read(box, bytes.data()) : Values();
    StepMeter(model, box)
        .add(engine.load(0, golden_reader, box), engine.load(1, test_reader, box),
             noise_reader ? &noise : nullptr, totals);
  });
}

}  // namespace tensoreval
