// What a framework would do, for the Python tests on the simulated GPU.
#include <deque>

#include "kernels/cuda/runtime.h"
#include "tests/cuda_sim/simulation.h"

#pragma GCC visibility push(default)
extern "C" {

CUstream_st* te_simulated_stream() {
  return tensoreval::cuda::make_stream().release();
}

/// The bytes arrive only when the stream is waited for. From now on the host cannot touch them.
const void* te_simulated_upload(const void* bytes, std::int64_t count, CUstream_st* stream) {
  static auto* const buffers = new std::deque<tensoreval::cuda::Buffer>;
  static const tensoreval::cuda_sim::HostAccessTrap trap;
  std::byte* const copy = buffers->emplace_back().reserve(count);
  tensoreval::cuda::copy_to_device(copy, bytes, count, stream);
  return copy;
}

}  // extern "C"
#pragma GCC visibility pop
