// The sums of KL divergence in f32, for rows that lie close to each other. Compiled once for each
// target.
//
// With weights w = exp(g - golden.max) and gaps d = t - g - shift, TEST's exponentials add up to
// the sums of w, of w d and of w (exp(d) - 1 - d). An error in a weight moves both sides alike, and
// one in the second sum drops out of the divergence. So even a tiny divergence keeps its digits.
#if defined(TENSOREVAL_CLOSE_KL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSOREVAL_CLOSE_KL_INL_H
#undef TENSOREVAL_CLOSE_KL_INL_H
#else
#define TENSOREVAL_CLOSE_KL_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/common/row_state.h"
#include "kernels/cpu/doubles-inl.h"
#include "kernels/cpu/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensoreval::cpu::HWY_NAMESPACE {

/// exp(x) as power * (1 + rest + curve), for x within 87 of 0.
struct ExpParts {
  Floats power, rest, curve;

  static HWY_INLINE ExpParts of(Floats x) {
    // Adding this rounds to an integer n, and leaves the biased exponent of 2^n in the low bits.
    const Floats rounder = hn::Set(kFloats, 0x1.8p23F + 127);
    const Floats rounded = hn::MulAdd(x, hn::Set(kFloats, M_LOG2E), rounder);
    const Floats rest = hn::NegMulAdd(hn::Sub(rounded, rounder), hn::Set(kFloats, M_LN2), x);
    const Floats square = hn::Mul(rest, rest);
    const auto terms = [&](float even_factorial, float odd_factorial) HWY_ATTR {
      return hn::MulAdd(rest, hn::Set(kFloats, 1 / odd_factorial),
                        hn::Set(kFloats, 1 / even_factorial));
    };
    const Floats series =
        hn::MulAdd(hn::MulAdd(terms(720, 5040), square, terms(24, 120)), square, terms(2, 6));
    return {hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::BitCast(kBits, rounded))), rest,
            hn::Mul(series, square)};
  }

  [[nodiscard]] HWY_INLINE Floats exp() const {
    return hn::MulAdd(power, hn::Add(rest, curve), power);
  }
  /// exp(x) - 1 - x. Near 0 the power is 1 and the rest is x, which leaves just the curve.
  [[nodiscard]] HWY_INLINE Floats above_tangent(Floats x) const {
    const Floats line = hn::Add(hn::MulSub(power, rest, x), hn::Sub(power, hn::Set(kFloats, 1)));
    return hn::MulAdd(power, curve, line);
  }
};

class CloseKlSums {
 public:
  /// `extremes` has those of the row.
  explicit CloseKlSums(const KlState& extremes)
      : golden_max_(static_cast<float>(extremes.golden.max)),
        shift_(static_cast<float>(extremes.test.max - extremes.golden.max)) {}

  /// Whether f32 holds every exponential, and t - g keeps the digits of d.
  static bool suits(const KlState& extremes) {
    constexpr double kWidestSpan = 80;
    constexpr double kLargestShift = 2;
    return extremes.golden.max - extremes.golden.min < kWidestSpan &&
           extremes.test.max - extremes.test.min < kWidestSpan &&
           std::fabs(extremes.test.max - extremes.golden.max) < kLargestShift;
  }

  HWY_INLINE void add(const float* golden, const float* test, std::int64_t count) {
    // Runs are short, so that their sums lose little in f32.
    constexpr std::int64_t kRun = 16 * kFloatLanes;
    const std::int64_t whole = count / kFloatLanes * kFloatLanes;
    for (std::int64_t i = 0; i < whole; i += kRun)
      add_run(golden + i, test + i, std::min(kRun, whole - i));
    for (std::int64_t i = whole; i < count; ++i) add_pair(golden[i], test[i]);
  }

  /// Sets the state's sums. Returns false instead if the rows lie so far apart that the terms of
  /// TEST's sum may cancel.
  bool finish(KlState& state) const {
    const double weights = sum_of(weights_) + ends_.weights;
    const double gaps = sum_of(gaps_) + ends_.gaps;
    const double curves = sum_of(curves_) + ends_.curves;
    if (!(curves <= weights / 8)) return false;
    const double rounding = shift_ - (state.test.max - state.golden.max);
    state.golden.sum_exp = weights;
    state.test.sum_exp = (weights + (gaps + curves)) * std::exp(rounding);
    state.weighted_gap = -gaps - rounding * weights;
    return true;
  }

 private:
  static HWY_INLINE void add_widened(Floats run, Doubles& sums) {
    alignas(64) std::array<float, kFloatLanes> lanes;
    hn::Store(run, kFloats, lanes.data());
    for (std::int64_t i = 0; i < kFloatLanes; i += kDoubleLanes)
      sums = hn::Add(sums, load_doubles(lanes.data() + i));
  }

  HWY_INLINE void add_run(const float* golden, const float* test, std::int64_t count) {
    Floats weights = hn::Zero(kFloats);
    Floats gaps = weights;
    Floats curves = weights;
    for (std::int64_t i = 0; i < count; i += kFloatLanes) {
      const Floats g = hn::LoadU(kFloats, golden + i);
      const Floats d = hn::Sub(hn::Sub(hn::LoadU(kFloats, test + i), g), hn::Set(kFloats, shift_));
      const Floats weight = ExpParts::of(hn::Sub(g, hn::Set(kFloats, golden_max_))).exp();
      weights = hn::Add(weights, weight);
      gaps = hn::MulAdd(weight, d, gaps);
      curves = hn::MulAdd(weight, ExpParts::of(d).above_tangent(d), curves);
    }
    add_widened(weights, weights_);
    add_widened(gaps, gaps_);
    add_widened(curves, curves_);
  }

  void add_pair(double golden, double test) {
    const double weight = std::exp(golden - golden_max_);
    const double d = test - golden - shift_;
    ends_.weights += weight;
    ends_.gaps += weight * d;
    ends_.curves += weight * (std::expm1(d) - d);
  }

  Doubles weights_ = hn::Zero(kDoubles);
  Doubles gaps_ = hn::Zero(kDoubles);
  Doubles curves_ = hn::Zero(kDoubles);
  /// Of the elements after the last whole vector.
  struct {
    double weights = 0;
    double gaps = 0;
    double curves = 0;
  } ends_;
  float golden_max_;
  float shift_;
};

}  // namespace tensoreval::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
