// The evaluation behind the library's calls, for front ends that keep an engine.
#pragma once

#include "lib/engine/engine.h"
#include "tensoreval/evaluate.h"

namespace tensoreval::api {

/// evaluate() on the caller's engine; if that is null, on one that the options describe.
Result evaluate_on(Engine* engine, const Request& request);

}  // namespace tensoreval::api
