// Twice the digits of f32, without f64.
#pragma once

#include <cuda_runtime.h>

namespace tensoreval::cuda {

/// An f32, and what rounding took from it.
struct SplitFloat {
  float high = 0;
  float low = 0;

  /// Exact, by Knuth's two-sum.
  static __device__ __forceinline__ SplitFloat sum(float left, float right) {
    const float high = left + right;
    const float from_right = high - left;
    return {high, (left - (high - from_right)) + (right - from_right)};
  }

  __device__ __forceinline__ void add(SplitFloat other) {
    const SplitFloat highs = sum(high, other.high);
    const float lows = highs.low + (low + other.low);
    high = highs.high + lows;
    low = lows - (high - highs.high);
  }

  [[nodiscard]] __device__ __forceinline__ double value() const {
    return static_cast<double>(high) + low;
  }
};

}  // namespace tensoreval::cuda
