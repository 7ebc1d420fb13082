// The sums of `diff` over a block, and over each row in it. Compiled once for each target.
#if defined(TENSOREVAL_DIFF_SUMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSOREVAL_DIFF_SUMS_INL_H
#undef TENSOREVAL_DIFF_SUMS_INL_H
#else
#define TENSOREVAL_DIFF_SUMS_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <optional>

#include "kernels/cpu/doubles-inl.h"
#include "kernels/cpu/row_walker.h"

HWY_BEFORE_NAMESPACE();
namespace tensoreval::cpu::HWY_NAMESPACE {

/// A multiple of the lanes in two f64 vectors, or one f32 vector, on every target.
constexpr std::int64_t kWidestVector = 16;

struct LaneSums {
  Doubles abs, dd, gg, gd;

  /// Returns |test - golden|.
  template <class T>
  HWY_INLINE Doubles add(const T* golden, const T* test) {
    const Doubles g = load_doubles(golden);
    const Doubles d = hn::Sub(load_doubles(test), g);
    abs = hn::Add(abs, hn::Abs(d));
    dd = hn::MulAdd(d, d, dd);
    gg = hn::MulAdd(g, g, gg);
    gd = hn::MulAdd(g, d, gd);
    return hn::Abs(d);
  }
};

template <class T>
HWY_INLINE double sum_of_products(const T* left, const T* right, std::int64_t count) {
  const Doubles zero = hn::Zero(kDoubles);
  const auto add = [&](std::int64_t at, Doubles sum) HWY_ATTR {
    return hn::MulAdd(load_doubles(left + at), load_doubles(right + at), sum);
  };
  Doubles first = zero;
  Doubles second = zero;
  Doubles third = zero;
  Doubles fourth = zero;
  std::int64_t i = 0;
  for (; i + 4 * kDoubleLanes <= count; i += 4 * kDoubleLanes) {
    first = add(i, first);
    second = add(i + kDoubleLanes, second);
    third = add(i + 2 * kDoubleLanes, third);
    fourth = add(i + 3 * kDoubleLanes, fourth);
  }
  for (; i < count; i += kDoubleLanes) first = add(i, first);
  return sum_of(hn::Add(hn::Add(first, second), hn::Add(third, fourth)));
}

/// Adds the block's sums and returns its largest |test - golden|. If the sums are not finite, adds
/// nothing and returns empty. `rows` must cut the block into whole vectors, and takes it either
/// way.
template <class T>
HWY_INLINE std::optional<double> add_sums(DiffState& state, const T* golden, const T* test,
                                          std::int64_t count, RowWalker& rows) {
  const Doubles zero = hn::Zero(kDoubles);
  // Two independent accumulators hide the latency of the additions.
  LaneSums even = {zero, zero, zero, zero};
  LaneSums odd = even;
  Doubles max_abs = zero;
  double gg = 0;
  double dd = 0;
  for (std::int64_t i = 0; i < count;) {
    const std::int64_t first = i;
    const std::int64_t end = i + std::min(rows.left_in_row(), count - i);
    even.gg = even.dd = odd.gg = odd.dd = zero;
    for (; i < end; i += 2 * kDoubleLanes) {
      const Doubles low = even.add(golden + i, test + i);
      const Doubles high = odd.add(golden + i + kDoubleLanes, test + i + kDoubleLanes);
      max_abs = hn::Max(max_abs, hn::Max(low, high));
    }
    const double own_gg = sum_of(hn::Add(even.gg, odd.gg));
    const double own_dd = sum_of(hn::Add(even.dd, odd.dd));
    rows.add(golden + first, test + first, end - first, own_gg, own_dd);
    gg += own_gg;
    dd += own_dd;
  }
  // TEST's sums follow from the others, unless that cancels more than 10 of their bits.
  const double least = (gg + dd) * 0x1p-10;
  const double gd = sum_of(hn::Add(even.gd, odd.gd));
  double tt = gg + (2 * gd + dd);
  if (!is_finite(tt) || tt < least) tt = sum_of_products(test, test, count);
  if (!is_finite(gg + tt)) return std::nullopt;
  state.sum_abs += sum_of(hn::Add(even.abs, odd.abs));
  state.sum_dd += dd;
  state.sum_gg += gg;
  state.sum_tt += tt;
  state.sum_gt +=
      fabs(gg + gd) >= least && is_finite(gd) ? gg + gd : sum_of_products(golden, test, count);
  return max_of(max_abs);
}

/// The same for a block that both sides share, which needs no other pass. Returns whether it is
/// finite.
template <class T>
HWY_INLINE bool add_identical(DiffState& state, const T* values, std::int64_t count,
                              RowWalker& rows) {
  double squares = 0;
  for (std::int64_t i = 0, length = 0; i < count; i += length) {
    length = std::min(rows.left_in_row(), count - i);
    const double own = sum_of_products(values + i, values + i, length);
    rows.add(values + i, values + i, length, own, 0);
    squares += own;
  }
  if (!is_finite(squares)) return false;
  state.sum_gg += squares;
  state.sum_tt += squares;
  state.sum_gt += squares;

  // Compared as integers, the largest value is the largest signed one, and the most negative is the
  // largest unsigned one.
  const hn::ScalableTag<T> reals;
  const hn::RebindToSigned<decltype(reals)> with_sign;
  const hn::RebindToUnsigned<decltype(reals)> without_sign;
  auto highest = hn::Zero(with_sign);
  auto lowest = hn::Zero(without_sign);
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < count; i += hn::Lanes(reals)) {
    highest = hn::Max(highest, hn::BitCast(with_sign, hn::LoadU(reals, values + i)));
    lowest = hn::Max(lowest, hn::BitCast(without_sign, hn::LoadU(reals, values + i)));
  }
  const double high = bits_as<T>(hn::GetLane(hn::MaxOfLanes(with_sign, highest)));
  const double low = bits_as<T>(hn::GetLane(hn::MaxOfLanes(without_sign, lowest)));
  raise_to(state.max_golden, high);
  raise_to(state.max_abs_golden, std::max(high, -low));
  raise_to(state.max_abs_test, std::max(high, -low));
  return true;
}

/// A pass for the rows alone, where they do not end with whole vectors.
template <class T>
HWY_INLINE void add_rows(const T* golden, const T* test, std::int64_t count, RowWalker& rows) {
  const hn::ScalableTag<T> tag;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(tag));
  for (std::int64_t i = 0; i < count;) {
    const std::int64_t first = i;
    const std::int64_t end = i + std::min(rows.left_in_row(), count - i);
    auto gg = hn::Zero(tag);
    auto dd = gg;
    auto more_gg = gg;
    auto more_dd = gg;
    const auto add_vector = [&](std::int64_t at, auto& goldens, auto& errors) HWY_ATTR {
      const auto g = hn::LoadU(tag, golden + at);
      const auto d = hn::Sub(hn::LoadU(tag, test + at), g);
      goldens = hn::MulAdd(g, g, goldens);
      errors = hn::MulAdd(d, d, errors);
    };
    for (; i + 2 * lanes <= end; i += 2 * lanes) {
      add_vector(i, gg, dd);
      add_vector(i + lanes, more_gg, more_dd);
    }
    for (; i + lanes <= end; i += lanes) add_vector(i, gg, dd);
    T sum_gg = hn::GetLane(hn::SumOfLanes(tag, hn::Add(gg, more_gg)));
    T sum_dd = hn::GetLane(hn::SumOfLanes(tag, hn::Add(dd, more_dd)));
    for (; i < end; ++i) {
      sum_gg += golden[i] * golden[i];
      sum_dd += (test[i] - golden[i]) * (test[i] - golden[i]);
    }
    rows.add(golden + first, test + first, end - first, sum_gg, sum_dd);
  }
}

}  // namespace tensoreval::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
