// Threads of execution that take turns on one thread of the system.
#pragma once

#include <cstddef>

namespace tensoreval::cuda_sim {

class Fiber {
 public:
  /// `body` starts at the first resume() and must never return.
  explicit Fiber(void (*body)());
  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  /// Runs the fiber until it yields.
  void resume();
  /// From inside a fiber: goes back to whoever resumed it.
  static void yield();

 private:
  static void enter();

  void (*body_)();
  void* stack_;
  bool started_ = false;
  void* place_[5] = {};  ///< A __builtin_setjmp() buffer.
};

}  // namespace tensoreval::cuda_sim
