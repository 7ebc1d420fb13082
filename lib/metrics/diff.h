// The element-wise comparison of two tensors.
#pragma once

#include <cstdint>
#include <vector>

#include "lib/base/exact_sum.h"
#include "lib/engine/engine.h"
#include "lib/metrics/row_errors.h"
#include "lib/metrics/steps.h"
#include "lib/metrics/whole_numbers.h"
#include "lib/result/stored.h"
#include "tensoreval/result.h"

namespace tensoreval {

/// The comparison's totals over any number of chunks.
struct DiffTotals {
  std::int64_t elements = 0;
  /// Only its counts and maxima are used.
  DiffState state;
  ExactSum sum_abs;
  ExactSum sum_dd;
  ExactSum sum_gg;
  ExactSum sum_tt;
  ExactSum sum_gt;
  /// Sorted, the worst first, and at most `worst_limit` long.
  std::vector<Mismatch> worst;
  std::int64_t worst_limit = 0;
  /// The lowest index of a mismatch. These three are filled in only by a pass that has `rows`.
  std::optional<Shape> first_mismatch;
  RowTotals rows;
  WholeNumberTotals whole_numbers;
  StepTotals steps;

  /// Runs `kernel` on a chunk of `count` elements and adds its state; runs it again, scaled, if
  /// the sums overflowed or underflowed.
  DiffState add_chunk(std::int64_t count, const DiffParams& params,
                      const std::function<DiffState(const DiffParams&)>& kernel);
  void merge(const DiffTotals& other);

  template <class Archive>
  void fields(Archive& archive) {
    archive(elements, state.mismatches, state.nonfinite_pairs, state.nonfinite_mismatches,
            state.golden_nan, state.test_nan, state.golden_inf, state.test_inf, state.max_abs,
            state.max_rel, state.max_ulp, state.atol_needed, state.max_golden, state.max_abs_golden,
            state.max_abs_test, state.max_abs_integer, sum_abs, sum_dd, sum_gg, sum_tt, sum_gt,
            worst, worst_limit);
    if (archive.version() >= 2) archive(first_mismatch, rows, whole_numbers);
    if (archive.version() >= 3) archive(steps);
    archive.require_counts(elements, state.mismatches, state.nonfinite_pairs,
                           state.nonfinite_mismatches, state.golden_nan, state.test_nan,
                           state.golden_inf, state.test_inf);
    if constexpr (Archive::kReads) archive.require(state.nonfinite_pairs <= elements);
  }
};

struct DiffPass {
  DiffParams params;
  std::int64_t worst = 0;
  Portion portion;
  /// Added to the indices of the worst elements; empty for none.
  Shape origin;
  /// Set for the pass that is judged.
  std::optional<RowPass> rows;
  WholeNumberPass whole_numbers;
  /// For a quantised TEST whose rows fit in a chunk.
  std::optional<StepModel> steps;
};

/// The tensors have one shape.
DiffTotals compare_tensors(Engine& engine, const Tensor& golden, const Tensor& test,
                           const DiffPass& pass = {});

double rel_l2(const DiffTotals& totals);
/// The sum of g * d over that of g * g; 0 for a GOLDEN of zeros.
double gain_of(const DiffTotals& totals);

/// What the normalised metrics divide by.
double normalizing_scale(const DiffState& state, bool by_magnitude);

struct DiffFormulas {
  double atol = 0;
  double rtol = 0;
  /// Whether both sides are plain integers, so that max_abs is reported as an exact integer.
  bool integers = false;
  /// Whether the normalised metrics divide by max |g| and not by max g.
  bool normalize_abs = false;

  template <class Archive>
  void fields(Archive& archive) {
    archive(atol, rtol, integers, normalize_abs);
  }
};

DiffFormulas formulas_for(const DiffParams& params, const Tensor& golden, const Tensor& test);

Metrics diff_metrics(const DiffTotals& totals, const DiffFormulas& formulas);

}  // namespace tensoreval
