// Where a smaller tensor may lie within a larger one.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "lib/tensor/slice.h"

namespace tensoreval::diagnosis {

/// At the start; and if `may_have_margin`, at the end and in the middle.
inline std::vector<Box> placements_of(const Shape& inner, const Shape& outer,
                                      bool may_have_margin) {
  std::vector<Box> boxes = {Box::whole(inner)};
  for (const std::int64_t halves : {2, 1}) {
    Box box = Box::whole(inner);
    for (std::size_t axis = 0; axis < inner.size(); ++axis) {
      box.origin[axis] = (outer[axis] - inner[axis]) * halves / 2;
    }
    const auto is_same = [&](const Box& other) { return other.origin == box.origin; };
    if (may_have_margin && std::none_of(boxes.begin(), boxes.end(), is_same)) boxes.push_back(box);
  }
  return boxes;
}

/// The shortest slice that takes the box from a tensor of this shape.
inline Slice slice_of(const Box& box, const Shape& shape) {
  Slice items(shape.size());
  std::size_t needed = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t stop = box.origin[axis] + box.extent[axis];
    if (box.origin[axis] > 0) items[axis].start = box.origin[axis];
    if (stop < shape[axis]) items[axis].stop = stop;
    if (box.extent[axis] < shape[axis]) needed = axis + 1;
  }
  items.resize(needed);
  return items;
}

}  // namespace tensoreval::diagnosis
