// Findings that say what the error is like, where nothing explains it.
#pragma once

#include <optional>

#include "lib/diagnose/direct/trial.h"

namespace tensoreval::diagnosis {

/// These take a suspect whose shapes agree.
///@{
std::optional<Finding> find_one_step(const Trial& trial);
std::optional<Finding> find_unrelated(const Trial& trial);
///@}

}  // namespace tensoreval::diagnosis
