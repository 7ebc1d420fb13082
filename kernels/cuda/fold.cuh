// A reduction in two levels, for when only a summary of many rows is wanted: a team scans each row,
// its first thread adds the row to its own totals, and the totals merge at the end. No state of a
// row is ever stored, so the memory that it needs does not grow.
//
// A kernel supplies a class that lives for a thread's whole run:
//
//   int kBlocks                 how many blocks a multiprocessor should hold
//   Folder(const Folder::Input&)
//   Row scan(Worker)            the thread's share of a row; Row{} is the identity of MergeRows
//   void add(const Row&)        a whole row
//   Totals finish()             Totals{} is the identity of MergeTotals
#pragma once

#include <new>

#include "kernels/cuda/reduce.cuh"

namespace tensoreval::cuda {

/// Lines that follow each other, each cut into rows of `width`. A line's last row may be shorter.
struct RowCuts {
  std::int64_t lines = 0;
  std::int64_t line = 0;
  std::int64_t width = 1;
};

struct FoldPlan {
  RowCuts cuts;
  std::int64_t rows_per_line = 1;
  std::int64_t rows = 0;
  int team = 1;
  int blocks = 1;

  [[nodiscard]] __device__ __forceinline__ Worker worker(std::int64_t row, int member) const {
    // Divisions of 64 bits are slow, and most tensors need none.
    if (rows_per_line == 1) return {row, row * cuts.line, cuts.line, member, team};
    const std::int64_t line = rows_per_line == rows ? 0 : row / rows_per_line;
    const std::int64_t start = (row - line * rows_per_line) * cuts.width;
    return {row, line * cuts.line + start, min(cuts.width, cuts.line - start), member, team};
  }
};

/// Takes no more than the `resident` blocks that the GPU holds at once. Teams stay within a warp,
/// which needs no barrier, unless the rows are too few to give each team several.
/// A thread gets `share` elements of a row or more, to amortise the merging, unless most of the GPU
/// would be idle.
inline FoldPlan plan_fold(RowCuts cuts, int share, int resident) {
  FoldPlan plan = {cuts, divide_up(cuts.line, cuts.width)};
  plan.rows = cuts.lines * plan.rows_per_line;
  const std::int64_t threads = std::int64_t{resident} * kBlockThreads;
  for (; plan.team < kBlockThreads; plan.team *= 2) {
    const std::int64_t busy = plan.rows * plan.team;
    constexpr int kPack = 8;
    if (std::int64_t{2} * plan.team * (busy < threads / 2 ? kPack : share) > cuts.width) break;
    if (plan.team >= kWarp && busy >= 4 * threads) break;
  }
  plan.blocks = static_cast<int>(std::clamp<std::int64_t>(
      divide_up(plan.rows * plan.team, kBlockThreads), 1, std::min(resident, kMaxBlocks)));
  return plan;
}

/// A new T for the calling thread, in shared memory. What is touched once a row belongs there, to
/// leave the registers to the loop over the row.
template <class T>
__device__ __forceinline__ T& own_shared() {
  __shared__ Words<T> slots[kBlockThreads];
  return *new (&slots[threadIdx.x]) T();
}

/// Writes the totals of each block.
template <class Folder, class Totals>
__global__ void __launch_bounds__(kBlockThreads, Folder::kBlocks)
    fold_kernel(const __grid_constant__ typename Folder::Input input, FoldPlan plan,
                Totals* totals) {
  Folder folder(input);
  const int teams = kBlockThreads / plan.team;
  const int member = static_cast<int>(threadIdx.x) & (plan.team - 1);
  const int own_team = static_cast<int>(threadIdx.x) / plan.team;
  // The loop bound is uniform across the block, so every thread reaches the shuffles and barriers.
#pragma unroll 1
  for (std::int64_t first_row = std::int64_t{teams} * blockIdx.x; first_row < plan.rows;
       first_row += teams * gridDim.x) {
    const std::int64_t row = first_row + own_team;
    typename Folder::Row state{};
    if (row < plan.rows) state = folder.scan(plan.worker(row, member));
    merge_team(state, plan.team, typename Folder::MergeRows{});
    if (member == 0 && row < plan.rows) folder.add(state);
  }
  Totals own = folder.finish();
  merge_team(own, kBlockThreads, typename Folder::MergeTotals{});
  if (threadIdx.x == 0) totals[blockIdx.x] = own;
}

/// Enqueues the fold. `totals` is written last, so the input may point to it.
template <class Folder, class Totals>
void fold_rows(const Queue& queue, const typename Folder::Input& input, RowCuts cuts, int share,
               Totals* totals) {
  const FoldPlan plan = plan_fold(cuts, share, queue.gpu.multiprocessors * Folder::kBlocks);
  auto* partials = partials_in<Totals>(queue);
  launch(queue, fold_kernel<Folder, Totals>, std::int64_t{plan.blocks} * kBlockThreads, input, plan,
         partials);
  merge_partials(queue, partials, {1, plan.blocks}, typename Folder::MergeTotals{}, totals);
}

}  // namespace tensoreval::cuda
