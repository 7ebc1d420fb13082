#include "lib/evaluate/diff/quantised.h"

#include <algorithm>
#include <cmath>

#include "lib/base/parse.h"
#include "lib/evaluate/diff/guards.h"
#include "lib/tensor/storage_order.h"

namespace tensoreval {
namespace {

constexpr double kTensorSteps = 2;
/// GPTQ trades error in the weights for less in the outputs.
constexpr double kMovedTensorSteps = 2.5;
constexpr double kRowSteps = 3;
constexpr double kBlockSteps = 5;
/// Half a step is the square root of 3, and GOLDEN's own rounding adds to it.
constexpr double kElementSteps = 2;

bool have_one_format(const Quantisation* golden, const Quantisation& test) {
  return golden != nullptr && lower_case(golden->name) == lower_case(test.name) &&
         golden->block == test.block;
}

long double expected_squares(const StepFacts& facts, const DiffTotals& totals) {
  const long double expected = totals.steps.expected.value();
  if (facts.coarsest_share == 0) return expected;
  const long double most =
      std::hypot(facts.coarsest_share * totals.state.max_abs_golden, facts.floor);
  return std::min(expected, most * most * totals.elements);
}

}  // namespace

std::optional<StepPlan> StepPlan::of(const OperandPair& pair, const GoldenScale& scale,
                                     const DiffPass& pass) {
  const Quantisation* const format = pair.test->quantisation.get();
  if (format == nullptr || have_one_format(pair.golden->quantisation.get(), *format))
    return std::nullopt;
  StepPlan plan(pair, scale.rms);
  const Tensor& test = pair.test->tensor;
  // Scales that underflow excuse the small values of a tensor, and never its usual ones.
  const double floor =
      std::clamp(format->floor() * std::fabs(test.affine.scale), 1e-6 * scale.rms, 0.1 * scale.rms);
  plan.model_ = {.block = test.shape.empty() ? 1 : test.shape.back(),
                 .peak_share = format->peak_share,
                 .rms_share = format->rms_share,
                 .floor = floor,
                 .is_plain_rounding = format->is_plain_rounding,
                 .may_sacrifice = format->may_sacrifice,
                 .may_move = format->may_move,
                 .unit = std::clamp(pass.rows->params.unit, 0x1p-100, 0x1p100)};
  plan.facts_ = {.bits_per_weight = format->bits_per_weight,
                 .floor = floor,
                 .keeps_rows = true,
                 .is_plain_rounding = format->is_plain_rounding,
                 .may_move = format->may_move};
  if (format->noise && test.source == format->values && test.count() > 0) plan.find_blocks(*format);
  if (format->is_plain_rounding) {
    const DType dtype = pair.golden->tensor.dtype;
    plan.model_.rms_share = std::max(info_of(is_float(dtype) ? dtype : DType::f32).tolerance.rtol,
                                     info_of(DType::f32).tolerance.rtol) +
                            3 * format->rms_share;
  }
  return plan;
}

/// GOLDEN's own blocks are best, since they show a scale that is too large.
void StepPlan::find_blocks(const Quantisation& quantisation) {
  const Tensor& test = pair_.test->tensor;
  const Shape axes = axes_in_storage_order(test);
  const std::int64_t row = quantisation.row;
  const std::vector<Box>& regions = pair_.test->regions;
  if (quantisation.block > 0 && permuted(test, axes).is_dense() && test.count() % row == 0 &&
      test.offset % (row * size_of(DType::f32)) == 0 && regions.size() == 1 &&
      regions.front().extent == test.shape && pair_.golden->tensor.shape == test.shape) {
    model_.block = quantisation.block;
    model_.column_order = quantisation.column_order;
    if (test.is_dense() && test.rank() > 0 && test.shape.back() == row) return;
    axes_ = axes;
    // A small row that runs across the blocks is rightly rounded to 0.
    facts_.keeps_rows = test.is_dense();
    matrix_ = {test.count() / row, row};
    return;
  }
  Tensor& noise = model_.noise.emplace(test);
  noise.source = quantisation.noise;
  noise.affine.zero_point = 0;
  // Some tools leave a bit of the range unused, which doubles the step.
  facts_.coarsest_share = 2 * std::hypot(quantisation.peak_share, quantisation.rms_share);
  if (quantisation.peak_share == 0) facts_.coarsest_share = 0;
  facts_.keeps_rows = false;
  model_.peak_share = 0;
}

void StepPlan::widen(Engine& engine, DiffPass& pass) const {
  // A block's largest value is seldom more than four times its RMS.
  const double usual = model_.noise ? measure_scale(engine, {*model_.noise}).rms
                                    : 4 * model_.peak_share * golden_rms_;
  pass.params.atol += 6 * std::hypot(usual, model_.floor);
  pass.params.rtol += 3 * model_.rms_share;
  pass.rows->params.smallest = std::max(pass.rows->params.smallest, 4 * model_.floor);
}

void StepPlan::join(DiffPass& pass) const {
  // The pass keeps rows whole only up to the size of a chunk.
  constexpr std::int64_t kWidestRow = 1 << 15;
  const Shape& extent = pair_.test->regions.front().extent;
  if (!model_.noise && axes_.empty() && !extent.empty() && extent.back() <= kWidestRow)
    pass.steps = model_;
}

void StepPlan::measure(Engine& engine, const DiffPass& pass, DiffTotals& totals) const {
  const Operand& golden = *pair_.golden;
  const Operand& test = *pair_.test;
  for (std::size_t i = 0; !pass.steps && i < golden.regions.size(); ++i) {
    const auto view = [&](const Tensor& tensor, const Box& region) {
      return axes_.empty() ? cropped(tensor, region) : reshaped(permuted(tensor, axes_), matrix_);
    };
    StepModel model = model_;
    if (model.noise) model.noise = cropped(*model.noise, test.regions[i]);
    StepTotals own = measure_steps(engine, view(golden.tensor, golden.regions[i]),
                                   view(test.tensor, test.regions[i]), model, pass.portion);
    for (Shape* const index : own.indices()) {
      const Shape within =
          axes_.empty() ? *index
                        : unravel(ravel(*index, matrix_), permuted(test.tensor, axes_).shape);
      *index = golden.regions[i].origin;
      for (std::size_t axis = 0; axis < within.size(); ++axis)
        (*index)[axes_.empty() ? axis : axes_[axis]] += within[axis];
    }
    totals.steps.merge(own);
  }
}

void set_step_metrics(const StepFacts& facts, const DiffTotals& totals, Metrics& metrics) {
  const long double error = totals.steps.error.value();
  const long double square = error == 0 ? 0 : error / expected_squares(facts, totals);
  metrics.set(Metric::step_ratio, static_cast<double>(std::sqrt(square)));
  metrics.set(Metric::worst_row_step_ratio, std::sqrt(totals.steps.row.square));
  metrics.set(Metric::worst_block_step_ratio, std::sqrt(totals.steps.worst_block().square));
  metrics.set(Metric::bits_per_weight, facts.bits_per_weight);
}

std::vector<Gate> step_limits(const StepFacts& facts, const DiffTotals& totals,
                              const Metrics& metrics) {
  // The ratio of a handful of values varies as that of a block does.
  const bool is_small = totals.elements < 32 && !facts.is_plain_rounding;
  const double tensor_steps = facts.may_move ? kMovedTensorSteps : kTensorSteps;
  std::vector<Gate> limits = {at_most(Metric::step_ratio, is_small ? kRowSteps : tensor_steps),
                              at_most(Metric::worst_row_step_ratio, kRowSteps),
                              at_most(Metric::worst_block_step_ratio,
                                      facts.is_plain_rounding ? kElementSteps : kBlockSteps)};
  const long double energy = totals.sum_gg.value();
  if (energy == 0 || facts.is_plain_rounding) return limits;
  // With one or two bits, even zeros or another tensor lie within a few steps.
  if (facts.keeps_rows) limits.push_back({Metric::blank_rows, false, 0});
  limits.push_back({Metric::cosine, true, 0.5});
  // Rounding shrinks a tensor by up to the square of its error, clipping by a share of it, and the
  // rounding of a bf16 scale by 0.4%.
  const auto error = static_cast<double>(std::sqrt(expected_squares(facts, totals) / energy));
  const double lean = error * error + 0.4 * error + 0.004;
  limits.push_back(gain_limit(lean + 3 * gain_by_chance(totals), metrics));
  return limits;
}

std::optional<std::string> step_note(const StepTotals& totals, const std::vector<Check>& checks) {
  const auto has_failed = [&](Metric metric) {
    return std::any_of(checks.begin(), checks.end(), [&](const Check& check) {
      return check.gate.metric == metric && !check.held;
    });
  };
  if (has_failed(Metric::step_ratio)) return std::nullopt;
  if (has_failed(Metric::worst_row_step_ratio))
    return "the worst row starts at " + shape_text(totals.row.index);
  if (has_failed(Metric::worst_block_step_ratio))
    return "the worst block starts at " + shape_text(totals.worst_block().index);
  return std::nullopt;
}

}  // namespace tensoreval
