#pragma once

#include <cstdint>

namespace tensoreval {

/// The type of a stored element. `f8e4m3` is the variant without infinities (e4m3fn). The `fnuz`
/// types, which AMD's GPUs use, have no infinities either, and NaN in the place of -0.
enum class DType : std::uint8_t {
  f64,
  f32,
  f16,
  bf16,
  f8e4m3,
  f8e5m2,
  i8,
  u8,
  i16,
  u16,
  i32,
  u32,
  i64,
  u64,
  boolean,
  f8e4m3fnuz,
  f8e5m2fnuz,
};

}  // namespace tensoreval
