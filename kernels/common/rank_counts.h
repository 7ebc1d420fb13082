// From the ranks of rows to the counts of top-k accuracy.
#pragma once

#include <cstdint>

#include "kernels/common/row_state.h"

namespace tensoreval {

struct RankParams {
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

/// A row that is the same infinity throughout has no scores. It counts as one with a NaN.
TENSOREVAL_HOST_DEVICE inline void mark_if_unscored(RankState& row, double score,
                                                    std::int64_t width) {
  if (fabs(score) == HUGE_VAL && row.equal_before + row.equal_after == width - 1)
    row.has_nan = true;
}

struct RankCounts {
  std::int64_t rows = 0;
  std::int64_t correct = 0;
  std::int64_t top1 = 0;
  std::int64_t top5 = 0;
  std::int64_t nan_rows = 0;
  std::int64_t tied_rows = 0;

  TENSOREVAL_HOST_DEVICE void add(const RankState& row, const RankParams& params) {
    ++rows;
    correct += params.is_right(row) ? 1 : 0;
    top1 += params.is_within(row, 1) ? 1 : 0;
    top5 += params.is_within(row, 5) ? 1 : 0;
    nan_rows += row.has_nan ? 1 : 0;
    tied_rows += params.is_tied(row) ? 1 : 0;
  }
  TENSOREVAL_HOST_DEVICE void merge(const RankCounts& other) {
    rows += other.rows;
    correct += other.correct;
    top1 += other.top1;
    top5 += other.top5;
    nan_rows += other.nan_rows;
    tied_rows += other.tied_rows;
  }

  template <class Archive>
  void fields(Archive& archive) {
    archive(rows, correct, top1, top5, nan_rows, tied_rows);
    archive.require_counts(rows, correct, top1, top5, nan_rows, tied_rows);
  }
};

}  // namespace tensoreval
