// The search for the simplest combination of causes that cuts rel_l2 fourfold.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/diagnose/search/explanation.h"
#include "lib/diagnose/search/screen.h"

namespace tensoreval::diagnosis {

/// An explanation that fits the sample.
struct Candidate {
  const Reading* reading = nullptr;
  std::shared_ptr<const Arrangement> arrangement;
  /// The sample under the reading and the arrangement.
  std::shared_ptr<const SampledValues> pairs;
  Relation relation;
  double score = 0;
};

/// Compares all of the data under the candidate. Empty unless that cuts rel_l2 fourfold.
std::optional<Explanation> confirm(Engine& engine, const Suspect& suspect, Candidate candidate);

}  // namespace tensoreval::diagnosis
