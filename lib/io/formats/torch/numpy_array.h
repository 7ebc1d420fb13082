// NumPy arrays inside a checkpoint, whose values lie in the pickle itself.
#pragma once

#include "lib/io/formats/torch/rebuild.h"

namespace tensoreval::torch {

/// Whether the object is an array of booleans, integers, floats or complex numbers.
bool is_numpy_array(const Pickle& pickle, Ref ref);

StoredTensor numpy_array(Checkpoint& checkpoint, const NamedRef& array);

}  // namespace tensoreval::torch
