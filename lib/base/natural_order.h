#pragma once

#include <string_view>

namespace tensoreval {

/// Runs of digits compare as numbers, so layer2 comes before layer10.
bool natural_less(std::string_view left, std::string_view right);

}  // namespace tensoreval
