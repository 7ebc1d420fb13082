// Sums over short runs of two tensors, from which the error is held to a quantised format's step.
#pragma once

#include <cstdint>

namespace tensoreval {

struct RunRequest {
  /// The elements of a run, of which the last may have fewer.
  std::int64_t length = 1;
  /// A power of two that all values are multiplied by.
  float unit = 1;
  /// An element for each run: GOLDEN's largest magnitude, its squares, and those of the difference.
  /// The first two may be null.
  float* peaks = nullptr;
  float* squares = nullptr;
  float* errors = nullptr;
  /// Set by a kernel that has filled them in passing.
  bool is_met = false;

  /// For the elements from `index` on, which starts a run.
  [[nodiscard]] RunRequest from(std::int64_t index) const {
    const auto moved = [run = index / length](float* sums) {
      return sums != nullptr ? sums + run : sums;
    };
    return {length, unit, moved(peaks), moved(squares), moved(errors)};
  }
};

}  // namespace tensoreval
