#pragma once

#include "lib/metrics/tolerance.h"
#include "tensoreval/tensoreval.h"

namespace tensoreval::api {

/// Throws Error for settings that make no sense.
ToleranceOptions tolerance_options(const MatchSettings& settings);

}  // namespace tensoreval::api
