// The kernels for tensors that already live on a GPU. Needs no CUDA header.
#pragma once

#include <memory>
#include <vector>

#include "kernels/common/backend.h"
#include "kernels/common/rank_counts.h"
#include "kernels/common/row_error.h"
#include "kernels/cuda/strided.h"

struct CUstream_st;

namespace tensoreval::cuda {

/// Each kernel runs on the caller's stream and waits for it; only states come back. Operands that
/// are dense are read where they lie. Others are first gathered into a buffer, so they should come
/// in chunks. The contracts are those of launch.h.
class Resident {
 public:
  Resident() = default;
  Resident(const Resident&) = delete;
  Resident& operator=(const Resident&) = delete;
  virtual ~Resident() = default;

  /// Whether kernels can read the byte at this address.
  virtual bool can_read(const void* address) = 0;

  /// Copies to the host a run of `length` elements from each flat C-order index in `starts`.
  virtual std::vector<std::byte> sample(const Strided& tensor,
                                        const std::vector<std::int64_t>& starts,
                                        std::int64_t length) = 0;

  /// Rows start afresh every `line` elements.
  virtual DiffAndRows diff(const Strided& golden, const Strided& test, std::int64_t line,
                           const DiffParams& params, const RowErrorParams& rows) = 0;
  virtual std::vector<RowError> column_errors(const Strided& golden, const Strided& test,
                                              const RowErrorParams& params) = 0;
  virtual std::vector<SquaredErrorState> squared_errors(const Strided& golden, const Strided& test,
                                                        std::int64_t images, double factor) = 0;
  virtual std::vector<double> ssim_sums(const Strided& golden, const Strided& test,
                                        const SsimTile& tile) = 0;
  /// For these, rows lie along the last axis.
  virtual std::vector<KlState> kl_rows(const Strided& golden, const Strided& test) = 0;
  virtual RankCounts top_k(const Strided& scores, const Strided& labels,
                           const RankParams& params) = 0;
};

/// For the current GPU. Throws an Error that says why, when there is none.
std::unique_ptr<Resident> make_resident(CUstream_st* stream);

}  // namespace tensoreval::cuda
