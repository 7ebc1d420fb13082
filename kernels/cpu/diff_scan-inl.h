// The pass of `diff` that decodes a block to f32 and holds it to the running maxima ("records").
// Compiled once for each target.
#if defined(TENSOREVAL_DIFF_SCAN_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSOREVAL_DIFF_SCAN_INL_H
#undef TENSOREVAL_DIFF_SCAN_INL_H
#else
#define TENSOREVAL_DIFF_SCAN_INL_H
#endif

#include <hwy/highway.h>

#include <array>

#include "kernels/cpu/floats-inl.h"
#include "kernels/cpu/run_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensoreval::cpu::HWY_NAMESPACE {

HWY_INLINE Bits bits_of(Floats values) {
  return hn::BitCast(kBits, values);
}

HWY_INLINE bool any_negative(Bits signs) {
  return !hn::AllFalse(kBits, hn::Lt(signs, hn::Zero(kBits)));
}

HWY_INLINE float largest_of(Bits magnitudes) {
  return bits_as<float>(hn::GetLane(hn::MaxOfLanes(kBits, magnitudes)));
}

/// What a scan tests of the distance. Each costs time, and few blocks need all.
constexpr int kTestRel = 1;
constexpr int kTestUlp = 2;
constexpr int kTestNeeded = 4;
/// That it is at most |golden|, with no margin. It stands in for the first two.
constexpr int kTestWithinGolden = 8;
/// It can also keep the peaks and errors of each run of kScannedRun, and with them the squares.
constexpr int kKeepRuns = 16;
constexpr int kKeepSquares = 32;
constexpr std::int64_t kScannedRun = 32;

struct ScanLimits {
  /// Of the distance, over |golden| and over the binade of the larger magnitude.
  float rel, ulp;
  float ulp_floor;
  /// The distance must stay below rtol * |golden| + needed, or if `needed` is 0, not exceed it.
  float rtol, needed;
};

struct ScanBlock {
  const void* golden;
  const void* test;
  /// A multiple of kScannedRun.
  std::int64_t count;
  /// Where a side goes that is not f32.
  float* golden_floats;
  float* test_floats;
  /// Where the runs go, if they are kept.
  RunLanes* runs = nullptr;
};

/// It means nothing if the block has a value that is not finite.
struct ScanResult {
  float max_abs_golden;
  bool exceeds_limits;
  bool has_kept_runs;
};

/// Each test reads the sign of one fused multiply-add, which is right even if the result
/// underflows. Maxima are compared as integers, which more of the CPU's units can do.
template <DType kGolden, DType kTest, int kTests>
ScanResult scan_block(const ScanLimits limits, const ScanBlock block) {
  // The floor of bf16 is tiny, and leaving it out is stricter.
  constexpr bool kHasFloor = kGolden != DType::bf16 && kTest != DType::bf16;
  const hn::RebindToUnsigned<BitsTag> without_sign;
  Bits max_abs_golden = hn::Zero(kBits);
  Bits signs = max_abs_golden;
  // As an unsigned number, the most negative float is the largest.
  auto least_slack = hn::Zero(without_sign);
  // Returns a sign bit for each lane that fails.
  const auto test = [&](Floats g, Floats t) HWY_ATTR {
    const Floats d = hn::Abs(hn::Sub(t, g));
    const Floats abs_g = hn::Abs(g);
    Bits own = hn::Zero(kBits);
    if constexpr ((kTests & kTestWithinGolden) != 0) {
      // t * (2g - t) is g^2 - d^2, and t - g is exact where the sign of 2g - t is in doubt.
      // Adding 0 turns a product of -0 into 0.
      own = bits_of(hn::MulAdd(t, hn::Sub(g, hn::Sub(t, g)), hn::Zero(kFloats)));
    }
    if constexpr ((kTests & kTestRel) != 0)
      own = bits_of(hn::MulSub(hn::Set(kFloats, limits.rel), abs_g, d));
    if constexpr ((kTests & kTestUlp) != 0) {
      Bits larger = hn::Max(bits_of(abs_g), bits_of(hn::Abs(t)));
      if constexpr (kHasFloor)
        larger = hn::Max(larger, bits_of(hn::Set(kFloats, limits.ulp_floor)));
      const Floats binade = hn::BitCast(kFloats, hn::And(larger, hn::Set(kBits, 0x7f800000)));
      own = hn::Or(own, bits_of(hn::MulSub(hn::Set(kFloats, limits.ulp), binade, d)));
    }
    if constexpr ((kTests & kTestNeeded) != 0) {
      const Floats slack = hn::MulSub(hn::Set(kFloats, limits.rtol), abs_g, d);
      least_slack = hn::Max(least_slack, hn::BitCast(without_sign, slack));
    }
    return own;
  };
  RunLanes* kept = block.runs;
  for (std::int64_t first = 0; first < block.count; first += kScannedRun) {
    RunLanes run = {};
#pragma GCC unroll 2
    for (std::int64_t offset = 0; offset < kScannedRun; offset += 2 * kFloatLanes) {
      const std::int64_t i = first + offset;
      const FloatPair g = load_pair<kGolden>(block.golden, i);
      const FloatPair t = load_pair<kTest>(block.test, i);
      if constexpr (kGolden != DType::f32) store_pair(g, block.golden_floats + i);
      if constexpr (kTest != DType::f32) store_pair(t, block.test_floats + i);
      signs = hn::Or3(signs, test(g.low, t.low), test(g.high, t.high));
      run.add(g.low, t.low, offset == 0);
      run.add(g.high, t.high, false);
    }
    max_abs_golden = hn::Max(max_abs_golden, bits_of(run.peaks));
    if constexpr ((kTests & kKeepSquares) != 0) kept->squares = run.squares;
    if constexpr ((kTests & kKeepRuns) != 0) {
      kept->peaks = run.peaks;
      kept++->errors = run.errors;
    }
  }
  const bool needs_more =
      (kTests & kTestNeeded) != 0 && hn::GetLane(hn::MaxOfLanes(without_sign, least_slack)) >=
                                         bits_as<std::uint32_t>(-limits.needed);
  return {largest_of(max_abs_golden), needs_more || any_negative(signs), (kTests & kKeepRuns) != 0};
}

/// with_one_of() the tests that hold the distance to a multiple of |golden|, and kMore.
template <int kMore, class Use>
HWY_INLINE bool with_bounds(int tests, const Use& use) {
  return with_one_of<kMore | kTestRel, kMore | kTestRel | kTestNeeded, kMore | kTestWithinGolden,
                     kMore | kTestWithinGolden | kTestNeeded>(tests, use);
}

template <DType kGolden, DType kTest>
ScanResult scan_with(int tests, const ScanLimits& limits, const ScanBlock& block) {
  ScanResult result = {};
  const auto scan = [&](auto known)
                        HWY_ATTR { result = scan_block<kGolden, kTest, known()>(limits, block); };
  // Runs are kept only where it pays: for a decoded TEST, with the one bound of a rounding.
  if constexpr (kTest == DType::f32) {
    constexpr int kBoth = kKeepRuns | kKeepSquares;
    if (with_bounds<kKeepRuns>(tests, scan) || with_bounds<kBoth>(tests, scan)) return result;
  }
  tests &= ~(kKeepRuns | kKeepSquares);
  if (!with_bounds<0>(tests, scan)) with_one_of<0, 2, 3, 4, 6, 7>(tests, scan);
  return result;
}

/// The scan for a pair of types.
struct Scan {
  DType golden, test;
  ScanResult (*run)(int tests, const ScanLimits& limits, const ScanBlock& block);
};

template <DType kGolden, DType kTest>
constexpr Scan kScanOf = {kGolden, kTest, scan_with<kGolden, kTest>};

/// That for the pair, if it is a common one; else that for f32. Decoding 16 bits is bound by its
/// stores, which cost nothing among a scan's arithmetic.
inline const Scan& scan_for([[maybe_unused]] DType golden, [[maybe_unused]] DType test) {
  using enum DType;
#if HWY_NATIVE_FMA
  static constexpr std::array kCommon = {kScanOf<bf16, bf16>, kScanOf<bf16, f32>,
                                         kScanOf<f32, bf16>,  kScanOf<f16, f16>,
                                         kScanOf<f16, f32>,   kScanOf<f32, f16>};
  for (const Scan& scan : kCommon) {
    if (scan.golden == golden && scan.test == test) return scan;
  }
#endif
  return kScanOf<f32, f32>;
}

}  // namespace tensoreval::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
