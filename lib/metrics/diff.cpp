#include "lib/metrics/diff.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "lib/metrics/chunk_comparer.h"
#include "lib/metrics/proportion.h"
#include "lib/metrics/worst_elements.h"

namespace tensoreval {
namespace {

/// The exponent of the power of two that scales `largest` to about 1, if its square could overflow
/// or underflow; otherwise 0.
int rescuing_exponent(double largest) {
  if (largest == 0 || (largest > 0x1p-450 && largest < 0x1p450)) return 0;
  return -std::clamp(std::ilogb(largest), -1000, 1000);
}

long double norm_ratio(const DiffTotals& totals) {
  const long double error = totals.sum_dd.value();
  return error == 0 ? 0 : std::sqrt(error / totals.sum_gg.value());
}

double cosine_of(const DiffTotals& totals) {
  if (totals.sum_dd.value() == 0) return 1;
  const long double norms = std::sqrt(totals.sum_gg.value()) * std::sqrt(totals.sum_tt.value());
  if (norms == 0) return 0;
  return std::clamp(static_cast<double>(totals.sum_gt.value() / norms), -1.0, 1.0);
}

Number largest_difference(const DiffState& state, bool integers) {
  // Only a damaged partial has integers this far apart.
  if (!integers || !(std::fabs(state.max_abs) < 0x1p66)) return state.max_abs;
  if (state.max_abs_integer > 0) return static_cast<Int128>(state.max_abs_integer);
  return static_cast<Int128>(state.max_abs);
}

}  // namespace

DiffState DiffTotals::add_chunk(std::int64_t count, const DiffParams& params,
                                const std::function<DiffState(const DiffParams&)>& kernel) {
  DiffState chunk = kernel(knowing(params, state));
  const int golden = rescuing_exponent(chunk.max_abs_golden);
  const int test = rescuing_exponent(chunk.max_abs_test);
  const int error = rescuing_exponent(chunk.max_abs);
  if (golden != 0 || test != 0 || error != 0) {
    DiffParams scaled = params;
    scaled.golden_factor = std::ldexp(1.0, golden);
    scaled.test_factor = std::ldexp(1.0, test);
    scaled.error_factor = std::ldexp(1.0, error);
    chunk = kernel(scaled);
  }
  elements += count;
  merge_counts_and_maxima(state, chunk);
  sum_abs.add(chunk.sum_abs, -error);
  sum_dd.add(chunk.sum_dd, -2 * error);
  sum_gg.add(chunk.sum_gg, -2 * golden);
  sum_tt.add(chunk.sum_tt, -2 * test);
  sum_gt.add(chunk.sum_gt, -golden - test);
  return chunk;
}

void DiffTotals::merge(const DiffTotals& other) {
  elements += other.elements;
  merge_counts_and_maxima(state, other.state);
  sum_abs.merge(other.sum_abs);
  sum_dd.merge(other.sum_dd);
  sum_gg.merge(other.sum_gg);
  sum_tt.merge(other.sum_tt);
  sum_gt.merge(other.sum_gt);
  rows.merge(other.rows);
  whole_numbers.merge(other.whole_numbers);
  steps.merge(other.steps);
  if (other.first_mismatch && (!first_mismatch || *other.first_mismatch < *first_mismatch)) {
    first_mismatch = other.first_mismatch;
  }
  worst_limit = std::max(worst_limit, other.worst_limit);
  if (other.worst.empty()) return;
  const auto added = worst.insert(worst.end(), other.worst.begin(), other.worst.end());
  std::inplace_merge(worst.begin(), added, worst.end(), is_worse);
  if (std::ssize(worst) > worst_limit) worst.resize(worst_limit);
}

DiffTotals compare_tensors(Engine& engine, const Tensor& golden, const Tensor& test,
                           const DiffPass& pass) {
  ChunkComparer comparer(engine, golden, test, pass);
  const Range chunks = pass.portion.of(comparer.plan().count());
  DiffTotals totals = engine.reduce(chunks, DiffTotals(), [&](std::int64_t chunk, DiffTotals& sum) {
    const Box box = comparer.plan().box(chunk);
    const Values g = comparer.stage_golden(box);
    comparer.add_chunk(g, comparer.stage_test(box), box, sum);
  });
  comparer.finish(totals);
  return totals;
}

double gain_of(const DiffTotals& totals) {
  const long double energy = totals.sum_gg.value();
  if (energy == 0 || totals.sum_dd.value() == 0) return 0;
  return static_cast<double>(totals.sum_gt.value() / energy - 1);
}

double rel_l2(const DiffTotals& totals) {
  return static_cast<double>(norm_ratio(totals));
}

double normalizing_scale(const DiffState& state, bool by_magnitude) {
  return std::max(1e-6, by_magnitude ? state.max_abs_golden : state.max_golden);
}

DiffFormulas formulas_for(const DiffParams& params, const Tensor& golden, const Tensor& test) {
  const auto is_plain_integer = [](const Tensor& tensor) {
    return is_integer(tensor.dtype) && tensor.affine.is_identity();
  };
  return {params.atol, params.rtol, is_plain_integer(golden) && is_plain_integer(test)};
}

Metrics diff_metrics(const DiffTotals& totals, const DiffFormulas& formulas) {
  const DiffState& state = totals.state;
  const auto finite_pairs = std::max<std::int64_t>(totals.elements - state.nonfinite_pairs, 1);
  const long double rmse = std::sqrt(totals.sum_dd.value() / finite_pairs);
  const long double ratio = norm_ratio(totals);
  const double scale = state.nonfinite_mismatches > 0
                           ? std::numeric_limits<double>::quiet_NaN()
                           : normalizing_scale(state, formulas.normalize_abs);
  const Number max_abs = largest_difference(state, formulas.integers);
  return {
      {Metric::elements, totals.elements},
      {Metric::mismatches, state.mismatches},
      {Metric::mismatch_percent,
       percent_of(state.mismatches, std::max<std::int64_t>(totals.elements, 1))},
      {Metric::atol, formulas.atol},
      {Metric::rtol, formulas.rtol},
      {Metric::golden_nan, state.golden_nan},
      {Metric::test_nan, state.test_nan},
      {Metric::golden_inf, state.golden_inf},
      {Metric::test_inf, state.test_inf},
      {Metric::max_abs, max_abs},
      {Metric::mean_abs, static_cast<double>(totals.sum_abs.value() / finite_pairs)},
      {Metric::rmse, static_cast<double>(rmse)},
      {Metric::max_rel, state.max_rel},
      {Metric::max_ulp, formulas.integers ? max_abs : state.max_ulp},
      {Metric::atol_needed, state.atol_needed},
      {Metric::rel_l2, static_cast<double>(ratio)},
      {Metric::sqnr_db, static_cast<double>(0 - 20 * std::log10(ratio))},
      {Metric::cosine, cosine_of(totals)},
      {Metric::normalized_l2, static_cast<double>(rmse / scale)},
      {Metric::normalized_max_diff, state.max_abs / scale},
      {Metric::gain, gain_of(totals)},
  };
}

}  // namespace tensoreval
