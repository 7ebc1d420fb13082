#pragma once

#include "tensoreval/result.h"

namespace tensoreval {

/// Adds a top-level finding for each explanation that three or more tensors share.
void add_common_causes(Result& result);

}  // namespace tensoreval
