// The GPU of a test program, real or simulated.
#pragma once

#include <deque>
#include <string_view>
#include <vector>

#include "kernels/cuda/launch.h"
#include "kernels/cuda/runtime.h"

namespace tensoreval::testing {

/// Each piece of memory is an allocation of just its size, so that an overrun shows.
class Gpu {
 public:
  Gpu() : queue_{stream_.get(), allocate<std::byte>(cuda::Queue::kScratchBytes)} {}

  [[nodiscard]] const cuda::Queue& queue() const { return queue_; }

  template <class T>
  T* allocate(std::int64_t count) {
    return buffers_.emplace_back().reserve<T>(count);
  }

  /// The copy starts `skew` bytes past an aligned address.
  const void* upload(std::string_view bytes, std::int64_t skew = 0) {
    std::byte* copy = allocate<std::byte>(std::ssize(bytes) + skew) + skew;
    cuda::copy_to_device(copy, bytes.data(), std::ssize(bytes), queue_.stream);
    cuda::wait_for(queue_.stream);
    return copy;
  }

  /// Calls launch(states on the GPU), and brings those back.
  template <class State, class Launch>
  std::vector<State> states(std::int64_t count, const Launch& launch) {
    auto* on_device = allocate<State>(count);
    launch(on_device);
    std::vector<State> result(count);
    cuda::copy_to_host(result.data(), on_device, count * sizeof(State), queue_.stream);
    cuda::wait_for(queue_.stream);
    return result;
  }

 private:
  cuda::Stream stream_ = cuda::make_stream();
  std::deque<cuda::Buffer> buffers_;
  cuda::Queue queue_;
};

}  // namespace tensoreval::testing
