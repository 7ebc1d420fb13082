// The evaluation behind the library's calls, for front ends that keep an engine.
#pragma once

#include <forward_list>

#include "kernels/cuda/device.h"
#include "lib/engine/engine.h"
#include "tensoreval/evaluate.h"

namespace tensoreval::api {

/// The GPU that the request's views may lie on; the first, if there are several.
std::optional<int> gpu_of(const Request& request);

/// Waits for the inputs' streams. Keep the visits while their views are read.
std::forward_list<cuda::Visit> visit_gpus(const Request& request);

/// evaluate() on the caller's engine; if that is null, on one that the options describe.
Result evaluate_on(Engine* engine, const Request& request);

}  // namespace tensoreval::api
