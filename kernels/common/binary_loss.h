// The binary loss of a row: the sum of -ln(q + 1e-12) at its label, and -ln(1 - q + 1e-12)
// elsewhere.
#pragma once

#include <cmath>
#include <cstdint>

#include "lib/base/portable.h"

namespace tensoreval {

struct BinaryQuery {
  /// The label's column, counted from this segment's first; it may lie outside the segment.
  std::int64_t column = 0;
  /// As in the SoftmaxState of the whole row.
  double max = 0;
  double sum_exp = 1;

  /// An inverse temperature of 0 stands for scores that are probabilities already.
  [[nodiscard]] TENSOREVAL_HOST_DEVICE double probability_of(double score,
                                                             double inverse_temperature) const {
    if (inverse_temperature == 0) return score > 1 ? 1 : score;
    return exp((score - max) * inverse_temperature) / sum_exp;
  }
};

/// Multiplies the factors to save logarithms, taking one whenever the product nears underflow.
class BinaryLoss {
 public:
  static constexpr double kEpsilon = 1e-12;

  TENSOREVAL_HOST_DEVICE void add(double probability, bool is_label) {
    multiply((is_label ? probability : 1 - probability) + kEpsilon);
  }
  TENSOREVAL_HOST_DEVICE void multiply(double factor) {
    product_ *= factor;
    if (product_ > 1e-200) return;
    sum_ = sum();
    product_ = 1;
  }
  [[nodiscard]] TENSOREVAL_HOST_DEVICE double sum() const { return sum_ - log(product_); }

 private:
  double sum_ = 0;
  double product_ = 1;
};

}  // namespace tensoreval
