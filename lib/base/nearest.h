#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tensoreval {

/// The name that `wanted` was most likely meant to be: a few edits away, or the same but for case,
/// separators, or a prefix or suffix. Empty when none is near.
std::optional<std::string> nearest_name(std::string_view wanted,
                                        const std::vector<std::string>& names);

}  // namespace tensoreval
