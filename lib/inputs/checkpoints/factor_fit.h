// Fits the factor of each channel between two layers. A factor counts only as far as both layers
// show it, so that a fault in one of them is not taken for a factor.
#pragma once

#include <optional>
#include <vector>

#include "lib/tensor/tensor.h"

namespace tensoreval {

/// Of one shape.
struct WeightPair {
  Tensor golden;
  Tensor test;
};

/// Each gives what the columns of the consumers were multiplied by, or nothing if they were not.
/// The first also finds whether the norm holds its weight less an `offset` of 1.
///@{
std::vector<double> factors_from_norm(const WeightPair& norm,
                                      const std::vector<WeightPair>& consumers, double& offset);
/// `columns` are the factors of the producer's own columns, if it has any.
std::vector<double> factors_from_rows(const WeightPair& producer,
                                      const std::vector<double>& columns,
                                      const std::optional<WeightPair>& bias,
                                      const std::vector<WeightPair>& consumers);
///@}

}  // namespace tensoreval
