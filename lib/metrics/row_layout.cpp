#include "lib/metrics/row_layout.h"

#include <algorithm>

namespace tensoreval {
namespace {

constexpr std::int64_t kShortestRow = 32;
/// Holds the largest vocabularies.
constexpr std::int64_t kLongestRow = 1 << 18;
constexpr std::int64_t kRun = 1024;
/// A chunk takes only one run of each of several long rows, so those runs are longer.
constexpr std::int64_t kRunOfSeveral = 1 << 16;

bool has_several_before(const Shape& shape, std::size_t axis) {
  return std::any_of(shape.begin(), shape.begin() + axis, [](auto extent) { return extent > 1; });
}

}  // namespace

RowLayout::RowLayout(const Shape& shape) {
  if (shape.empty() || element_count(shape) == 0) return;
  for (axis_ = shape.size() - 1; axis_ > 0 && inner_ * shape[axis_] < kShortestRow; --axis_) {
    inner_ *= shape[axis_];
  }
  run_ = extent_ = shape[axis_];
  if (shape.size() > 1 && width() <= kLongestRow) return;
  run_ = std::min(run_, (has_several_before(shape, axis_) ? kRunOfSeveral : kRun) / inner_);
}

ChunkPlan RowLayout::plan(const Tensor& golden, const Tensor& test,
                          std::int64_t chunk_bytes) const {
  const Shape& shape = golden.shape;
  if (shape.empty() || golden.count() == 0) return {shape, shape};
  Shape least = shape;
  std::fill_n(least.begin(), axis_, 1);
  const int widest = std::max(size_of(golden.dtype), size_of(test.dtype));
  const bool takes_lines = inner_ * extent_ * widest <= chunk_bytes;
  least[axis_] = takes_lines ? extent_ : run_;
  Shape step = plan_chunks({&golden, &test}, chunk_bytes, least).step();
  if (takes_lines) return {shape, step};
  if (has_several_before(shape, axis_)) {
    step[axis_] = run_;
  } else if (step[axis_] < shape[axis_]) {
    step[axis_] -= step[axis_] % run_;
  }
  return {shape, step};
}

RowErrorParams RowLayout::with_rows_of(const Box& chunk, RowErrorParams params) const {
  const std::int64_t positions = chunk.extent.empty() ? 1 : chunk.extent[axis_];
  params.width = inner_ * std::min(run_, positions);
  params.line = inner_ * positions;
  return params;
}

}  // namespace tensoreval
