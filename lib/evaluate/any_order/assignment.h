// Pairs two equally long lists of points one to one, so that paired points lie close together.
#pragma once

#include <cstdint>
#include <vector>

#include "lib/tensor/shape.h"

namespace tensoreval {

/// `golden` and `test` are [points, width] in C order. Returns TEST's point for each of GOLDEN's.
/// Each coordinate counts relative to its size in GOLDEN, so that a score matters beside a box.
Shape assign_points(std::vector<double> golden, std::vector<double> test, std::int64_t width);

}  // namespace tensoreval
