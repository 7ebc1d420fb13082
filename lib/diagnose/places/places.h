// Findings that locate the error without explaining its cause.
#pragma once

#include <optional>
#include <vector>

#include "lib/diagnose/places/survey.h"

namespace tensoreval::diagnosis {

/// The share of the sum of d^2 that a place must hold.
inline constexpr double kMostOfTheError = 0.9;

/// These take a suspect whose shapes agree, and give indices within the whole tensor.
///@{
std::optional<Finding> find_unwritten(Engine& engine, const Suspect& suspect);
std::optional<Finding> find_region(const Suspect& suspect, const Survey& found);
/// `hints_at_attention` adds what the pattern means if the positions are tokens.
std::optional<Finding> find_by_position(const Suspect& suspect, const Survey& found,
                                        bool hints_at_attention);
/// The narrowest place first.
std::vector<Finding> find_localized(Engine& engine, const Suspect& suspect, const Survey& found);
std::optional<Finding> find_nonfinite(const Suspect& suspect, const Survey& found);
///@}

inline std::int64_t origin_along(const Suspect& suspect, std::size_t axis) {
  return axis < suspect.origin.size() ? suspect.origin[axis] : 0;
}

/// The index, in the whole tensor, of an element of the pair.
inline Shape whole_index(const Suspect& suspect, std::int64_t flat) {
  if (suspect.whole_shape.empty()) return {};
  Shape index = unravel(flat, suspect.pair.golden.shape);
  for (std::size_t axis = 0; axis < index.size(); ++axis)
    index[axis] += origin_along(suspect, axis);
  return index;
}

}  // namespace tensoreval::diagnosis
