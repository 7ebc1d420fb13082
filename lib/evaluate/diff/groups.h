// What a quantised checkpoint costs: its error and size by kind of tensor, and by layer.
#pragma once

#include <span>

#include "tensoreval/result.h"

namespace tensoreval {

/// Of one tensor: the sums of the squares of GOLDEN, and of the error.
struct Energies {
  long double golden = 0;
  long double error = 0;
};

/// Sets by_kind and by_layer, where several tensors are quantised. There are energies for each
/// item.
void summarise_quantisation(std::span<const Energies> energies, Result& result);

/// Says so if most quantised weights do not follow GOLDEN's at all, as after a rotation.
void explain_unjudgeable(Result& result);

}  // namespace tensoreval
