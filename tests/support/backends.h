// One test, every back end.
#pragma once

#include <functional>

#include "lib/engine/engine.h"

namespace tensoreval::testing {

/// Runs the check on each instruction set of this CPU, and on the program's CUDA, real or
/// simulated. A failure names the back end. `engine.backend()` has the kernels.
void on_every_backend(const std::function<void(Engine& engine)>& check);

}  // namespace tensoreval::testing
