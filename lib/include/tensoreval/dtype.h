#pragma once

#include <cstdint>

namespace tensoreval {

/// The type of a stored element. `f8e4m3` is the variant without infinities (e4m3fn).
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
};

}  // namespace tensoreval
