// Ids, counts and labels that are stored as reals. A tolerance must not excuse their differences.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "lib/tensor/values.h"

namespace tensoreval {

struct WholeNumberPass {
  /// The columns that are judged one by one; 1 takes the tensor as a whole, and 0 nothing.
  std::int64_t columns = 0;
  /// From here on a real has no room for a fraction, so being whole says nothing.
  double largest = HUGE_VAL;

  /// Columns that are known to hold fractions elsewhere; may be empty.
  std::vector<bool> left_out = {};
};

class WholeNumberTotals {
 public:
  /// The chunk holds whole rows of the columns.
  void add_chunk(const Values& golden, const Values& test, std::int64_t count,
                 const WholeNumberPass& pass);
  void merge(const WholeNumberTotals& other);

  /// The pairs that differ, in the columns that hold only whole numbers on both sides.
  [[nodiscard]] std::int64_t unequal() const;
  /// Whether every column has shown a fraction, so that no further chunk can matter.
  [[nodiscard]] bool is_settled() const {
    return !unequal_.empty() &&
           *std::max_element(unequal_.begin(), unequal_.end()) == kHasFractions;
  }

  template <class Archive>
  void fields(Archive& archive) {
    archive(unequal_);
    for (const std::int64_t count : unequal_) {
      if (count != kHasFractions) archive.require_counts(count);
    }
  }

 private:
  static constexpr std::int64_t kHasFractions = -1;

  /// For each column.
  std::vector<std::int64_t> unequal_;
};

}  // namespace tensoreval
