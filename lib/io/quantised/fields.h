// Views of packed codes. None reads anything until it is read itself.
#pragma once

#include <cstdint>
#include <functional>

#include "lib/tensor/tensor.h"

namespace tensoreval {

/// Writes `count` values from flat index `first` on. Safe from many threads.
using FillFloats = std::function<void(std::int64_t first, std::int64_t count, float* out)>;

/// `count` f32 values, from the function that `open` gives when they are first needed.
SourcePtr float_source(std::int64_t count, std::function<FillFloats()> open);

/// The tensor with all axes but the last joined.
Tensor as_matrix(const Tensor& tensor);

/// One value, in any shape.
Tensor constant_tensor(float value, const Shape& shape);

/// The transpose of a matrix, dense. Each thread holds a band of its rows, so that reading it row
/// by row does not cost a call to the system for every few bytes.
Tensor transposed_in_bands(const Tensor& matrix);

/// Each row of `words` as one little-endian number, cut into u8 fields of 1 to 8 bits from its
/// lowest bit up. Throws Error unless a row holds whole fields.
Tensor unpacked(const Tensor& words, int bits);

/// A matrix whose runs along `axis` are each taken as an array of `split`, and rearranged.
Tensor with_runs_rearranged(const Tensor& matrix, int axis, const Shape& split,
                            const std::function<Tensor(Tensor)>& rearrange);

/// For each of the f32 values, `share` of the largest magnitude in its block.
SourcePtr share_of_peaks(const SourcePtr& values, std::int64_t block, double share);

}  // namespace tensoreval
