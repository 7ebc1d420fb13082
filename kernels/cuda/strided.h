#pragma once

#include <cstdint>

#include "lib/base/limits.h"
#include "lib/tensor/values.h"

namespace tensoreval::cuda {

/// A strided view of GPU memory, in a form that a kernel can take by value.
struct Strided {
  Values values;  ///< From the first element on.
  std::int64_t count = 0;
  bool is_dense = false;
  int rank = 0;
  std::int64_t extents[limits::kRank] = {};
  std::int64_t strides[limits::kRank] = {};  ///< In elements.
};

}  // namespace tensoreval::cuda
