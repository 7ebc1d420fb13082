// The one reduction behind every kernel: each row of a block becomes a state. A whole tensor is a
// block of one row.
//
// A team of 1 to 256 threads scans a row, so that short rows keep every lane busy. A long row is
// shared by several blocks, each of which leaves a partial state for a second pass to merge. A
// kernel supplies two function objects:
//
//   State scan(Worker)                     one thread's share of a row
//   void merge(State& into, State from)    State{} is its identity; shares interleave in the row
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "kernels/cuda/launch.h"
#include "kernels/cuda/runtime.h"

namespace tensoreval::cuda {

inline constexpr int kWarp = 32;
inline constexpr int kBlockThreads = 256;
/// The minimum number of blocks per multiprocessor, which leaves each thread 128 registers.
inline constexpr int kResidentBlocks = 2;
/// Several times what the largest GPUs hold at once, so that the last wave's idle time is small.
inline constexpr int kMaxBlocks = 4096;

/// Thread `index` of the `count` that share a row.
struct Worker {
  std::int64_t row;
  std::int64_t first;  ///< The index of the row's first element.
  std::int64_t width;
  int index;
  int count;
};

struct Grid {
  RowBlock block;
  int team = 1;   ///< A power of two.
  int parts = 1;  ///< Teams per row; more than 1 only when a team is a whole block.
};

__host__ __device__ constexpr std::int64_t divide_up(std::int64_t count, std::int64_t size) {
  return (count + size - 1) / size;
}

/// How many blocks to use per row: at most `useful`, and few enough to stay within kMaxBlocks.
inline int parts_per_row(std::int64_t rows, std::int64_t useful) {
  return static_cast<int>(std::max<std::int64_t>(std::min(kMaxBlocks / rows, useful), 1));
}

/// Gives each thread at least `share` elements if the row is long enough, to amortise the merging.
inline Grid plan_grid(RowBlock block, int share = 32) {
  Grid grid{block};
  while (grid.team < kBlockThreads && std::int64_t{2} * grid.team * share <= block.width) {
    grid.team *= 2;
  }
  if (block.rows > 0) {
    grid.parts = parts_per_row(block.rows, block.width / (2 * kBlockThreads * share));
  }
  return grid;
}

/// A state as raw 64-bit words, for warp shuffles and shared memory.
template <class State>
struct Words {
  static_assert(sizeof(State) % 8 == 0);
  std::uint64_t words[sizeof(State) / 8];
};

template <class State>
__device__ __forceinline__ State state_of(const Words<State>& words) {
  State state;
  memcpy(static_cast<void*>(&state), &words, sizeof state);
  return state;
}

/// Reduces each group of `lanes` lanes into its first lane. The whole warp must call it.
template <class State, class Merge>
__device__ __forceinline__ void merge_lanes(State& state, int lanes, const Merge& merge) {
#pragma unroll 1
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    auto other = bits_as<Words<State>>(state);
#pragma unroll
    for (std::uint64_t& word : other.words) word = __shfl_down_sync(0xffffffffU, word, distance);
    merge(state, state_of(other));
  }
}

/// Leaves each team's state in its first thread. The whole block calls it; a team of more than a
/// warp costs two barriers.
template <class State, class Merge>
__device__ __forceinline__ void merge_team(State& state, int team, const Merge& merge) {
  __shared__ Words<State> of_warp[kBlockThreads / kWarp];
  merge_lanes(state, team < kWarp ? team : kWarp, merge);
  if (team <= kWarp) return;

  const int thread = static_cast<int>(threadIdx.x);
  if (thread % kWarp == 0) of_warp[thread / kWarp] = bits_as<Words<State>>(state);
  __syncthreads();
  if (thread % team == 0) {
#pragma unroll 1
    for (int warp = 1; warp < team / kWarp; ++warp) {
      merge(state, state_of(of_warp[thread / kWarp + warp]));
    }
  }
  __syncthreads();
}

/// Writes a state for each part of each row.
template <class Scan, class Merge, class State>
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks)
    reduce_kernel(Scan scan, Merge merge, Grid grid, State* states) {
  const std::int64_t units = grid.block.rows * grid.parts;
  const int teams = static_cast<int>(blockDim.x) / grid.team;
  const int member = static_cast<int>(threadIdx.x) % grid.team;
  // The loop bound is uniform across the block, so every thread reaches the shuffles and barriers.
  for (std::int64_t first = std::int64_t{teams} * blockIdx.x; first < units;
       first += std::int64_t{teams} * gridDim.x) {
    const std::int64_t unit = first + static_cast<int>(threadIdx.x) / grid.team;
    State state{};
    if (unit < units) {
      // With several parts there are at most kMaxBlocks units, and 32 bits divide much faster.
      const int part = grid.parts == 1 ? 0 : static_cast<int>(unit) % grid.parts;
      const std::int64_t row = grid.parts == 1 ? unit : static_cast<int>(unit) / grid.parts;
      const std::int64_t width = grid.block.width;
      state =
          scan(Worker{row, row * width, width, part * grid.team + member, grid.parts * grid.team});
    }
    merge_team(state, grid.team, merge);
    if (member == 0 && unit < units) states[unit] = state;
  }
}

/// Launches enough blocks for `threads` threads, up to kMaxBlocks; kernels use grid-stride loops.
template <class... Parameters, class... Arguments>
void launch(const Queue& queue, void (*kernel)(Parameters...), std::int64_t threads,
            const Arguments&... arguments) {
  if (threads == 0) return;
  cudaLaunchConfig_t config{};
  config.gridDim.x = std::min<std::int64_t>(divide_up(threads, kBlockThreads), kMaxBlocks);
  config.blockDim.x = std::min<std::int64_t>(divide_up(threads, kWarp) * kWarp, kBlockThreads);
  config.gridDim.y = config.gridDim.z = config.blockDim.y = config.blockDim.z = 1;
  config.stream = queue.stream;
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "start a kernel");
}

template <class Scan, class Merge, class State>
void launch_pass(const Queue& queue, const Scan& scan, const Merge& merge, const Grid& grid,
                 State* states) {
  launch(queue, reduce_kernel<Scan, Merge, State>, grid.block.rows * grid.parts * grid.team, scan,
         merge, grid, states);
}

/// The second pass: its rows are the partial states of the first.
template <class Merge, class State>
struct PartialScan {
  const State* partials;
  Merge merge;

  __device__ State operator()(const Worker& worker) const {
    State state{};
#pragma unroll 1
    for (int part = worker.index; part < worker.width; part += worker.count) {
      merge(state, partials[worker.first + part]);
    }
    return state;
  }
};

template <class State>
State* partials_in(const Queue& queue) {
  static_assert(kMaxBlocks * sizeof(State) <= Queue::kScratchBytes);
  return static_cast<State*>(queue.scratch);
}

/// One block covers a row of partial states, so no third pass is needed.
template <class Merge, class State>
void merge_partials(const Queue& queue, const State* partials, RowBlock block, const Merge& merge,
                    State* states) {
  const Grid grid = {block, plan_grid(block, 1).team};
  launch_pass(queue, PartialScan<Merge, State>{partials, merge}, merge, grid, states);
}

/// Enqueues the reduction of each row to its state.
template <class Scan, class Merge, class State>
void reduce_rows(const Queue& queue, const Scan& scan, const Merge& merge, const Grid& grid,
                 State* states) {
  if (grid.parts == 1) return launch_pass(queue, scan, merge, grid, states);
  auto* partials = partials_in<State>(queue);
  launch_pass(queue, scan, merge, grid, partials);
  merge_partials(queue, partials, {grid.block.rows, grid.parts}, merge, states);
}

}  // namespace tensoreval::cuda
