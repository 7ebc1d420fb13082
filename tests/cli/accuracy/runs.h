// Tables of `accuracy` runs: what each gives, or why it is refused.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tests/support/catch.h"
#include "tests/support/scratch.h"

namespace tensoreval::testing {

/// Five rows of three classes whose best are 0, 1, 2, 2, 1. The labels 0, 1, 2, 1, 2 make the
/// first three right, and the last two second best.
inline const std::vector<double> kFiveRows = {5, 1, 0, 0, 4, 1, 1, 2, 6, 0, 2, 3, 0, 5, 4};
inline const std::vector<double> kFiveLabels = {0, 1, 2, 1, 2};

inline void write_five_rows(const Scratch& folder) {
  folder.write_npy("s.npy", DType::f32, {5, 3}, kFiveRows);
  folder.write_raw("s.bin", DType::f32, kFiveRows);
  folder.write("l.txt", "0\n1\n2\n1\n2\n");
}

/// The result of a run that has to exit with 0.
inline Json result_of(const Scratch& folder, const std::string& arguments) {
  const Outcome outcome = folder.run(arguments + " --json");
  INFO(arguments << '\n' << outcome);
  REQUIRE(outcome.exit_code == 0);
  return outcome.json();
}

/// The values are given to six decimals at most.
inline void check_metrics(const Scratch& folder, const std::string& arguments,
                          const std::map<std::string, double>& expected) {
  const Json metrics = result_of(folder, arguments)["metrics"];
  for (const auto& entry : expected) {
    INFO(arguments << ": " << entry.first);
    CHECK(metrics.at(entry.first).get<double>() == Approx(entry.second).epsilon(0).margin(1e-6));
  }
}

/// Each is the arguments after `accuracy`, and a part of the message.
inline void check_refusals(const Scratch& folder,
                           const std::vector<std::pair<std::string, std::string>>& cases) {
  for (const auto& each : cases) {
    const Outcome outcome = folder.run("accuracy " + each.first);
    INFO(each.first << '\n' << outcome);
    CHECK(outcome.refused(each.second));
  }
}

}  // namespace tensoreval::testing
