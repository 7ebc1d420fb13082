// Why a quantised or converted tensor failed: one of the mistakes that its format invites.
#pragma once

#include "lib/engine/engine.h"
#include "lib/inputs/pair.h"
#include "tensoreval/result.h"

namespace tensoreval {

/// Tries each of the sides' misreadings. One that explains the failure replaces other findings.
void explain_misreading(Engine& engine, const OperandPair& pair, Item& item);

}  // namespace tensoreval
