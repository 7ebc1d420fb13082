// What `diff` takes as the rows of a tensor: usually a token, or a row of an output.
#pragma once

#include "lib/engine/plan.h"

namespace tensoreval {

/// A row is the last axis, joined with those before it until it has 32 elements. A vector, or a row
/// that would be very long, is cut into runs.
class RowLayout {
 public:
  explicit RowLayout(const Shape& shape);

  /// The elements of a row. The last run of an axis may have fewer.
  [[nodiscard]] std::int64_t width() const { return inner_ * run_; }
  /// The elements after which the runs start afresh. Without runs, that is the width.
  [[nodiscard]] std::int64_t line() const { return inner_ * extent_; }
  /// Chunks that hold whole rows, one after another.
  [[nodiscard]] ChunkPlan plan(const Tensor& golden, const Tensor& test,
                               std::int64_t chunk_bytes) const;
  /// The width of the rows in one of those chunks, but perhaps for its last.
  [[nodiscard]] std::int64_t width_in(const Box& chunk) const;

 private:
  /// The first axis of a row, its positions, those that a row takes, and the elements at each.
  std::size_t axis_ = 0;
  std::int64_t extent_ = 1;
  std::int64_t run_ = 1;
  std::int64_t inner_ = 1;
};

}  // namespace tensoreval
