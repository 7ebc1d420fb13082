// The element-wise comparison and the errors of its rows, in one reading. Counts and maxima are
// those of add_element(), to the bit.
//
// Narrow types go through a screen, and only what it cannot decide takes the exact step. Threads
// start from the records of a sample, since each would else climb to them alone, holding up its
// warp.
#include "kernels/cuda/diff_screens.cuh"
#include "kernels/cuda/diff_sums.cuh"
#include "kernels/cuda/fold.cuh"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/row_error.cuh"
#include "kernels/cuda/visit.cuh"

namespace tensoreval::cuda {
namespace {

/// Ending a row takes some fifty operations in f64, so a thread gets many of its elements.
constexpr int kDiffShare = 128;

struct MergeDiffs {
  __device__ void operator()(DiffAndRows& into, const DiffAndRows& from) const {
    merge(into.state, from.state);
    into.rows.merge(from.rows);
  }
};

/// What both folders share.
class DiffFolder {
 public:
  static constexpr int kBlocks = kResidentBlocks;
  using Row = RowError;
  using MergeRows = MergeRowErrors;
  using MergeTotals = MergeDiffs;

  explicit __device__ DiffFolder(const RowErrorParams& rows) : row_params(rows) {}

  __device__ __forceinline__ void add(const RowError& row) { summary.add(row, row_params); }

 protected:
  const RowErrorParams& row_params;
  DiffState state;
  RowSummary& summary = own_shared<RowSummary>();
};

/// The definition itself, for any dtypes and parameters.
class PlainDiff : public DiffFolder {
 public:
  struct Input {
    Values golden;
    Values test;
    DiffParams params;
    RowErrorParams rows;
  };

  explicit __device__ PlainDiff(const Input& input) : DiffFolder(input.rows), input_(input) {}

  __device__ RowError scan(const Worker& worker) {
    RowError row;
#pragma unroll 1
    for (std::int64_t column = worker.index; column < worker.width; column += worker.count) {
      const std::int64_t index = worker.first + column;
      add_element(state, input_.params, input_.golden, input_.test, index);
      add_to_row(row, row_params, value_at(input_.golden, index), value_at(input_.test, index));
    }
    return row;
  }

  [[nodiscard]] __device__ DiffAndRows finish() const {
    return {state, summary};
  }

 private:
  const Input& input_;
};

/// The maxima of a DiffState.
struct Records {
  double abs = 0;
  double rel = 0;
  double ulp = 0;
  double atol_needed = 0;
  double golden = 0;
  double abs_golden = 0;
  double abs_test = 0;

  static __device__ __forceinline__ Records of(const DiffState& state) {
    return {state.max_abs,    state.max_rel,        state.max_ulp,     state.atol_needed,
            state.max_golden, state.max_abs_golden, state.max_abs_test};
  }
  [[nodiscard]] __device__ __forceinline__ DiffState as_state() const {
    DiffState state;
    state.max_abs = abs;
    state.max_rel = rel;
    state.max_ulp = ulp;
    state.atol_needed = atol_needed;
    state.max_golden = golden;
    state.max_abs_golden = abs_golden;
    state.max_abs_test = abs_test;
    return state;
  }
};

struct MergeRecords {
  __device__ void operator()(Records& into, const Records& from) const {
    DiffState both = into.as_state();
    merge_counts_and_maxima(both, from.as_state());
    into = Records::of(both);
  }
};

struct NonFiniteCounts {
  std::int64_t mismatches = 0;
  std::int64_t nonfinite_pairs = 0;
  std::int64_t nonfinite_mismatches = 0;
  std::int64_t golden_nan = 0;
  std::int64_t test_nan = 0;
  std::int64_t golden_inf = 0;
  std::int64_t test_inf = 0;

  [[nodiscard]] __device__ DiffState as_state() const {
    return {mismatches, nonfinite_pairs, nonfinite_mismatches, golden_nan, test_nan,
            golden_inf, test_inf};
  }
};

__device__ __forceinline__ bool are_finite(Both<float> pair) {
  return is_finite_value(pair.golden) && is_finite_value(pair.test);
}

/// Adds a finite pair to all but the sums.
__device__ __forceinline__ void add_exactly(DiffState& state, const DiffParams& params,
                                            Both<float> pair) {
  DiffState alone;
  add_finite_pair(alone, params, pair.golden, pair.test,
                  fabs(static_cast<double>(pair.test) - pair.golden));
  merge_counts_and_maxima(state, alone);
}

/// The records of runs of a warp's length, which lie `period` elements apart.
struct SampleScan {
  NarrowPair<kAnySize> pair;
  DiffParams params;
  std::int64_t period;

  __device__ Records operator()(const Worker& worker) const {
    DiffState state;
#pragma unroll 1
    for (std::int64_t index = worker.index; index < worker.width; index += worker.count) {
      const Both<float> values = pair[index / kWarp * period + index % kWarp];
      if (are_finite(values)) add_exactly(state, params, values);
    }
    return Records::of(state);
  }
};

/// A sample of n elements leaves about one element in n to beat each record.
void sample_records(const Queue& queue, const Values& golden, const Values& test,
                    std::int64_t count, const DiffParams& params, Records* records) {
  const std::int64_t runs = std::clamp<std::int64_t>(count / 1024, 1, 4096);
  // An odd period does not stay in a few columns.
  const SampleScan scan = {{golden, test}, params, (count / runs - 1) | 1};
  reduce_rows(queue, scan, MergeRecords{}, plan_grid({1, std::min(count, runs * kWarp)}, 1),
              records);
}

template <class Pair, class Screen, class Sums>
class ScreenedDiff : public DiffFolder {
 public:
  struct Input {
    Pair pair;
    typename Screen::Settings settings;
    DiffParams params;
    RowErrorParams rows;
    const Records* sampled;
  };

  explicit __device__ ScreenedDiff(const Input& input)
      : DiffFolder(input.rows), input_(input), screen_(input.settings) {
    state = input.sampled->as_state();
    screen_.learn(state);
  }

  __device__ __forceinline__ RowError scan(const Worker& worker) {
    Sums sums;
    const auto try_pack = [&](std::int64_t /*column*/, const auto& lanes) {
      if (!Sums::takes(lanes) || !screen_.try_add(lanes)) return false;
      sums.add(lanes);
      return true;
    };
    visit(input_.pair, worker, try_pack, [&](std::int64_t column) {
      const auto single = input_.pair.single(worker.first + column);
      const Both<float> pair = single[0];
      if (!are_finite(pair))
        return add_nonfinite_pair(nonfinite_, input_.params, pair.golden, pair.test);
      if (!screen_.try_add(single)) {
        add_exactly(state, input_.params, pair);
        screen_.learn(state);
      }
      sums.add(single);
    });
    return end_share(worker, sums.widened());
  }

  [[nodiscard]] __device__ DiffAndRows finish() {
    screen_.finish(state);
    merge_counts_and_maxima(state, nonfinite_.as_state());
    state.sum_abs = sums_.abs;
    state.sum_dd = sums_.dd;
    state.sum_gg = sums_.gg;
    state.sum_tt = sums_.tt;
    state.sum_gt = sums_.gt;
    return {state, summary};
  }

 private:
  __device__ __forceinline__ RowError end_share(const Worker& worker, const WideSums& sums) {
    sums_ = sums_ + sums;
    // The sums themselves show whether the share may hold a mask or be blank.
    const bool may_be_blank = sums.dd == sums.gg && sums.gg > 0;
    if (sums.gg < row_params.mask_level * row_params.mask_level && !may_be_blank) {
      const double unit = row_params.unit;
      return {sums.gg * unit * unit, sums.dd * unit * unit, 0, sums.dd != sums.gg ? 1 : 0};
    }
    RowError row;
    visit_each(input_.pair, worker,
               [&](Both<float> pair) { add_to_row(row, row_params, pair.golden, pair.test); });
    return row;
  }

  const Input& input_;
  Screen screen_;
  NonFiniteCounts& nonfinite_ = own_shared<NonFiniteCounts>();
  WideSums& sums_ = own_shared<WideSums>();
};

}  // namespace

void launch_diff(const Queue& queue, const Values& golden, const Values& test, std::int64_t count,
                 const DiffParams& params, const RowErrorParams& rows, DiffAndRows* result) {
  const RowCuts cuts = rows.line > 0 ? RowCuts{count / rows.line, rows.line, rows.width}
                                     : RowCuts{1, count, rows.width};
  if (!golden.is_narrow() || !test.is_narrow() || params.is_rescaled()) {
    return fold_rows<PlainDiff>(queue, {golden, test, params, rows}, cuts, 8, result);
  }

  // The sample's records wait in the memory of the result.
  auto* const sampled = reinterpret_cast<Records*>(result);
  sample_records(queue, golden, test, count, params, sampled);
  if (BytePair::reads(golden, test) && ByteScreen::serves(params)) {
    const BytePair pair(golden, test);
    return fold_rows<ScreenedDiff<BytePair, ByteScreen, ByteSums>>(
        queue, {pair, {params, pair}, params, rows, sampled}, cuts, kDiffShare, result);
  }
  const auto fold = [&]<class Sums, class Pair>(const Pair& pair) {
    fold_rows<ScreenedDiff<Pair, FloatScreen, Sums>>(
        queue, {pair, FloatScreen::Settings(params), params, rows, sampled}, cuts, kDiffShare,
        result);
  };
  if (queue.gpu.has_fast_f64) {
    with_narrow_pair(golden, test, [&](auto pair) { fold.template operator()<WideSums>(pair); });
  } else {
    // Such GPUs have time to spare for looking at types.
    fold.template operator()<SplitSums>(NarrowPair<kAnySize>(golden, test));
  }
}

}  // namespace tensoreval::cuda
