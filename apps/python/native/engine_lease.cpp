#include "apps/python/native/engine_lease.h"

#include <unistd.h>

#include <atomic>

#include "lib/api/device.h"
#include "lib/base/option_table.h"

namespace tensoreval::python {

struct KeptEngine {
  explicit KeptEngine(const EngineOptions& wanted) : options(wanted), engine(wanted) {}

  EngineOptions options;
  Engine engine;
  pid_t process = getpid();
};

namespace {

/// Atomic, since a fork could leave a mutex locked.
std::atomic<KeptEngine*> idle_engine = nullptr;

std::unique_ptr<KeptEngine> exchange_idle(std::unique_ptr<KeptEngine> next) {
  KeptEngine* const last = idle_engine.exchange(next.release());
  // One that came through a fork has lost its threads, and can be neither used nor destroyed.
  return std::unique_ptr<KeptEngine>(last != nullptr && last->process == getpid() ? last : nullptr);
}

EngineOptions engine_options_in(const Request& request) {
  EngineOptions wanted;
  OptionTable table;
  declare_engine_options(table, wanted);
  for (const Option& option : request.options) {
    if (table.find(option.name) != nullptr) table.apply({option});
  }
  if (!wanted.gpu) wanted.gpu = api::gpu_of(request);
  return wanted;
}

}  // namespace

EngineLease::EngineLease(const Request& request) {
  const EngineOptions wanted = engine_options_in(request);
  kept_ = exchange_idle(nullptr);
  if (!kept_ || kept_->options.threads != wanted.threads || kept_->options.gpu != wanted.gpu) {
    kept_ = std::make_unique<KeptEngine>(wanted);
  }
}

EngineLease::~EngineLease() {
  if (!is_cancelled_) exchange_idle(std::move(kept_));
}

Engine& EngineLease::engine() {
  return kept_->engine;
}

void EngineLease::cancel() {
  is_cancelled_ = true;
  kept_->engine.cancel();
}

}  // namespace tensoreval::python
