#include "lib/metrics/diff.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "lib/engine/plan.h"
#include "lib/metrics/proportion.h"
#include "lib/metrics/row_layout.h"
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
  if (!integers) return state.max_abs;
  if (state.max_abs_integer > 0) return static_cast<Int128>(state.max_abs_integer);
  return static_cast<Int128>(state.max_abs);
}

class ChunkComparer {
 public:
  ChunkComparer(Engine& engine, const Tensor& golden, const Tensor& test, const DiffPass& pass)
      : engine_(engine), golden_(golden), test_(test), pass_(pass), layout_(golden.shape) {}

  void add_chunk(const Box& box, DiffTotals& totals) {
    const Values g = engine_.stage(0, golden_, box);
    const Values t = engine_.stage(1, test_, box);
    const DiffState state = measure(g, t, box, totals);
    if (pass_.steps) {
      add_steps(engine_.backend().on_host(0, g, box.count()),
                engine_.backend().on_host(1, t, box.count()), box, *pass_.steps, totals.steps);
    }
    if (!needs_look(g, t, box, state, totals)) return;
    if (g.is_on_gpu && t.is_on_gpu) return look_in_pieces(g, t, box, state, totals);
    look(g, t, box, state, totals);
  }

  void finish(DiffTotals& totals) {
    totals.worst = worst_.take();
    totals.worst_limit = pass_.worst;
    for (Mismatch& mismatch : totals.worst) add_origin(pass_.origin, mismatch.index);
    for (Shape* index : {&totals.steps.row.index, &totals.steps.block.index}) {
      if (!index->empty()) add_origin(pass_.origin, *index);
    }
    totals.first_mismatch = first_.index();
    if (totals.first_mismatch) add_origin(pass_.origin, *totals.first_mismatch);
  }

 private:
  static void add_origin(const Shape& origin, Shape& index) {
    for (std::size_t axis = 0; axis < origin.size(); ++axis) index[axis] += origin[axis];
  }

  DiffState measure(const Values& golden, const Values& test, const Box& box, DiffTotals& totals) {
    Backend& backend = engine_.backend();
    const std::int64_t count = box.count();
    RowSummary summary;
    RowErrorRequest request = {.summary = &summary};
    if (pass_.rows) request.params = layout_.with_rows_of(box, pass_.rows->params);
    // Only the first run of the kernel, should there be two, is asked for the rows.
    const RowErrorRequest* rows = pass_.rows ? &request : nullptr;
    const DiffState state = totals.add_chunk(count, pass_.params, [&](const DiffParams& params) {
      return backend.diff(golden, test, count, params, std::exchange(rows, nullptr));
    });
    if (!pass_.rows) return state;
    totals.rows.add_rows(summary);
    request.params.width = pass_.rows->columns;
    if (request.params.width > 0) {
      totals.rows.add_columns(backend.column_errors(golden, test, count, request.params));
    }
    return state;
  }

  /// Narrows a large chunk on a GPU down to the pieces that matter, so that only they are copied
  /// back. `golden` and `test` serve for their types alone.
  void look_in_pieces(const Values& golden, const Values& test, const Box& box,
                      const DiffState& state, DiffTotals& totals) {
    const Tensor part = cropped(golden_.tensor(), box);
    if (part.byte_count() <= engine_.chunk_bytes()) {
      return look(engine_.stage(0, golden_, box), engine_.stage(1, test_, box), box, state, totals);
    }
    constexpr std::int64_t kPieces = 16;
    const ChunkPlan plan =
        plan_chunks({&part}, std::max(part.byte_count() / kPieces, engine_.chunk_bytes()));
    std::vector<std::pair<Box, DiffState>> pieces;
    for (std::int64_t i = 0; i < plan.count(); ++i) {
      Box piece = plan.box(i);
      add_origin(box.origin, piece.origin);
      const Values g = engine_.stage(0, golden_, piece);
      const Values t = engine_.stage(1, test_, piece);
      pieces.emplace_back(piece, engine_.backend().diff(g, t, piece.count(), pass_.params));
    }
    // The worst go first, and then few of the others can beat them.
    std::stable_sort(pieces.begin(), pieces.end(), [&](const auto& left, const auto& right) {
      return pass_.worst > 0 && left.second.max_abs > right.second.max_abs;
    });
    for (const auto& [piece, own] : pieces) {
      if (needs_look(golden, test, piece, own, totals))
        look_in_pieces(golden, test, piece, own, totals);
    }
  }

  [[nodiscard]] bool counts_whole_numbers(const DiffState& state, const DiffTotals& totals) const {
    return pass_.rows && pass_.whole_numbers.columns > 0 && state.max_abs > 0 &&
           !totals.whole_numbers.is_settled();
  }

  /// Whether the host has to see the values themselves.
  bool needs_look(const Values& golden, const Values& test, const Box& box, const DiffState& state,
                  const DiffTotals& totals) {
    return counts_whole_numbers(state, totals) || worst_.may_lie_in(golden, test, box, state) ||
           (pass_.rows && first_.may_lie_in(box, state));
  }

  void look(const Values& golden, const Values& test, const Box& box, const DiffState& state,
            DiffTotals& totals) {
    const Values g = engine_.backend().on_host(0, golden, box.count());
    const Values t = engine_.backend().on_host(1, test, box.count());
    if (counts_whole_numbers(state, totals)) {
      totals.whole_numbers.add_chunk(g, t, box.count(), pass_.whole_numbers);
    }
    worst_.add_chunk(g, t, box, pass_.params, state);
    if (pass_.rows) first_.add_chunk(g, t, box, pass_.params, state);
  }

  Engine& engine_;
  TensorReader golden_;
  TensorReader test_;
  const DiffPass& pass_;
  RowLayout layout_;
  WorstElements worst_{pass_.worst};
  FirstMismatch first_;
};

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
  const std::int64_t chunk_bytes = engine.chunk_bytes_of({&golden, &test});
  const ChunkPlan plan = pass.rows ? RowLayout(golden.shape).plan(golden, test, chunk_bytes)
                                   : plan_chunks({&golden, &test}, chunk_bytes);
  const Range chunks = pass.portion.of(plan.count());
  if (chunks.size() == 0) return {};
  ChunkComparer comparer(engine, golden, test, pass);
  DiffTotals totals = engine.reduce(chunks, DiffTotals(), [&](std::int64_t chunk, DiffTotals& sum) {
    comparer.add_chunk(plan.box(chunk), sum);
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
