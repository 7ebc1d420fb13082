#include "lib/metrics/rows.h"

#include <algorithm>
#include <cmath>

namespace tensoreval {
namespace {

Shape row_chunk_step(std::initializer_list<const Tensor*> tensors, std::int64_t chunk_bytes) {
  // A row's states are larger than a short row itself, and should stay in the cache with it.
  constexpr std::int64_t kStateBytes = 128;
  const Tensor& first = **tensors.begin();
  const std::int64_t element_bytes = size_of(first.dtype);
  const std::int64_t row_bytes = first.shape.back() * element_bytes;
  Shape least(first.shape.size(), 1);
  least.back() = std::min(first.shape.back(), chunk_bytes / element_bytes);
  const std::int64_t bytes = chunk_bytes / kStateBytes * std::min(row_bytes, kStateBytes);
  return plan_chunks(tensors, bytes, least).step();
}

/// A part's sum of exponentials, taken relative to the whole row's maximum instead of its own.
double sum_exp_below(const SoftmaxState& part, double max, double inverse_temperature) {
  if (part.sum_exp == 0) return 0;
  return part.sum_exp * std::exp((part.max - max) * inverse_temperature);
}

/// The same for a part's weighted gap.
double gap_below(const KlState& part, const KlState& whole) {
  const double weight = sum_exp_below(part.golden, whole.golden.max, 1);
  if (weight == 0 || !std::isfinite(part.test.max)) return 0;
  const double moved = (part.golden.max - whole.golden.max) - (part.test.max - whole.test.max);
  return weight * (part.weighted_gap / part.golden.sum_exp + moved);
}

}  // namespace

Shape rows_shape(const Shape& shape) {
  return {shape.begin(), shape.end() - 1};
}

Box with_columns(Box rows, std::int64_t first, std::int64_t width) {
  rows.origin.push_back(first);
  rows.extent.push_back(width);
  return rows;
}

RowPlan::RowPlan(std::initializer_list<const Tensor*> tensors, std::int64_t chunk_bytes)
    : RowPlan((*tensors.begin())->shape, row_chunk_step(tensors, chunk_bytes)) {}

RowPlan::RowPlan(const Shape& shape, const Shape& step)
    : rows_(rows_shape(shape), rows_shape(step)), width_(shape.back()), step_(step.back()) {}

Box RowPlan::segment(const Box& rows, std::int64_t index) const {
  return with_columns(rows, index * step_, std::min(step_, width_ - index * step_));
}

void append_ranks(RankState& row, const RankState& later, std::int64_t /*column*/) {
  row.greater += later.greater;
  row.equal_before += later.equal_before;
  row.equal_after += later.equal_after;
  row.has_nan = row.has_nan || later.has_nan;
}

void append_softmax(SoftmaxState& row, const SoftmaxState& later, std::int64_t column,
                    double inverse_temperature) {
  const double max = std::max(row.max, later.max);
  row.sum_exp =
      sum_exp_below(row, max, inverse_temperature) + sum_exp_below(later, max, inverse_temperature);
  if (later.max > row.max) row.first_max = column + later.first_max;
  if (later.max >= row.max) row.last_max = column + later.last_max;
  row.max = max;
  row.min = std::min(row.min, later.min);
  row.has_nan = row.has_nan || later.has_nan;
}

void append_kl(KlState& row, const KlState& later, std::int64_t column) {
  const KlState earlier = row;
  append_softmax(row.golden, later.golden, column, 1);
  append_softmax(row.test, later.test, column, 1);
  row.weighted_gap = gap_below(earlier, row) + gap_below(later, row);
  row.lost_support = row.lost_support || later.lost_support;
}

}  // namespace tensoreval
