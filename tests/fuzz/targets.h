// The fuzz targets. libFuzzer runs them through main.cpp, and the test suite replays them.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace tensoreval::testing {

struct FuzzTarget {
  std::string name;
  /// Valid inputs to start from.
  std::vector<std::string> seeds;
  /// Parses the input and uses all of the result. An Error is the only way to refuse it.
  std::function<void(std::string_view input)> run;
};

std::vector<FuzzTarget> format_fuzz_targets();
std::vector<FuzzTarget> syntax_fuzz_targets();
std::vector<FuzzTarget> list_fuzz_targets();
std::vector<FuzzTarget> job_fuzz_targets();
FuzzTarget checkpoint_fuzz_target();

std::vector<FuzzTarget> fuzz_targets();

/// Whether the target accepted the input.
bool run_fuzz_target(const FuzzTarget& target, std::string_view input);

/// Throws what no target may throw, so that a broken promise ends the run as a crash does.
void require_promise(bool holds, std::string_view promise);

}  // namespace tensoreval::testing
