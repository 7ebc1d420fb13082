// The runtime's calls. One lock stands for the one GPU.
#include <cuda_runtime.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <mutex>
#include <new>
#include <set>
#include <utility>

#include "tests/cuda_sim/grid.h"
#include "tests/cuda_sim/memory.h"
#include "tests/cuda_sim/simulation.h"

struct CUstream_st {
  std::deque<std::function<cudaError_t()>> work;
  /// The first failure of its work. It stays, as on a GPU, but spoils only this stream.
  cudaError_t status = cudaSuccess;
};

struct CUevent_st {
  std::chrono::steady_clock::time_point reached;
  cudaStream_t stream = nullptr;
};

namespace tensoreval::cuda_sim {
namespace {

constexpr std::align_val_t kPinnedAlignment{256};

std::mutex gpu_mutex;
CUstream_st default_stream;
std::set<cudaStream_t> streams;
std::set<void*> pinned_blocks;
const char* const kFailureSetOutside = std::getenv("TENSOREVAL_SIMULATION_FAIL_AFTER");
std::int64_t calls_to_failure = kFailureSetOutside != nullptr ? std::atoll(kFailureSetOutside) : -1;
std::int64_t returned_bytes = 0;
bool failure_struck = false;
bool traps_host_access = false;

CUstream_st& stream_or_default(cudaStream_t stream) {
  return stream != nullptr ? *stream : default_stream;
}

/// Runs a call under the lock, unless it is the one that is to fail.
template <class Body>
cudaError_t runtime_call(const Body& body) {
  const std::lock_guard lock(gpu_mutex);
  if (calls_to_failure >= 0 && calls_to_failure-- == 0) {
    failure_struck = true;
    if (kFailureSetOutside != nullptr) std::fputs("simulated failure\n", stderr);
    return cudaErrorLaunchFailure;
  }
  return body();
}

template <class T>
cudaError_t answer(T* out, const T& value) {
  return runtime_call([&] {
    *out = value;
    return cudaSuccess;
  });
}

cudaError_t drain(CUstream_st& stream) {
  if (stream.work.empty()) return stream.status;
  set_device_accessible(true);
  for (; !stream.work.empty(); stream.work.pop_front()) {
    if (stream.status == cudaSuccess) stream.status = stream.work.front()();
  }
  set_device_accessible(!traps_host_access);
  return stream.status;
}

void set_trap(bool set) {
  const std::lock_guard lock(gpu_mutex);
  traps_host_access = set;
  set_device_accessible(!set);
}

}  // namespace

bool fail_after(std::int64_t calls) {
  const std::lock_guard lock(gpu_mutex);
  calls_to_failure = calls;
  return std::exchange(failure_struck, false);
}

std::int64_t live_resources() {
  const std::lock_guard lock(gpu_mutex);
  return device_allocations() + static_cast<std::int64_t>(streams.size() + pinned_blocks.size());
}

std::int64_t take_returned_bytes() {
  const std::lock_guard lock(gpu_mutex);
  return std::exchange(returned_bytes, 0);
}

HostAccessTrap::HostAccessTrap() {
  set_trap(true);
}

HostAccessTrap::~HostAccessTrap() {
  set_trap(false);
}

cudaError_t enqueue_kernel(const cudaLaunchConfig_t& config, std::vector<const void*> pointers,
                           std::function<void()> thread) {
  return runtime_call([&] {
    const dim3& grid = config.gridDim;
    const dim3& block = config.blockDim;
    if (grid.x == 0 || block.x == 0 || block.x > 1024 || grid.y * grid.z * block.y * block.z != 1) {
      return cudaErrorInvalidConfiguration;
    }
    stream_or_default(config.stream).work.emplace_back([=] {
      for (const void* pointer : pointers) {
        if (!is_on_device(pointer, 0)) return cudaErrorIllegalAddress;
      }
      return run_grid(config, thread);
    });
    return cudaSuccess;
  });
}

}  // namespace tensoreval::cuda_sim

using namespace tensoreval::cuda_sim;

const char* cudaGetErrorName(cudaError_t error) {
  switch (error) {
    case cudaErrorIllegalAddress: return "cudaErrorIllegalAddress";
    case cudaErrorMisalignedAddress: return "cudaErrorMisalignedAddress";
    case cudaErrorLaunchFailure: return "cudaErrorLaunchFailure";
    default: return "cudaErrorInvalidValue";
  }
}

const char* cudaGetErrorString(cudaError_t /*error*/) {
  return "the simulation refused";
}

cudaError_t cudaDriverGetVersion(int* version) {
  return answer(version, CUDART_VERSION);
}

/// The second is too old to be used.
cudaError_t cudaGetDeviceCount(int* count) {
  return answer(count, 2);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return answer(properties, cudaDeviceProp{"simulation on the CPU", device == 0 ? 9 : 7, 0});
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr /*attribute*/, int /*device*/) {
  // Two multiprocessors, whose f64 has half the rate of f32.
  return answer(value, 2);
}

cudaError_t cudaGetDevice(int* device) {
  return answer(device, 0);
}

cudaError_t cudaSetDevice(int device) {
  return runtime_call([&] { return device == 0 ? cudaSuccess : cudaErrorInvalidDevice; });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return runtime_call([&] {
    *stream = *streams.insert(new CUstream_st).first;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const std::lock_guard lock(gpu_mutex);
  if (streams.erase(stream) == 0) return cudaErrorInvalidValue;
  drain(*stream);
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const cudaError_t status = runtime_call([&] { return drain(stream_or_default(stream)); });
  // A wait that fails means that the work was abandoned.
  const std::lock_guard lock(gpu_mutex);
  if (status != cudaSuccess) stream_or_default(stream).work.clear();
  return status;
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return runtime_call([&] {
    *event = new CUevent_st;
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return cudaEventCreate(event);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return cudaStreamSynchronize(event->stream);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return runtime_call([&] {
    event->stream = stream;
    stream_or_default(stream).work.emplace_back([event] {
      event->reached = std::chrono::steady_clock::now();
      return cudaSuccess;
    });
    return cudaSuccess;
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  return answer(milliseconds,
                std::chrono::duration<float, std::milli>(stop->reached - start->reached).count());
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  return runtime_call([&] {
    *memory = allocate_on_device(bytes);
    return *memory != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
  });
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
  return runtime_call([&] {
    *memory = std::memset(::operator new(bytes, kPinnedAlignment), 0xff, bytes);
    pinned_blocks.insert(*memory);
    return cudaSuccess;
  });
}

cudaError_t cudaFree(void* memory) {
  const std::lock_guard lock(gpu_mutex);
  return free_on_device(memory) ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaFreeHost(void* memory) {
  const std::lock_guard lock(gpu_mutex);
  if (pinned_blocks.erase(memory) == 0) return cudaErrorInvalidValue;
  ::operator delete(memory, kPinnedAlignment);
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  // kernels/cuda leaves the kind open only for copies to the host.
  if (kind == cudaMemcpyDefault) kind = cudaMemcpyDeviceToHost;
  const auto is_valid = [=] {
    return is_on_device(to, bytes) == (kind != cudaMemcpyDeviceToHost) &&
           is_on_device(from, bytes) == (kind != cudaMemcpyHostToDevice);
  };
  return runtime_call([&] {
    if (!is_valid()) return cudaErrorInvalidValue;
    stream_or_default(stream).work.emplace_back([=] {
      if (!is_valid()) return cudaErrorIllegalAddress;
      std::memcpy(to, from, bytes);
      if (kind == cudaMemcpyDeviceToHost) returned_bytes += static_cast<std::int64_t>(bytes);
      return cudaSuccess;
    });
    return cudaSuccess;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return runtime_call([&] {
    *attributes = {};
    if (is_on_device(pointer, 1)) *attributes = {cudaMemoryTypeDevice, 0, pointer};
    return cudaSuccess;
  });
}
