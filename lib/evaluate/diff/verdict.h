// From the measures of `diff` to its verdict.
#pragma once

#include <vector>

#include "lib/evaluate/diff/measure.h"
#include "lib/evaluate/diff/trace.h"

namespace tensoreval {

/// The options that add metrics.
struct DiffExtras {
  bool logits = false;
  bool tokens = false;
  bool baseline = false;
};

/// Throws Error for a gate on a metric that is not computed, and for --gates-only without a gate.
void require_usable_gates(const std::vector<Gate>& gates, const DiffChecks& checks,
                          const DiffExtras& extras);

/// The limits of a trace come later, from judge_trace(). Throws Error when the type of raw bytes is
/// in doubt and they differ.
Item judge_pair(const DiffMeasure& measure, const std::vector<Gate>& gates);

/// How the item takes part in a trace, or would if the run were one.
TraceStep trace_step(const DiffMeasure& measure, const std::vector<Gate>& gates, const Item& item);

/// Throws Error if tensors were compared, and the mask fitted none.
void require_fitting_mask(const Result& result, const std::string& label);

/// Throws Error for a gate on a quantised format's step, if no tensor has one.
void require_quantised(const Result& result, const std::vector<Gate>& gates);

/// Sets the top-level metrics and verdict from the items. Throws Error when the run would pass
/// without having compared anything.
void judge_run(Result& result);

}  // namespace tensoreval
