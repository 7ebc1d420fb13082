// The CUDA runtime's resources as objects, and its errors as exceptions.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>

namespace tensoreval::cuda {

/// Throws an Error, "CUDA could not ACTION: cause", unless the call succeeded.
void check(cudaError_t status, const char* action);

/// What launches are planned by.
struct GpuTraits {
  int multiprocessors = 1;
  /// True of data-centre GPUs, where f64 has half of f32's rate. Others have a 32nd or less.
  bool has_fast_f64 = false;
};

GpuTraits current_gpu_traits();

void select_device(int ordinal);

/// A deleter for CUDA handles. Errors are ignored: they cannot be handled and affect no result.
template <auto release>
struct Releaser {
  template <class Handle>
  void operator()(Handle handle) const {
    static_cast<void>(release(handle));
  }
};

using Stream = std::unique_ptr<std::remove_pointer_t<cudaStream_t>, Releaser<cudaStreamDestroy>>;

using Event = std::unique_ptr<std::remove_pointer_t<cudaEvent_t>, Releaser<cudaEventDestroy>>;

/// On the current GPU. It does not wait for the default stream.
Stream make_stream();

/// Memory of the current GPU, or pinned memory of the host, that grows on demand.
class Buffer {
 public:
  enum class Place : std::uint8_t { device, pinned };

  Buffer() : Buffer(Place::device) {}
  explicit Buffer(Place place);

  /// Room for `count` elements. Growing loses the contents, so no work on them may be under way.
  template <class T = std::byte>
  T* reserve(std::int64_t count) {
    return static_cast<T*>(reserve_bytes(static_cast<std::size_t>(count) * sizeof(T)));
  }

 private:
  void* reserve_bytes(std::size_t bytes);

  Place place_;
  std::size_t capacity_ = 0;
  std::unique_ptr<void, cudaError_t (*)(void*)> memory_;
};

/// These enqueue a copy, which is complete after wait_for(). `device` is whatever kernels can read.
void copy_to_device(void* device, const void* host, std::int64_t bytes, cudaStream_t stream);
void copy_to_host(void* host, const void* device, std::int64_t bytes, cudaStream_t stream);

/// Throws if any of the stream's work failed.
void wait_for(cudaStream_t stream);
/// The same without spinning. `event` is made at the first use.
void sleep_until_done(cudaStream_t stream, Event& event);

}  // namespace tensoreval::cuda
