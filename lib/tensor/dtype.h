// The one table of element types.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "lib/base/portable.h"
#include "tensoreval/dtype.h"

namespace tensoreval {

struct FloatFormat {
  int mantissa_bits = 0;  ///< Without the hidden bit; 0 for an integer type.
  int min_exponent = 0;   ///< The smallest normal number is 2^min_exponent.
  double largest = 0;
  bool has_infinity = false;
  bool minus_zero_is_nan = false;
};

struct DefaultTolerance {
  double rtol = 0;
  double rms_share = 0;  ///< atol is this fraction of GOLDEN's RMS.
  double torch_rtol = 0;
  double torch_atol = 0;
};

struct DTypeInfo {
  DType dtype;
  int size;
  std::string_view name;
  std::string_view torch_name;  ///< Also NumPy's or ml_dtypes'.
  std::string_view safetensors_name;
  /// The letter of a .npy descriptor: 'V' for a type that NumPy lacks.
  char numpy_kind;
  /// Separated by spaces. Where NumPy and PyTorch disagree (`float`, `int`) PyTorch and C win, and
  /// NumPy's byte-counting codes (i8 for int64) are left out.
  std::string_view other_names;
  FloatFormat format = {};
  DefaultTolerance tolerance = {};
  /// The relative error of storing a result in the type; for f32 and f64, of a short sum in it.
  double rounding = 0;
};

/// Indexed by DType. The enum's values are part of the released interface, so a new type goes last.
// clang-format off
inline constexpr auto kDTypes = std::to_array<DTypeInfo>({
    {DType::f64, 8, "f64", "float64", "F64", 'f', "double fp64",
     {52, -1022, 0x1.fffffffffffffp1023, true}, {1e-7, 1e-7, 1e-7, 1e-7}, 1e-15},
    {DType::f32, 4, "f32", "float32", "F32", 'f', "float single fp32",
     {23, -126, 0x1.fffffep127, true}, {1e-5, 1e-5, 1.3e-6, 1e-5}, 2e-7},
    {DType::f16, 2, "f16", "float16", "F16", 'f', "half fp16",
     {10, -14, 65504, true}, {1e-3, 1e-2, 1e-3, 1e-5}, 2.1e-4},
    {DType::bf16, 2, "bf16", "bfloat16", "BF16", 'V', "",
     {7, -126, 0x1.fep127, true}, {1.6e-2, 5e-2, 1.6e-2, 1e-5}, 1.7e-3},
    {DType::f8e4m3, 1, "f8e4m3", "float8_e4m3fn", "F8_E4M3", 'V', "f8_e4m3 f8e4m3fn e4m3 e4m3fn fp8e4m3",
     {3, -6, 448, false}, {0.125, 0.125}, 2.6e-2},
    {DType::f8e5m2, 1, "f8e5m2", "float8_e5m2", "F8_E5M2", 'V', "f8_e5m2 e5m2 fp8e5m2",
     {2, -14, 57344, true}, {0.25, 0.25}, 5.2e-2},
    {DType::i8, 1, "i8", "int8", "I8", 'i', "byte"},
    {DType::u8, 1, "u8", "uint8", "U8", 'u', "ubyte"},
    {DType::i16, 2, "i16", "int16", "I16", 'i', "short"},
    {DType::u16, 2, "u16", "uint16", "U16", 'u', "ushort"},
    {DType::i32, 4, "i32", "int32", "I32", 'i', "int intc"},
    {DType::u32, 4, "u32", "uint32", "U32", 'u', "uintc"},
    {DType::i64, 8, "i64", "int64", "I64", 'i', "long longlong"},
    {DType::u64, 8, "u64", "uint64", "U64", 'u', "ulong ulonglong"},
    {DType::boolean, 1, "bool", "bool", "BOOL", 'b', "bool_"},
    {DType::f8e4m3fnuz, 1, "f8e4m3fnuz", "float8_e4m3fnuz", "F8_E4M3FNUZ", 'V', "e4m3fnuz",
     {3, -7, 240, false, true}, {0.125, 0.125}, 2.6e-2},
    {DType::f8e5m2fnuz, 1, "f8e5m2fnuz", "float8_e5m2fnuz", "F8_E5M2FNUZ", 'V', "e5m2fnuz",
     {2, -15, 57344, false, true}, {0.25, 0.25}, 5.2e-2},
});
// clang-format on

/// Bit i says whether the type numbered i passes the test. Device code can use such a constant,
/// but cannot index the table.
constexpr std::uint64_t dtype_mask(bool (*test)(const DTypeInfo&)) {
  std::uint64_t mask = 0;
  for (const DTypeInfo& info : kDTypes)
    mask |= std::uint64_t{test(info)} << static_cast<int>(info.dtype);
  return mask;
}

inline constexpr std::uint64_t kFloatTypes =
    dtype_mask([](const DTypeInfo& info) { return info.format.mantissa_bits > 0; });
inline constexpr std::uint64_t kFnuzTypes =
    dtype_mask([](const DTypeInfo& info) { return info.format.minus_zero_is_nan; });
inline constexpr std::uint64_t kTypesOf2Or8Bytes =
    dtype_mask([](const DTypeInfo& info) { return info.size == 2 || info.size == 8; });
inline constexpr std::uint64_t kTypesOf4Or8Bytes =
    dtype_mask([](const DTypeInfo& info) { return info.size >= 4; });

TENSOREVAL_HOST_DEVICE constexpr bool is_in(std::uint64_t mask, DType dtype) {
  return (mask >> static_cast<int>(dtype) & 1U) != 0;
}

TENSOREVAL_HOST_DEVICE constexpr bool is_float(DType dtype) {
  return is_in(kFloatTypes, dtype);
}

/// `bool` counts as an integer.
TENSOREVAL_HOST_DEVICE constexpr bool is_integer(DType dtype) {
  return !is_float(dtype);
}

TENSOREVAL_HOST_DEVICE constexpr int size_of(DType dtype) {
  return (is_in(kTypesOf2Or8Bytes, dtype) ? 2 : 1) * (is_in(kTypesOf4Or8Bytes, dtype) ? 4 : 1);
}

/// Whether an f32 holds every value of the type.
TENSOREVAL_HOST_DEVICE constexpr bool fits_f32(DType dtype) {
  return dtype == DType::f32 || size_of(dtype) <= 2;
}

inline constexpr auto kAllDTypes = [] {
  std::array<DType, kDTypes.size()> all{};
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = kDTypes[i].dtype;
  return all;
}();

constexpr bool is_known(DType dtype) {
  return static_cast<std::size_t>(dtype) < kAllDTypes.size();
}

const DTypeInfo& info_of(DType dtype);
std::string_view name_of(DType dtype);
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

/// "f64 f32 ...": all types, or the floats alone.
std::string dtype_names(bool floats_only = false);
/// Accepts NumPy's and PyTorch's spellings too.
std::optional<DType> find_dtype(std::string_view text);
/// The same, or throws an Error that lists the types.
DType parse_dtype(std::string_view text);

}  // namespace tensoreval
