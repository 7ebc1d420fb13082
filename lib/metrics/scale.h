// GOLDEN's scale, estimated from a sample before the pass. Tolerances and row errors follow it.
#pragma once

#include <vector>

#include "lib/engine/engine.h"

namespace tensoreval {

/// Values below this stand for minus infinity, and never set the default atol.
inline constexpr double kMaskLevel = -5000;

struct GoldenScale {
  /// Of the finite values, without masks and without those far above the rest.
  double rms = 0;
  /// The geometric mean of the rows' norms that are not 0; 0 if all are.
  double typical_row = 0;
  /// Where both sides lie below this, a pair is masked.
  double mask_level = -HUGE_VAL;
};

/// Over all `parts`; exact where they are small, else from a fixed, evenly spread sample.
GoldenScale measure_scale(Engine& engine, const std::vector<Tensor>& parts);

}  // namespace tensoreval
