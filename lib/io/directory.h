#pragma once

#include <string>

#include "lib/io/contents.h"
#include "lib/io/files/input.h"

namespace tensoreval {

/// The checkpoint in the directory, or else the tensors of all files under it, named by their
/// relative paths and in natural order.
Contents read_directory(InputFiles& files, const std::string& path, const FormatOptions& options);

}  // namespace tensoreval
