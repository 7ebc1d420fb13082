// The states of kernels that work on rows of scores. A row that is longer than a chunk is given
// in segments, whose states merge.
#pragma once

#include <cmath>
#include <cstdint>

#include "lib/tensor/values.h"

namespace tensoreval {

/// Dense [rows, width].
struct RowBlock {
  std::int64_t rows = 0;
  std::int64_t width = 0;
};

/// What a row is ranked against. Ranking goes by stored values for 64-bit integers.
struct RankQuery {
  /// The label's column, counted from this segment's first; it may lie outside the segment.
  std::int64_t column = 0;
  double score = 0;
  /// The label's stored score, where the type is i64 or u64.
  Int128 integer_score = 0;
};

struct RankState {
  std::int64_t greater = 0;       ///< Scores above the label's.
  std::int64_t equal_before = 0;  ///< Equal scores in earlier columns.
  std::int64_t equal_after = 0;   ///< Equal scores in later columns.
  bool has_nan = false;           ///< When set, the counts mean nothing.
};

/// The softmax of z = x * inverse_temperature. With an inverse temperature of 0 the kernel finds
/// only the extremes, and skips the exponentials.
struct SoftmaxState {
  double max = -HUGE_VAL;  ///< Of x.
  double min = HUGE_VAL;   ///< Of x.
  /// The first and last columns that hold the maximum.
  std::int64_t first_max = 0;
  std::int64_t last_max = 0;
  /// Of exp((x - max) * inverse_temperature); 0 when max is not finite.
  double sum_exp = 0;
  bool has_nan = false;  ///< When set, the rest means nothing.
};

/// KL(softmax g || softmax t) = weighted_gap / golden.sum_exp - ln golden.sum_exp + ln test.sum_exp
struct KlState {
  SoftmaxState golden;
  SoftmaxState test;
  /// Of exp(g - golden.max) * ((g - golden.max) - (t - test.max)) over the columns where both are
  /// finite; 0 when either maximum is not finite.
  double weighted_gap = 0;
  /// Whether some column has a finite g and t = -inf, which makes the divergence infinite.
  bool lost_support = false;
};

}  // namespace tensoreval
