// Cross-entropy and calibration of rows of scores.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "kernels/common/row_state.h"
#include "lib/base/exact_sum.h"
#include "tensoreval/metric.h"

namespace tensoreval {

/// How scores become probabilities.
struct SoftmaxParams {
  double inverse_temperature = 1;
  /// Whether they are probabilities already.
  bool is_applied = false;
};

inline bool has_softmax(const SoftmaxState& row) {
  return !row.has_nan && std::isfinite(row.max);
}

/// The sums of one chunk.
struct LossSums {
  static constexpr int kBins = 15;

  long double cross_entropy = 0;
  /// For each confidence bin: the number of correct rows minus the sum of the confidences.
  std::array<double, kBins> calibration_gap{};

  /// `score` is the score of the row's label; `is_right` says whether the top-1 class is correct.
  void add_row(const SoftmaxState& row, double score, bool is_right, const SoftmaxParams& params);
};

struct LossTotals {
  ExactSum cross_entropy;
  std::array<ExactSum, LossSums::kBins> calibration_gap;

  void add(const LossSums& chunk);
  void merge(const LossTotals& other);

  template <class Archive>
  void fields(Archive& archive) {
    archive(cross_entropy);
    for (ExactSum& gap : calibration_gap) archive(gap);
  }
};

/// cross_entropy, cross_entropy_sum, perplexity and ece.
void set_loss_metrics(const LossTotals& totals, std::int64_t rows, Metrics& metrics);

}  // namespace tensoreval
