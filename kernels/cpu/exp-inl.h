// A fast exp() for softmax. Compiled once for each target, hence Highway's toggling include guard.
#if defined(TENSOREVAL_EXP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSOREVAL_EXP_INL_H
#undef TENSOREVAL_EXP_INL_H
#else
#define TENSOREVAL_EXP_INL_H
#endif

#include <hwy/highway.h>

#include <cmath>

#include "kernels/cpu/doubles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensoreval::cpu::HWY_NAMESPACE {

/// Below this, exp() is subnormal.
constexpr double kLeastExponent = -708;

/// exp(x) within 3e-13, for x from kLeastExponent to 0; exactly 1 at 0. Twice as fast as Highway's
/// Exp, whose wider range and accuracy a softmax does not need.
HWY_INLINE Doubles exp_in_range(Doubles x) {
  // Adding this rounds to an integer n, and leaves the biased exponent of 2^n in the low bits.
  const Doubles rounder = hn::Set(kDoubles, 0x1.8p52 + 1023);
  const Doubles rounded = hn::MulAdd(x, hn::Set(kDoubles, M_LOG2E), rounder);
  const Doubles rest = hn::NegMulAdd(hn::Sub(rounded, rounder), hn::Set(kDoubles, M_LN2), x);
  const Doubles square = hn::Mul(rest, rest);
  const auto terms = [&](double even_factorial, double odd_factorial) HWY_ATTR {
    return hn::MulAdd(rest, hn::Set(kDoubles, 1 / odd_factorial),
                      hn::Set(kDoubles, 1 / even_factorial));
  };
  Doubles series = hn::MulAdd(hn::Set(kDoubles, 1.0 / 3628800), square, terms(40320, 362880));
  series = hn::MulAdd(series, square, terms(720, 5040));
  series = hn::MulAdd(series, square, terms(24, 120));
  series = hn::MulAdd(series, square, terms(2, 6));
  series = hn::MulAdd(series, square, terms(1, 1));
  const hn::RebindToUnsigned<hn::ScalableTag<double>> du;
  const Doubles power = hn::BitCast(kDoubles, hn::ShiftLeft<52>(hn::BitCast(du, rounded)));
  return hn::Mul(series, power);
}

/// The same for any x <= 0.
HWY_INLINE Doubles exp_nonpositive(Doubles x) {
  return hn::IfThenElseZero(hn::Gt(x, hn::Set(kDoubles, kLeastExponent)), exp_in_range(x));
}

}  // namespace tensoreval::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
