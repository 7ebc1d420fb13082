// The sums of a RunRequest in two steps: lane by lane for each run, which another pass can do along
// the way, and then across the lanes. Compiled once for each target.
#if defined(TENSOREVAL_RUN_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSOREVAL_RUN_LANES_INL_H
#undef TENSOREVAL_RUN_LANES_INL_H
#else
#define TENSOREVAL_RUN_LANES_INL_H
#endif

#include <hwy/highway.h>

#include "kernels/common/run_request.h"
#include "kernels/cpu/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensoreval::cpu::HWY_NAMESPACE {

/// Compares them as integers, which more of the CPU's units can do.
HWY_INLINE Floats larger_magnitudes(Floats left, Floats right) {
  return hn::BitCast(kFloats, hn::Max(hn::BitCast(kBits, left), hn::BitCast(kBits, right)));
}

struct RunLanes {
  Floats peaks, squares, errors;

  HWY_INLINE void add(Floats golden, Floats test, bool is_first) {
    const Floats error = hn::Sub(test, golden);
    peaks = is_first ? hn::Abs(golden) : larger_magnitudes(peaks, hn::Abs(golden));
    squares = is_first ? hn::Mul(golden, golden) : hn::MulAdd(golden, golden, squares);
    errors = is_first ? hn::Mul(error, error) : hn::MulAdd(error, error, errors);
  }
};

/// Values of an ordinary size can be squared as they are, and `unit` applied to their sums.
inline bool suits_lanes(const RunRequest& request) {
  return request.unit >= 0x1p-16F && request.unit <= 0x1p24F;
}

/// Each input has the parts of kCount / 2 runs, in turn across its lanes. Lane by lane, the two
/// results hold two parts of one run, and have kCount runs in turn.
template <std::int64_t kCount>
HWY_INLINE FloatPair regrouped(Floats low, Floats high) {
#if HWY_TARGET == HWY_SCALAR
  return {low, high};
#else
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
#endif
}

/// Joins the lanes of each of kCount runs, and packs the results in order. For a whole vector of
/// results that takes two shuffles each, where joining one alone takes four.
template <Floats RunLanes::*kPart, std::int64_t kCount = kFloatLanes>
HWY_INLINE Floats joined(const RunLanes* runs) {
  if constexpr (kCount == 1) {
    return runs->*kPart;
  } else {
    const FloatPair parts = regrouped<kCount>(joined<kPart, kCount / 2>(runs),
                                              joined<kPart, kCount / 2>(runs + kCount / 2));
    return kPart == &RunLanes::peaks ? larger_magnitudes(parts.low, parts.high)
                                     : hn::Add(parts.low, parts.high);
  }
}

template <Floats RunLanes::*kPart>
HWY_INLINE void join_part(const RunLanes* runs, std::int64_t count, float factor, float* out) {
  for (std::int64_t i = 0; out != nullptr && i < count; i += kFloatLanes)
    hn::StoreU(hn::Mul(joined<kPart>(runs + i), hn::Set(kFloats, factor)), kFloats, out + i);
}

/// Fills the request for `count` runs, a multiple of the lanes.
inline void join_runs(const RunLanes* runs, std::int64_t count, const RunRequest& out) {
  join_part<&RunLanes::peaks>(runs, count, out.unit, out.peaks);
  join_part<&RunLanes::squares>(runs, count, out.unit * out.unit, out.squares);
  join_part<&RunLanes::errors>(runs, count, out.unit * out.unit, out.errors);
}

}  // namespace tensoreval::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
