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
#include <utility>

#include "kernels/common/diff_state.h"
#include "kernels/cpu/decode.h"
#include "kernels/cpu/diff_scan-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensoreval::cpu::HWY_NAMESPACE {

/// Each block goes through scan(), and then, once it is known to be finite, through add().
class DiffScreen {
 public:
  /// No block is longer.
  static constexpr std::int64_t kLongestBlock = 2048;

  /// `runs` may be null.
  DiffScreen(const DiffParams& params, DType golden, DType test, const RunRequest* runs)
      : params_(params),
        scan_(scan_for(golden, test)),
        keeps_(keeps_for(runs)),
        largest_significand_(golden == DType::bf16  ? 2 - 0x1p-7
                             : golden == DType::f16 ? 2 - 0x1p-10
                                                    : 2 - 0x1p-23),
        types_are_alike_(golden == test),
        has_coarse_ratios_(golden == test && !is_integer(golden) && size_of(golden) <= 2) {}

  [[nodiscard]] bool takes(std::int64_t count) const {
    return HWY_NATIVE_FMA && params_.rtol < kLargeFactor && count % kScannedRun == 0;
  }

  /// Returns the two sides as f32: where they lie, or in `scratch`.
  std::pair<const float*, const float*> scan(const DiffState& state, const Values& golden,
                                             const Values& test, std::int64_t count,
                                             std::pair<float*, float*> scratch) {
    golden_ = scan_.golden == DType::f32 ? as_floats(golden, count, scratch.first) : scratch.first;
    test_ = scan_.test == DType::f32 ? as_floats(test, count, scratch.second) : scratch.second;
    count_ = count;
    plan_ = full_plan(state, last_max_abs_);
    if (takes_shortcuts_) shorten(plan_, state);
    found_ = scan_.run(plan_.tests | (count % (kScannedRun * kFloatLanes) == 0 ? keeps_ : 0),
                       plan_.limits,
                       {scan_.golden == DType::f32 ? golden_ : golden.data,
                        scan_.test == DType::f32 ? test_ : test.data, count, scratch.first,
                        scratch.second, runs_.data()});
    return {golden_, test_};
  }

  /// Fills the request for the scanned block, to the same bits as sum_runs(). Returns false if the
  /// scan has not kept its runs.
  [[nodiscard]] bool fill(const RunRequest& runs) const {
    if (found_.has_kept_runs) join_runs(runs_.data(), count_ / kScannedRun, runs);
    return found_.has_kept_runs;
  }

  /// Adds the scanned block, whose largest |test - golden| is `max_abs`. Returns false if it must
  /// be redone in f64; only exact maxima have been updated in that case.
  bool add(DiffState& state, double max_abs) {
    last_max_abs_ = max_abs;
    raise_to(state.max_abs, max_abs);
    if (params_.rtol == 0) raise_to(state.atol_needed, max_abs);
    if (params_.ulp_steps == 0) raise_to(state.max_ulp, max_abs);
    if (max_abs > kLargeFactor || may_set_record(state, max_abs)) return false;
    const double peak = found_.max_abs_golden;
    raise_to(state.max_abs_golden, peak);
    if (peak > std::max(state.max_golden, params_.known_golden) ||
        peak + max_abs > std::max(state.max_abs_test, params_.known_abs_test))
      add_other_peaks(state);
    if (max_abs <= params_.atol || state.atol_needed <= params_.atol * (1 - kMargin)) return true;
    const std::optional<std::int64_t> mismatches = count_mismatches(golden_, test_, count_);
    state.mismatches += mismatches.value_or(0);
    return mismatches.has_value();
  }

 private:
  /// A relative safety margin, well above the rounding error of an f32 subtraction.
  static constexpr double kMargin = 0x1p-20;
  static constexpr double kLargeFactor = 0x1p120;
  /// A lower floor is left out, which is stricter. With it each pair of zeros would give a
  /// subnormal product, and those are very slow on Intel's CPUs.
  static constexpr double kTinyFloor = 0x1p-100;

  struct Plan {
    int tests;
    ScanLimits limits;
    /// Whether a block may fail the tests, and yet be far from any record.
    bool is_shortcut = false;
  };

  static int keeps_for(const RunRequest* runs) {
    if (runs == nullptr || runs->length != kScannedRun || !suits_lanes(*runs)) return 0;
    return kKeepRuns | (runs->squares != nullptr ? kKeepSquares : 0);
  }

  static float at_most(double value) { return float_at_most(std::min<double>(value, FLT_MAX)); }

  /// Within max_rel, and so within rtol, no atol is needed. Nor is more than the distance itself.
  [[nodiscard]] bool may_need_atol(const DiffState& state, double max_abs) const {
    return params_.rtol != 0 && state.max_rel > params_.rtol * (1 - kMargin) &&
           max_abs > state.atol_needed;
  }

  [[nodiscard]] double steps_of(const DiffState& state) const {
    return params_.ulp_steps == 0 ? 0 : state.max_ulp / params_.ulp_steps;
  }

  /// Shows that a block with no distance above `max_abs` raises none of max_rel, max_ulp and
  /// atol_needed.
  [[nodiscard]] Plan full_plan(const DiffState& state, double max_abs) const {
    const double steps = steps_of(state);
    // The f32 difference of two values this close is exact, so no margin is needed. That keeps ties
    // with the maximum, which are common in low-precision types, on the fast path.
    constexpr double kExactRatio = 0.25;
    const bool rel_is_exact = state.max_rel <= kExactRatio;
    const bool ulp_is_exact = rel_is_exact || (types_are_alike_ && steps <= kExactRatio);
    // Such ratios of floats with at most 11 bits are equal or 2^-22 apart, so rounding the record
    // up hides no new one, and keeps its ties on the fast path too.
    const float rel = rel_is_exact && has_coarse_ratios_
                          ? float_at_least(state.max_rel)
                          : at_most(state.max_rel * (rel_is_exact ? 1 : 1 - kMargin));
    return {(state.max_rel < HUGE_VAL ? kTestRel : 0) | (params_.ulp_steps != 0 ? kTestUlp : 0) |
                (may_need_atol(state, max_abs) ? kTestNeeded : 0),
            {rel, at_most(steps * (ulp_is_exact ? 1 : 1 - kMargin)),
             at_most(params_.ulp_floor > kTinyFloor ? params_.ulp_floor : 0),
             at_most(params_.rtol * (1 - kMargin)), at_most(state.atol_needed * (1 - kMargin))}};
  }

  /// Rounding to a grid that holds 0 errs by at most the value itself. The few values that it has
  /// made 0 set both ratios' records, so one bound on the distance over |golden| covers the rest.
  void shorten(Plan& plan, const DiffState& state) const {
    const double bound = std::min(state.max_rel, steps_of(state) / largest_significand_);
    if (bound < 0.5) return;
    // Where many values become 0, all of them tie with the records, so no margin is affordable.
    plan.tests = (plan.tests & kTestNeeded) | (bound >= 1 ? kTestWithinGolden : kTestRel);
    plan.limits.rel = at_most(bound * (1 - kMargin));
    plan.is_shortcut = true;
  }

  /// Scans the block again if the first scan took too much for granted.
  bool may_set_record(const DiffState& state, double max_abs) {
    if (found_.exceeds_limits && !plan_.is_shortcut) return true;
    const bool lacks_needed = (plan_.tests & kTestNeeded) == 0 && may_need_atol(state, max_abs);
    if (!found_.exceeds_limits && !lacks_needed) return false;
    const Plan plan = full_plan(state, max_abs);
    const bool exceeds =
        scan_with<DType::f32, DType::f32>(found_.exceeds_limits ? plan.tests : kTestNeeded,
                                          plan.limits, {golden_, test_, count_, nullptr, nullptr})
            .exceeds_limits;
    if (found_.exceeds_limits && !exceeds) takes_shortcuts_ = false;
    return exceeds;
  }

  void add_other_peaks(DiffState& state) const {
    Bits max_golden = hn::Zero(kBits);
    Bits max_abs_test = max_golden;
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < count_; i += kFloatLanes) {
      max_golden = hn::Max(max_golden, bits_of(hn::LoadU(kFloats, golden_ + i)));
      max_abs_test = hn::Max(max_abs_test, bits_of(hn::Abs(hn::LoadU(kFloats, test_ + i))));
    }
    raise_to(state.max_golden, largest_of(max_golden));
    raise_to(state.max_abs_test, largest_of(max_abs_test));
  }

  /// Counts with a slightly tighter and a slightly looser tolerance; empty if the two disagree.
  std::optional<std::int64_t> count_mismatches(const float* golden, const float* test,
                                               std::int64_t count) const {
    const Floats tight_atol = hn::Set(kFloats, at_most(params_.atol * (1 - kMargin)));
    const Floats tight_rtol = hn::Set(kFloats, at_most(params_.rtol * (1 - kMargin)));
    const Floats loose_atol = hn::Set(kFloats, float_at_least(params_.atol * (1 + kMargin)));
    const Floats loose_rtol = hn::Set(kFloats, float_at_least(params_.rtol * (1 + kMargin)));
    Bits mismatches = hn::Zero(kBits);
    Bits disagreement = mismatches;
    for (std::int64_t i = 0; i < count; i += kFloatLanes) {
      const Floats g = hn::LoadU(kFloats, golden + i);
      const Floats d = hn::Abs(hn::Sub(hn::LoadU(kFloats, test + i), g));
      const Bits tight = bits_of(hn::MulAdd(tight_rtol, hn::Abs(g), hn::Sub(tight_atol, d)));
      const Bits loose = bits_of(hn::MulAdd(loose_rtol, hn::Abs(g), hn::Sub(loose_atol, d)));
      mismatches = hn::Sub(mismatches, hn::ShiftRight<31>(tight));
      disagreement = hn::Or(disagreement, hn::Xor(tight, loose));
    }
    if (any_negative(disagreement)) return std::nullopt;
    return hn::GetLane(hn::SumOfLanes(kBits, mismatches));
  }

  std::array<RunLanes, kLongestBlock / kScannedRun> runs_;
  const DiffParams& params_;
  const Scan& scan_;
  int keeps_;
  /// No value of GOLDEN is more than this times its binade.
  double largest_significand_;
  bool types_are_alike_;
  bool has_coarse_ratios_;
  bool takes_shortcuts_ = true;
  /// The best guess of the next block's.
  double last_max_abs_ = 0;
  /// The block that was scanned last.
  const float* golden_ = nullptr;
  const float* test_ = nullptr;
  std::int64_t count_ = 0;
  Plan plan_ = {};
  ScanResult found_ = {};
};

}  // namespace tensoreval::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
