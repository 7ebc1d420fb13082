// The findings and pictures of a pair that `diff` has judged.
#pragma once

#include "lib/diagnose/neighbours.h"
#include "lib/evaluate/diff/measure.h"
#include "lib/evaluate/evaluation.h"

namespace tensoreval {

/// Whether explain_pair() would do anything, and so needs the data.
bool needs_second_look(const Item& item, const DiffChecks& checks, PictureNeed pictures);

/// All the pairs of a run, since one may be explained by another.
struct AllPairs {
  const Join& join;
  const SideInputs& sides;
  /// One for each entry.
  const std::vector<const DiffSettings*>& settings;
  const std::vector<Gate>& gates;
  Glimpses& glimpses;
  /// In a trace, the largest row_l2 before each entry; else empty.
  const std::vector<double>& errors_before;
};

/// Adds findings and pictures. Pictures are smaller the more tensors the run has.
void explain_pair(const Run& run, const AllPairs& all, std::int64_t index,
                  const DiffMeasure& measure, Item& item);

}  // namespace tensoreval
