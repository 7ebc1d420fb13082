// Stored elements of any type as f32 or f64. Kernels decode a block at a time, into memory that
// stays in the first-level cache, so that each is written for two types and not for fifteen.
#pragma once

#include <cstdint>

#include "lib/tensor/values.h"

namespace tensoreval::cpu {

/// The stored elements, before any affine map and rounded if need be. Returns the values themselves
/// when they are f32, else `scratch`, which holds `count` elements.
const float* as_floats(const Values& values, std::int64_t count, float* scratch);

/// Gives what value_at() gives. Returns the values themselves when they are plain f64.
const double* as_doubles(const Values& values, std::int64_t count, double* scratch);

/// Consecutive runs of codes, and an element of each array for each run.
struct CodeBlocks {
  std::int64_t first_length;
  std::int64_t length;
  const float* scales;
  /// Both are null, or neither.
  const float* zero_points;
  const float* biases;
};

/// Writes (code - zero_point) * scale + bias, rounded to f32 after each step. Codes of f32 may lie
/// in `out`.
void scale_codes(const Values& codes, std::int64_t count, const CodeBlocks& blocks, float* out);

}  // namespace tensoreval::cpu
