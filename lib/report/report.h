// The output forms of a result.
#pragma once

#include <string>
#include <string_view>

#include "lib/base/sink.h"
#include "lib/report/text.h"
#include "tensoreval/result.h"

namespace tensoreval {

struct TerminalStyle {
  bool colour = false;
  /// Block characters in pictures; without them the layout is plain ASCII.
  bool unicode = false;
  /// Tables and pictures may fill it. Prose stops at kLineColumns.
  int width = kLineColumns;
  /// -1 for -q, 1 for -v.
  int verbosity = 0;
};

void write_terminal(const Result& result, const TerminalStyle& style, Sink& out);
/// The terminal report without colour, for the forms that quote it.
std::string plain_report(const Result& result);
void write_json(const Result& result, Sink& out);

/// A form that --report writes.
struct ReportForm {
  std::string_view extension;
  void (*write)(const Result& result, Sink& out);
  /// Whether it shows pictures of items that pass, which costs a second pass over them.
  bool wants_pictures;
};

/// By the path's extension, in any case. Throws an Error that lists the extensions.
const ReportForm& report_form(const std::string& path);

}  // namespace tensoreval
