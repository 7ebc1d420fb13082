#pragma once

#include <cstdint>

#include "lib/base/limits.h"
#include "lib/tensor/dtype.h"

namespace tensoreval::cuda {

/// A strided view of GPU memory, in a form that a kernel can take by value.
struct Strided {
  const void* data = nullptr;  ///< The first element.
  DType dtype = DType::f32;
  int rank = 0;
  std::int64_t extents[limits::kRank] = {};
  std::int64_t strides[limits::kRank] = {};  ///< In elements.
};

}  // namespace tensoreval::cuda
