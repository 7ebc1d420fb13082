// A table of text as its rows: what lies between titles, headers, comments and empty lines.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/io/text/columns.h"
#include "lib/io/text/lines.h"

namespace tensoreval {

inline constexpr std::string_view kEmptyCell = "the cell is empty; write nan for a missing value";

class TextTable {
 public:
  /// Reads up to the first row. Throws Error if there is none.
  TextTable(const InputFile& file, const FormatOptions& options);

  /// The current row; empty after the last.
  [[nodiscard]] const std::optional<TextLine>& row() const { return row_; }
  void advance(char separator);
  /// The reader, for the further pieces of a long row.
  [[nodiscard]] LineReader& lines() { return lines_; }

  /// Of the last line above the rows, if there is one.
  [[nodiscard]] const Heading& heading() const { return heading_; }
  [[nodiscard]] const std::string& heading_text() const { return heading_text_; }
  /// The text of the last comment above the rows, where NumPy's savetxt puts its header.
  [[nodiscard]] const std::string& comment_above() const { return comment_above_; }
  [[nodiscard]] bool ends_in_empty_rows() const { return first_empty_row_ > 0; }
  /// Whether the first row is 0,1,2,... and might be the header itself.
  [[nodiscard]] bool starts_counting() const { return starts_counting_; }

  /// A phrase for each heading that was passed over; and for comments and empty rows so far.
  [[nodiscard]] const std::vector<std::string>& skipped_above() const { return skipped_; }
  [[nodiscard]] std::vector<std::string> skipped_among() const;
  [[nodiscard]] std::string heading_phrase(const TextLine& line) const;

  [[noreturn]] void refuse(std::int64_t line, std::int64_t cell, std::string_view cause) const;

 private:
  std::optional<TextLine> next_line(char separator);
  void skip_rest(TextLine line);
  TextLine skip_headings();
  bool take_heading(const TextLine& line, std::string_view text, bool is_forced);

  std::string path_;
  std::optional<bool> header_;
  bool holds_labels_;
  LineReader lines_;
  std::optional<TextLine> row_;
  Heading heading_;
  std::string heading_text_;
  std::string comment_above_;
  bool starts_counting_ = false;
  std::vector<std::string> skipped_;
  SkippedLines comments_{"comment"};
  std::int64_t first_empty_row_ = 0;
};

}  // namespace tensoreval
