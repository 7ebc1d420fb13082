// Copies between two strided arrangements of the same elements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "lib/tensor/shape.h"

namespace tensoreval {

/// Strides count elements.
struct CopyAxis {
  std::int64_t extent = 1;
  std::int64_t from_stride = 0;
  std::int64_t to_stride = 0;
};

/// Calls visit(from, to) with both offsets of every index of the axes, the first axis fastest.
template <class Visit>
void for_each_offset(std::span<const CopyAxis> axes, const Visit& visit, std::int64_t from = 0,
                     std::int64_t to = 0) {
  if (axes.empty()) return visit(from, to);
  const CopyAxis& axis = axes.back();
  for (std::int64_t i = 0; i < axis.extent; ++i) {
    for_each_offset(axes.first(axes.size() - 1), visit, from + i * axis.from_stride,
                    to + i * axis.to_stride);
  }
}

/// The axes are in rising order of from_stride. Neither side need be aligned.
void strided_copy(const std::byte* from, std::byte* to, int element_size,
                  std::vector<CopyAxis> axes);

/// Copies dense elements of this `extent` into a dense block of extent `whole`. `to` is the place
/// of the first one.
void copy_into_block(const std::byte* from, const Shape& extent, std::byte* to, const Shape& whole,
                     int element_size);

void swap_bytes(std::byte* elements, std::int64_t count, int element_size);

}  // namespace tensoreval
