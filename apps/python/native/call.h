// One call from Python: a request that is built piece by piece, and run once.
#pragma once

#include <mutex>
#include <optional>

#include "apps/python/native/engine_lease.h"
#include "tensoreval/evaluate.h"

namespace tensoreval::python {

class Call {
 public:
  Request request;

  /// Returns work(engine), which cancel() makes throw Error.
  template <class Work>
  auto on_engine(const Work& work) {
    const Running running(*this);
    return work(lease_->engine());
  }

  /// Safe from any thread, before, during or after the work.
  void cancel() {
    const std::lock_guard lock(mutex_);
    is_cancelled_ = true;
    if (lease_) lease_->cancel();
  }

 private:
  struct Running {
    explicit Running(Call& started) : call(started) {
      const std::lock_guard lock(call.mutex_);
      call.lease_.emplace(call.request);
      if (call.is_cancelled_) call.lease_->cancel();
    }
    ~Running() {
      const std::lock_guard lock(call.mutex_);
      call.lease_.reset();
    }

    Call& call;
  };

  std::mutex mutex_;
  std::optional<EngineLease> lease_;
  bool is_cancelled_ = false;
};

}  // namespace tensoreval::python
