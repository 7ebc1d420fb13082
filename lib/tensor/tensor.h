#pragma once

#include <cstdint>

#include "lib/tensor/shape.h"
#include "lib/tensor/source.h"
#include "lib/tensor/values.h"

namespace tensoreval {

/// A strided view of a source. Copies are cheap and no view operation reads data.
struct Tensor {
  SourcePtr source;
  DType dtype = DType::f32;
  bool big_endian = false;
  Shape shape;
  Shape strides;            ///< In elements; may be zero or negative.
  std::int64_t offset = 0;  ///< Of the first element, in bytes.
  Affine affine;

  [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
  [[nodiscard]] std::int64_t count() const { return element_count(shape); }
  [[nodiscard]] std::int64_t byte_count() const { return count() * size_of(dtype); }
  /// Whether the elements lie in C order without gaps.
  [[nodiscard]] bool is_dense() const;
  /// Whether every element lies inside the source. Safe with any strides and offset.
  [[nodiscard]] bool is_in_bounds() const;
  /// Whether they are the same view of the same source.
  bool operator==(const Tensor&) const = default;
};

Tensor dense_tensor(SourcePtr source, DType dtype, Shape shape, std::int64_t offset = 0);

/// Why `axes` is not a permutation of the shape's; negative axes count back.
Problem permutation_problem(const Shape& shape, const Shape& axes);
/// As numpy.transpose. Throws Error if there is a problem.
Tensor permuted(Tensor tensor, const Shape& axes);

Tensor with_axis_last(const Tensor& tensor, int axis);
Tensor cropped(Tensor tensor, const Box& box);
Tensor flipped(Tensor tensor, int axis);

/// As numpy.reshape, of any view; one extent may be -1. Throws Error when the sizes differ.
Tensor reshaped(Tensor tensor, const Shape& shape);

/// The tensor's values, encoded as `dtype` while they are read.
Tensor converted(const Tensor& tensor, DType dtype);

}  // namespace tensoreval
