// The error of each row and column, which a few large values cannot hide as they do in rel_l2.
#pragma once

#include <span>

#include "kernels/common/row_error.h"
#include "lib/base/exact_sum.h"
#include "lib/metrics/scale.h"
#include "tensoreval/metric.h"

namespace tensoreval {

/// What a pass needs to know before it starts.
struct RowPass {
  /// `smallest` is the least magnitude that TEST can hold.
  RowPass(const GoldenScale& scale, const Shape& shape, double smallest);

  /// All but the width and the line, which may differ between chunks.
  RowErrorParams params;
  /// The extent of the last axis if it is short, else 0.
  std::int64_t columns = 0;
};

struct ColumnSums {
  ExactSum gg;
  ExactSum dd;

  template <class Archive>
  void fields(Archive& archive) {
    archive(gg, dd);
  }
};

struct RowTotals {
  std::int64_t rows = 0;
  std::int64_t blank_rows = 0;
  ExactSum squares;
  double worst_square = 0;
  std::vector<ColumnSums> columns;

  void add_rows(const RowSummary& chunk);
  void add_columns(std::span<const RowError> sums);
  void merge(const RowTotals& other);

  template <class Archive>
  void fields(Archive& archive) {
    archive(rows, blank_rows, squares, worst_square, columns);
    archive.require_counts(rows, blank_rows);
  }
};

/// The least norm that a column's error is taken against.
struct ColumnFloor {
  /// In the units of the sums.
  double norm = 0;
  /// A share of the largest column that is not exact.
  double share = 0;
};

/// Sets row_l2, worst_row_l2, blank_rows and, if there are columns, worst_column_l2.
void set_row_metrics(const RowTotals& totals, ColumnFloor floor, Metrics& metrics);

}  // namespace tensoreval
