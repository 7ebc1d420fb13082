// Rows of scores against their labels: the totals, and the metrics that follow from them.
#pragma once

#include <cstdint>
#include <vector>

#include "lib/metrics/confusion.h"
#include "lib/metrics/labels.h"
#include "lib/metrics/loss.h"

namespace tensoreval {

struct RankRule {
  std::int64_t k = 1;
  /// Whether the highest index ranks first among equal scores.
  bool ties_last = false;

  /// Whether fewer than `places` classes rank before the row's label.
  [[nodiscard]] TENSOREVAL_HOST_DEVICE bool is_within(const RankState& row,
                                                      std::int64_t places) const {
    return !row.has_nan && row.greater + (ties_last ? row.equal_after : row.equal_before) < places;
  }
  [[nodiscard]] TENSOREVAL_HOST_DEVICE bool is_right(const RankState& row) const {
    return is_within(row, k);
  }
  [[nodiscard]] TENSOREVAL_HOST_DEVICE bool is_tied(const RankState& row) const {
    return !row.has_nan && row.greater < k && row.greater + row.equal_before + row.equal_after >= k;
  }
};

struct RankCounts {
  std::int64_t rows = 0;
  std::int64_t correct = 0;
  std::int64_t top1 = 0;
  std::int64_t top5 = 0;
  std::int64_t nan_rows = 0;
  std::int64_t tied_rows = 0;

  TENSOREVAL_HOST_DEVICE void add(const RankState& row, const RankRule& rule) {
    ++rows;
    correct += rule.is_right(row) ? 1 : 0;
    top1 += rule.is_within(row, 1) ? 1 : 0;
    top5 += rule.is_within(row, 5) ? 1 : 0;
    nan_rows += row.has_nan ? 1 : 0;
    tied_rows += rule.is_tied(row) ? 1 : 0;
  }
  void merge(const RankCounts& other);

  template <class Archive>
  void fields(Archive& archive) {
    archive(rows, correct, top1, top5, nan_rows, tied_rows);
  }
};

/// The rows that changed one way from the baseline.
struct Flips {
  static constexpr std::size_t kKept = 10;

  std::int64_t count = 0;
  /// The lowest flat indices, each with its label.
  std::vector<std::pair<std::int64_t, std::int64_t>> first;

  void keep_if_early(std::int64_t row, std::int64_t label);
  void merge(const Flips& other);

  template <class Archive>
  void fields(Archive& archive) {
    archive(count, first);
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
struct AccuracyRule {
  RankRule rank;
  SoftmaxRule softmax;
  bool per_class = false;
  bool loss = false;
  bool binary_loss = false;
};

/// What the formulas need to know of the operands.
struct AccuracyFacts {
  std::int64_t classes = 0;
  /// Predicted classes have no top-5.
  bool is_predicted = false;
  bool has_baseline = false;

  template <class Archive>
  void fields(Archive& archive) {
    archive(classes, is_predicted, has_baseline);
  }
};

/// Sets the metrics, the classes, the confusions and the flipped rows. Which metrics are set does
/// not depend on the totals.
void add_accuracy_results(const AccuracyTotals& totals, const AccuracyRule& rule,
                          const AccuracyFacts& facts, Result& result);

}  // namespace tensoreval
