// Sums over short runs of two tensors, from which the error is held to a quantised format's step.
#pragma once

#include <cstdint>

namespace tensoreval::cpu {

/// An array for each sum, with an element for each run. A null one is not computed.
struct RunSums {
  /// GOLDEN's largest magnitude, its squares, and those of the difference.
  float* peaks;
  float* squares;
  float* errors;
};

/// The last run may be short. All values are multiplied by `unit` first.
void sum_runs(const float* golden, const float* test, std::int64_t count, std::int64_t run,
              float unit, const RunSums& out);

}  // namespace tensoreval::cpu
