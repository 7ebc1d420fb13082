// `diff --logits`: the rows of classes in a pair, and the tokens that they are scored against.
#pragma once

#include <optional>

#include "lib/evaluate/diff/options.h"
#include "lib/inputs/pair.h"
#include "lib/metrics/logits.h"

namespace tensoreval {

struct LogitPlan {
  int class_axis = 0;
  /// One for each region.
  std::vector<LogitPass> passes;
};

/// Throws Error where the divergence would mean nothing, as for probabilities taken for logits.
LogitPlan plan_logit_rows(const OperandPair& pair, const std::optional<Operand>& tokens,
                          const DiffSettings& settings, Portion portion);

}  // namespace tensoreval
