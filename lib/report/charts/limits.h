// Where a chart draws an item's limit and its baseline, worked out from its metrics and gates.
#pragma once

#include <optional>

#include "tensoreval/result.h"

namespace tensoreval {

/// The baseline's row_l2, as error_ratio counts it.
std::optional<double> baseline_error_of(const Item& item);

/// atol + rtol x GOLDEN's RMS, where the tolerance alone judges the item.
std::optional<double> typical_tolerance_of(const Item& item);

/// The value of psnr, row_l2 or rel_l2 past which the item fails. It may also fail before that, by
/// one element or row.
std::optional<double> limit_of(const Item& item, Metric metric);

}  // namespace tensoreval
