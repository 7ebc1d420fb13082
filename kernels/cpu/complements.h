#pragma once

#include <cstdint>

#include "kernels/common/row_state.h"

namespace tensoreval::cpu {

/// The product of 1 - q + epsilon over some of a row's scores, q being their softmax. `row` is the
/// whole row's state, and has a finite maximum.
double complement_product(const double* scores, std::int64_t count, const SoftmaxState& row,
                          double inverse_temperature, double epsilon);

}  // namespace tensoreval::cpu
