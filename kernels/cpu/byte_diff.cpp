#include "kernels/cpu/byte_diff.h"

#include <algorithm>
#include <array>
#include <utility>

#include "kernels/cpu/dispatch.h"
#include "kernels/cpu/row_walker.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/byte_diff.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tensoreval::cpu::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<std::int16_t> kWords;
constexpr hn::ScalableTag<std::uint16_t> kUnsignedWords;
constexpr hn::ScalableTag<std::int32_t> kInts;
constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(kWords));
using Words = hn::Vec<hn::ScalableTag<std::int16_t>>;
using Ints = hn::Vec<hn::ScalableTag<std::int32_t>>;

/// This many squares of 255 fit in an i32, and this many mismatches in an i16.
constexpr std::int64_t kBlock = 16384;

HWY_INLINE Words words_of(int value) {
  return hn::Set(kWords, static_cast<std::int16_t>(value));
}

HWY_INLINE std::array<std::int16_t, kLanes> lanes_of(Words words) {
  std::array<std::int16_t, kLanes> lanes;
  hn::StoreU(words, kWords, lanes.data());
  return lanes;
}

HWY_INLINE double largest(Words words) {
  return hn::GetLane(hn::MaxOfLanes(kWords, words));
}

struct Products {
  Ints even, odd;

  HWY_INLINE void add(Words left, Words right) {
    even = hn::ReorderWidenMulAccumulate(kInts, left, right, even, odd);
  }
  [[nodiscard]] HWY_INLINE double sum() const {
    return hn::GetLane(hn::SumOfLanes(kInts, hn::Add(even, odd)));
  }
};

/// The largest |test - golden| / |golden| so far, as a fraction, so that comparing needs no
/// division.
struct LargestRatio {
  int distance = 0;
  int magnitude = 1;

  [[nodiscard]] bool is_infinite() const { return magnitude == 0; }

  [[nodiscard]] HWY_NOINLINE LargestRatio raised(Words distances, Words magnitudes) const {
    LargestRatio most = *this;
    const auto above = lanes_of(distances);
    const auto below = lanes_of(magnitudes);
    for (std::int64_t i = 0; i < kLanes; ++i) {
      if (above[i] * most.magnitude > most.distance * below[i]) most = {above[i], below[i]};
    }
    return most;
  }
};

/// The `count` bytes at `from`, and zeros after them, which add nothing. Memory ends at `end`.
template <class Byte>
HWY_INLINE Words load_some(const Byte* from, std::int64_t count, const Byte* end) {
  const hn::Rebind<Byte, decltype(kWords)> bytes;
  if (end - from >= kLanes) {
    return hn::IfThenElseZero(hn::FirstN(kWords, count),
                              hn::PromoteTo(kWords, hn::LoadU(bytes, from)));
  }
  std::array<Byte, kLanes> padded = {};
  std::copy_n(from, count, padded.begin());
  return hn::PromoteTo(kWords, hn::LoadU(bytes, padded.data()));
}

/// Calls visit(golden, test) with each vector of the two, up to `count`, of `readable` in memory.
template <class Byte, class Visit>
HWY_INLINE void for_each_vector(const Byte* golden, const Byte* test, std::int64_t count,
                                std::int64_t readable, const Visit& visit) {
  const hn::Rebind<Byte, decltype(kWords)> bytes;
  std::int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    visit(hn::PromoteTo(kWords, hn::LoadU(bytes, golden + i)),
          hn::PromoteTo(kWords, hn::LoadU(bytes, test + i)));
  }
  if (i < count) {
    visit(load_some(golden + i, count - i, golden + readable),
          load_some(test + i, count - i, test + readable));
  }
}

/// It has a pass of its own, since a call among the sums would keep them out of registers.
template <class Byte>
HWY_NOINLINE LargestRatio raised_by(LargestRatio ratio, const Byte* golden, const Byte* test,
                                    std::int64_t count) {
  const auto product = [](Words words, int factor) HWY_ATTR {
    return hn::Mul(hn::BitCast(kUnsignedWords, words),
                   hn::BitCast(kUnsignedWords, words_of(factor)));
  };
  for_each_vector(golden, test, count, count, [&](Words g, Words t) HWY_ATTR {
    const Words d = hn::Abs(hn::Sub(t, g));
    const Words abs_g = std::is_signed_v<Byte> ? hn::Abs(g) : g;
    const auto is_record = hn::Gt(product(d, ratio.magnitude), product(abs_g, ratio.distance));
    if (HWY_UNLIKELY(!hn::AllFalse(kUnsignedWords, is_record))) ratio = ratio.raised(d, abs_g);
  });
  return ratio;
}

/// The lowest and the highest of the values and 0. The compiler vectorises it, in lanes of bytes.
template <class Byte>
std::pair<double, double> range_of(const Byte* values, std::int64_t count) {
  Byte lowest = 0;
  Byte highest = 0;
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < count; ++i) {
    lowest = std::min(lowest, values[i]);
    highest = std::max(highest, values[i]);
  }
  return {lowest, highest};
}

template <class Byte>
void add_peaks(DiffState& state, const Byte* golden, const Byte* test, std::int64_t count) {
  const auto [golden_low, golden_high] = range_of(golden, count);
  const auto [test_low, test_high] = range_of(test, count);
  raise_to(state.max_golden, golden_high);
  raise_to(state.max_abs_golden, std::max(golden_high, -golden_low));
  raise_to(state.max_abs_test, std::max(test_high, -test_low));
}

template <class Byte>
DiffState diff_of(const Byte* golden, const Byte* test, std::int64_t count,
                  const DiffParams& params, RowWalker& rows) {
  const auto atol = static_cast<int>(std::min(params.atol, 255.0));
  const Products none = {hn::Zero(kInts), hn::Zero(kInts)};
  const Words zero = hn::Zero(kWords);
  Words max_abs = zero;
  LargestRatio ratio = params.known_rel == HUGE_VAL ? LargestRatio{1, 0} : LargestRatio();
  DiffState state;
  for (std::int64_t i = 0; i < count;) {
    Products abs = none;
    Products gt = none;
    Words mismatches = zero;
    const std::int64_t start = i;
    const std::int64_t block_end = std::min(count, i + kBlock);
    while (i < block_end) {
      Products gg = none;
      Products dd = none;
      const auto add = [&](Words g, Words t) HWY_ATTR {
        const Words d = hn::Abs(hn::Sub(t, g));
        abs.add(d, words_of(1));
        gg.add(g, g);
        dd.add(d, d);
        gt.add(g, t);
        mismatches = hn::Sub(mismatches, hn::ShiftRight<15>(hn::Sub(words_of(atol), d)));
        max_abs = hn::Max(max_abs, d);
      };
      const std::int64_t first = i;
      i += std::min(rows.left_in_row(), block_end - i);
      for_each_vector(golden + first, test + first, i - first, count - first, add);
      const double sum_gg = gg.sum();
      const double sum_dd = dd.sum();
      rows.add(golden + first, test + first, i - first, sum_gg, sum_dd);
      state.sum_gg += sum_gg;
      state.sum_dd += sum_dd;
    }
    state.sum_abs += abs.sum();
    state.sum_gt += gt.sum();
    for (const std::int16_t lane : lanes_of(mismatches)) state.mismatches += lane;
    add_peaks(state, golden + start, test + start, i - start);
    if (abs.sum() > 0 && !ratio.is_infinite())
      ratio = raised_by(ratio, golden + start, test + start, i - start);
  }
  rows.end_row();
  state.sum_tt = state.sum_dd + 2 * state.sum_gt - state.sum_gg;
  state.max_abs = state.max_ulp = state.atol_needed = largest(max_abs);
  state.max_rel = ratio.is_infinite() ? HUGE_VAL : 1.0 * ratio.distance / ratio.magnitude;
  return state;
}

DiffState diff_bytes(const Values& golden, const Values& test, std::int64_t count,
                     const DiffParams& params, RowWalker& rows) {
  if (golden.dtype == DType::i8) {
    return diff_of(static_cast<const std::int8_t*>(golden.data),
                   static_cast<const std::int8_t*>(test.data), count, params, rows);
  }
  return diff_of(static_cast<const std::uint8_t*>(golden.data),
                 static_cast<const std::uint8_t*>(test.data), count, params, rows);
}

}  // namespace
}  // namespace tensoreval::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensoreval::cpu {

bool suits_byte_diff(const Values& golden, const Values& test, const DiffParams& params) {
  return golden.is_plain_integer() && test.is_plain_integer() && golden.dtype == test.dtype &&
         (golden.dtype == DType::i8 || golden.dtype == DType::u8) && params.rtol == 0 &&
         params.ulp_steps == 0 && !params.is_rescaled();
}

DiffState byte_diff(const Values& golden, const Values& test, std::int64_t count,
                    const DiffParams& params, const RowErrorRequest* rows) {
  RowWalker walker(rows);
  return TENSOREVAL_DISPATCH(diff_bytes)(golden, test, count, params, walker);
}

}  // namespace tensoreval::cpu
#endif
