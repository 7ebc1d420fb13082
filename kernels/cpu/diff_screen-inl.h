// A fast f32 pre-check for diff, with twice the lanes of f64. It proves that a block raises no
// running maximum ("sets no record") and counts its mismatches. When in doubt, the caller redoes
// the block in f64. Compiled once for each target.
#if defined(TENSOREVAL_DIFF_SCREEN_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSOREVAL_DIFF_SCREEN_INL_H
#undef TENSOREVAL_DIFF_SCREEN_INL_H
#else
#define TENSOREVAL_DIFF_SCREEN_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cfloat>
#include <optional>

#include "kernels/common/diff_state.h"

HWY_BEFORE_NAMESPACE();
namespace tensoreval::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Each comparison reads the sign of one fused multiply-add, which is correct even if the result
/// underflows.
class DiffScreen {
 public:
  DiffScreen(const DiffParams& params, DType golden, DType test)
      : params_(params),
        types_are_alike_(golden == test),
        has_coarse_ratios_(golden == test && !is_integer(golden) && size_of(golden) <= 2) {}

  [[nodiscard]] bool is_usable() const { return HWY_NATIVE_FMA && params_.rtol < kLargeFactor; }

  /// Adds a block of finite values whose largest |test - golden| is `max_abs`. Returns false if the
  /// block must be redone in f64; only exact maxima have been updated in that case.
  bool add(DiffState& state, const float* golden, const float* test, std::int64_t count,
           double max_abs) const {
    raise_to(state.max_abs, max_abs);
    if (params_.rtol == 0) raise_to(state.atol_needed, max_abs);
    if (params_.ulp_steps == 0) raise_to(state.max_ulp, max_abs);
    if (may_set_record(state, golden, test, count) || max_abs > kLargeFactor) return false;
    if (max_abs <= params_.atol || state.atol_needed <= params_.atol * (1 - kMargin)) return true;
    const std::optional<std::int64_t> mismatches = count_mismatches(golden, test, count);
    state.mismatches += mismatches.value_or(0);
    return mismatches.has_value();
  }

 private:
  using FloatTag = hn::ScalableTag<float>;
  using BitsTag = hn::ScalableTag<std::int32_t>;
  using Floats = hn::Vec<FloatTag>;
  using Bits = hn::Vec<BitsTag>;

  /// A relative safety margin, well above the rounding error of an f32 subtraction.
  static constexpr double kMargin = 0x1p-20;
  static constexpr double kLargeFactor = 0x1p120;
  /// A lower floor is left out, which is stricter. With it each pair of zeros would give a
  /// subnormal product, and those are very slow on Intel's CPUs.
  static constexpr double kTinyFloor = 0x1p-100;

  static HWY_INLINE Floats at_most(double value) {
    return hn::Set(FloatTag(), float_at_most(std::min<double>(value, FLT_MAX)));
  }
  static HWY_INLINE Floats at_least(double value) {
    return hn::Set(FloatTag(), float_at_least(value));
  }
  static HWY_INLINE Bits bits_of(Floats values) { return hn::BitCast(BitsTag(), values); }
  static HWY_INLINE bool any_negative(Bits signs) {
    return !hn::AllFalse(BitsTag(), hn::Lt(signs, hn::Zero(BitsTag())));
  }
  static HWY_INLINE double largest(Bits magnitudes) {
    return bits_as<float>(hn::GetLane(hn::MaxOfLanes(BitsTag(), magnitudes)));
  }

  /// The records that a scan tests for. Each costs time, and few blocks can set all three.
  static constexpr int kRel = 1;
  static constexpr int kUlp = 2;
  static constexpr int kNeeded = 4;

  struct Records {
    Floats rel, ulp, needed, rtol;
    Bits ulp_floor;
  };

  /// Whether the block might raise max_rel, max_ulp or atol_needed.
  bool may_set_record(DiffState& state, const float* golden, const float* test,
                      std::int64_t count) const {
    // The f32 difference of two values this close is exact, so no margin is needed. That keeps ties
    // with the maximum, which are common in low-precision types, on the fast path.
    constexpr double kExactRatio = 0.25;
    const double steps = params_.ulp_steps == 0 ? 0 : state.max_ulp / params_.ulp_steps;
    const bool rel_is_exact = state.max_rel <= kExactRatio;
    const bool ulp_is_exact = rel_is_exact || (types_are_alike_ && steps <= kExactRatio);
    // Such ratios of floats with at most 11 bits are equal or 2^-22 apart, so rounding the record
    // up hides no new one, and keeps its ties on the fast path too.
    const Floats rel = rel_is_exact && has_coarse_ratios_
                           ? at_least(state.max_rel)
                           : at_most(state.max_rel * (rel_is_exact ? 1 : 1 - kMargin));
    const Records records = {
        rel, at_most(steps * (ulp_is_exact ? 1 : 1 - kMargin)),
        at_most(state.atol_needed * (1 - kMargin)), at_most(params_.rtol * (1 - kMargin)),
        bits_of(at_most(params_.ulp_floor > kTinyFloor ? params_.ulp_floor : 0))};
    // Within max_rel, and so within rtol, no atol is needed.
    const bool may_need_atol = params_.rtol != 0 && state.max_rel > params_.rtol * (1 - kMargin);
    const int tests = (state.max_rel < HUGE_VAL ? kRel : 0) | (params_.ulp_steps != 0 ? kUlp : 0) |
                      (may_need_atol ? kNeeded : 0);
    constexpr std::array kScans = {scan<0>, scan<1>, scan<2>, scan<3>,
                                   scan<4>, scan<5>, scan<6>, scan<7>};
    return kScans[tests](records, state, golden, test, count);
  }

  /// Also updates the maxima of the values, comparing them as integers: the order is the same, and
  /// the FP units stay free.
  template <int kTests>
  static bool scan(const Records& records, DiffState& state, const float* golden, const float* test,
                   std::int64_t count) {
    const Bits exponent_mask = hn::Set(BitsTag(), 0x7f800000);
    Bits max_golden = hn::Zero(BitsTag());
    Bits max_abs_golden = max_golden;
    Bits max_abs_test = max_golden;
    Bits signs = max_golden;
#pragma GCC unroll 2
    for (std::int64_t i = 0; i < count; i += hn::Lanes(FloatTag())) {
      const Floats g = hn::LoadU(FloatTag(), golden + i);
      const Floats t = hn::LoadU(FloatTag(), test + i);
      const Floats d = hn::Abs(hn::Sub(t, g));
      const Floats abs_g = hn::Abs(g);
      const Bits abs_t = bits_of(hn::Abs(t));
      max_golden = hn::Max(max_golden, bits_of(g));
      max_abs_golden = hn::Max(max_abs_golden, bits_of(abs_g));
      max_abs_test = hn::Max(max_abs_test, abs_t);
      Bits own = hn::Zero(BitsTag());
      if constexpr ((kTests & kRel) != 0) own = bits_of(hn::MulSub(records.rel, abs_g, d));
      if constexpr ((kTests & kUlp) != 0) {
        const Bits binade =
            hn::And(hn::Max(hn::Max(bits_of(abs_g), abs_t), records.ulp_floor), exponent_mask);
        const Bits ulp = bits_of(hn::MulSub(records.ulp, hn::BitCast(FloatTag(), binade), d));
        signs = hn::Or3(signs, own, ulp);
      } else {
        signs = hn::Or(signs, own);
      }
      if constexpr ((kTests & kNeeded) != 0) {
        signs = hn::Or(signs, bits_of(hn::MulAdd(records.rtol, abs_g, hn::Sub(records.needed, d))));
      }
    }
    raise_to(state.max_golden, largest(max_golden));
    raise_to(state.max_abs_golden, largest(max_abs_golden));
    raise_to(state.max_abs_test, largest(max_abs_test));
    return any_negative(signs);
  }

  /// Counts with a slightly tighter and a slightly looser tolerance; empty if the two disagree.
  std::optional<std::int64_t> count_mismatches(const float* golden, const float* test,
                                               std::int64_t count) const {
    const Floats tight_atol = at_most(params_.atol * (1 - kMargin));
    const Floats tight_rtol = at_most(params_.rtol * (1 - kMargin));
    const Floats loose_atol = at_least(params_.atol * (1 + kMargin));
    const Floats loose_rtol = at_least(params_.rtol * (1 + kMargin));
    Bits mismatches = hn::Zero(BitsTag());
    Bits disagreement = mismatches;
    for (std::int64_t i = 0; i < count; i += hn::Lanes(FloatTag())) {
      const Floats g = hn::LoadU(FloatTag(), golden + i);
      const Floats d = hn::Abs(hn::Sub(hn::LoadU(FloatTag(), test + i), g));
      const Bits tight = bits_of(hn::MulAdd(tight_rtol, hn::Abs(g), hn::Sub(tight_atol, d)));
      const Bits loose = bits_of(hn::MulAdd(loose_rtol, hn::Abs(g), hn::Sub(loose_atol, d)));
      mismatches = hn::Sub(mismatches, hn::ShiftRight<31>(tight));
      disagreement = hn::Or(disagreement, hn::Xor(tight, loose));
    }
    if (any_negative(disagreement)) return std::nullopt;
    return hn::GetLane(hn::SumOfLanes(BitsTag(), mismatches));
  }

  const DiffParams& params_;
  bool types_are_alike_;
  bool has_coarse_ratios_;
};

}  // namespace tensoreval::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
