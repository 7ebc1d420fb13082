// Where a smaller tensor may lie within a larger one.
#pragma once

#include <vector>

#include "lib/diagnose/diagnose.h"

namespace tensoreval::diagnosis {

/// Room for the noise of JPEG or of 8-bit floats.
inline constexpr double kMostLeftByPadding = 0.1;

/// At the start; and if `may_have_margin`, at the end and in the middle.
std::vector<Box> placements_of(const Shape& inner, const Shape& outer, bool may_have_margin);

/// The shortest slice that takes the box from a tensor of this shape.
Slice slice_of(const Box& box, const Shape& shape);

/// The most rel_l2 that padding or a crop along this axis may leave. A resized image nearly agrees
/// with the middle of the original, so the fit must be far closer than GOLDEN's neighbours are to
/// each other.
double most_left_by_margin(const Suspect& suspect, int axis);

}  // namespace tensoreval::diagnosis
