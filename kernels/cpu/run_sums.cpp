#include "kernels/cpu/run_sums.h"

#include <algorithm>
#include <cmath>

#include "kernels/cpu/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/run_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensoreval::cpu::HWY_NAMESPACE {

#if HWY_TARGET != HWY_SCALAR
/// Each input has the parts of kCount / 2 runs, in turn across its lanes. Lane by lane, the two
/// results hold two parts of one run, and have kCount runs in turn.
template <std::int64_t kCount>
HWY_INLINE FloatPair regrouped(Floats low, Floats high) {
  if constexpr (kCount == 2) {
    return {hn::InterleaveLower(kFloats, low, high), hn::InterleaveUpper(kFloats, low, high)};
  } else if constexpr (kCount == 4) {
    const hn::Repartition<double, FloatTag> twos;
    const auto first = hn::BitCast(twos, low);
    const auto second = hn::BitCast(twos, high);
    return {hn::BitCast(kFloats, hn::InterleaveLower(twos, first, second)),
            hn::BitCast(kFloats, hn::InterleaveUpper(twos, first, second))};
  } else if constexpr (kCount == kFloatLanes) {
    return {hn::ConcatLowerLower(kFloats, high, low), hn::ConcatUpperUpper(kFloats, high, low)};
  } else {
    return {hn::OddEvenBlocks(high, low), hn::SwapAdjacentBlocks(hn::OddEvenBlocks(low, high))};
  }
}

/// Measures as many runs as a vector has lanes: their errors, and their peaks or else their
/// squares.
template <std::int64_t kRun, bool kPeaks>
struct RunMeter {
  const float* golden;
  const float* test;
  float unit;

  struct Sums {
    Floats sizes, errors;
  };

  /// Joins the lanes of each of kCount runs, and packs the results in order. For a whole vector of
  /// results that takes two shuffles each, where joining one alone takes four.
  template <std::int64_t kCount>
  [[nodiscard]] HWY_INLINE Sums joined(std::int64_t first) const {
    if constexpr (kCount == 1) {
      return spread(first);
    } else {
      const Sums low = joined<kCount / 2>(first);
      const Sums high = joined<kCount / 2>(first + kCount / 2);
      const FloatPair sizes = regrouped<kCount>(low.sizes, high.sizes);
      const FloatPair errors = regrouped<kCount>(low.errors, high.errors);
      return {kPeaks ? hn::Max(sizes.low, sizes.high) : hn::Add(sizes.low, sizes.high),
              hn::Add(errors.low, errors.high)};
    }
  }

  /// One run's sums, still spread over the lanes.
  [[nodiscard]] HWY_INLINE Sums spread(std::int64_t run) const {
    Sums sums = {hn::Zero(kFloats), hn::Zero(kFloats)};
#pragma GCC unroll 8
    for (std::int64_t offset = 0; offset < kRun; offset += kFloatLanes) {
      const Floats g = hn::LoadU(kFloats, golden + run * kRun + offset);
      const Floats t = hn::LoadU(kFloats, test + run * kRun + offset);
      const Floats error = hn::Sub(g, t);
      sums.errors = hn::MulAdd(error, error, sums.errors);
      if constexpr (kPeaks) {
        sums.sizes = offset == 0 ? hn::Abs(g) : hn::Max(sums.sizes, hn::Abs(g));
      } else {
        sums.sizes = hn::MulAdd(g, g, sums.sizes);
      }
    }
    return sums;
  }

  /// `sizes` may be null. `runs` is a multiple of the lanes.
  void measure(std::int64_t runs, float* sizes, float* errors) const {
    const RunMeter own = *this;  // The stores could alias this one.
    const Floats of_squares = hn::Set(kFloats, unit * unit);
    const Floats of_sizes = kPeaks ? hn::Set(kFloats, unit) : of_squares;
    for (std::int64_t run = 0; run < runs; run += kFloatLanes) {
      const Sums sums = own.template joined<kFloatLanes>(run);
      hn::StoreU(hn::Mul(sums.errors, of_squares), kFloats, errors + run);
      if (sizes != nullptr) hn::StoreU(hn::Mul(sums.sizes, of_sizes), kFloats, sizes + run);
    }
  }
};

/// Returns how many runs it has done.
template <std::int64_t kRun>
std::int64_t sum_whole_vectors(const float* golden, const float* test, std::int64_t count,
                               const RunRequest& out) {
  // Values of an ordinary size can be squared as they are, and `unit` applied to their sums.
  if (out.unit < 0x1p-16F || out.unit > 0x1p24F) return 0;
  const std::int64_t runs = count / (kRun * kFloatLanes) * kFloatLanes;
  if (out.squares != nullptr)
    RunMeter<kRun, false>{golden, test, out.unit}.measure(runs, out.squares, out.errors);
  if (out.squares == nullptr || out.peaks != nullptr)
    RunMeter<kRun, true>{golden, test, out.unit}.measure(runs, out.peaks, out.errors);
  return runs;
}
#endif

void sum_each_run(const float* golden, const float* test, std::int64_t count,
                  const RunRequest& out) {
  const std::int64_t run = out.length;
  const float unit = out.unit;
  std::int64_t index = 0;
#if HWY_TARGET != HWY_SCALAR
  if (run == 32) index = sum_whole_vectors<32>(golden, test, count, out);
  if (run == 16) index = sum_whole_vectors<16>(golden, test, count, out);
#endif
  for (; index * run < count; ++index) {
    float peak = 0;
    float squares = 0;
    float errors = 0;
    for (std::int64_t i = index * run; i < std::min(count, (index + 1) * run); ++i) {
      const float value = golden[i] * unit;
      const float error = (golden[i] - test[i]) * unit;
      peak = std::max(peak, std::fabs(value));
      squares += value * value;
      errors += error * error;
    }
    if (out.peaks != nullptr) out.peaks[index] = peak;
    if (out.squares != nullptr) out.squares[index] = squares;
    out.errors[index] = errors;
  }
}

}  // namespace tensoreval::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensoreval::cpu {

void sum_runs(const float* golden, const float* test, std::int64_t count, const RunRequest& runs) {
  TENSOREVAL_DISPATCH(sum_each_run)(golden, test, count, runs);
}

}  // namespace tensoreval::cpu
#endif
