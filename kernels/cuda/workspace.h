// What a launch needs besides its operands: scratch memory, and buffers to copy results back.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/cuda/launch.h"
#include "kernels/cuda/runtime.h"

namespace tensoreval::cuda {

/// Lives on the GPU that is current when it is made, which must be current whenever it is used.
class Workspace {
 public:
  explicit Workspace(cudaStream_t stream)
      : queue_{stream, scratch_.reserve(Queue::kScratchBytes)} {}

  [[nodiscard]] const Queue& queue() const { return queue_; }

  /// Has the next wait sleep. Spinning is quicker, but takes a core from the threads that read.
  void expect_long_wait() { is_wait_long_ = true; }

  /// Calls enqueue(), and waits. The stream is idle afterwards even if this throws, so the operands
  /// can be freed.
  template <class Enqueue>
  void finish(const Enqueue& enqueue) {
    try {
      enqueue();
      if (std::exchange(is_wait_long_, false)) sleep_until_done(queue_.stream, done_);
      wait_for(queue_.stream);
    } catch (...) {
      static_cast<void>(cudaStreamSynchronize(queue_.stream));
      throw;
    }
  }

  /// Calls enqueue() with a device buffer for `count` states, then copies them to `states`.
  template <class State, class Enqueue>
  void run(std::int64_t count, State* states, const Enqueue& enqueue) {
    auto* on_device = on_device_.reserve<State>(count);
    auto* returned = returned_.reserve<State>(count);
    finish([&] {
      enqueue(on_device);
      copy_to_host(returned, on_device, count * sizeof(State), queue_.stream);
    });
    std::copy_n(returned, count, states);
  }

  template <class State, class Enqueue>
  std::vector<State> states_from(std::int64_t count, const Enqueue& enqueue) {
    std::vector<State> states(static_cast<std::size_t>(count));
    run(count, states.data(), enqueue);
    return states;
  }

  template <class State, class Enqueue>
  State state_from(const Enqueue& enqueue) {
    State state{};
    run(1, &state, enqueue);
    return state;
  }

 private:
  Buffer scratch_;
  Buffer on_device_;
  Buffer returned_{Buffer::Place::pinned};
  Queue queue_;
  Event done_;
  bool is_wait_long_ = false;
};

}  // namespace tensoreval::cuda
