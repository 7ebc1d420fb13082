// Pairs a Hugging Face checkpoint with the GGUF file that llama.cpp's converter made of it.
#pragma once

#include <vector>

#include "lib/inputs/input.h"

namespace tensoreval {

/// Acts if just one of the first two inputs is a GGUF of a known architecture, and the table pairs
/// some of its names. All tensors then have the source's names and order. Throws Error.
bool undo_conversion(std::vector<OpenedInput>& inputs);

}  // namespace tensoreval
