// What `diff` takes as the rows of a tensor: usually a token, or a row of an output.
#pragma once

#include "kernels/common/row_error.h"
#include "lib/engine/plan.h"

namespace tensoreval {

/// A row is the last axis, joined with those before it until it has 32 elements. A vector, or a row
/// that would be very long, is cut into runs.
class RowLayout {
 public:
  explicit RowLayout(const Shape& shape);

  /// The elements of a row. The last run of an axis may have fewer.
  [[nodiscard]] std::int64_t width() const { return inner_ * run_; }
  /// Chunks that hold whole rows, one after another.
  [[nodiscard]] ChunkPlan plan(const Tensor& golden, const Tensor& test,
                               std::int64_t chunk_bytes) const;
  /// Sets how one of those chunks is cut into rows.
  [[nodiscard]] RowErrorParams with_rows_of(const Box& chunk, RowErrorParams params) const;

 private:
  /// The first axis of a row, its positions, those that a row takes, and the elements at each.
  std::size_t axis_ = 0;
  std::int64_t extent_ = 1;
  std::int64_t run_ = 1;
  std::int64_t inner_ = 1;
};

}  // namespace tensoreval
