#include "tests/cuda_sim/grid.h"

#include <memory>
#include <vector>

#include "tests/cuda_sim/fiber.h"

namespace tensoreval::cuda_sim {
namespace {

constexpr unsigned kLanes = 32;

void thread_main();

struct Thread {
  enum class Phase : std::uint8_t { at_barrier, finished };

  Fiber fiber{thread_main};
  Phase phase = Phase::finished;
  /// What it has given to each shuffle since the last barrier.
  std::vector<std::uint64_t> offered;
};

std::vector<std::unique_ptr<Thread>> block_threads;
const std::function<void()>* running_kernel = nullptr;
cudaError_t kernel_status = cudaSuccess;
bool warps_descend = false;

void pause_as(Thread::Phase phase) {
  block_threads[threadIdx.x]->phase = phase;
  Fiber::yield();
}

void thread_main() {
  while (true) {
    (*running_kernel)();
    pause_as(Thread::Phase::finished);
  }
}

/// Runs each lane to its next barrier or its end. The highest goes first, so that whatever a
/// downward shuffle asks for has been offered already, and no shuffle has to wait.
void run_warp(unsigned first) {
  const unsigned end = std::min(first + kLanes, blockDim.x);
  for (unsigned index = end; index-- > first && kernel_status == cudaSuccess;) {
    threadIdx.x = index;
    block_threads[index]->fiber.resume();
  }
  const std::size_t shuffles = block_threads[first]->offered.size();
  for (unsigned index = first; index < end; ++index) {
    if (kernel_status == cudaSuccess && block_threads[index]->offered.size() != shuffles) {
      kernel_status = cudaErrorLaunchFailure;
    }
    block_threads[index]->offered.clear();
  }
}

void run_block() {
  const unsigned warps = (blockDim.x + kLanes - 1) / kLanes;
  warps_descend = !warps_descend;
  unsigned waiting = 0;
  do {
    for (unsigned warp = 0; warp < warps; ++warp) {
      run_warp((warps_descend ? warps - 1 - warp : warp) * kLanes);
    }
    waiting =
        std::count_if(block_threads.begin(), block_threads.begin() + blockDim.x,
                      [](const auto& one) { return one->phase == Thread::Phase::at_barrier; });
    if (kernel_status == cudaSuccess && waiting != 0 && waiting != blockDim.x) {
      kernel_status = cudaErrorLaunchFailure;
    }
  } while (waiting != 0 && kernel_status == cudaSuccess);
}

}  // namespace

cudaError_t run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& kernel) {
  gridDim = config.gridDim;
  blockDim = config.blockDim;
  running_kernel = &kernel;
  kernel_status = cudaSuccess;
  while (block_threads.size() < blockDim.x) block_threads.push_back(std::make_unique<Thread>());
  for (blockIdx.x = 0; blockIdx.x < gridDim.x && kernel_status == cudaSuccess; ++blockIdx.x) {
    run_block();
  }
  // Threads that were left in the middle of the kernel cannot be used again.
  if (kernel_status != cudaSuccess) block_threads.clear();
  return kernel_status;
}

void fault(cudaError_t error) {
  kernel_status = error;
  Fiber::yield();
}

}  // namespace tensoreval::cuda_sim

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.
void __syncthreads() {
  using namespace tensoreval::cuda_sim;
  pause_as(Thread::Phase::at_barrier);
}

std::uint64_t __shfl_down_sync(unsigned mask, std::uint64_t value, unsigned distance) {
  using namespace tensoreval::cuda_sim;
  if (mask != ~0U || blockDim.x % kLanes != 0) fault(cudaErrorLaunchFailure);
  std::vector<std::uint64_t>& own = block_threads[threadIdx.x]->offered;
  own.push_back(value);
  if (threadIdx.x % kLanes + distance >= kLanes) return value;
  const std::vector<std::uint64_t>& source = block_threads[threadIdx.x + distance]->offered;
  if (source.size() < own.size()) fault(cudaErrorLaunchFailure);
  return source[own.size() - 1];
}
// NOLINTEND(bugprone-reserved-identifier)
