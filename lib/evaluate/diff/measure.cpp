#include "lib/evaluate/diff/measure.h"

#include <algorithm>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/evaluate/any_order/any_order.h"
#include "lib/evaluate/diff/logit_rows.h"
#include "lib/evaluate/diff/open_pair.h"
#include "lib/metrics/one_pass.h"
#include "lib/metrics/row_layout.h"

namespace tensoreval {
namespace {

StoredType stored_type(const Operand& operand, const Readings& readings) {
  return {operand.tensor.dtype, operand.tensor.affine, operand.described == Described::as_text,
          readings.own(operand.role).scale || readings.common.scale, operand.half_digit};
}

/// Ids and counts are told from measurements by an integer type on one side, or by a column of
/// text.
WholeNumberPass plan_whole_numbers(const Operand& golden, const Operand& test,
                                   const Precision& precision) {
  constexpr std::int64_t kMostColumns = 1024;
  const auto is_text = [](const Operand* side) { return side->described == Described::as_text; };
  if (precision.rounding == 0 || precision.quantisation > 0) return {};
  WholeNumberPass pass = {.largest = 0x1p53};
  bool has_integer_type = false;
  for (const Operand* side : {&golden, &test}) {
    const DType dtype = side->tensor.dtype;
    if (!side->tensor.affine.is_identity()) return {};
    has_integer_type = has_integer_type || is_integer(dtype);
    if (is_float(dtype)) {
      pass.largest = std::min(pass.largest, std::ldexp(1.0, float_format(dtype).mantissa_bits));
    }
  }
  if (has_integer_type) return {1};
  if (!is_text(&golden) && !is_text(&test)) return {};
  const Shape& shape = golden.regions.front().extent;
  if (golden.whole_columns) {
    // One line of a table: only the other lines can tell a count from a value that is whole by
    // chance.
    const std::int64_t count = golden.tensor.count();
    for (const Operand* side : {&golden, &test}) {
      if (count > kMostColumns || !side->whole_columns) return {};
      if (std::ssize(*side->whole_columns) != count || shape != Shape{count}) return {};
    }
    pass.columns = count;
    for (std::int64_t i = 0; i < count; ++i) {
      pass.left_out.push_back(!(*golden.whole_columns)[i] || !(*test.whole_columns)[i]);
    }
    return pass;
  }
  const bool is_table = shape.size() > 1 && shape.back() <= kMostColumns;
  pass.columns = is_table && golden.regions.size() == 1 ? shape.back() : 1;
  return pass;
}

/// `baseline` is paired with the same view of GOLDEN.
PassTotals compare_regions(Engine& engine, const OperandPair& pair, DiffPass pass,
                           const Operand* baseline = nullptr, const LogitPlan& logits = {}) {
  PassTotals totals;
  for (std::size_t i = 0; i < pair.golden->regions.size(); ++i) {
    const auto region_of = [i](const Operand& side) {
      return cropped(side.tensor, side.regions[i]);
    };
    pass.origin = pair.golden->regions[i].origin;
    Companions companions = {.class_axis = logits.class_axis};
    if (baseline != nullptr) companions.baseline = region_of(*baseline);
    if (!logits.passes.empty()) companions.logits = &logits.passes[i];
    totals.merge(compare_in_one_pass(engine, region_of(*pair.golden), region_of(*pair.test), pass,
                                     companions));
  }
  return totals;
}

OperandPair open_baseline(const Join& join, std::int64_t index, const DiffSettings& settings,
                          const std::string& label) {
  OperandPair pair = join.open(index, settings.readings, 2);
  if (!pair.test) fail("{}: the baseline lacks the tensor '{}'", label, join.name(index));
  const Operand& baseline = *pair.test;
  if (!baseline.unreadable.empty()) fail("{}: {}", baseline.label, baseline.unreadable);
  require_no(pair.problem);
  if (!pair.comparable) {
    fail("{}: the baseline's '{}' has the shape {}, but GOLDEN's has {}", label, join.name(index),
         shape_text(baseline.tensor.shape), shape_text(pair.golden->tensor.shape));
  }
  require_no(dtype_doubt(baseline));
  match_slices(pair, settings.any_order, join.is_set());
  return pair;
}

void measure_totals(Engine& engine, const OperandPair& pair,
                    const std::optional<OperandPair>& other, const DiffPass& pass,
                    const LogitPlan& logits, DiffMeasure& measure) {
  // A raw GOLDEN takes its type and shape from its counterpart, so it may be read in two ways.
  const bool shares_golden = other && other->golden->tensor == pair.golden->tensor &&
                             other->golden->regions == pair.golden->regions;
  PassTotals totals =
      compare_regions(engine, pair, pass, shares_golden ? &*other->test : nullptr, logits);
  if (other && !shares_golden)
    totals.baseline = compare_regions(engine, *other, baseline_pass(pass)).diff;
  measure.totals = std::move(totals.diff);
  if (totals.baseline) measure.baseline->totals = std::move(*totals.baseline);
  measure.logits = std::move(totals.logits);
}

/// A phrase that only one side has starts with that side's name.
std::vector<std::string> assumed_in_reading(const OperandPair& pair, bool has_regions) {
  const auto has = [](const Operand& side, const std::string& phrase) {
    return std::count(side.assumed.begin(), side.assumed.end(), phrase) > 0;
  };
  std::vector<std::string> phrases;
  for (const std::string& phrase : pair.golden->assumed) {
    phrases.push_back(has(*pair.test, phrase) ? phrase : "GOLDEN: " + phrase);
  }
  for (const std::string& phrase : pair.test->assumed) {
    if (!has(*pair.golden, phrase)) phrases.push_back("TEST: " + phrase);
  }
  const auto layout = has_regions ? guessed_layout_phrase(*pair.golden) : std::nullopt;
  if (layout) phrases.push_back(*layout);
  return phrases;
}

void describe_sides(const OperandPair& pair, DiffMeasure& measure) {
  const Operand& first = pair.golden ? *pair.golden : *pair.test;
  const Operand& second = pair.test ? *pair.test : *pair.golden;
  measure.comparability = pair.comparability();
  measure.shape = first.tensor.shape;
  measure.dtype = first.dtype_name;
  measure.test_shape = second.tensor.shape;
  measure.test_dtype = second.dtype_name;
  measure.dtype_is_assumed = first.dtype_is_assumed || second.dtype_is_assumed;
  for (const std::optional<Operand>* side : {&pair.golden, &pair.test}) {
    if (!*side || !(*side)->derivation) continue;
    const Derivation& derivation = *(*side)->derivation;
    measure.notes.insert(measure.notes.end(), derivation.notes.begin(), derivation.notes.end());
    if (side == &pair.test) measure.test_name = derivation.stored_name;
  }
}

std::string judge_phrase(const DiffMeasure& measure, const Tolerance& tolerance) {
  if (measure.judge() == Judge::step) return fmt::format("the step of {}", measure.test_dtype);
  if (measure.judge() == Judge::tolerance || measure.tolerance_is_explicit)
    return tolerance.assumed;
  const std::string& type = tolerance.precision.type;
  return type.empty() ? "" : "the rounding of " + type;
}

/// Sets the measure's yardstick, and returns the pass that it is judged by.
DiffPass plan_pass(const Operand& golden, const Operand& test, const GoldenScale& scale,
                   const Tolerance& tolerance, const DiffSettings& settings, DiffMeasure& measure) {
  const Shape& shape = golden.regions.front().extent;
  RowPass rows(scale, shape, tolerance.precision.smallest);
  // Regions of different widths share no columns.
  for (const Box& region : golden.regions) {
    if (rows.columns > 0 && region.extent.back() != rows.columns) rows.columns = 0;
  }
  measure.yardstick = {tolerance.precision, scale.typical_row / std::sqrt(RowLayout(shape).width()),
                       scale.rms, rows.params.unit};
  measure.tolerance_is_explicit = settings.tolerance.is_explicit();

  DiffPass pass = {.params = tolerance.params, .worst = settings.worst, .rows = rows};
  if (!measure.tolerance_is_explicit) {
    pass.whole_numbers = plan_whole_numbers(golden, test, tolerance.precision);
  }
  return pass;
}

}  // namespace

void DiffMeasure::merge(const DiffMeasure& other) {
  totals.merge(other.totals);
  if (logits && other.logits) logits->merge(*other.logits);
  if (baseline && other.baseline) baseline->totals.merge(other.baseline->totals);
}

bool DiffMeasure::has_choice_of_judge() const {
  return yardstick && yardstick->allows_error() && !checks.gates_only &&
         !checks.rule_sets_tolerance;
}

Judge DiffMeasure::judge() const {
  if (!has_choice_of_judge()) return Judge::tolerance;
  // In a trace, a baseline that is GOLDEN itself says nothing of how far a correct run may drift.
  if (baseline && !(checks.is_trace && baseline->is_exact())) return Judge::baseline;
  if (checks.is_trace) return Judge::trace;
  return steps && steps->decides ? Judge::step : Judge::tolerance;
}

DiffMeasure measure_pair(Engine& engine, const Join& join, const SideInputs& sides,
                         std::int64_t index, const DiffSettings& settings, Portion portion) {
  DiffMeasure measure = {.name = join.name(index),
                         .checks = settings.checks,
                         .place_in_run = join.place_in_run(index)};
  const OperandPair pair = open_pair(join, index, settings, measure.doubt);
  describe_sides(pair, measure);
  if (const auto suggestion = join.suggestion(index)) measure.notes.push_back(*suggestion);
  const bool are_bytes = !measure.doubt.empty();
  if (are_bytes) {
    measure.assumed = {"no dtype: raw files compared byte for byte"};
  } else if (pair.golden && pair.test) {
    measure.assumed = assumed_in_reading(pair, !settings.readings.regions.empty());
  }
  if (!pair.comparable) return measure;

  const Operand& golden = *pair.golden;
  for (const Box& region : golden.regions) measure.elements += region.count();
  if (are_bytes) {
    measure.formulas = formulas_for({}, golden.tensor, pair.test->tensor);
    measure.totals =
        compare_regions(engine, pair, {.worst = settings.worst, .portion = portion}).diff;
    return measure;
  }
  if (pair.is_masked) {
    measure.masked = golden.tensor.count() - measure.elements;
  } else if (settings.readings.mask) {
    measure.notes.emplace_back("the mask does not fit its leading axes, so all of it counts");
  }

  if (sides.baseline_label && !settings.checks.rule_sets_tolerance) {
    measure.baseline = {*sides.baseline_label};
  }
  const GoldenScale scale = measure_scale(engine, region_views(golden));
  const Tolerance tolerance =
      choose_tolerance(settings.tolerance, stored_type(golden, settings.readings),
                       stored_type(*pair.test, settings.readings), scale.rms);
  DiffPass pass = plan_pass(golden, *pair.test, scale, tolerance, settings, measure);
  pass.portion = portion;
  const std::optional<StepPlan> steps = StepPlan::of(pair, scale, pass);
  if (steps) {
    measure.steps = steps->facts();
    measure.steps->decides = settings.tolerance.is_default();
    if (measure.judge() == Judge::step) steps->widen(engine, pass);
    steps->join(pass);
  }
  measure.formulas = formulas_for(pass.params, golden.tensor, pair.test->tensor);
  measure.formulas.normalize_abs = settings.normalize_abs;
  if (std::string phrase = judge_phrase(measure, tolerance); !phrase.empty())
    measure.assumed.push_back(std::move(phrase));
  std::optional<OperandPair> baseline;
  if (measure.baseline && sides.earlier) {
    measure.baseline->earlier =
        sides.earlier->metrics_of(measure.name, measure.shape, join.is_set());
  } else if (measure.baseline) {
    baseline = open_baseline(join, index, settings, measure.baseline->label);
  }
  const LogitPlan logits =
      settings.logits ? plan_logit_rows(pair, sides.tokens, settings, portion) : LogitPlan();
  measure_totals(engine, pair, baseline, pass, logits, measure);
  if (steps) steps->measure(engine, pass, measure.totals);
  return measure;
}

}  // namespace tensoreval
