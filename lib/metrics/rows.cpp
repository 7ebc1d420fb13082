#include "lib/metrics/rows.h"

#include <algorithm>
#include <cmath>

namespace tensoreval {
namespace {

/// Whether another axis has a smaller stride than the last one, as when the rows are NCHW's
/// channels.
bool has_scattered_rows(const Tensor* tensor) {
  for (int axis = 0; axis < tensor->rank(); ++axis) {
    if (tensor->shape[axis] > 1 && tensor->shape.back() > 1 &&
        std::abs(tensor->strides[axis]) < std::abs(tensor->strides.back())) {
      return true;
    }
  }
  return false;
}

Shape row_chunk_step(std::initializer_list<const Tensor*> tensors, std::int64_t chunk_bytes) {
  const Tensor& first = **tensors.begin();
  const std::int64_t element_bytes = size_of(first.dtype);
  std::int64_t longest_segment = 4 * chunk_bytes / element_bytes;
  if (std::any_of(tensors.begin(), tensors.end(), has_scattered_rows)) {
    // Each column then needs a separate read, so take many rows per chunk to keep reads long.
    longest_segment = 512;
    chunk_bytes = std::max<std::int64_t>(chunk_bytes, 1 << 20);
  }
  Shape least(first.shape.size(), 1);
  least.back() = std::min(first.shape.back(), longest_segment);
  // Short rows take less memory than their states, so shrink the chunk to keep both in the cache.
  constexpr std::int64_t kStateBytes = 128;
  const std::int64_t row_bytes = std::min(least.back() * element_bytes, kStateBytes);
  // That bounds the states of the largest chunks too.
  constexpr std::int64_t kMostRows = 1 << 18;
  const std::int64_t bytes =
      std::min(chunk_bytes / kStateBytes * row_bytes, kMostRows * least.back() * element_bytes);
  return plan_chunks(tensors, bytes, least).step();
}

SoftmaxState moved_to(SoftmaxState segment, std::int64_t column) {
  segment.first_max += column;
  segment.last_max += column;
  return segment;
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

void add_row_sum(ExactSum& total, long double sum) {
  constexpr int kHeadroom = 32;
  total.add(static_cast<double>(std::ldexp(sum, -kHeadroom)), kHeadroom);
}

void append_softmax(SoftmaxState& row, const SoftmaxState& later, std::int64_t column,
                    double inverse_temperature) {
  merge(row, moved_to(later, column), inverse_temperature);
}

void append_kl(KlState& row, const KlState& later, std::int64_t column) {
  merge(row, {moved_to(later.golden, column), moved_to(later.test, column), later.weighted_gap,
              later.lost_support});
}

}  // namespace tensoreval
