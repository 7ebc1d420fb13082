#include "lib/tensor/dtype.h"

#include <algorithm>
#include <limits>
#include <string>

#include "lib/base/fail.h"
#include "lib/base/parse.h"

namespace tensoreval {
namespace {

/// In the order of DType; the first spelling is the type's name. Where NumPy and PyTorch disagree
/// (`float`, `int`) PyTorch and C win, and NumPy's byte-counting codes (i8 for int64) are left out.
constexpr std::array<std::string_view, kAllDTypes.size()> kSpellings = {
    "f64 float64 double fp64",
    "f32 float32 float single fp32",
    "f16 float16 half fp16",
    "bf16 bfloat16",
    "f8e4m3 float8_e4m3fn f8_e4m3 f8e4m3fn e4m3 e4m3fn fp8e4m3",
    "f8e5m2 float8_e5m2 f8_e5m2 e5m2 fp8e5m2",
    "i8 int8 byte",
    "u8 uint8 ubyte",
    "i16 int16 short",
    "u16 uint16 ushort",
    "i32 int32 int intc",
    "u32 uint32 uintc",
    "i64 int64 long longlong",
    "u64 uint64 ulong ulonglong",
    "bool bool_"};

}  // namespace

FloatFormat float_format(DType dtype) {
  switch (dtype) {
    case DType::f32: return {23, -126, std::numeric_limits<float>::max()};
    case DType::f16: return {10, -14, 65504};
    case DType::bf16: return {7, -126, 0x1.fep127};
    case DType::f8e4m3: return {3, -6, 448};
    case DType::f8e5m2: return {2, -14, 57344};
    default: return {52, -1022, std::numeric_limits<double>::max()};
  }
}

IntegerRange integer_range(DType dtype) {
  if (dtype == DType::boolean) return {0, 1};
  const Int128 count = Int128{1} << (8 * size_of(dtype));
  const Int128 lowest = name_of(dtype).starts_with('i') ? -count / 2 : 0;
  return {lowest, lowest + count - 1};
}

std::optional<DType> less_precise_float(DType first, DType second) {
  if (is_float(first) && is_float(second)) return std::max(first, second);
  if (is_float(first)) return first;
  if (is_float(second)) return second;
  return std::nullopt;
}

std::string_view name_of(DType dtype) {
  const std::string_view spellings = kSpellings.at(static_cast<std::size_t>(dtype));
  return spellings.substr(0, spellings.find(' '));
}

DType parse_dtype(std::string_view text) {
  std::string wanted = lower_case(trim(text));
  for (const std::string_view module : {"torch.", "numpy.", "np.", "ml_dtypes."}) {
    if (wanted.starts_with(module)) wanted.erase(0, module.size());
  }
  std::vector<std::string> names;
  for (const DType dtype : kAllDTypes) {
    for (const auto spelling : split(kSpellings.at(static_cast<std::size_t>(dtype)), ' ')) {
      if (spelling == wanted) return dtype;
    }
    names.emplace_back(name_of(dtype));
  }
  fail("'{}' is not a dtype; choose from {}", text, join(names, " "));
}

}  // namespace tensoreval
