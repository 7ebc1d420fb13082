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

struct CodeFactors {
  float scale;
  float offset;
};
inline constexpr int kCodesOfFactors = 16;

/// Writes scale * code + offset, rounded after each step. `count` is a multiple of kCodesOfFactors.
void scale_codes(const std::int8_t* codes, const CodeFactors* factors, std::int64_t count,
                 float* out);

}  // namespace tensoreval::cpu
