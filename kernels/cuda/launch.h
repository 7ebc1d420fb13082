// The CUDA kernels. Each launcher enqueues its work on the current GPU and returns at once. Every
// pointer, those in Values too, is to that GPU's memory, and needs only its type's alignment.
//
// The contracts are those of Backend. Results repeat to the bit for operands of one shape and
// alignment on one model of GPU: no atomics are used, and the grid depends on nothing else.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "kernels/common/backend.h"
#include "kernels/common/rank_counts.h"
#include "kernels/common/row_error.h"
#include "kernels/cuda/runtime.h"
#include "kernels/cuda/strided.h"

namespace tensoreval::cuda {

/// The oldest compute capability that the kernels were compiled for, as 75 for 7.5.
int oldest_architecture();

/// Where work runs. Launches on one stream may share the scratch memory.
struct Queue {
  static constexpr std::int64_t kScratchBytes = std::int64_t{1} << 20;

  cudaStream_t stream = nullptr;
  void* scratch = nullptr;
  GpuTraits gpu = current_gpu_traits();
};

void launch_diff(const Queue& queue, const Values& golden, const Values& test, std::int64_t count,
                 const DiffParams& params, const RowErrorParams& rows, DiffAndRows* result);

/// Writes the sums of each of `params.width` columns; `count` is a multiple of that.
void launch_column_errors(const Queue& queue, const Values& golden, const Values& test,
                          std::int64_t count, const RowErrorParams& params, RowError* columns);

/// Writes one state per image; each image is a row of `images`.
void launch_squared_error(const Queue& queue, const Values& golden, const Values& test,
                          RowBlock images, double factor, SquaredErrorState* states);
/// A sum for each of `tiles` tiles that lie one after another.
void launch_ssim_sum(const Queue& queue, const Values& golden, const Values& test,
                     const SsimTile& tile, std::int64_t tiles, double* sums);

void launch_moments(const Queue& queue, const Values& values, std::int64_t count,
                    const MomentParams& params, MomentState* state);

void launch_rank_rows(const Queue& queue, const Values& scores, RowBlock block,
                      const RankQuery* queries, RankState* states);
/// Computes the top-k accuracy counts from one label per row, skipping rows whose label is not a
/// valid class.
void launch_top_k(const Queue& queue, const Values& scores, RowBlock block, const Values& labels,
                  const RankParams& params, RankCounts* counts);
void launch_softmax_rows(const Queue& queue, const Values& scores, RowBlock block,
                         double inverse_temperature, SoftmaxState* states);
void launch_kl_rows(const Queue& queue, const Values& golden, const Values& test, RowBlock block,
                    KlState* states);
void launch_binary_losses(const Queue& queue, const Values& scores, RowBlock block,
                          const BinaryQuery* queries, double inverse_temperature, double* losses);

/// `count` runs of `length` consecutive elements in C order; fewer than 2^31 elements in total.
struct Runs {
  std::int64_t length = 0;
  std::int64_t count = 1;
  /// The flat index of each run's start; null for a single run over the whole tensor.
  const std::int64_t* starts = nullptr;
};

void launch_gather(const Queue& queue, const Strided& from, const Runs& runs, void* dense);

}  // namespace tensoreval::cuda
