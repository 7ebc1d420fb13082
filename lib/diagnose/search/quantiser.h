// Finds the scale and zero point with which integers were quantised.
#pragma once

#include <optional>

#include "lib/diagnose/diagnose.h"

namespace tensoreval::diagnosis {

/// The plainest scale and zero point near `estimate` under which each of TEST's codes lies within
/// half a step of GOLDEN. Least squares cannot find them that closely. Empty if there are none.
std::optional<Affine> exact_quantiser(Engine& engine, TensorPair pair, const Affine& estimate);

}  // namespace tensoreval::diagnosis
