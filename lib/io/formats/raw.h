// Bytes without a header.
#pragma once

#include "lib/io/format.h"

namespace tensoreval {

Contents read_raw(const InputFile& file, const ReadOptions& options);

}  // namespace tensoreval
