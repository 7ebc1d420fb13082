#include "lib/diagnose/causes/margins.h"

#include <algorithm>

#include "lib/diagnose/search/hypothesis.h"

namespace tensoreval::diagnosis {

std::vector<Box> placements_of(const Shape& inner, const Shape& outer, bool may_have_margin) {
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

Slice slice_of(const Box& box, const Shape& shape) {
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

double most_left_by_margin(const Suspect& suspect, int axis) {
  constexpr double kRoundingOfBf16 = 0.005;
  const double least = std::max(kRoundingOfBf16, 2 * suspect.noise);
  return std::max(least, std::min(kMostLeftByPadding, roughness_of(suspect.pair.golden, axis) / 3));
}

}  // namespace tensoreval::diagnosis
