// A fiber is started through ucontext and from then on switched with the compiler's own jumps,
// which take nanoseconds; swapcontext() makes a system call each time.
#include "tests/cuda_sim/fiber.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <new>

// Null unless the program has AddressSanitizer, which must be told of each switch.
#pragma weak __sanitizer_start_switch_fiber
#pragma weak __sanitizer_finish_switch_fiber

namespace tensoreval::cuda_sim {
namespace {

constexpr std::size_t kStackBytes = std::size_t{128} << 10;

struct Stack {
  const void* bottom = nullptr;
  std::size_t size = 0;
};

Fiber* running_fiber = nullptr;
void* resumer_place[5];
Stack resumer_stack;
ucontext_t first_context;

void announce_switch(void** fake_stack, Stack to) {
  if (__sanitizer_start_switch_fiber)
    __sanitizer_start_switch_fiber(fake_stack, to.bottom, to.size);
}

Stack confirm_switch(void* fake_stack) {
  Stack left;
  if (__sanitizer_finish_switch_fiber) {
    __sanitizer_finish_switch_fiber(fake_stack, &left.bottom, &left.size);
  }
  return left;
}

/// A null place stands for first_context.
[[gnu::noinline, gnu::no_sanitize_address]] void jump(void** place) {
  if (place == nullptr) setcontext(&first_context);
  __builtin_longjmp(place, 1);
}

[[gnu::noinline, gnu::no_sanitize_address]] void switch_places(void** from, void** to) {
  if (__builtin_setjmp(from) == 0) jump(to);
}

}  // namespace

Fiber::Fiber(void (*body)())
    : body_(body),
      stack_(
          mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
  if (stack_ == MAP_FAILED) throw std::bad_alloc();
}

Fiber::~Fiber() {
  ASAN_UNPOISON_MEMORY_REGION(stack_, kStackBytes);  // Its frames were never left.
  munmap(stack_, kStackBytes);
}

void Fiber::enter() {
  resumer_stack = confirm_switch(nullptr);
  running_fiber->body_();
}

void Fiber::resume() {
  const bool is_first = !started_;
  if (is_first) {
    getcontext(&first_context);
    first_context.uc_stack.ss_sp = stack_;
    first_context.uc_stack.ss_size = kStackBytes;
    makecontext(&first_context, enter, 0);
    started_ = true;
  }
  running_fiber = this;
  void* fake_stack = nullptr;
  announce_switch(&fake_stack, {stack_, kStackBytes});
  switch_places(resumer_place, is_first ? nullptr : place_);
  confirm_switch(fake_stack);
}

void Fiber::yield() {
  void* fake_stack = nullptr;
  announce_switch(&fake_stack, resumer_stack);
  switch_places(running_fiber->place_, resumer_place);
  resumer_stack = confirm_switch(fake_stack);
}

}  // namespace tensoreval::cuda_sim
