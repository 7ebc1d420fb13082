// A contiguous array of stored elements, and how to decode them. Shared by host and device code.
#pragma once

#include <cstdint>
#include <cstring>

#include "lib/base/portable.h"
#include "lib/tensor/dtype.h"

namespace tensoreval {

/// value = (stored - zero_point) * scale, in f64.
struct Affine {
  double zero_point = 0;
  double scale = 1;

  [[nodiscard]] TENSOREVAL_HOST_DEVICE bool is_identity() const {
    return zero_point == 0 && scale == 1;
  }
  bool operator==(const Affine&) const = default;
};

/// Native byte order, aligned for the type.
struct Values {
  const void* data = nullptr;
  DType dtype = DType::f32;
  Affine affine;
  /// If set, only a GPU's kernels can read them.
  bool is_on_gpu = false;

  /// The same run from element `index` on.
  [[nodiscard]] TENSOREVAL_HOST_DEVICE Values from(std::int64_t index) const {
    return {static_cast<const char*>(data) + index * size_of(dtype), dtype, affine, is_on_gpu};
  }
  /// Whether the dtype is an integer with no scale or zero point.
  [[nodiscard]] TENSOREVAL_HOST_DEVICE bool is_plain_integer() const {
    return is_integer(dtype) && affine.is_identity();
  }
  /// Whether an f32 holds every value exactly, and the fast kernels decode the type.
  [[nodiscard]] TENSOREVAL_HOST_DEVICE bool is_narrow() const {
    return fits_f32(dtype) && !is_in(kFnuzTypes, dtype) && affine.is_identity();
  }
};

/// std::bit_cast, which device code lacks.
template <class To, class From>
TENSOREVAL_HOST_DEVICE To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

TENSOREVAL_HOST_DEVICE inline float decode_bf16(std::uint16_t bits) {
  return bits_as<float>(std::uint32_t{bits} << 16U);
}

TENSOREVAL_HOST_DEVICE inline float decode_f16(std::uint16_t bits) {
  const std::uint32_t sign = (bits & 0x8000U) << 16U;
  const std::uint32_t shifted = (bits & 0x7fffU) << 13U;
  if ((bits & 0x7c00U) == 0x7c00U) return bits_as<float>(sign | 0x7f800000U | shifted);
  // Multiplying by 2^112 both rebiases the exponent and normalises subnormals.
  return bits_as<float>(sign | shifted) * 0x1p112F;
}

TENSOREVAL_HOST_DEVICE inline float decode_f8e5m2(std::uint8_t bits) {
  return decode_f16(static_cast<std::uint16_t>(bits << 8U));
}

TENSOREVAL_HOST_DEVICE inline float decode_f8e4m3(std::uint8_t bits) {
  if ((bits & 0x7fU) == 0x7fU) return bits_as<float>(0x7fc00000U);
  return bits_as<float>(((bits & 0x80U) << 24U) | ((bits & 0x7fU) << 20U)) * 0x1p120F;
}

/// `rebias` is 2 to the power of 127 less the type's bias.
TENSOREVAL_HOST_DEVICE inline float decode_fnuz(std::uint8_t bits, unsigned mantissa_bits,
                                                float rebias) {
  if (bits == 0x80U) return bits_as<float>(0x7fc00000U);
  return bits_as<float>(((bits & 0x80U) << 24U) | ((bits & 0x7fU) << (23U - mantissa_bits))) *
         rebias;
}

template <class T>
TENSOREVAL_HOST_DEVICE T stored_as(const Values& values, std::int64_t index) {
  return static_cast<const T*>(values.data)[index];
}

/// The stored element of an integer type, before the affine map.
TENSOREVAL_HOST_DEVICE inline Int128 stored_integer(const Values& values, std::int64_t index) {
  switch (values.dtype) {
    case DType::i8: return stored_as<std::int8_t>(values, index);
    case DType::u8: return stored_as<std::uint8_t>(values, index);
    case DType::i16: return stored_as<std::int16_t>(values, index);
    case DType::u16: return stored_as<std::uint16_t>(values, index);
    case DType::i32: return stored_as<std::int32_t>(values, index);
    case DType::u32: return stored_as<std::uint32_t>(values, index);
    case DType::i64: return stored_as<std::int64_t>(values, index);
    case DType::u64: return stored_as<std::uint64_t>(values, index);
    default: return stored_as<std::uint8_t>(values, index) != 0 ? 1 : 0;
  }
}

/// The stored element of any type, before the affine map.
TENSOREVAL_HOST_DEVICE inline double stored_real(const Values& values, std::int64_t index) {
  switch (values.dtype) {
    case DType::f64: return stored_as<double>(values, index);
    case DType::f32: return stored_as<float>(values, index);
    case DType::f16: return decode_f16(stored_as<std::uint16_t>(values, index));
    case DType::bf16: return decode_bf16(stored_as<std::uint16_t>(values, index));
    case DType::f8e4m3: return decode_f8e4m3(stored_as<std::uint8_t>(values, index));
    case DType::f8e5m2: return decode_f8e5m2(stored_as<std::uint8_t>(values, index));
    case DType::f8e4m3fnuz: return decode_fnuz(stored_as<std::uint8_t>(values, index), 3, 0x1p119F);
    case DType::f8e5m2fnuz: return decode_fnuz(stored_as<std::uint8_t>(values, index), 2, 0x1p111F);
    case DType::u64: return static_cast<double>(stored_as<std::uint64_t>(values, index));
    default: return static_cast<double>(static_cast<std::int64_t>(stored_integer(values, index)));
  }
}

TENSOREVAL_HOST_DEVICE inline double value_at(const Values& values, std::int64_t index) {
  return (stored_real(values, index) - values.affine.zero_point) * values.affine.scale;
}

}  // namespace tensoreval
