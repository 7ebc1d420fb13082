// Two ways to add a pack of finite values to the sums of a softmax, or of KL divergence.
//
// The row's maximum is not known until its end, so a thread sums relative to an anchor: one of
// its own values, which it moves only when the exponentials grow large. Moving it at every new
// maximum would keep some lane of each warp in that branch most of the time.
#pragma once

#include <cfloat>

#include "kernels/common/row_state.h"
#include "kernels/cuda/operands.cuh"
#include "kernels/cuda/split_float.cuh"

namespace tensoreval::cuda {

/// The anchor is moved when the argument of exp() would exceed this.
inline constexpr double kAnchorReach = 32;

struct AnchoredSum {
  double anchor = -DBL_MAX;
  double sum_exp = 0;

  [[nodiscard]] __device__ SoftmaxState as_state() const {
    SoftmaxState state;
    state.max = anchor;
    state.sum_exp = sum_exp;
    return state;
  }
};

struct AnchoredKl {
  AnchoredSum golden;
  AnchoredSum test;
  double weighted_gap = 0;
};

__device__ __forceinline__ AnchoredSum moved_anchor(AnchoredSum sum, double anchor,
                                                    double inverse_temperature) {
  return {anchor, sum_exp_below(sum.as_state(), anchor, inverse_temperature)};
}

__device__ __forceinline__ AnchoredKl moved_anchors(AnchoredKl sums, double golden, double test) {
  const KlState before{sums.golden.as_state(), sums.test.as_state(), sums.weighted_gap};
  KlState after;
  after.golden.max = golden;
  after.test.max = test;
  return {moved_anchor(sums.golden, golden, 1), moved_anchor(sums.test, test, 1),
          gap_below(before, after)};
}

/// Below this, an exponential is near the end of f64's range.
inline constexpr double kLowestArgument = -700;

/// exp() to 3e-13, for arguments from kLowestArgument to kAnchorReach. Without the library's tests
/// for all others, it takes a third of the instructions.
__device__ __forceinline__ double exp_in_range(double x) {
  // Adding this leaves the nearest whole number in the low bits.
  constexpr double kRounder = 0x1.8p52;
  constexpr double kLn2 = 0.6931471805599453;
  constexpr int kDegree = 10;
  constexpr double kInverseFactorials[kDegree + 1] = {
      1,         1,          1.0 / 2,     1.0 / 6,      1.0 / 24,     1.0 / 120,
      1.0 / 720, 1.0 / 5040, 1.0 / 40320, 1.0 / 362880, 1.0 / 3628800};
  const double twos = fma(x, 1 / kLn2, kRounder);
  const double rest = fma(twos - kRounder, -kLn2, x);
  double power = kInverseFactorials[kDegree];
#pragma unroll
  for (int term = kDegree - 1; term >= 0; --term)
    power = fma(power, rest, kInverseFactorials[term]);
  return __hiloint2double(__double2hiint(power) + __double2loint(twos) * (1 << 20),
                          __double2loint(power));
}

/// The least and the greatest of some neighbouring values.
template <class Real>
struct Span {
  Real low;
  Real high;
  int length;
  bool is_finite;
};

template <int kCount>
__device__ __forceinline__ Span<float> span_of(const Floats<kCount>& values) {
  Span<float> span = {values[0], values[0], kCount, true};
  float sum = values[0];
#pragma unroll
  for (int lane = 1; lane < kCount; ++lane) {
    span.low = fminf(span.low, values[lane]);
    span.high = fmaxf(span.high, values[lane]);
    sum += values[lane];
  }
  span.is_finite = is_finite_value(sum);
  return span;
}

/// Whether the span's arguments lie from `lowest` to kAnchorReach. The first span that a sum meets
/// gives it its anchor.
template <class Real>
__device__ __forceinline__ bool is_in_reach(AnchoredSum& sum, const Span<float>& span, Real factor,
                                            Real lowest) {
  if (sum.anchor == -DBL_MAX) sum.anchor = span.high;
  const auto anchor = static_cast<Real>(sum.anchor);
  return (span.high - anchor) * factor <= static_cast<Real>(kAnchorReach) &&
         (span.low - anchor) * factor >= lowest;
}

/// In f64, for GPUs where that is fast.
struct WideExps {
  template <int kCount>
  __device__ __forceinline__ bool try_add(AnchoredSum& sum, const Floats<kCount>& values,
                                          const Span<float>& span, double factor) {
    if (!is_in_reach(sum, span, factor, kLowestArgument)) return false;
#pragma unroll
    for (int lane = 0; lane < kCount; ++lane) {
      sum.sum_exp += exp_in_range((values[lane] - sum.anchor) * factor);
    }
    return true;
  }

  __device__ __forceinline__ void finish(AnchoredSum& /*sum*/, double /*factor*/) {}

  template <int kCount>
  static __device__ __forceinline__ bool try_add(AnchoredKl& sums, const FloatPairs<kCount>& pairs,
                                                 const Both<Span<float>>& spans) {
    if (!is_in_reach(sums.golden, spans.golden, 1.0, kLowestArgument) ||
        !is_in_reach(sums.test, spans.test, 1.0, kLowestArgument)) {
      return false;
    }
#pragma unroll
    for (int lane = 0; lane < kCount; ++lane) {
      const double g = pairs.golden[lane] - sums.golden.anchor;
      const double t = pairs.test[lane] - sums.test.anchor;
      const double weight = exp_in_range(g);
      sums.golden.sum_exp += weight;
      sums.test.sum_exp += exp_in_range(t);
      sums.weighted_gap = fma(weight, g - t, sums.weighted_gap);
    }
    return true;
  }
};

/// In f32, with a few operations in f64 for each pack. No large term is left to cancel, so a small
/// loss or divergence keeps its digits.
class NarrowExps {
 public:
  /// Whether f32 holds the products of this inverse temperature.
  static bool serves(double factor) { return factor > 0x1p-60 && factor < 0x1p60; }

  /// The largest value is held back until finish(): the loss of a confident row is what the others
  /// add to its term.
  template <int kCount>
  __device__ __forceinline__ bool try_add(AnchoredSum& sum, const Floats<kCount>& values,
                                          const Span<float>& span, double factor) {
    if (!is_in_reach(sum, span, static_cast<float>(factor), -FLT_MAX)) return false;
    constexpr double kLog2E = 1.4426950408889634;
    const auto anchor = static_cast<float>(sum.anchor);
    const auto to_twos = static_cast<float>(factor * kLog2E);
    float terms = 0;
#pragma unroll
    for (int lane = 0; lane < kCount; ++lane) {
      terms += exp2f((fminf(values[lane], held_) - anchor) * to_twos);
      held_ = fmaxf(values[lane], held_);
    }
    sum.sum_exp += terms;
    return true;
  }

  __device__ __forceinline__ void finish(AnchoredSum& sum, double factor) const {
    if (held_ > -INFINITY) sum.sum_exp += exp((held_ - sum.anchor) * factor);
  }

  /// With GOLDEN's terms w, and gaps d from the pack's own shift, TEST's terms add up to the sums
  /// of w, of w d and of w (exp(d) - 1 - d). An error in a weight moves both sides alike, and one
  /// in the second sum drops out of the divergence.
  template <int kCount>
  static __device__ __forceinline__ bool try_add(AnchoredKl& sums, const FloatPairs<kCount>& pairs,
                                                 const Both<Span<float>>& spans) {
    constexpr float kLowest = -80;
    if (!is_in_reach(sums.golden, spans.golden, 1.0F, kLowest) ||
        !is_in_reach(sums.test, spans.test, 1.0F, kLowest)) {
      return false;
    }
    const auto anchor = static_cast<float>(sums.golden.anchor);
    const float shift = spans.test.high - spans.golden.high;
    float weights = 0;
    float gaps = 0;
    float curves = 0;
#pragma unroll
    for (int lane = 0; lane < kCount; ++lane) {
      const SplitFloat gap = SplitFloat::sum(pairs.test[lane], -pairs.golden[lane]);
      const float d = (gap.high - shift) + gap.low;
      const float weight = expf(pairs.golden[lane] - anchor);
      weights += weight;
      gaps = fmaf(weight, d, gaps);
      curves = fmaf(weight, above_tangent(d), curves);
    }
    // Beyond this the three sums cancel too many digits.
    if (!(curves <= 8 * weights)) return false;
    const double moved = shift - (sums.test.anchor - sums.golden.anchor);
    const double weight = weights;
    sums.golden.sum_exp += weight;
    sums.test.sum_exp = fma(exp_in_range(moved), weight + gaps + curves, sums.test.sum_exp);
    sums.weighted_gap -= fma(moved, weight, static_cast<double>(gaps));
    return true;
  }

 private:
  /// exp(x) - 1 - x; by its series where the difference would cancel.
  static __device__ __forceinline__ float above_tangent(float x) {
    constexpr int kTerms = 9;
    constexpr float kInverseFactorials[kTerms] = {1.0F / 2,     1.0F / 6,      1.0F / 24,
                                                  1.0F / 120,   1.0F / 720,    1.0F / 5040,
                                                  1.0F / 40320, 1.0F / 362880, 1.0F / 3628800};
    float series = kInverseFactorials[kTerms - 1];
#pragma unroll
    for (int term = kTerms - 2; term >= 0; --term)
      series = fmaf(series, x, kInverseFactorials[term]);
    const float difference = (expf(x) - 1) - x;
    return fabsf(x) < 1 ? series * (x * x) : difference;
  }

  float held_ = -INFINITY;
};

}  // namespace tensoreval::cuda
