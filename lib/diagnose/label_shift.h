#pragma once

#include <functional>
#include <optional>

#include "lib/inputs/reading_options.h"
#include "lib/metrics/accuracy_pass.h"

namespace tensoreval {

/// Opens the inputs with these options added for each role; empty if they do not fit.
using ReopenRows =
    std::function<std::optional<ScoredRows>(const std::map<std::string, ReadingOptions>&)>;

/// The finding `label_shift`: with each row scored against the next label along the last axis of
/// the rows, or the one before, top-1 accuracy is at least 10% and four times what it was.
std::optional<Finding> find_label_shift(Engine& engine, const ScoredRows& input,
                                        const RankParams& params, const AccuracyTotals& totals,
                                        const ReopenRows& reopen);

}  // namespace tensoreval
