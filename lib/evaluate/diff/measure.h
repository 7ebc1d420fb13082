// The pass of `diff` over one pair.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/evaluate/diff/options.h"
#include "lib/evaluate/diff/quantised.h"
#include "lib/evaluate/diff/yardstick.h"
#include "lib/inputs/earlier_result.h"
#include "lib/inputs/join.h"
#include "lib/metrics/diff.h"
#include "lib/metrics/logits.h"
#include "tensoreval/error.h"

namespace tensoreval {

/// How far a run that is known to be good lies from GOLDEN.
struct Baseline {
  std::string label;
  /// The one is for tensors, and the other for the metrics of an earlier result.
  DiffTotals totals;
  std::map<std::string, double> earlier;

  [[nodiscard]] bool is_exact() const {
    return (earlier.contains("rmse") ? earlier.at("rmse") : totals.state.max_abs) == 0;
  }

  template <class Archive>
  void fields(Archive& archive) {
    archive(label, totals, earlier);
  }
};

/// All that judging a pair needs, so that a shard can save it.
struct DiffMeasure {
  std::string name;
  Comparability comparability = Comparability::comparable;
  Shape shape;
  Shape test_shape;
  std::string dtype;
  std::string test_dtype;
  std::vector<std::string> notes;
  std::vector<std::string> assumed;
  /// When not empty, the error to give unless the bytes are identical: their type is in doubt.
  std::string doubt;
  /// Whether both are raw bytes that were taken as f32.
  bool dtype_is_assumed = false;
  /// Only in partials before version 3, which judged a block-quantised tensor by it.
  std::optional<double> rel_l2_limit;
  DiffChecks checks;
  DiffFormulas formulas;
  /// In all shards together.
  std::int64_t elements = 0;
  DiffTotals totals;
  std::optional<LogitTotals> logits;

  /// Empty where bytes were compared, and in a partial of version 1.
  std::optional<Yardstick> yardstick;
  bool tolerance_is_explicit = false;
  std::optional<Baseline> baseline;
  std::optional<std::int64_t> place_in_run;
  /// The elements that a mask leaves out; empty if none fits.
  std::optional<std::int64_t> masked;
  /// Set where TEST is quantised, and GOLDEN is not of its format.
  std::optional<StepFacts> steps;
  /// TEST's name in its file, where that is another.
  std::string test_name;

  /// Adds another shard's part of the same pair.
  void merge(const DiffMeasure& other);
  [[nodiscard]] bool is_whole() const { return totals.elements == elements; }

  /// False for integers, and where --gates-only or a rule has said how to judge.
  [[nodiscard]] bool has_choice_of_judge() const;
  [[nodiscard]] Judge judge() const;

  template <class Archive>
  void fields(Archive& archive) {
    archive(name, comparability, shape, test_shape, dtype, test_dtype, notes, assumed, doubt,
            dtype_is_assumed, rel_l2_limit, checks, formulas, elements, totals, logits);
    if (archive.version() >= 2) {
      archive(yardstick, tolerance_is_explicit, baseline, place_in_run, masked);
    } else {
      place_in_run = 0;  // Equal places keep GOLDEN's order.
    }
    if (archive.version() >= 3) archive(steps, test_name);
  }
};

/// The inputs of a run beside those that are joined.
struct SideInputs {
  /// That of --baseline. Unless it is an earlier result, it is the join's third input.
  std::optional<std::string> baseline_label;
  std::optional<EarlierResult> earlier;
  std::optional<Operand> tokens;
};

/// Measures a portion of one entry. Throws Error when the pair cannot be read.
DiffMeasure measure_pair(Engine& engine, const Join& join, const SideInputs& sides,
                         std::int64_t index, const DiffSettings& settings, Portion portion);

}  // namespace tensoreval
