#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/problem.h"

namespace tensoreval {

/// Also used for strides, indices and lists of axes.
using Shape = std::vector<std::int64_t>;

/// Throws Error for a negative extent, or a rank or size past the limits.
std::int64_t element_count(const Shape& shape);

/// C order, in elements.
Shape dense_strides(const Shape& shape);

Shape unravel(std::int64_t flat, const Shape& shape);
std::int64_t ravel(const Shape& index, const Shape& shape);

/// The shape without its axes of 1.
Shape squeezed(const Shape& shape);

/// "[8,3,32,32]"
std::string shape_text(const Shape& shape);

/// "8,3,32,32" or "8x3x32x32"; at most one extent is -1.
Shape parse_shape(std::string_view text);

/// Why `shape`, which may have one -1, cannot hold exactly `count` elements.
Problem reshape_problem(const Shape& shape, std::int64_t count);
/// `shape` with its -1 worked out. Throws Error if there is a problem.
Shape resolve_shape(Shape shape, std::int64_t count);

/// A box of indices.
struct Box {
  Shape origin;
  Shape extent;

  static Box whole(const Shape& shape) { return {Shape(shape.size(), 0), shape}; }
  [[nodiscard]] std::int64_t count() const { return element_count(extent); }
  /// The index, in the whole tensor, of the box's `local`-th element in C order.
  [[nodiscard]] Shape index_of(std::int64_t local) const;
  bool operator==(const Box&) const = default;
};

}  // namespace tensoreval
