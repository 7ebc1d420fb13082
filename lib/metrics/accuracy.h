// Rows of scores against their labels: the totals, and the metrics that follow from them.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/common/rank_counts.h"
#include "lib/metrics/confusion.h"
#include "lib/metrics/labels.h"
#include "lib/metrics/loss.h"

namespace tensoreval {

/// The rows that went from wrong to right, or from right to wrong, relative to the baseline.
struct Flips {
  static constexpr std::size_t kKept = 10;

  std::int64_t count = 0;
  /// The flat index and label of the first kKept of them.
  std::vector<std::pair<std::int64_t, std::int64_t>> first;

  void keep_if_early(std::int64_t row, std::int64_t label);
  void merge(const Flips& other);

  template <class Archive>
  void fields(Archive& archive) {
    archive(count, first);
    archive.require_counts(count);
  }
};

struct AccuracyTotals {
  RankCounts counts;
  LabelSpan labels;
  ConfusionMatrix confusions;
  LossTotals loss;
  ExactSum binary_loss;
  Flips fixed;
  Flips broken;

  void merge(const AccuracyTotals& other);

  template <class Archive>
  void fields(Archive& archive) {
    archive(counts, labels, confusions, loss, binary_loss, fixed, broken);
  }
};

/// What is measured besides the ranks, and how.
struct AccuracyParams {
  RankParams rank;
  SoftmaxParams softmax;
  bool per_class = false;
  bool loss = false;
  bool binary_loss = false;
};

/// What the formulas need to know of the operands.
struct AccuracyFacts {
  std::int64_t classes = 0;
  /// The input holds predicted classes instead of scores, so there is no top-5.
  bool is_predicted = false;
  bool has_baseline = false;

  template <class Archive>
  void fields(Archive& archive) {
    archive(classes, is_predicted, has_baseline);
  }
};

/// Sets the metrics, the classes, the confusions and the flipped rows. Which metrics are set does
/// not depend on the totals.
void add_accuracy_results(const AccuracyTotals& totals, const AccuracyParams& params,
                          const AccuracyFacts& facts, Result& result);

}  // namespace tensoreval
