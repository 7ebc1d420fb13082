// Numbers as text: a table, a named tensor a line, or an array as a language prints it.
#pragma once

#include "lib/io/format.h"

namespace tensoreval {

bool recognises_text(std::string_view head, std::int64_t size);
Resemblance resembles_text(std::string_view head, const FormatOptions& options);
Contents read_text(const InputFile& file, const FormatOptions& options);

}  // namespace tensoreval
