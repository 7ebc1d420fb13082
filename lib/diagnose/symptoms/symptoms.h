// Findings that say what the error is like, where nothing explains it.
#pragma once

#include <optional>
#include <vector>

#include "lib/diagnose/direct/trial.h"
#include "lib/diagnose/places/survey.h"

namespace tensoreval::diagnosis {

/// These take a suspect whose shapes agree.
///@{
std::optional<Finding> find_one_step(const Trial& trial);
std::optional<Finding> find_unrelated(const Trial& trial);
///@}

/// False if the sample shows the error to be much the same everywhere, so that a costly search for
/// its place would find none.
bool may_be_uneven(const Trial& trial);

/// `one_step`, `unrelated`, `region` and `by_position`, the most telling first. Any that would add
/// nothing to another, or to the `known` places, is left out. `surveyed` is the suspect with at
/// least one axis.
std::vector<Finding> find_patterns(const Trial& trial, const Suspect& surveyed, const Survey& found,
                                   const std::vector<Finding>& known);

}  // namespace tensoreval::diagnosis
