// Phrases that the messages of several findings share.
#pragma once

#include <string>

#include "lib/base/parse.h"
#include "lib/diagnose/diagnose.h"

namespace tensoreval::diagnosis {

struct ImageAxes {
  Layout layout = Layout::hw;
  /// False if the layout is only a guess from the shape.
  bool are_known = false;
};

/// The letter of an axis of images, as in "nchw"; else 0. A shape may suggest three colours, but
/// cannot tell rows of pixels from tokens.
char letter_of_axis(const Shape& shape, ImageAxes images, int axis);

/// "index 3", "indices 3, 5 and 8 to 11". A long list ends in "and 40 more".
std::string indices_phrase(const Shape& indices);

/// "All", or a percentage such as "97%". A fraction below 1 is never rounded up to 100%.
std::string share_phrase(double share);

/// "TEST is GOLDEN times 2." for the first cause, "It is also multiplied by 2." for a further one.
std::string cause_sentence(std::string_view phrase, bool is_first);

}  // namespace tensoreval::diagnosis
