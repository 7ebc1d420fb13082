// The neighbours that have the shape of the suspect's TEST, and a glimpse of each.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lib/diagnose/diagnose.h"
#include "lib/diagnose/search/sample.h"

namespace tensoreval::diagnosis {

struct Nearby {
  std::int64_t index = 0;
  /// A glimpse of its GOLDEN.
  const std::vector<double>* golden = nullptr;
};

/// Those among the `reach` entries on either side, the nearest first.
std::vector<Nearby> nearby_tensors(const Suspect& suspect, std::int64_t reach);

/// In a trace, the latest `most` that may have run before the suspect; else none.
std::vector<Nearby> earlier_tensors(const Suspect& suspect, std::size_t most);

/// Cut to the suspect's region. Empty unless its GOLDEN has the shape of the suspect's TEST.
std::optional<OtherTensor> open_nearby(const Suspect& suspect, std::int64_t index);

}  // namespace tensoreval::diagnosis
