#pragma once

#include <cstdint>

#include "kernels/common/run_request.h"

namespace tensoreval::cpu {

/// Fills the arrays of the request.
void sum_runs(const float* golden, const float* test, std::int64_t count, const RunRequest& runs);

}  // namespace tensoreval::cpu
