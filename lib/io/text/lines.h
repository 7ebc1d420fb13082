// A file as lines of UTF-8, whether it is saved as that or as UTF-16.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/io/format.h"

namespace tensoreval {

/// Ctrl-Z, which DOS tools put after the last line.
inline constexpr char kEndOfFileMark = 0x1a;

struct TextLine {
  /// Without the line end or a byte-order mark. Valid until the next call of the reader.
  std::string_view text;
  /// From 1.
  std::int64_t number = 0;
  /// Whether the next piece belongs to the same line.
  bool is_partial = false;
};

/// The lines of one kind that a reader passes over, which make one entry of Contents::skipped.
class SkippedLines {
 public:
  /// `kind` is static text, such as "comment".
  explicit SkippedLines(std::string_view kind) : kind_(kind) {}

  /// A line counts once, however often it is added in a row.
  void add(std::int64_t line);
  /// Adds nothing if no line was passed over.
  void report(std::string_view path, std::vector<std::string>& skipped) const;

 private:
  std::string_view kind_;
  std::int64_t count_ = 0;
  std::int64_t first_ = 0;
  std::int64_t last_ = 0;
};

/// Reads a file of any size in bounded memory: a line of over a mebibyte comes in several pieces.
/// Lines end in \n, \r\n or \r. Throws Error for binary data.
class LineReader {
 public:
  explicit LineReader(const InputFile& file);

  /// Empty at the end of the file.
  std::optional<TextLine> next();

  /// The same for a table: a line goes on while a quoted cell does, with spaces for its breaks.
  std::optional<TextLine> next_row();

  /// Some of the next whole lines, or none; and a way to pass over the first of them.
  [[nodiscard]] std::string_view buffered() const;
  void skip(std::size_t bytes, std::int64_t lines);
  /// That of the line that was passed last.
  [[nodiscard]] std::int64_t number() const { return number_; }

  /// Makes the next piece start with the last `count` bytes of the partial one just returned.
  void put_back(std::size_t count) { start_ -= count; }

  /// The start of what next() would give, as far as it has been read.
  [[nodiscard]] std::string_view upcoming() const;

 private:
  bool read_block();
  TextLine take(std::size_t end, bool is_partial);

  std::string path_;
  SourcePtr source_;
  std::shared_ptr<const Reader> reader_;
  std::int64_t position_ = 0;
  std::string buffer_;
  std::size_t start_ = 0;
  std::int64_t number_ = 0;
  bool within_line_ = false;
  bool after_return_ = false;
  bool has_quotes_ = false;
  /// One that is never closed shows that quotes are just characters in this file.
  bool has_stray_quote_ = false;
};

/// The first bytes of a file as UTF-8. Empty if they hold control characters, which text does not.
std::string text_of_head(std::string_view head);

/// The same, but also empty unless it is all ASCII, as raw bytes rarely are by chance.
std::string ascii_of_head(std::string_view head);

/// A small text file, such as names or rules, whole, with each line ending in \n.
std::string read_text_file(InputFiles& files, const std::string& path);

}  // namespace tensoreval
