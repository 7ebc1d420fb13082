// Findings that say why a verdict of `diff` deserves a second look.
#pragma once

#include <optional>

#include "lib/evaluate/diff/measure.h"
#include "lib/evaluate/diff/pair_checks.h"

namespace tensoreval {

/// Adds those that need only the measure.
void add_cautions(const DiffMeasure& measure, const PairChecks& checks, Item& item);

Finding poor_baseline(double error);

/// For a failure that has neither a cause nor a place: `accumulated_rounding`, `biased` or
/// `precision`, if the error has the looks of one.
std::optional<Finding> describe_even_error(const DiffMeasure& measure, const Item& item);

}  // namespace tensoreval
