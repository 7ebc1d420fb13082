// How the row kernels go over a tensor: by boxes of rows of the last axis, and long rows in
// segments.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "lib/engine/engine.h"
#include "lib/engine/plan.h"

namespace tensoreval {

/// The shape without its last axis.
Shape rows_shape(const Shape& shape);

/// The columns [first, first + width) of a box of rows.
Box with_columns(Box rows, std::int64_t first, std::int64_t width);

class RowPlan {
 public:
  /// The tensors have one shape, of rank 1 or more, and are not empty.
  RowPlan(std::initializer_list<const Tensor*> tensors, std::int64_t chunk_bytes);

  [[nodiscard]] std::int64_t count() const { return rows_.count(); }
  /// Without the last axis.
  [[nodiscard]] Box rows(std::int64_t chunk) const { return rows_.box(chunk); }

  [[nodiscard]] std::int64_t segment_count() const { return (width_ + step_ - 1) / step_; }
  [[nodiscard]] Box segment(const Box& rows, std::int64_t index) const;

  /// One state for each of the rows. kernel(box, block, states) is called for each segment, on any
  /// thread; append(state, later, first column of later) then joins the segments in order.
  template <class State, class Kernel, class Append>
  std::vector<State> states(Engine& engine, const Box& rows, const Kernel& kernel,
                            const Append& append) const {
    std::vector<std::vector<State>> parts(segment_count());
    const auto run = [&](std::int64_t index) {
      const Box box = segment(rows, index);
      parts[index].resize(rows.count());
      kernel(box, RowBlock{rows.count(), box.extent.back()}, parts[index].data());
    };
    parts.size() == 1 ? run(0) : engine.for_each(segment_count(), run);
    for (std::int64_t index = 1; index < segment_count(); ++index) {
      for (std::size_t row = 0; row < parts[0].size(); ++row) {
        append(parts[0][row], parts[index][row], index * step_);
      }
    }
    return std::move(parts[0]);
  }

 private:
  RowPlan(const Shape& shape, const Shape& step);

  ChunkPlan rows_;
  std::int64_t width_;
  std::int64_t step_;
};

/// These extend the state of a row by that of a later segment, which starts at `column`.
void append_ranks(RankState& row, const RankState& later, std::int64_t column);
void append_softmax(SoftmaxState& row, const SoftmaxState& later, std::int64_t column,
                    double inverse_temperature);
void append_kl(KlState& row, const KlState& later, std::int64_t column);

}  // namespace tensoreval
