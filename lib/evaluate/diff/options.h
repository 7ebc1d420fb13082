// The options of `diff`.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lib/inputs/reading_options.h"
#include "lib/metrics/tolerance.h"
#include "tensoreval/result.h"

namespace tensoreval {

/// What decides a tensor's verdict, beside its metrics and the run's gates.
struct DiffChecks {
  /// From rules. They override the run's.
  std::vector<Gate> gates;
  bool gates_only = false;
  bool allow_missing = false;
  bool no_explain = false;
  bool is_trace = false;
  /// Whether a rule has set a tolerance, which then takes the place of a baseline or a trace.
  bool rule_sets_tolerance = false;

  template <class Archive>
  void fields(Archive& archive) {
    archive(gates, gates_only, allow_missing, no_explain);
    if (archive.version() >= 2) archive(is_trace, rule_sets_tolerance);
  }
};

/// What a rule may change for one tensor.
struct DiffSettings {
  Readings readings;
  ToleranceOptions tolerance;
  DiffChecks checks;
  std::int64_t worst = 5;
  bool logits = false;
  bool probabilities = false;
  bool normalize_abs = false;
  /// The axis of --any-order.
  std::optional<std::int64_t> any_order;
};

/// The options that the command and its rules share.
void declare_diff_settings(OptionTable& table, DiffSettings& settings);
/// What a rule may hold.
void declare_diff_rule(OptionTable& table, DiffSettings& settings);

}  // namespace tensoreval
