// The sum of squared differences behind PSNR: in integers for 8-bit and u16 pixels, else in f64.
#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/cpu/decode.h"
#include "kernels/cpu/dispatch.h"
#include "kernels/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/squared_error.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/doubles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensoreval::cpu::HWY_NAMESPACE {
namespace {

template <class Byte>
std::int64_t sum_byte_squares(const Byte* golden, const Byte* test, std::int64_t count) {
  constexpr std::int64_t kRun = 32768;  // This many squares of 255 fit in an i32.
  const hn::ScalableTag<std::int16_t> d16;
  const hn::ScalableTag<std::int32_t> d32;
  const hn::Rebind<Byte, decltype(d16)> d8;
  const auto step = static_cast<std::int64_t>(hn::Lanes(d16));
  std::int64_t total = 0;
  std::int64_t i = 0;
  while (i + 2 * step <= count) {
    auto even = hn::Zero(d32);
    auto odd = hn::Zero(d32);
    for (const std::int64_t end = std::min(count, i + kRun); i + 2 * step <= end; i += 2 * step) {
      for (const std::int64_t at : {i, i + step}) {
        const auto d = hn::Sub(hn::PromoteTo(d16, hn::LoadU(d8, test + at)),
                               hn::PromoteTo(d16, hn::LoadU(d8, golden + at)));
        even = hn::ReorderWidenMulAccumulate(d32, d, d, even, odd);
      }
    }
    total += hn::GetLane(hn::SumOfLanes(d32, hn::Add(even, odd)));
  }
  for (; i < count; ++i) total += (test[i] - golden[i]) * (test[i] - golden[i]);
  return total;
}

template <class Byte>
SquaredErrorState byte_error(const Values& golden, const Values& test, std::int64_t count,
                             double factor) {
  const std::int64_t sum = sum_byte_squares(static_cast<const Byte*>(golden.data),
                                            static_cast<const Byte*>(test.data), count);
  return {.sum_dd = static_cast<double>(sum) * factor * factor};
}

/// A plain loop, which the compiler vectorises for each target.
SquaredErrorState word_error(const Values& golden, const Values& test, std::int64_t count,
                             double factor) {
  const auto* const g = static_cast<const std::uint16_t*>(golden.data);
  const auto* const t = static_cast<const std::uint16_t*>(test.data);
  std::uint64_t sum = 0;
  std::uint16_t largest = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::uint16_t value = g[i];
    const std::uint16_t other = t[i];
    const std::uint16_t d = std::max(value, other) - std::min(value, other);
    sum += std::uint32_t{d} * d;
    largest = std::max(largest, value);
  }
  return {.sum_dd = static_cast<double>(sum) * factor * factor,
          .max_abs_golden = static_cast<double>(largest)};
}

/// Subtracts before rounding: f64 cannot tell all 64-bit integers apart.
SquaredErrorState long_integer_error(const Values& golden, const Values& test, std::int64_t count,
                                     double factor) {
  SquaredErrorState state;
  for (std::int64_t i = 0; i < count; ++i) {
    const auto d = static_cast<double>(stored_integer(test, i) - stored_integer(golden, i));
    state.sum_dd += (factor * d) * (factor * d);
    state.max_abs = std::max(state.max_abs, std::abs(d));
    state.max_abs_golden = std::max(state.max_abs_golden, std::abs(stored_real(golden, i)));
  }
  return state;
}

/// The scalar fallback, which handles non-finite values and overflow.
template <class Real>
void add_pairs(const Real* golden, const Real* test, std::int64_t count, double factor,
               SquaredErrorState& state) {
  for (std::int64_t i = 0; i < count; ++i) {
    const double g = golden[i];
    const double t = test[i];
    if (std::isfinite(g)) state.max_abs_golden = std::max(state.max_abs_golden, std::abs(g));
    if (!std::isfinite(g) || !std::isfinite(t)) {
      ++state.nonfinite_pairs;
      continue;
    }
    const double d = t - g;
    const double scaled = std::isfinite(d) ? factor * d : factor * t - factor * g;
    state.sum_dd += scaled * scaled;
    state.max_abs = std::max(state.max_abs, std::abs(d));
  }
}

/// Adds as many pairs as fill whole vectors and returns their number. Adds nothing and returns 0 if
/// their sum is not finite.
template <class Real>
std::int64_t add_vectors(const Real* golden, const Real* test, std::int64_t count, double factor,
                         SquaredErrorState& state) {
  const hn::ScalableTag<double> dd;
  const auto step = static_cast<std::int64_t>(hn::Lanes(dd));
  const auto factors = hn::Set(dd, factor);
  auto first_sum = hn::Zero(dd);
  auto second_sum = hn::Zero(dd);
  auto max_abs = hn::Zero(dd);
  auto max_golden = hn::Zero(dd);
  std::int64_t i = 0;
  for (; i + 2 * step <= count; i += 2 * step) {
    const auto first_golden = load_doubles(golden + i);
    const auto second_golden = load_doubles(golden + i + step);
    const auto first = hn::Sub(load_doubles(test + i), first_golden);
    const auto second = hn::Sub(load_doubles(test + i + step), second_golden);
    first_sum = hn::MulAdd(hn::Mul(first, factors), hn::Mul(first, factors), first_sum);
    second_sum = hn::MulAdd(hn::Mul(second, factors), hn::Mul(second, factors), second_sum);
    max_abs = hn::Max(max_abs, hn::Max(hn::Abs(first), hn::Abs(second)));
    max_golden = hn::Max(max_golden, hn::Max(hn::Abs(first_golden), hn::Abs(second_golden)));
  }
  const double sum = hn::GetLane(hn::SumOfLanes(dd, hn::Add(first_sum, second_sum)));
  if (!std::isfinite(sum)) return 0;
  state.sum_dd += sum;
  state.max_abs = std::max(state.max_abs, hn::GetLane(hn::MaxOfLanes(dd, max_abs)));
  state.max_abs_golden =
      std::max(state.max_abs_golden, hn::GetLane(hn::MaxOfLanes(dd, max_golden)));
  return i;
}

template <class Real>
SquaredErrorState real_error(const Values& golden, const Values& test, std::int64_t count,
                             double factor,
                             const Real* (*decode)(const Values&, std::int64_t, Real*)) {
  constexpr std::int64_t kBlock = 1024;
  alignas(64) std::array<Real, kBlock> golden_scratch;
  alignas(64) std::array<Real, kBlock> test_scratch;
  SquaredErrorState state;
  for (std::int64_t first = 0; first < count; first += kBlock) {
    const std::int64_t length = std::min(kBlock, count - first);
    const Real* const g = decode(golden.from(first), length, golden_scratch.data());
    const Real* const t = decode(test.from(first), length, test_scratch.data());
    const std::int64_t done = add_vectors(g, t, length, factor, state);
    add_pairs(g + done, t + done, length - done, factor, state);
  }
  return state;
}

}  // namespace

SquaredErrorState squared_error_of(const Values& golden, const Values& test, std::int64_t count,
                                   double factor) {
  if (golden.is_plain_integer() && test.is_plain_integer()) {
    if (golden.dtype == DType::u8 && test.dtype == DType::u8) {
      return byte_error<std::uint8_t>(golden, test, count, factor);
    }
    if (golden.dtype == DType::i8 && test.dtype == DType::i8) {
      return byte_error<std::int8_t>(golden, test, count, factor);
    }
    if (golden.dtype == DType::u16 && test.dtype == DType::u16) {
      return word_error(golden, test, count, factor);
    }
    if (size_of(golden.dtype) == 8 || size_of(test.dtype) == 8) {
      return long_integer_error(golden, test, count, factor);
    }
  }
  if (golden.is_narrow() && test.is_narrow()) {
    return real_error(golden, test, count, factor, as_floats);
  }
  return real_error(golden, test, count, factor, as_doubles);
}

}  // namespace tensoreval::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensoreval::cpu {

SquaredErrorState squared_error(const Values& golden, const Values& test, std::int64_t count,
                                double factor) {
  return TENSOREVAL_DISPATCH(squared_error_of)(golden, test, count, factor);
}

}  // namespace tensoreval::cpu
#endif
