// Opens a pair of `diff`, and decides what to do when the type of raw bytes is in doubt.
#pragma once

#include <string>

#include "lib/evaluate/diff/options.h"
#include "lib/inputs/join.h"

namespace tensoreval {

/// Sets `doubt` if the pair can only be compared byte for byte. Throws Error if it cannot be read.
OperandPair open_pair(const Join& join, std::int64_t index, const DiffSettings& settings,
                      std::string& doubt);

}  // namespace tensoreval
