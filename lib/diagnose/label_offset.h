#pragma once

#include <optional>

#include "lib/metrics/accuracy_pass.h"

namespace tensoreval {

/// The finding `label_offset`: with every label moved by one, top-1 accuracy is at least 25%, at
/// least four times what it was, and beyond chance.
std::optional<Finding> find_label_offset(Engine& engine, const ScoredRows& input,
                                         const RankParams& params, const AccuracyTotals& totals);

}  // namespace tensoreval
