// A --scale or --zero-point that names a tensor.
#pragma once

#include "lib/inputs/operand.h"

namespace tensoreval {

class InputFiles;

/// Opens those that the options name, unless they are open. Throws Error.
void open_scale_tensors(InputFiles& files, const Readings& readings);

/// Decodes an operand that is still as stored, or sets its problem.
void apply_scale_tensors(Operand& operand, const StoredTensor& stored,
                         const ReadingOptions& options);

}  // namespace tensoreval
