#include "kernels/cuda/runtime.h"

#include <algorithm>

#include "lib/base/fail.h"

namespace tensoreval::cuda {

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  fail("CUDA could not {}: {} ({}); --device cpu needs no GPU", action, cudaGetErrorString(status),
       cudaGetErrorName(status));
}

GpuTraits current_gpu_traits() {
  int ordinal = 0;
  check(cudaGetDevice(&ordinal), "find the current GPU");
  const auto ask = [&](cudaDeviceAttr attribute) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, attribute, ordinal), "describe the GPU");
    return value;
  };
  return {ask(cudaDevAttrMultiProcessorCount),
          ask(cudaDevAttrSingleToDoublePrecisionPerfRatio) <= 4};
}

void select_device(int ordinal) {
  check(cudaSetDevice(ordinal), "select the GPU");
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return Stream(stream);
}

Buffer::Buffer(Place place)
    : place_(place), memory_(nullptr, place == Place::device ? cudaFree : cudaFreeHost) {}

void* Buffer::reserve_bytes(std::size_t bytes) {
  if (memory_ && bytes <= capacity_) return memory_.get();
  // Grow geometrically, because freeing synchronises the whole GPU.
  const std::size_t wanted = std::max({bytes, capacity_ + capacity_ / 2, std::size_t{1}});
  memory_.reset();
  void* memory = nullptr;
  if (place_ == Place::device) {
    check(cudaMalloc(&memory, wanted), "allocate memory on the GPU");
  } else {
    check(cudaMallocHost(&memory, wanted), "allocate pinned memory");
  }
  memory_.reset(memory);
  capacity_ = wanted;
  return memory;
}

void copy_to_device(void* device, const void* host, std::int64_t bytes, cudaStream_t stream) {
  if (bytes == 0) return;
  check(cudaMemcpyAsync(device, host, static_cast<std::size_t>(bytes), cudaMemcpyHostToDevice,
                        stream),
        "copy to the GPU");
}

void copy_to_host(void* host, const void* device, std::int64_t bytes, cudaStream_t stream) {
  if (bytes == 0) return;
  check(cudaMemcpyAsync(host, device, static_cast<std::size_t>(bytes), cudaMemcpyDefault, stream),
        "copy from the GPU");
}

void sleep_until_done(cudaStream_t stream, Event& event) {
  if (!event) {
    cudaEvent_t made = nullptr;
    check(cudaEventCreateWithFlags(&made, cudaEventBlockingSync | cudaEventDisableTiming),
          "create an event");
    event.reset(made);
  }
  check(cudaEventRecord(event.get(), stream), "record an event");
  check(cudaEventSynchronize(event.get()), "finish its work");
}

void wait_for(cudaStream_t stream) {
  check(cudaStreamSynchronize(stream), "finish its work");
}

}  // namespace tensoreval::cuda
