#include "tests/support/backends.h"

#include "kernels/cpu/isa.h"
#include "tests/support/catch.h"

namespace tensoreval::testing {
namespace {

void check_on(const EngineOptions& options, const std::function<void(Engine&)>& check) {
  Engine engine(options);
  INFO("on " << engine.description());
  check(engine);
}

}  // namespace

void on_every_backend(const std::function<void(Engine& engine)>& check) {
  for (const cpu::Isa isa : cpu::supported_isas()) {
    cpu::use_isa(isa);
    check_on({.threads = 2}, check);
  }
  check_on({.threads = 2, .gpu = 0}, check);
}

}  // namespace tensoreval::testing
