// Gathers the sums of each row from the pieces that `diff` measures.
#pragma once

#include <algorithm>

#include "kernels/common/row_error.h"

namespace tensoreval::cpu {

/// Walks along the rows of a chunk as its pieces arrive, in order.
class RowWalker {
 public:
  /// Without a request, all is one row, and its sums are dropped.
  explicit RowWalker(const RowErrorRequest* request)
      : params_(request != nullptr ? request->params : RowErrorParams{.width = INT64_MAX}),
        summary_(request != nullptr ? request->summary : nullptr),
        left_in_line_(params_.line > 0 ? params_.line : INT64_MAX),
        is_in_range_(params_.fits_f32()),
        mask_square_(params_.mask_level * params_.mask_level) {}

  [[nodiscard]] std::int64_t left_in_row() const {
    return std::min(params_.width - taken_, left_in_line_);
  }

  /// Whether each row that ends within the next `count` elements does so at a multiple of `step`.
  [[nodiscard]] bool cuts_evenly(std::int64_t count, std::int64_t step) const {
    return left_in_row() >= count ||
           (left_in_row() % step == 0 && params_.width % step == 0 && params_.line % step == 0);
  }

  /// Takes the next `count` elements, at most left_in_row(), with their plain sums of squares.
  template <class T>
  void add(const T* golden, const T* test, std::int64_t count, double sum_gg, double sum_dd) {
    if (summary_ == nullptr) return;
    // The sums themselves show whether there may be a NaN, an infinity, a mask or a blank.
    const bool may_be_blank = sum_dd == sum_gg && sum_gg > 0;
    if (is_in_range_ && sum_gg < mask_square_ && is_finite(sum_dd) && !may_be_blank) {
      row_.sum_gg += sum_gg * params_.unit * params_.unit;
      row_.sum_dd += sum_dd * params_.unit * params_.unit;
      row_.nonzero_tests += sum_dd != sum_gg ? 1 : 0;
    } else {
      add_each(golden, test, count);
    }
    taken_ += count;
    left_in_line_ -= count;
    if (left_in_row() == 0) end_row();
    if (left_in_line_ == 0) left_in_line_ = params_.line;
  }

  /// Call it after the last piece too, since the last row may be short.
  void end_row() {
    if (taken_ == 0) return;
    summary_->add(row_, params_);
    row_ = {};
    taken_ = 0;
  }

 private:
  template <class T>
  [[gnu::noinline]] void add_each(const T* golden, const T* test, std::int64_t count) {
    RowError row = row_;
    for (std::int64_t i = 0; i < count; ++i) add_to_row(row, params_, golden[i], test[i]);
    row_ = row;
  }

  RowErrorParams params_;
  RowSummary* summary_;
  RowError row_;
  /// The elements of the current row so far.
  std::int64_t taken_ = 0;
  std::int64_t left_in_line_;
  bool is_in_range_;
  double mask_square_;
};

}  // namespace tensoreval::cpu
