// Runs a kernel: its blocks one after another, and a block's threads as fibers.
#pragma once

#include <cuda_runtime.h>

#include <functional>

namespace tensoreval::cuda_sim {

/// Not for two threads at once.
cudaError_t run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& kernel);

/// From inside a kernel: ends it with this error, and does not return.
void fault(cudaError_t error);

}  // namespace tensoreval::cuda_sim
