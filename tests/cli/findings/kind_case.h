// A pair, and the findings that it must get.
#pragma once

#include <string>
#include <vector>

#include "tests/cli/findings/arrays.h"

namespace tensoreval::testing {

struct KindCase {
  std::string title;
  Array golden;
  /// A file's bytes: NPY, or else raw.
  std::string test;
  /// Each finding in order, with those of its fields that matter.
  const char* findings;
  std::string options = {};
};

/// Writes the pair, and returns the command that compares it and prints JSON.
std::string write_case(const Scratch& scratch, const KindCase& each);

/// Also runs each fix, which must give the rel_l2 and the status that its finding states.
void check_cases(const std::vector<KindCase>& cases);

}  // namespace tensoreval::testing
