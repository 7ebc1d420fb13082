// Arrays as Python, NumPy and PyTorch print them, and as C declares them.
#pragma once

#include "lib/io/format.h"

namespace tensoreval {

/// Whether this text, the start of a file, has a printed array or a C array.
bool starts_as_array(const std::string& text);
/// The same, and its end shows that this is no title above a table.
bool holds_arrays(const InputFile& file, const std::string& text);

/// One tensor, or a set if there are several with names or of different shapes. `text` is as above.
Contents read_arrays(const InputFile& file, const std::string& text, const FormatOptions& options);

}  // namespace tensoreval
