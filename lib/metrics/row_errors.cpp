#include "lib/metrics/row_errors.h"

#include <algorithm>
#include <cmath>

#include "lib/metrics/row_layout.h"

namespace tensoreval {
namespace {

/// With fewer elements, a column may be small by chance.
constexpr std::int64_t kShortestColumn = 4;
constexpr std::int64_t kMostColumns = 31;

}  // namespace

RowPass::RowPass(const GoldenScale& scale, const Shape& shape, double smallest) {
  const double norm = scale.typical_row;
  if (norm > 0) params.unit = std::ldexp(1.0, -std::clamp(std::ilogb(norm), -1000, 1000));
  params.mask_level = scale.mask_level;
  // A row this far below the others is zero but for cancellation.
  constexpr double kCancelled = 1e-6;
  params.smallest = std::max(smallest, kCancelled * norm / std::sqrt(RowLayout(shape).width()));
  params.typical = norm * params.unit * norm * params.unit;
  const bool is_table = shape.size() > 1 && shape.back() > 1 && shape.back() <= kMostColumns;
  if (is_table && element_count(shape) >= kShortestColumn * shape.back()) columns = shape.back();
}

void RowTotals::add_rows(const RowSummary& chunk) {
  rows += chunk.rows;
  blank_rows += chunk.blank_rows;
  squares.add(chunk.squares);
  worst_square = std::max(worst_square, chunk.worst_square);
}

void RowTotals::add_columns(std::span<const RowError> sums) {
  columns.resize(sums.size());
  for (std::size_t i = 0; i < sums.size(); ++i) {
    columns[i].gg.add(sums[i].sum_gg);
    columns[i].dd.add(sums[i].sum_dd);
  }
}

void RowTotals::merge(const RowTotals& other) {
  rows += other.rows;
  blank_rows += other.blank_rows;
  squares.merge(other.squares);
  worst_square = std::max(worst_square, other.worst_square);
  columns.resize(std::max(columns.size(), other.columns.size()));
  for (std::size_t i = 0; i < other.columns.size(); ++i) {
    columns[i].gg.merge(other.columns[i].gg);
    columns[i].dd.merge(other.columns[i].dd);
  }
}

void set_row_metrics(const RowTotals& totals, ColumnFloor floor, Metrics& metrics) {
  const long double mean = totals.squares.value() / std::max<std::int64_t>(totals.rows, 1);
  metrics.set(Metric::row_l2, static_cast<double>(std::sqrt(mean)));
  metrics.set(Metric::worst_row_l2, std::sqrt(totals.worst_square));
  metrics.set(Metric::blank_rows, totals.blank_rows);
  if (totals.columns.empty()) return;

  // An exact column, such as one of ids, says nothing of the noise in the others.
  double least = 0;
  for (const ColumnSums& column : totals.columns) {
    if (column.dd.value() > 0) least = std::max(least, static_cast<double>(column.gg.value()));
  }
  least = std::max(least * floor.share * floor.share, floor.norm * floor.norm);
  double worst = 0;
  for (const ColumnSums& column : totals.columns) {
    const double scale = std::max(static_cast<double>(column.gg.value()), least);
    if (scale > 0)
      worst = std::max(worst, squared_ratio(static_cast<double>(column.dd.value()), scale));
  }
  metrics.set(Metric::worst_column_l2, std::sqrt(worst));
}

}  // namespace tensoreval
