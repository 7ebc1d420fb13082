// What is known about each element type.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "lib/base/portable.h"
#include "tensoreval/dtype.h"

namespace tensoreval {

inline constexpr std::array kAllDTypes = {DType::f64,    DType::f32,    DType::f16,    DType::bf16,
                                          DType::f8e4m3, DType::f8e5m2, DType::i8,     DType::u8,
                                          DType::i16,    DType::u16,    DType::i32,    DType::u32,
                                          DType::i64,    DType::u64,    DType::boolean};

constexpr bool is_known(DType dtype) {
  return dtype <= DType::boolean;
}

TENSOREVAL_HOST_DEVICE constexpr bool is_float(DType dtype) {
  return dtype <= DType::f8e5m2;
}

/// `bool` counts as an integer.
TENSOREVAL_HOST_DEVICE constexpr bool is_integer(DType dtype) {
  return !is_float(dtype);
}

TENSOREVAL_HOST_DEVICE constexpr int size_of(DType dtype) {
  switch (dtype) {
    case DType::f64:
    case DType::i64:
    case DType::u64: return 8;
    case DType::f32:
    case DType::i32:
    case DType::u32: return 4;
    case DType::f16:
    case DType::bf16:
    case DType::i16:
    case DType::u16: return 2;
    default: return 1;
  }
}

/// Whether an f32 holds every value of the type.
TENSOREVAL_HOST_DEVICE constexpr bool fits_f32(DType dtype) {
  return dtype == DType::f32 || size_of(dtype) <= 2;
}

struct FloatFormat {
  int mantissa_bits;  ///< Without the hidden bit.
  int min_exponent;   ///< The smallest normal number is 2^min_exponent.
  double largest;
};

/// Only for a float type.
FloatFormat float_format(DType dtype);

struct IntegerRange {
  Int128 lowest;
  Int128 highest;
};

/// Only for an integer type.
IntegerRange integer_range(DType dtype);

/// The float type with the fewest mantissa bits; empty when both are integers.
std::optional<DType> less_precise_float(DType first, DType second);

std::string_view name_of(DType dtype);

/// Accepts NumPy's and PyTorch's spellings too. Throws an Error that lists the types.
DType parse_dtype(std::string_view text);

}  // namespace tensoreval
