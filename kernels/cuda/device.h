// The entry points of the CUDA back end. A build without CUDA links no_device.cpp instead.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "kernels/common/backend.h"
#include "kernels/common/rank_counts.h"
#include "kernels/cuda/strided.h"

struct CUstream_st;

namespace tensoreval::cuda {

/// Whether this binary holds the CUDA kernels. Does not touch the driver.
bool is_built_in();

/// At least 1. Throws an Error that says why, when there is none.
int device_count();

/// The card's name. Throws an Error that says why, when GPU `ordinal` cannot be used.
std::string device_name(int ordinal);

/// The calling thread's. Throws an Error that says why, when there is none.
int current_device();

/// Its kernels also take values that lie on its GPU.
class GpuBackend : public Backend {
 public:
  /// A tensor of the GPU as dense values there: in place, or else gathered into the slot.
  virtual Values densify(int slot, const Strided& tensor) = 0;
  /// Copies to the host a run of `length` elements from each flat C-order index in `starts`. They
  /// are valid until the next such call.
  virtual Values fetch_runs(const Strided& tensor, std::span<const std::int64_t> starts,
                            std::int64_t length) = 0;
  /// With a label for each row. Rows whose label names no class are not counted.
  virtual RankCounts top_k(const Values& scores, RowBlock block, const Values& labels,
                           const RankParams& params) = 0;
};

/// A back end with its own stream and pinned buffers, for one thread.
std::unique_ptr<GpuBackend> make_backend(int ordinal);

/// The time in which the library uses memory of a GPU, on a thread that is the caller's. It starts
/// when the caller's stream has done its work, and in the end the thread has its own GPU again.
class Visit {
 public:
  Visit(int ordinal, CUstream_st* stream);
  ~Visit();  // NOLINT(performance-trivially-destructible): only without CUDA.
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;

 private:
  int ordinal_ = 0;
  int earlier_ = 0;
};

enum class Whereabouts : std::uint8_t { host, this_gpu, other_gpu };

/// Managed memory, and pinned memory that has the same address on the GPU, count as this GPU's.
Whereabouts whereabouts(const void* address, int ordinal);

void copy_back(int ordinal, const std::byte* on_gpu, std::span<std::byte> out);

}  // namespace tensoreval::cuda
