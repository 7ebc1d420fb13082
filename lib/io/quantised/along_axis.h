// Scales along an axis, as ONNX's DequantizeLinear and --scale-axis give them.
#pragma once

#include "lib/io/quantised/scheme.h"

namespace tensoreval {

/// There is one scale; or one for each position of `axis`; or, in the rank of the codes, one for
/// each block. `block` is the size along `axis`, if that is known. Throws Error unless they fit.
Scheme scheme_along_axis(const StoredTensor& codes, const Tensor& scales,
                         const std::optional<Tensor>& zero_points, std::optional<std::int64_t> axis,
                         std::int64_t block = 0);

}  // namespace tensoreval
