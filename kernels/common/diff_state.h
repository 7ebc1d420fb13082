// The element-wise comparison: its parameters, its state, and its scalar reference implementation.
#pragma once

#include <cmath>
#include <cstdint>

#include "lib/tensor/values.h"

namespace tensoreval {

struct DiffParams {
  double atol = 0;
  double rtol = 0;
  bool equal_nan = false;
  /// One ULP at magnitude m is 2^floor(log2(max(m, ulp_floor))) / ulp_steps, or 1 if ulp_steps is
  /// 0.
  double ulp_floor = 1;
  double ulp_steps = 0;
  /// Powers of two that scale golden, test and error values before they are summed. They are 1
  /// unless a chunk is being rerun because its sums would overflow or underflow.
  double golden_factor = 1;
  double test_factor = 1;
  double error_factor = 1;
  /// Maxima already seen in other chunks. A kernel need be right only where it exceeds
  /// them, which lets it skip work on most blocks.
  double known_rel = 0;
  double known_ulp = 0;
  double known_atol_needed = 0;
  double known_golden = 0;
  double known_abs_test = 0;

  [[nodiscard]] bool is_rescaled() const {
    return golden_factor != 1 || test_factor != 1 || error_factor != 1;
  }
};

/// Sums and maxima cover the pairs where both values are finite.
struct DiffState {
  std::int64_t mismatches = 0;
  std::int64_t nonfinite_pairs = 0;
  std::int64_t nonfinite_mismatches = 0;
  std::int64_t golden_nan = 0;
  std::int64_t test_nan = 0;
  std::int64_t golden_inf = 0;
  std::int64_t test_inf = 0;

  double sum_abs = 0;
  double sum_dd = 0;
  double sum_gg = 0;
  double sum_tt = 0;
  double sum_gt = 0;

  double max_abs = 0;
  double max_rel = 0;
  double max_ulp = 0;
  double atol_needed = 0;
  double max_golden = 0;  ///< Not below 0.
  double max_abs_golden = 0;
  double max_abs_test = 0;
  /// The exact max_abs, which a double may not hold. Set only if is_wide_integer_pair().
  UInt128 max_abs_integer = 0;
};

inline DiffParams knowing(DiffParams params, const DiffState& reached) {
  params.known_rel = fmax(params.known_rel, reached.max_rel);
  params.known_ulp = fmax(params.known_ulp, reached.max_ulp);
  params.known_atol_needed = fmax(params.known_atol_needed, reached.atol_needed);
  params.known_golden = fmax(params.known_golden, reached.max_golden);
  params.known_abs_test = fmax(params.known_abs_test, reached.max_abs_test);
  return params;
}

TENSOREVAL_HOST_DEVICE inline void raise_to(double& record, double value) {
  if (value > record) record = value;
}

/// Adds everything but the sums.
TENSOREVAL_HOST_DEVICE inline void merge_counts_and_maxima(DiffState& into, const DiffState& from) {
  into.mismatches += from.mismatches;
  into.nonfinite_pairs += from.nonfinite_pairs;
  into.nonfinite_mismatches += from.nonfinite_mismatches;
  into.golden_nan += from.golden_nan;
  into.test_nan += from.test_nan;
  into.golden_inf += from.golden_inf;
  into.test_inf += from.test_inf;
  raise_to(into.max_abs, from.max_abs);
  raise_to(into.max_rel, from.max_rel);
  raise_to(into.max_ulp, from.max_ulp);
  raise_to(into.atol_needed, from.atol_needed);
  raise_to(into.max_golden, from.max_golden);
  raise_to(into.max_abs_golden, from.max_abs_golden);
  raise_to(into.max_abs_test, from.max_abs_test);
  if (from.max_abs_integer > into.max_abs_integer) into.max_abs_integer = from.max_abs_integer;
}

TENSOREVAL_HOST_DEVICE inline void merge(DiffState& into, const DiffState& from) {
  merge_counts_and_maxima(into, from);
  into.sum_abs += from.sum_abs;
  into.sum_dd += from.sum_dd;
  into.sum_gg += from.sum_gg;
  into.sum_tt += from.sum_tt;
  into.sum_gt += from.sum_gt;
}

/// A product that is never fused into an FMA, whose different rounding could change verdicts.
TENSOREVAL_HOST_DEVICE inline double rounded_product(double left, double right) {
#ifdef __CUDA_ARCH__
  return __dmul_rn(left, right);
#else
  return left * right;  // The host is compiled with -ffp-contract=off.
#endif
}

TENSOREVAL_HOST_DEVICE inline bool is_finite(double value) {
  return fabs(value) < HUGE_VAL;
}

/// The nearest f32 on one side of a value that is not negative.
TENSOREVAL_HOST_DEVICE inline float float_at_most(double value) {
  const auto nearest = static_cast<float>(value);
  return nearest > value ? bits_as<float>(bits_as<std::uint32_t>(nearest) - 1) : nearest;
}

TENSOREVAL_HOST_DEVICE inline float float_at_least(double value) {
  const auto nearest = static_cast<float>(value);
  return nearest < value ? bits_as<float>(bits_as<std::uint32_t>(nearest) + 1) : nearest;
}

/// Whether the pair must be subtracted as integers because f64 could lose a difference.
TENSOREVAL_HOST_DEVICE inline bool is_wide_integer_pair(const Values& golden, const Values& test) {
  return is_integer(golden.dtype) && is_integer(test.dtype) &&
         (size_of(golden.dtype) == 8 || size_of(test.dtype) == 8) &&
         golden.affine.scale == test.affine.scale &&
         golden.affine.zero_point == test.affine.zero_point;
}

TENSOREVAL_HOST_DEVICE inline bool is_long_integer(const Values& values) {
  return values.is_plain_integer() && size_of(values.dtype) == 8;
}

/// What a 64-bit integer loses as the double `rounded`; 0 for any other value.
TENSOREVAL_HOST_DEVICE inline double lost_to_rounding(const Values& values, std::int64_t index,
                                                      double rounded) {
  if (!is_long_integer(values)) return 0;
  const Int128 lost = stored_integer(values, index) - static_cast<Int128>(rounded);
  return static_cast<double>(static_cast<std::int64_t>(lost));
}

TENSOREVAL_HOST_DEVICE inline UInt128 integer_distance(const Values& golden, const Values& test,
                                                       std::int64_t index) {
  const Int128 difference = stored_integer(test, index) - stored_integer(golden, index);
  return static_cast<UInt128>(difference < 0 ? -difference : difference);
}

/// Takes a pair of which at least one is NaN or infinite. `Counts` has those of a DiffState.
template <class Counts>
TENSOREVAL_HOST_DEVICE void add_nonfinite_pair(Counts& state, const DiffParams& params,
                                               double golden, double test) {
  const bool golden_nan = !(fabs(golden) <= HUGE_VAL);
  const bool test_nan = !(fabs(test) <= HUGE_VAL);
  ++state.nonfinite_pairs;
  state.golden_nan += golden_nan ? 1 : 0;
  state.test_nan += test_nan ? 1 : 0;
  state.golden_inf += fabs(golden) == HUGE_VAL ? 1 : 0;
  state.test_inf += fabs(test) == HUGE_VAL ? 1 : 0;
  if (golden == test || (params.equal_nan && golden_nan && test_nan)) return;
  ++state.mismatches;
  ++state.nonfinite_mismatches;
}

/// Takes a finite pair and its `distance`, |test - golden|, which is infinite if that overflowed.
TENSOREVAL_HOST_DEVICE inline void add_finite_pair(DiffState& state, const DiffParams& params,
                                                   double golden, double test, double distance) {
  const double g = golden * params.golden_factor;
  const double t = test * params.test_factor;
  const bool overflowed = !is_finite(distance);
  const double d = overflowed ? fabs(test * params.error_factor - golden * params.error_factor)
                              : distance * params.error_factor;
  state.sum_abs += d;
  state.sum_dd += d * d;
  state.sum_gg += g * g;
  state.sum_tt += t * t;
  state.sum_gt += g * t;
  raise_to(state.max_golden, golden);
  raise_to(state.max_abs_golden, fabs(golden));
  raise_to(state.max_abs_test, fabs(test));
  if (distance == 0) return;

  const double relative_part = rounded_product(params.rtol, fabs(golden));
  state.mismatches += distance > params.atol + relative_part ? 1 : 0;
  raise_to(state.max_abs, distance);
  raise_to(state.atol_needed, distance - relative_part);

  // If the distance overflowed, its ratios may still be finite: compute them from half of it.
  const double part = overflowed ? fabs(test / 2 - golden / 2) : distance;
  const double parts = overflowed ? 2 : 1;
  raise_to(state.max_rel, part / fabs(golden) * parts);
  const double magnitude = fmax(fmax(fabs(golden), fabs(test)), params.ulp_floor);
  const auto binade = bits_as<double>(bits_as<std::uint64_t>(magnitude) & 0x7ff0000000000000U);
  raise_to(state.max_ulp,
           params.ulp_steps == 0 ? distance : part / binade * parts * params.ulp_steps);
}

/// The reference implementation. Vector kernels must give the same counts and maxima.
TENSOREVAL_HOST_DEVICE inline void add_element(DiffState& state, const DiffParams& params,
                                               const Values& golden, const Values& test,
                                               std::int64_t index) {
  const double g =
      rounded_product(stored_real(golden, index) - golden.affine.zero_point, golden.affine.scale);
  const double t =
      rounded_product(stored_real(test, index) - test.affine.zero_point, test.affine.scale);
  if (!is_finite(g) || !is_finite(t)) {
    add_nonfinite_pair(state, params, g, t);
  } else if (is_wide_integer_pair(golden, test)) {
    const UInt128 distance = integer_distance(golden, test, index);
    if (distance > state.max_abs_integer) state.max_abs_integer = distance;
    add_finite_pair(state, params, g, t,
                    rounded_product(static_cast<double>(distance), fabs(golden.affine.scale)));
  } else {
    const double lost = lost_to_rounding(test, index, t) - lost_to_rounding(golden, index, g);
    add_finite_pair(state, params, g, t, fabs((t - g) + lost));
  }
}

}  // namespace tensoreval
