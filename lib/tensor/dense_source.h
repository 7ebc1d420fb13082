#pragma once

#include "lib/tensor/tensor.h"

namespace tensoreval {

/// The tensor's values in C order as `dtype`, gathered and encoded when they are read.
SourcePtr dense_source(Tensor tensor, DType dtype);

}  // namespace tensoreval
