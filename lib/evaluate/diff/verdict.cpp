#include "lib/evaluate/diff/verdict.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/evaluate/diff/baseline.h"
#include "lib/evaluate/diff/cautions.h"
#include "lib/evaluate/diff/guards.h"
#include "lib/evaluate/gates.h"

namespace tensoreval {
namespace {

PairChecks checks_for(const DiffMeasure& measure, const std::vector<Gate>& gates, Judge judge) {
  PairChecks checks = {overridden(gates, measure.checks.gates)};
  const bool has_other_judge = judge != Judge::tolerance && !measure.tolerance_is_explicit;
  checks.tolerate_mismatches = measure.checks.gates_only || measure.rel_l2_limit ||
                               has_other_judge || has_maximum(checks.gates, Metric::mismatches) ||
                               has_maximum(checks.gates, Metric::mismatch_percent);
  // In a set, only some tensors are quantised.
  std::erase_if(checks.gates,
                [&](const Gate& gate) { return !measure.steps && is_step_metric(gate.metric); });
  if (measure.rel_l2_limit) checks.gates.push_back({Metric::rel_l2, false, *measure.rel_l2_limit});
  checks.has_guards = measure.yardstick && !measure.tolerance_is_explicit &&
                      (has_other_judge || !checks.tolerate_mismatches);
  return checks;
}

/// Only those that fail, since a pass should not list checks that nobody asked for.
std::vector<Check> failed_guards(const DiffMeasure& measure, const PairChecks& checks,
                                 const Metrics& metrics, Judge judge) {
  if (!checks.has_guards) return {};
  std::vector<Gate> guards;
  if (judge == Judge::tolerance) guards = default_guards(measure, metrics);
  guards.insert(guards.begin(), {Metric::unequal_integers, false, 0});
  std::vector<Check> failed = check_gates(unless_given(guards, checks.gates), metrics);
  std::erase_if(failed, [](const Check& check) { return check.held; });
  return failed;
}

void check_against_baseline(const DiffMeasure& measure, const std::vector<Gate>& given,
                            Item& item) {
  const BaselineLimits limits = baseline_limits(measure, item.metrics, given);
  item.metrics.set(Metric::error_ratio, limits.error_ratio);
  if (item.judge != Judge::baseline) return;
  for (const Check& check : check_gates(unless_given(limits.gates, given), item.metrics)) {
    if (!check.held || check.gate.metric == Metric::error_ratio) item.checks.push_back(check);
  }
  if (limits.zeros_would_pass) item.findings.push_back(poor_baseline(limits.baseline_error));
}

void check_against_step(const DiffMeasure& measure, const std::vector<Gate>& given, Item& item) {
  const std::vector<Gate> limits = step_limits(*measure.steps, measure.totals, item.metrics);
  for (const Check& check : check_gates(unless_given(limits, given), item.metrics)) {
    // The later limits only guard against what the ratios miss.
    const bool is_shown = is_step_metric(check.gate.metric) || all_held(item.checks);
    if ((!check.held && is_shown) || check.gate.metric == Metric::step_ratio)
      item.checks.push_back(check);
  }
  if (auto note = step_note(measure.totals.steps, item.checks)) item.notes.push_back(*note);
}

void require_known_dtype(const DiffMeasure& measure) {
  const DiffState& state = measure.totals.state;
  if (state.max_abs == 0) return;
  if (!measure.doubt.empty()) throw Error(measure.doubt);
  // A sample can miss the few non-zero values of a sparse tensor of integers.
  if (measure.dtype_is_assumed && std::max(state.max_abs_golden, state.max_abs_test) < FLT_MIN) {
    fail("{}: its raw bytes do not look like f32 values, as all would be subnormal; give --dtype",
         measure.name);
  }
}

}  // namespace

void require_usable_gates(const std::vector<Gate>& gates, const DiffChecks& checks,
                          const DiffExtras& extras) {
  const std::vector<Gate> all = overridden(gates, checks.gates);
  if (all.empty()) {
    if (checks.gates_only) fail("--gates-only leaves nothing to check; add a --min or --max");
    return;
  }
  using enum Metric;
  std::vector<Metric> computed;
  for (const Metrics::Entry& entry : diff_metrics({}, {})) computed.push_back(entry.metric);
  computed.insert(computed.end(),
                  {row_l2, worst_row_l2, worst_column_l2, blank_rows, unequal_integers, step_ratio,
                   worst_row_step_ratio, worst_block_step_ratio, bits_per_weight});
  const auto add = [&](bool is_computed, std::string_view option,
                       const std::vector<Metric>& metrics) {
    for (const Metric metric : metrics) {
      if (is_computed) computed.push_back(metric);
      if (!is_computed && names_metric(all, metric))
        fail("a gate on {} needs {}", name_of(metric), option);
    }
  };
  add(extras.logits, "--logits", {kl_mean, kl_p99, kl_max, kl_stderr, top1_agreement});
  add(extras.logits && extras.tokens, "--logits and --tokens",
      {golden_perplexity, test_perplexity, perplexity_ratio});
  add(extras.baseline, "--baseline", {error_ratio});
  require_computed(all, computed);
}

Item judge_pair(const DiffMeasure& measure, const std::vector<Gate>& gates) {
  Item item = {
      .name = measure.name, .shape = measure.shape, .dtype = measure.dtype, .notes = measure.notes};
  if (measure.test_shape != measure.shape) item.test_shape = measure.test_shape;
  item.test_name = measure.test_name;
  if (measure.test_dtype != measure.dtype) item.test_dtype = measure.test_dtype;
  if (measure.comparability != Comparability::comparable) {
    item.status = status_of_uncompared(measure.comparability);
    item.fails_run = item.status == Status::shape_mismatch || !measure.checks.allow_missing;
    return item;
  }
  require_known_dtype(measure);
  item.judge = measure.judge();
  item.metrics = pair_metrics(measure.totals, measure);
  if (measure.steps) set_step_metrics(*measure.steps, measure.totals, item.metrics);
  item.worst = measure.totals.worst;
  item.first_mismatch = measure.totals.first_mismatch;
  if (measure.logits) add_logit_results(*measure.logits, item);
  PairChecks checks = checks_for(measure, gates, item.judge);
  if (measure.baseline) {
    check_against_baseline(measure, checks.gates, item);
  } else {
    // A rule has taken this tensor from the baseline's hands.
    std::erase_if(checks.gates,
                  [](const Gate& gate) { return gate.metric == Metric::error_ratio; });
  }
  if (item.judge == Judge::step) check_against_step(measure, checks.gates, item);
  const std::vector<Check> given = check_gates(checks.gates, item.metrics);
  item.checks.insert(item.checks.begin(), given.begin(), given.end());
  if (checks.pass(measure.totals.state, item.checks)) {
    const std::vector<Check> guards = failed_guards(measure, checks, item.metrics, item.judge);
    item.checks.insert(item.checks.end(), guards.begin(), guards.end());
  }
  item.fails_run = !checks.pass(measure.totals.state, item.checks);
  if (item.fails_run) item.status = Status::fail;
  add_cautions(measure, checks, item);
  return item;
}

TraceStep trace_step(const DiffMeasure& measure, const std::vector<Gate>& gates, const Item& item) {
  TraceStep step = {.place_in_run = measure.place_in_run, .fails_anyway = item.fails_run};
  if (!measure.has_choice_of_judge() || item.judge == Judge::baseline) return step;
  PairChecks checks = checks_for(measure, gates, Judge::trace);
  step.yardstick = measure.yardstick;
  step.fails_anyway =
      item.fails_run &&
      (!checks.pass(measure.totals.state, check_gates(checks.gates, item.metrics)) ||
       !failed_guards(measure, checks, item.metrics, Judge::trace).empty());
  step.gates = std::move(checks.gates);
  return step;
}

void require_fitting_mask(const Result& result, const std::string& label) {
  const Item* unmasked = nullptr;
  for (const Item& item : result.items) {
    if (item.metrics.find(Metric::masked)) return;
    if (unmasked == nullptr && !item.metrics.empty()) unmasked = &item;
  }
  if (unmasked == nullptr) return;
  fail("{}: its shape is not that of the leading axes of {}{}", label, shape_text(unmasked->shape),
       result.is_set ? ", or of any other tensor" : "");
}

void require_quantised(const Result& result, const std::vector<Gate>& gates) {
  for (const Item& item : result.items) {
    if (item.metrics.find(Metric::step_ratio)) return;
  }
  for (const Gate& gate : gates) {
    if (is_step_metric(gate.metric))
      fail("a gate on {} needs a quantised TEST, of another format than GOLDEN",
           name_of(gate.metric));
  }
}

void judge_run(Result& result) {
  const auto count = [&](auto predicate) {
    return std::count_if(result.items.begin(), result.items.end(), predicate);
  };
  const auto failed = count([](const Item& item) { return item.fails_run; });
  const auto missing = count([](const Item& item) { return item.status == Status::missing; });
  const auto extra = count([](const Item& item) { return item.status == Status::extra; });
  const auto has_values = [](const Item& item) { return item.metrics.real(Metric::elements) > 0; };
  if (failed == 0 && count(has_values) == 0) {
    fail("{} and {}: there is nothing to compare, as {}", result.operands[0].second,
         result.operands[1].second,
         missing + extra == std::ssize(result.items) ? "no names pair; see --rename"
                                                     : "they hold no values");
  }
  result.metrics = {{Metric::tensors, result.items.size()},
                    {Metric::failed, failed},
                    {Metric::missing, missing},
                    {Metric::extra, extra}};
  result.is_checked = true;
  result.pass = failed == 0;
}

}  // namespace tensoreval
