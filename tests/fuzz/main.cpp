// libFuzzer's entry points. TENSOREVAL_FUZZ_TARGET chooses the target, and its seeds are written to
// the folder that TENSOREVAL_FUZZ_CORPUS names. Without a target, the names are listed.
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>

#include "tests/fuzz/targets.h"

namespace {

using tensoreval::testing::FuzzTarget;

FuzzTarget choose_target() {
  const char* const name = std::getenv("TENSOREVAL_FUZZ_TARGET");
  for (const FuzzTarget& target : tensoreval::testing::fuzz_targets()) {
    if (name == nullptr) std::cout << target.name << '\n';
    if (name != nullptr && target.name == name) return target;
  }
  if (name != nullptr) std::cerr << "there is no fuzz target named " << name << '\n';
  std::exit(name == nullptr ? 0 : 2);
}

const FuzzTarget& chosen_target() {
  static const FuzzTarget target = choose_target();
  return target;
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* const corpus = std::getenv("TENSOREVAL_FUZZ_CORPUS");
  const std::vector<std::string>& seeds = chosen_target().seeds;
  for (std::size_t index = 0; corpus != nullptr && index < seeds.size(); ++index) {
    std::ofstream(corpus + ("/seed-" + std::to_string(index)), std::ios::binary) << seeds[index];
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  run_fuzz_target(chosen_target(), {reinterpret_cast<const char*>(data), size});
  return 0;
}
