#include "lib/tensor/encode.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace tensoreval {
namespace {

/// Rounds to a float type narrower than f64, and gives the result's bits.
class NarrowFloat {
 public:
  explicit NarrowFloat(DType dtype)
      : format_(float_format(dtype)),
        sign_bit_(1U << (8 * size_of(dtype) - 1)),
        smallest_normal_(std::ldexp(1.0, format_.min_exponent)),
        steps_in_one_(std::ldexp(1.0, format_.mantissa_bits - format_.min_exponent)),
        shifter_(std::ldexp(1.0, 52 - format_.mantissa_bits)) {}

  /// Rounds a magnitude to the type's precision, ignoring overflow.
  [[nodiscard]] double nearest(double magnitude) const {
    if (!(magnitude < 0x1p200)) return magnitude;
    // Adding and subtracting a number whose ULP equals the target type's makes the FPU round.
    const std::uint64_t exponent =
        std::bit_cast<std::uint64_t>(std::max(magnitude, smallest_normal_)) & 0x7ff0000000000000U;
    const double shift = std::bit_cast<double>(exponent) * shifter_;
    return (magnitude + shift) - shift;
  }

  [[nodiscard]] double within_range(double magnitude) const {
    if (!(magnitude > format_.largest)) return magnitude;
    return format_.has_infinity ? HUGE_VAL : format_.largest;
  }

  std::uint32_t bits(double value, std::int64_t& clipped) const {
    const std::uint32_t sign = std::signbit(value) ? sign_bit_ : 0;
    const double rounded = nearest(std::fabs(value));
    if (rounded == 0 && format_.minus_zero_is_nan) return 0;
    if (rounded <= format_.largest) return sign | finite_bits(rounded);
    if (std::isnan(value)) return format_.minus_zero_is_nan ? sign_bit_ : sign_bit_ - 1;
    if (std::isfinite(value) || !format_.has_infinity) ++clipped;
    return sign | (finite_bits(format_.largest) + (format_.has_infinity ? 1 : 0));
  }

 private:
  [[nodiscard]] std::uint32_t finite_bits(double magnitude) const {
    if (magnitude < smallest_normal_) return static_cast<std::uint32_t>(magnitude * steps_in_one_);
    const std::uint64_t above_normal =
        std::bit_cast<std::uint64_t>(magnitude) - std::bit_cast<std::uint64_t>(smallest_normal_);
    return static_cast<std::uint32_t>(above_normal >> (52 - format_.mantissa_bits)) +
           (1U << format_.mantissa_bits);
  }

  FloatFormat format_;
  std::uint32_t sign_bit_;
  double smallest_normal_;
  double steps_in_one_;
  double shifter_;
};

/// Writes the low bytes of bits(i) for each i.
template <class Bits>
void store_elements(std::int64_t count, DType dtype, std::byte* out, const Bits& bits) {
  const auto store_as = [&](auto word) {
    for (std::int64_t i = 0; i < count; ++i) {
      word = static_cast<decltype(word)>(bits(i));
      std::memcpy(out + i * sizeof word, &word, sizeof word);
    }
  };
  switch (size_of(dtype)) {
    case 1: return store_as(std::uint8_t{});
    case 2: return store_as(std::uint16_t{});
    case 4: return store_as(std::uint32_t{});
    default: return store_as(std::uint64_t{});
  }
}

/// Converts with round-to-odd (an inexact result has its last bit set), which avoids
/// double-rounding errors when the result is then rounded to a narrower type.
double rounded_to_odd(Int128 integer) {
  const auto nearest = static_cast<double>(integer);
  const Int128 lost = integer - static_cast<Int128>(nearest);
  if (lost == 0 || (std::bit_cast<std::uint64_t>(nearest) & 1U) != 0) return nearest;
  return std::nextafter(nearest, lost > 0 ? HUGE_VAL : -HUGE_VAL);
}

void decode_for_encoding(const Values& values, std::int64_t count, DType target, double* reals) {
  if (values.dtype == DType::f32 && values.affine.is_identity()) {
    std::copy_n(static_cast<const float*>(values.data), count, reals);
  } else if (values.is_plain_integer() && size_of(values.dtype) == 8 && target != DType::f64) {
    for (std::int64_t i = 0; i < count; ++i) reals[i] = rounded_to_odd(stored_integer(values, i));
  } else {
    for (std::int64_t i = 0; i < count; ++i) reals[i] = value_at(values, i);
  }
}

std::int64_t encode_reals(const double* reals, std::int64_t count, DType dtype, std::byte* out) {
  std::int64_t clipped = 0;
  if (dtype == DType::f64) {
    std::memcpy(out, reals, count * sizeof(double));
  } else if (dtype == DType::boolean) {
    store_elements(count, dtype, out, [&](std::int64_t i) { return reals[i] != 0; });
  } else if (is_float(dtype)) {
    const NarrowFloat format(dtype);
    store_elements(count, dtype, out, [&](auto i) { return format.bits(reals[i], clipped); });
  } else {
    const IntegerRange range = integer_range(dtype);
    const auto lowest = static_cast<double>(range.lowest);
    const auto past_highest = static_cast<double>(range.highest + 1);
    store_elements(count, dtype, out, [&](std::int64_t i) -> Int128 {
      const double whole = std::rint(reals[i]);
      if (whole >= lowest && whole < past_highest) {
        if (whole < 0x1p63) return static_cast<std::int64_t>(whole);
        return static_cast<std::uint64_t>(whole);
      }
      ++clipped;
      if (std::isnan(whole)) return 0;
      return whole < 0 ? range.lowest : range.highest;
    });
  }
  return clipped;
}

std::int64_t encode_integers(const Values& values, std::int64_t count, DType dtype,
                             std::byte* out) {
  const IntegerRange range = integer_range(dtype);
  std::int64_t clipped = 0;
  store_elements(count, dtype, out, [&](std::int64_t i) {
    const Int128 value = stored_integer(values, i);
    const Int128 kept = std::clamp(value, range.lowest, range.highest);
    clipped += kept != value ? 1 : 0;
    return kept;
  });
  return clipped;
}

}  // namespace

Number number_at(const Values& values, std::int64_t index) {
  if (values.is_plain_integer()) return stored_integer(values, index);
  return value_at(values, index);
}

double round_to(DType dtype, double value) {
  if (dtype == DType::f64) return value;
  const NarrowFloat format(dtype);
  return std::copysign(format.within_range(format.nearest(std::fabs(value))), value);
}

std::int64_t encode(const Values& values, std::int64_t count, DType dtype, std::byte* out) {
  if (values.dtype == dtype && values.affine.is_identity() && dtype != DType::boolean) {
    std::copy_n(static_cast<const std::byte*>(values.data), count * size_of(dtype), out);
    return 0;
  }
  if (values.is_plain_integer() && is_integer(dtype) && dtype != DType::boolean) {
    return encode_integers(values, count, dtype, out);
  }
  constexpr std::int64_t kBlock = 2048;
  std::array<double, kBlock> reals;
  std::int64_t clipped = 0;
  for (std::int64_t first = 0; first < count; first += kBlock) {
    const std::int64_t length = std::min(kBlock, count - first);
    decode_for_encoding(values.from(first), length, dtype, reals.data());
    clipped += encode_reals(reals.data(), length, dtype, out + first * size_of(dtype));
  }
  return clipped;
}

}  // namespace tensoreval
