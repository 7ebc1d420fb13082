// Brings two checkpoints into one form, before their names are joined.
#pragma once

#include <vector>

#include "lib/inputs/input.h"

namespace tensoreval {

/// Dequantises what --dequantize asks for.
void dequantise_as_asked(InputFiles& files, std::vector<OpenedInput>& inputs,
                         const Readings& readings);

/// The same, and by itself where the first two inputs are not quantised alike. It also undoes a
/// conversion to GGUF, and adds what one side may leave out. Throws Error.
void prepare_checkpoints(InputFiles& files, std::vector<OpenedInput>& inputs,
                         const Readings& readings, const SetOptions& selection);

}  // namespace tensoreval
