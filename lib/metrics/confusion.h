// The confusion matrix, and the per-class metrics derived from it.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "tensoreval/result.h"

namespace tensoreval {

/// The predicted class of a row that holds a NaN.
inline constexpr std::int64_t kNoClass = -1;

/// Sparse, since a dense matrix for a language model's vocabulary would not fit in memory.
struct ConfusionMatrix {
  /// Row counts, keyed by (label, predicted class).
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> rows;

  /// Rows whose label is negative are passed over.
  void add(const std::vector<std::int64_t>& labels, const std::vector<std::int64_t>& predicted);
  void merge(const ConfusionMatrix& other);

  template <class Archive>
  void fields(Archive& archive) {
    archive(rows);
    for (const auto& [classes, count] : rows) archive.require_counts(count);
  }
};

/// The classes that occur as labels, in order, without names.
std::vector<ClassResult> class_results(const ConfusionMatrix& matrix);

/// The unweighted mean of a metric over the classes.
double macro_mean(const std::vector<ClassResult>& classes, Metric metric);

/// The commonest first, then by label and predicted class; without names.
std::vector<Confusion> commonest_confusions(const ConfusionMatrix& matrix, std::size_t limit);

}  // namespace tensoreval
