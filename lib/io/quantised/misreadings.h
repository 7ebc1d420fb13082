// The mistakes that writers and readers of quantised weights make, each as another way to decode.
#pragma once

#include <vector>

#include "lib/io/quantised/scheme.h"

namespace tensoreval {

std::vector<Misreading> misreadings_of(const Scheme& scheme);

}  // namespace tensoreval
