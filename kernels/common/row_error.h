// The sums of one row in `diff`, and their scalar reference implementation.
#pragma once

#include "kernels/common/diff_state.h"
#include "kernels/common/run_request.h"

namespace tensoreval {

struct RowErrorParams {
  /// Rows follow each other in the chunk. The last one may be shorter.
  std::int64_t width = 1;
  /// If set, the rows start afresh after each run of so many elements, and the chunk has whole
  /// runs.
  std::int64_t line = 0;
  /// A power of two that values are multiplied by, so that their squares stay in range.
  double unit = 1;
  /// A pair whose values both lie below this is masked, and left out.
  double mask_level = -HUGE_VAL;
  /// A golden value of at least this magnitude should not become 0.
  double smallest = 0;
  /// The square of the typical norm of a row, in the units of the sums.
  double typical = 0;

  /// Whether typical values can be squared in f32 without `unit`.
  [[nodiscard]] bool fits_f32() const { return unit > 0x1p-40 && unit < 0x1p40; }
};

/// Over the finite pairs that are not masked. Vector kernels may sum in f32.
struct RowError {
  double sum_gg = 0;
  double sum_dd = 0;
  /// The counts need only be set for a row that may be blank, which has sum_dd == sum_gg.
  std::int32_t sizeable_goldens = 0;
  std::int32_t nonzero_tests = 0;

  /// Whether TEST is all zero where GOLDEN clearly is not.
  [[nodiscard]] TENSOREVAL_HOST_DEVICE bool is_blank() const {
    return nonzero_tests == 0 && sizeable_goldens >= 16;
  }
};

TENSOREVAL_HOST_DEVICE inline double squared_ratio(double error, double scale) {
  if (error == 0) return 0;
  return error == HUGE_VAL ? error : error / scale;
}

/// The rows of a chunk. A row's error is its |d| over its |g|, or over the typical norm if that is
/// larger.
struct RowSummary {
  std::int64_t rows = 0;
  std::int64_t blank_rows = 0;
  double squares = 0;
  double worst_square = 0;

  TENSOREVAL_HOST_DEVICE void add(const RowError& row, const RowErrorParams& params) {
    const double scale = row.sum_gg < params.typical ? params.typical : row.sum_gg;
    const double square = squared_ratio(row.sum_dd, scale);
    merge({1, row.is_blank() ? 1 : 0, square, square});
  }
  TENSOREVAL_HOST_DEVICE void merge(const RowSummary& other) {
    rows += other.rows;
    blank_rows += other.blank_rows;
    squares += other.squares;
    raise_to(worst_square, other.worst_square);
  }
};

struct DiffAndRows {
  DiffState state;
  RowSummary rows;
};

/// Asks Backend::diff() to add the chunk's rows to a summary as well.
struct RowErrorRequest {
  RowErrorParams params;
  RowSummary* summary = nullptr;
  /// A kernel is free to leave this unmet.
  RunRequest* runs = nullptr;
};

TENSOREVAL_HOST_DEVICE inline void add_to_row(RowError& row, const RowErrorParams& params,
                                              double golden, double test) {
  if (!is_finite(golden) || !is_finite(test)) return;
  if (golden < params.mask_level && test < params.mask_level) return;
  const double g = rounded_product(golden, params.unit);
  const double d = rounded_product(test - golden, params.unit);
  row.sum_gg += rounded_product(g, g);
  row.sum_dd += rounded_product(d, d);
  row.sizeable_goldens += golden != 0 && fabs(golden) >= params.smallest ? 1 : 0;
  row.nonzero_tests += test != 0 ? 1 : 0;
}

}  // namespace tensoreval
