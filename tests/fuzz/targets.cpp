#include "tests/fuzz/targets.h"

#include <stdexcept>
#include <utility>

#include "tensoreval/error.h"

namespace tensoreval::testing {

std::vector<FuzzTarget> fuzz_targets() {
  std::vector<FuzzTarget> targets = format_fuzz_targets();
  for (FuzzTarget& target : syntax_fuzz_targets()) targets.push_back(std::move(target));
  for (FuzzTarget& target : job_fuzz_targets()) targets.push_back(std::move(target));
  for (FuzzTarget& target : list_fuzz_targets()) targets.push_back(std::move(target));
  targets.push_back(checkpoint_fuzz_target());
  return targets;
}

bool run_fuzz_target(const FuzzTarget& target, std::string_view input) {
  try {
    target.run(input);
    return true;
  } catch (const Error&) {
    return false;
  }
}

void require_promise(bool holds, std::string_view promise) {
  if (!holds) throw std::logic_error("broken promise: " + std::string(promise));
}

}  // namespace tensoreval::testing
