// Tables of command lines, each with what it must give.
#pragma once

#include <string>
#include <vector>

#include "tests/support/scratch.h"

namespace tensoreval::testing {

struct Expectation {
  std::string arguments;
  int exit_code = 0;
  /// For exit 2, text that the message holds. Otherwise JSON that the result must contain: objects
  /// may have more keys, and reals may differ by one part in a billion.
  std::string wanted = {};
};

/// Runs `tensoreval COMMAND ARGUMENTS --json` for each row, and CHECKs it.
void expect(const Scratch& scratch, const std::string& command,
            const std::vector<Expectation>& rows);

/// A result whose only tensor contains these keys, for Expectation::wanted.
std::string tensor_with(const std::string& keys);
std::string metrics_with(const std::string& keys);

}  // namespace tensoreval::testing
