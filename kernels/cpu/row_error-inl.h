// The sums of each row, taken from the blocks that `diff` has just decoded. Compiled once for each
// target.
#if defined(TENSOREVAL_ROW_ERROR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSOREVAL_ROW_ERROR_INL_H
#undef TENSOREVAL_ROW_ERROR_INL_H
#else
#define TENSOREVAL_ROW_ERROR_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "kernels/common/row_error.h"

HWY_BEFORE_NAMESPACE();
namespace tensoreval::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Walks along the rows of a chunk as its blocks arrive, in order.
template <class T>
class RowWalker {
 public:
  explicit RowWalker(const RowErrorRequest& request)
      : params_(request.params),
        summary_(request.summary),
        left_in_line_(params_.line),
        is_in_range_(params_.fits_f32()),
        mask_square_(params_.mask_level * params_.mask_level) {}

  HWY_INLINE void add(const T* golden, const T* test, std::int64_t count) {
    for (std::int64_t done = 0; done < count;) {
      const std::int64_t length = std::min(
          {params_.width - taken_, count - done, params_.line > 0 ? left_in_line_ : count});
      add_piece(golden + done, test + done, length);
      done += length;
      taken_ += length;
      left_in_line_ -= length;
      if (taken_ == params_.width || left_in_line_ == 0) end_row();
      if (left_in_line_ == 0) left_in_line_ = params_.line;
    }
  }

  /// Call it after the last block too, since the last row may be short.
  HWY_INLINE void end_row() {
    if (taken_ == 0) return;
    summary_->add(row_, params_);
    row_ = {};
    taken_ = 0;
  }

 private:
  HWY_INLINE void add_piece(const T* golden, const T* test, std::int64_t count) {
    const hn::ScalableTag<T> tag;
    const auto lanes = static_cast<std::int64_t>(hn::Lanes(tag));
    auto gg = hn::Zero(tag);
    auto dd = gg;
    auto more_gg = gg;
    auto more_dd = gg;
    const auto add_vector = [&](std::int64_t at, auto& goldens, auto& errors) HWY_ATTR {
      const auto g = hn::LoadU(tag, golden + at);
      const auto d = hn::Sub(hn::LoadU(tag, test + at), g);
      goldens = hn::MulAdd(g, g, goldens);
      errors = hn::MulAdd(d, d, errors);
    };
    std::int64_t i = 0;
    for (; i + 2 * lanes <= count; i += 2 * lanes) {
      add_vector(i, gg, dd);
      add_vector(i + lanes, more_gg, more_dd);
    }
    if (i + lanes <= count) {
      add_vector(i, gg, dd);
      i += lanes;
    }
    T sum_gg = hn::GetLane(hn::SumOfLanes(tag, hn::Add(gg, more_gg)));
    T sum_dd = hn::GetLane(hn::SumOfLanes(tag, hn::Add(dd, more_dd)));
    for (; i < count; ++i) {
      sum_gg += golden[i] * golden[i];
      sum_dd += (test[i] - golden[i]) * (test[i] - golden[i]);
    }

    // The sums themselves show whether there may be a NaN, an infinity, a mask or a blank.
    const bool may_be_blank = sum_dd == sum_gg && sum_gg > 0;
    if (is_in_range_ && sum_gg < mask_square_ && is_finite(sum_dd) && !may_be_blank) {
      row_.sum_gg += sum_gg * params_.unit * params_.unit;
      row_.sum_dd += sum_dd * params_.unit * params_.unit;
      row_.nonzero_tests += sum_dd != sum_gg ? 1 : 0;
      return;
    }
    RowError row = row_;
    for (i = 0; i < count; ++i) add_to_row(row, params_, golden[i], test[i]);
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

}  // namespace tensoreval::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
