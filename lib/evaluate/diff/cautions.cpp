#include "lib/evaluate/diff/cautions.h"

#include <algorithm>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/evaluate/diff/guards.h"

namespace tensoreval {
namespace {

/// One operation stays under this many roundings, and a whole network under that many.
constexpr double kRoundingsOfOperation = 8;
constexpr double kRoundingsOfNetwork = 32;

/// Whether an all-zero TEST would surely have passed. Metrics that only another pass could give are
/// taken at their worst.
bool zeros_would_pass(const DiffMeasure& measure, const PairChecks& checks) {
  const DiffTotals& real = measure.totals;
  const double largest = real.state.max_abs_golden;
  if (largest == 0 || real.state.nonfinite_pairs > 0) return false;
  const DiffFormulas& formulas = measure.formulas;
  DiffTotals zeros;
  zeros.state.mismatches = largest > formulas.atol + formulas.rtol * largest ? real.elements : 0;
  if (!checks.pass(zeros.state, {})) return false;
  zeros.elements = real.elements;
  zeros.state.max_abs = zeros.state.max_abs_golden = largest;
  zeros.state.max_golden = real.state.max_golden;
  zeros.state.max_rel = 1;
  zeros.state.max_ulp = HUGE_VAL;
  zeros.state.atol_needed = std::max(0.0, largest - formulas.rtol * largest);
  zeros.sum_dd = zeros.sum_gg = real.sum_gg;
  zeros.sum_abs.add(static_cast<double>(std::sqrt(real.sum_gg.value() * real.elements)));
  Metrics metrics = diff_metrics(zeros, formulas);
  metrics.set(Metric::row_l2, 1.0);
  metrics.set(Metric::worst_row_l2, 1.0);
  return all_held(check_gates(checks.gates, metrics));
}

double roundings_in(const Metrics& metrics, const Yardstick& yardstick) {
  return (metrics.real(Metric::row_l2) - yardstick.reordering()) / yardstick.rounding();
}

/// Whether a few values hold nearly all of GOLDEN's norm, and hide the error of the others.
bool is_decided_by_outliers(const DiffMeasure& measure, const Metrics& metrics) {
  constexpr double kFar = 10;
  const Yardstick& yardstick = *measure.yardstick;
  const double row_l2 = metrics.real(Metric::row_l2);
  if (row_l2 > std::max(kFar * metrics.real(Metric::rel_l2), yardstick.one_operation()))
    return true;
  const long double rms = std::sqrt(measure.totals.sum_gg.value() / measure.totals.elements);
  return rms > kFar * yardstick.usual_rms && metrics.real(Metric::mismatch_percent) > 10 &&
         metrics.real(Metric::rmse) > yardstick.usual_rms / kFar;
}

/// Why a pass may be worth little.
std::optional<std::string> looseness(const DiffMeasure& measure, const PairChecks& checks,
                                     const Metrics& metrics) {
  if (zeros_would_pass(measure, checks)) {
    return fmt::format(
        "An all-zero TEST would have passed too: the checks are too loose for a GOLDEN whose "
        "largest magnitude is {:.3g}.",
        measure.totals.state.max_abs_golden);
  }
  if (!measure.yardstick || measure.totals.state.max_abs_golden == 0) return std::nullopt;
  const Yardstick& yardstick = *measure.yardstick;
  if (!checks.has_guards && is_decided_by_outliers(measure, metrics)) {
    return fmt::format(
        "A few huge values, up to {:.3g}, decide rel_l2 and cosine, and hide the error of the "
        "rest: "
        "row_l2 is {:.3g}, and {:.3g}% of the elements are outside the tolerance.",
        measure.totals.state.max_abs_golden, metrics.real(Metric::row_l2),
        metrics.real(Metric::mismatch_percent));
  }
  const double roundings = roundings_in(metrics, yardstick);
  if (checks.has_guards && yardstick.precision.rounding > 0 && roundings > kRoundingsOfOperation) {
    return fmt::format(
        "It passes, but its error is {:.3g} times the rounding of {}, which is much for one "
        "operation; --baseline FILE holds it to the error of a plain implementation.",
        roundings, yardstick.precision.type);
  }
  return std::nullopt;
}

/// A lean that neither chance nor rounding to nearest explains, as truncation gives.
std::optional<Finding> bias(const DiffMeasure& measure, const Metrics& metrics) {
  const Yardstick& yardstick = *measure.yardstick;
  const double gain = metrics.real(Metric::gain);
  const double least = std::max({6 * gain_by_chance(measure.totals), yardstick.precision.step / 8,
                                 yardstick.reordering(), yardstick.noise()});
  if (std::fabs(gain) <= least || measure.totals.state.max_ulp <= 0.5) return std::nullopt;
  return Finding{
      FindingKind::biased,
      fmt::format("TEST leans {} zero by {:.2g}% throughout, which chance cannot explain{}.",
                  gain < 0 ? "towards" : "away from", 100 * std::fabs(gain),
                  gain < 0 ? "; truncation in place of rounding does that" : ""),
      {{"gain", gain}}};
}

/// Whether no row stands out, and the error does not lean.
bool is_even(const Metrics& metrics) {
  return metrics.real(Metric::worst_row_l2) <= 8 * metrics.real(Metric::row_l2) &&
         std::fabs(metrics.real(Metric::gain)) <= 0.8 * metrics.real(Metric::rel_l2);
}

/// An even error of the size that one operation has in a coarser type than the one judged by.
std::optional<Finding> coarser_precision(const DiffMeasure& measure, const Metrics& metrics) {
  /// From rounding one input to summing in the type, in roundings. f16's range ends below bf16's.
  constexpr double kLeast = 0.6;
  constexpr double kMost = 4.8;
  constexpr std::int64_t kFewestElements = 64;
  if (!is_even(metrics) || measure.totals.elements < kFewestElements) {
    return std::nullopt;
  }
  const double error = metrics.real(Metric::row_l2);
  for (const DType dtype : {DType::f16, DType::bf16}) {
    const double rounding = info_of(dtype).rounding;
    if (rounding < 4 * measure.yardstick->rounding() || error < kLeast * rounding ||
        error > kMost * rounding) {
      continue;
    }
    // An f32 result with f16's precision most often comes from tensor cores.
    const bool is_tf32 = dtype == DType::f16;
    return Finding{
        FindingKind::precision,
        fmt::format("The error is spread evenly, and is as large as the rounding of {}. "
                    "Some step may be computed or summed in a narrower type than it should be.",
                    is_tf32 ? "tf32 or f16" : "bf16"),
        {{"dtype", is_tf32 ? "tf32" : "bf16"}}};
  }
  return std::nullopt;
}

std::optional<Finding> accumulated_rounding(const DiffMeasure& measure, const Item& item) {
  if (item.judge != Judge::tolerance || !measure.has_choice_of_judge() ||
      measure.tolerance_is_explicit) {
    return std::nullopt;
  }
  const auto is_row_guard = [](const Check& check) {
    return check.held || check.gate.metric == Metric::row_l2;
  };
  const Metrics& metrics = item.metrics;
  const double roundings = roundings_in(metrics, *measure.yardstick);
  if (roundings < 2 || roundings > kRoundingsOfNetwork || !is_even(metrics) ||
      metrics.real(Metric::max_abs) > 100 * metrics.real(Metric::rmse) ||
      !std::all_of(item.checks.begin(), item.checks.end(), is_row_guard)) {
    return std::nullopt;
  }
  return Finding{
      FindingKind::accumulated_rounding,
      fmt::format("The error is spread evenly and is {:.2g} times the rounding of {}, so it may be "
                  "only rounding that has accumulated over many operations. --baseline FILE "
                  "judges it against a plain implementation's output.",
                  roundings, measure.yardstick->precision.type)};
}

}  // namespace

void add_cautions(const DiffMeasure& measure, const PairChecks& checks, Item& item) {
  const DiffState& state = measure.totals.state;
  if (item.fails_run) {
    // Any caution so far was on what a pass would be worth.
    item.findings.clear();
  } else if (item.judge == Judge::tolerance) {
    const std::optional<Finding> lean =
        checks.has_guards ? bias(measure, item.metrics) : std::nullopt;
    if (lean) item.findings.push_back(*lean);
    if (std::optional<std::string> message = looseness(measure, checks, item.metrics)) {
      item.findings.push_back({FindingKind::loose_tolerance, std::move(*message)});
    }
  }
  const double scale = normalizing_scale(state, false);
  // Logits are often all negative, and whoever asks for them is not reading these two metrics.
  const bool matters = (!measure.logits && item.judge == Judge::tolerance) ||
                       names_metric(checks.gates, Metric::normalized_l2) ||
                       names_metric(checks.gates, Metric::normalized_max_diff);
  if (matters && !measure.formulas.normalize_abs && state.max_abs_golden > 10 * scale) {
    item.findings.push_back(
        {.kind = FindingKind::negative_golden,
         .message = fmt::format("The normalized metrics divide by {:.3g}, though GOLDEN reaches "
                                "{:.3g}.",
                                scale, -state.max_abs_golden),
         .fix = {{"normalize", "abs"}}});
  }
}

Finding poor_baseline(double error) {
  return {FindingKind::loose_tolerance,
          fmt::format("An all-zero TEST would have been within the limit too: the baseline itself "
                      "is off by {:.3g} of GOLDEN.",
                      error),
          {{"baseline_error", error}}};
}

std::optional<Finding> describe_even_error(const DiffMeasure& measure, const Item& item) {
  // Under --exact any noise fails, and its size says nothing.
  const bool is_exact = measure.formulas.atol == 0 && measure.formulas.rtol == 0;
  if (item.status != Status::fail || is_exact || !measure.yardstick ||
      measure.yardstick->precision.rounding == 0 || measure.totals.state.nonfinite_mismatches > 0 ||
      item.metrics.count(Metric::blank_rows) > 0) {
    return std::nullopt;
  }
  if (std::optional<Finding> rounding = accumulated_rounding(measure, item)) return rounding;
  // A lean counts as the cause of a failure only if it is a good part of a small error.
  const double gain = std::fabs(item.metrics.real(Metric::gain));
  const bool leans = gain >= 0.5 * item.metrics.real(Metric::rel_l2) && gain < 0.05;
  return leans ? bias(measure, item.metrics) : coarser_precision(measure, item.metrics);
}

}  // namespace tensoreval
