// `diff --any-order`: TEST's slices along an axis, put in the order that suits GOLDEN's.
#pragma once

#include <cstdint>
#include <optional>

#include "lib/inputs/pair.h"

namespace tensoreval {

/// Whether match_slices() takes this comparable pair.
bool can_match_slices(const OperandPair& pair);

/// Rearranges TEST, if an axis is `given` and the pair is comparable. A member of a set that lacks
/// the axis is left alone; a lone tensor that does, or one that is too large, is an Error.
void match_slices(OperandPair& pair, std::optional<std::int64_t> given, bool is_in_set);

}  // namespace tensoreval
