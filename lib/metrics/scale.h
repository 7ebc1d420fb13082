// GOLDEN's scale, estimated from a sample before the pass. Tolerances and row errors follow it.
#pragma once

#include <functional>
#include <vector>

#include "lib/tensor/tensor.h"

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

void append_reals(const Values& stored, std::int64_t count, std::vector<double>& values);

/// Appends the values of runs of `length` elements, by their flat indices in C order.
using FetchRuns = std::function<void(const Tensor&, const std::vector<std::int64_t>& starts,
                                     std::int64_t length, std::vector<double>& values)>;

/// For a tensor that the host can read.
void fetch_runs(const Tensor& tensor, const std::vector<std::int64_t>& starts, std::int64_t length,
                std::vector<double>& values);

/// Over all `parts`; exact where they are small, else from a fixed, evenly spread sample.
GoldenScale measure_scale(const std::vector<Tensor>& parts, const FetchRuns& fetch = fetch_runs);

}  // namespace tensoreval
