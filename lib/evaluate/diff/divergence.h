// What to say of a set as a whole: where it starts to differ, and whether that is only rounding.
#pragma once

#include <vector>

#include "lib/evaluate/diff/trace.h"

namespace tensoreval {

/// Gives the items their verdicts, and marks those that follow from the first to fail.
void apply_trace(const TraceVerdict& verdict, Result& result);

/// For a set that has failed, and is not known to be a trace: names the tensor to look at first,
/// and says so if --trace would judge it better.
void explain_failed_set(const std::vector<TraceStep>& steps, Result& result);

/// A set that passes up to a tensor whose cause is known, and fails from there on, looks like the
/// layers of a run. That the later ones are `unrelated` is then no news, so it is not said.
void drop_inherited_symptoms(Result& result);

}  // namespace tensoreval
