// --pair values.
#pragma once

#include <string>
#include <vector>

#include "lib/io/contents.h"

namespace tensoreval {

/// Gives each of TEST's tensors that no name pairs the name of the unpaired one of GOLDEN that it
/// resembles, and transposes it if need be. The names are those that will be joined. Throws Error.
void pair_by_values(const Contents& golden, const std::vector<std::string>& golden_names,
                    Contents& test, std::vector<std::string>& test_names);

}  // namespace tensoreval
