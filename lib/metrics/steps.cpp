#include "lib/metrics/steps.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/cpu/decode.h"
#include "kernels/cpu/run_sums.h"
#include "lib/engine/plan.h"
#include "lib/tensor/scratch_buffer.h"

namespace tensoreval {
namespace {

constexpr std::int64_t kLongestRun = 32;

class FloatScratch {
 public:
  explicit FloatScratch(std::int64_t count) : bytes_(count * size_of(DType::f32)) {}
  [[nodiscard]] float* data() const { return reinterpret_cast<float*>(bytes_.data()); }

  const float* decode(const Values& values, std::int64_t count) const {
    if (values.affine.is_identity()) return cpu::as_floats(values, count, data());
    for (std::int64_t i = 0; i < count; ++i) data()[i] = static_cast<float>(value_at(values, i));
    return data();
  }

 private:
  ScratchBuffer bytes_;
};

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
        // Rows of whole runs are summed together, as far as the first-level cache holds them.
        rows_(width_ % run_ == 0 ? std::max<std::int64_t>(4096 / width_, 1) : 1),
        golden_(rows_ * width_),
        test_(rows_ * width_),
        sums_(4 * rows_ * runs_) {}

  void add(const Values& golden, const Values& test, const Values* noise, StepTotals& totals) {
    const std::int64_t count = box_.count();
    for (std::int64_t first = 0; first < count; first += rows_ * width_) {
      const std::int64_t length = std::min(rows_ * width_, count - first);
      if (noise != nullptr) {
        const float* const values = golden_.decode(noise->from(first), length);
        cpu::sum_runs(values, values, length, run_, unit(), {nullptr, noises(), nullptr});
      }
      const float* const g = golden_.decode(golden.from(first), length);
      const float* const t = test_.decode(test.from(first), length);
      if (model_.column_order.empty()) sum(g, t, length);
      if (!model_.column_order.empty() || !are_errors_finite(length)) sum_with_care(g, t, length);
      for (std::int64_t row = 0; row * width_ < length; ++row)
        add_row(row * runs_, first + row * width_, noise != nullptr);
    }
    const int exponent = -2 * std::ilogb(model_.unit);
    totals.error.add(error_, exponent);
    totals.expected.add(expected_, exponent);
    totals.row.merge({worst_row_.square, box_.index_of(worst_row_.at)});
    totals.block.merge({worst_run_.square, box_.index_of(worst_run_.at)});
  }

 private:
  struct Worst {
    double square = 0;
    std::int64_t at = 0;
  };

  [[nodiscard]] float unit() const { return static_cast<float>(model_.unit); }
  [[nodiscard]] float* peaks() const { return sums_.data(); }
  [[nodiscard]] float* squares() const { return sums_.data() + rows_ * runs_; }
  [[nodiscard]] float* errors() const { return sums_.data() + 2 * rows_ * runs_; }
  [[nodiscard]] float* noises() const { return sums_.data() + 3 * rows_ * runs_; }

  void sum(const float* golden, const float* test, std::int64_t length) const {
    cpu::sum_runs(golden, test, length, run_, unit(),
                  {model_.peak_share > 0 ? peaks() : nullptr,
                   model_.rms_share > 0 ? squares() : nullptr, errors()});
  }

  [[nodiscard]] bool are_errors_finite(std::int64_t length) const {
    int others = 0;
    const float* const sums = errors();
    for (std::int64_t i = 0; i < length / width_ * runs_; ++i)
      others += sums[i] < HUGE_VALF ? 0 : 1;
    return others == 0;
  }

  /// Puts the columns in order, and leaves out NaN and infinities, which have their own check.
  void sum_with_care(const float* golden, const float* test, std::int64_t length) const {
    const FloatScratch g(length);
    const FloatScratch t(length);
    const std::vector<std::int32_t>& order = model_.column_order;
    for (std::int64_t row = 0; row < length; row += width_) {
      for (std::int64_t column = 0; column < width_; ++column) {
        const std::int64_t from = row + (order.empty() ? column : order[column]);
        const bool is_finite = std::isfinite(golden[from]) && std::isfinite(test[from]);
        g.data()[row + column] = is_finite ? golden[from] : 0;
        t.data()[row + column] = is_finite ? test[from] : 0;
      }
    }
    sum(g.data(), t.data(), length);
  }

  /// Turns the row's peaks into the expected mean square of each run's error.
  void expect(std::int64_t first, bool has_noise) const {
    float* const expected = peaks() + first;
    const auto square = [](double value) { return static_cast<float>(value * value); };
    const float peak_part = square(model_.peak_share);
    const float floor = std::max(square(model_.floor * model_.unit), 1e-30F);
    const std::int64_t per_block = model_.block >= width_ ? runs_ : model_.block / run_;
    if (peak_part == 0) std::fill_n(expected, runs_, 0.0F);
    for (std::int64_t at = 0; peak_part > 0 && per_block > 1 && at < runs_; at += per_block) {
      float* const end = expected + std::min(at + per_block, runs_);
      std::fill(expected + at, end, *std::max_element(expected + at, end));
    }
    for (std::int64_t i = 0; i < runs_; ++i)
      expected[i] = expected[i] * expected[i] * peak_part + floor;
    const auto add_part = [&](const float* sums, float share) {
      for (std::int64_t i = 0; i + 1 < runs_; ++i) expected[i] += sums[i] * (share / run_);
      expected[runs_ - 1] += sums[runs_ - 1] * (share / last_run());
    };
    if (model_.rms_share > 0) add_part(squares() + first, square(model_.rms_share));
    if (has_noise) add_part(noises() + first, 1);
  }

  [[nodiscard]] std::int64_t last_run() const { return width_ - (runs_ - 1) * run_; }

  void add_row(std::int64_t first, std::int64_t at, bool has_noise) {
    expect(first, has_noise);
    const float* const expected = peaks() + first;
    const float* const found = errors() + first;
    const double error = std::reduce(found, found + runs_, 0.0);
    const double mean = (std::reduce(expected, expected + runs_ - 1, 0.0) * run_ +
                         double{expected[runs_ - 1]} * last_run()) /
                        width_;
    error_ += error;
    expected_ += mean * width_;
    // A few values vary too much to be judged as a row, or as a whole run.
    const double square = error / (mean * std::max(width_, run_));
    if (square > worst_row_.square) worst_row_ = {square, at};

    // Methods that move weights spread the error over a row, and into its quiet blocks.
    const float least = model_.is_plain_rounding ? 0 : static_cast<float>(mean);
    const auto bar = static_cast<float>(worst_run_.square * run_);
    int above = 0;
    for (std::int64_t i = 0; i < runs_; ++i)
      above += found[i] > bar * std::max(expected[i], least) ? 1 : 0;
    for (std::int64_t i = 0; above > 0 && i < runs_; ++i) {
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
  std::int64_t rows_;
  FloatScratch golden_;
  FloatScratch test_;
  FloatScratch sums_;
  double error_ = 0;
  double expected_ = 0;
  Worst worst_row_;
  Worst worst_run_;
};

}  // namespace

void StepTotals::merge(const StepTotals& other) {
  error.merge(other.error);
  expected.merge(other.expected);
  row.merge(other.row);
  block.merge(other.block);
}

void add_steps(const Values& golden, const Values& test, const Box& box, const StepModel& model,
               StepTotals& totals) {
  if (box.count() > 0) StepMeter(model, box).add(golden, test, nullptr, totals);
}

StepTotals measure_steps(Engine& engine, const Tensor& golden, const Tensor& test,
                         const StepModel& model, Portion portion) {
  constexpr std::int64_t kLongestRow = 1 << 16;
  constexpr std::int64_t kChunkBytes = 256 << 10;
  if (golden.count() == 0) return {};
  Shape step = golden.shape;
  if (!step.empty()) {
    Shape least(step.size(), 1);
    const std::int64_t block = std::max(model.block, kLongestRun);
    const bool is_cut = step.back() > std::max(kLongestRow, block) && model.column_order.empty();
    least.back() = is_cut ? std::max(kLongestRow / block * block, block) : step.back();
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
