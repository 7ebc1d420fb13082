#pragma once

#include <cstdint>
#include <vector>

#include "tensoreval/dtype.h"

namespace tensoreval {

/// A tensor in memory of the caller's, in native byte order. The library never writes to it, and
/// does not keep it past a call.
struct View {
  /// The element whose indices are all 0, aligned for its type.
  const void* data = nullptr;
  DType dtype = DType::f32;
  std::vector<std::int64_t> shape = {};
  /// In elements; may be zero or negative. Empty means dense, in C order.
  std::vector<std::int64_t> strides = {};
  /// value = (stored - zero_point) * scale
  double zero_point = 0;
  double scale = 1;
};

}  // namespace tensoreval
