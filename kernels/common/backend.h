#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/common/binary_loss.h"
#include "kernels/common/diff_state.h"
#include "kernels/common/image_state.h"
#include "kernels/common/moment_state.h"
#include "kernels/common/row_error.h"
#include "kernels/common/row_state.h"

namespace tensoreval {

/// The kernels, on one device, for one thread. Each takes a chunk, of any dtype
/// and length, and returns raw sums; the formulas that finish them are written once, in metrics/.
/// A kernel gives the same bits whenever it is given the same chunk. Failures throw Error.
class Backend {
 public:
  static constexpr int kSlots = 2;

  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// A 64-byte aligned buffer to read a chunk into (pinned memory on a GPU). Valid until the next
  /// call for the same slot. Once a kernel has read it, it must not change: a GPU keeps its copy.
  virtual std::byte* buffer(int slot, std::int64_t bytes) = 0;

  /// The values themselves; or if they lie on a GPU, a copy in the slot's buffer.
  virtual Values on_host(int /*slot*/, const Values& values, std::int64_t /*count*/) {
    return values;
  }

  virtual DiffState diff(const Values& golden, const Values& test, std::int64_t count,
                         const DiffParams& params, const RowErrorRequest* rows = nullptr) = 0;

  /// The sums of each of `params.width` columns, of which `count` is a multiple. The counts are not
  /// set.
  virtual std::vector<RowError> column_errors(const Values& golden, const Values& test,
                                              std::int64_t count, const RowErrorParams& params) = 0;

  /// A state for each image, which is a row of `images`. `factor` is a power of two that keeps the
  /// squares in range.
  virtual std::vector<SquaredErrorState> squared_errors(const Values& golden, const Values& test,
                                                        RowBlock images, double factor) = 0;
  /// For each of `tiles` that follow each other, the sum of its local SSIM values. That is not
  /// finite if any of its elements is not.
  virtual std::vector<double> ssim_sums(const Values& golden, const Values& test,
                                        const SsimTile& tile, std::int64_t tiles) = 0;

  virtual MomentState moments(const Values& values, std::int64_t count,
                              const MomentParams& params) = 0;

  /// These read one query, and write one state, per row.
  virtual void rank_rows(const Values& scores, RowBlock block, const RankQuery* queries,
                         RankState* states) = 0;
  virtual void softmax_rows(const Values& scores, RowBlock block, double inverse_temperature,
                            SoftmaxState* states) = 0;
  virtual void kl_rows(const Values& golden, const Values& test, RowBlock block,
                       KlState* states) = 0;
  virtual void binary_losses(const Values& scores, RowBlock block, const BinaryQuery* queries,
                             double inverse_temperature, double* losses) = 0;
};

}  // namespace tensoreval
