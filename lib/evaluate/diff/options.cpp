#include "lib/evaluate/diff/options.h"

#include <utility>

#include "lib/base/fail.h"
#include "lib/base/limits.h"
#include "lib/base/parse.h"
#include "lib/evaluate/gates.h"

namespace tensoreval {
namespace {

void choose_defaults(ToleranceOptions& tolerance, std::string_view text) {
  tolerance.torch = lower_case(text) == "torch";
  tolerance.is_tf32 = lower_case(text) == "tf32";
  tolerance.computed_as.reset();
  if (tolerance.torch) return;
  tolerance.computed_as = tolerance.is_tf32 ? DType::f16 : find_dtype(text);
  if (tolerance.computed_as && is_float(*tolerance.computed_as)) return;
  fail("'{}' is not one of {} tf32 torch", text, dtype_names(true));
}

}  // namespace

void declare_diff_settings(OptionTable& table, DiffSettings& settings) {
  ToleranceOptions& tolerance = settings.tolerance;
  table.group("Tolerance: an element matches when |test - golden| <= atol + rtol * |golden|");
  // --exact overrides --atol and --rtol. A later rule that gives one of them keeps the other at 0.
  const auto keep_as_zeros = [&tolerance] {
    if (std::exchange(tolerance.exact, false)) tolerance.atol = tolerance.rtol = 0;
  };
  table
      .value("atol", "V",
             "Absolute tolerance (default: a share of GOLDEN's RMS, by the less precise type)",
             tolerance.atol, parse_non_negative)
      .clear = keep_as_zeros;
  table
      .value("rtol", "V", "Relative tolerance (default: by the less precise type)", tolerance.rtol,
             parse_non_negative)
      .clear = keep_as_zeros;
  table.flag("exact", "Require exact equality", tolerance.exact);
  table
      .action("tolerance", "TYPE|torch",
              "Take the defaults of another float type, tf32, or PyTorch's",
              [&tolerance](std::string_view text) { choose_defaults(tolerance, text); })
      .clear = [&tolerance] { tolerance.exact = false; };
  table.flag("equal-nan", "Let NaN match NaN", tolerance.equal_nan);
  table.flag("gates-only", "Judge by --min and --max alone; NaN and infinity still fail",
             settings.checks.gates_only);

  table.group("What to measure");
  table.flag("logits", "Add KL divergence and top-1 agreement over rows of the last axis",
             settings.logits);
  table.value("class-axis", "AXIS", "The axis of the classes, for --logits (default: the last)",
              settings.readings.class_axis, parse_integer);
  table.flag("probabilities", "The rows for --logits are softmax outputs already",
             settings.probabilities);
  table.value("any-order", "AXIS",
              "Match the slices along this axis one to one, in any order (detections, top-k)",
              settings.any_order, parse_integer);
  table.value("worst", "N", "List the N worst mismatches (default: 5)", settings.worst,
              [](std::string_view text) {
                const std::int64_t count = parse_count(text);
                if (count > limits::kWorstElements)
                  fail("{} is past the limit of {}", count, limits::kWorstElements);
                return count;
              });
  table.value("normalize", "max|abs",
              "Divide the normalized metrics by GOLDEN's largest value, or magnitude",
              settings.normalize_abs,
              [](std::string_view text) { return parse_either(text, "abs", "max"); });
  table.flag("no-explain", "Do not search for why tensors differ", settings.checks.no_explain);
  declare_reading_options(table, settings.readings,
                          {"golden", "test", "baseline", "mask", "tokens"});
  declare_region_options(table, settings.readings.regions);
  declare_allow_missing(table, settings.checks.allow_missing);
}

void declare_diff_rule(OptionTable& table, DiffSettings& settings) {
  declare_diff_settings(table, settings);
  declare_gate_options(table, settings.checks.gates);
  // A tolerance in a rule would mean nothing, if the command line's choice of judge stayed.
  for (const std::string_view name : {"atol", "rtol", "exact", "tolerance"}) {
    OptionSpec& option = table.at(name);
    option.clear = [&settings, clear = option.clear] {
      if (clear) clear();
      settings.checks.gates_only = false;
    };
    option.apply = [&settings, name, apply = option.apply](std::string_view text) {
      apply(text);
      const bool names_a_type = name == "tolerance" && !settings.tolerance.torch;
      if (!names_a_type) settings.checks.rule_sets_tolerance = settings.tolerance.is_explicit();
    };
  }
}

}  // namespace tensoreval
