// The words and punctuation of text that a programming language wrote or would read.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lib/io/text/lines.h"

namespace tensoreval {

/// A token is a quoted string, one of `[]{}(),;:=`, or a run of anything else. Comments and
/// preprocessor lines are passed over, but `#define NAME {...}` gives its name and its list.
class Tokens {
 public:
  explicit Tokens(const InputFile& file) : path_(file.path), lines_(file) { advance(); }

  /// Empty at the end of the file. Valid until advance().
  [[nodiscard]] std::string_view current() const { return current_; }
  void advance();
  /// Advances if the current token is this one.
  bool take(std::string_view token);

  /// Whether an #if, #else or #include line lies just before the current token.
  [[nodiscard]] bool follows_directive() const { return follows_directive_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  /// That of the current token, from 1.
  [[nodiscard]] std::int64_t line() const { return line_.number; }
  /// At the end of the file, lists the comments and the macros that have a value. Throws Error
  /// if a comment is still open, since it may hide values.
  void report_skipped(std::vector<std::string>& skipped) const;
  /// Throws an Error that names the file and the line.
  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  bool next_piece();
  void pass_directive();
  void pass_macro(std::string_view macro);
  void skip_directive();
  void skip_comment();
  void skip_block_comment();

  std::string path_;
  LineReader lines_;
  TextLine line_;
  std::string_view current_;
  bool follows_directive_ = false;
  /// The line of a /* that the file does not close; else 0.
  std::int64_t open_comment_ = 0;
  SkippedLines comments_{"comment"};
  SkippedLines macros_{"#define"};
};

}  // namespace tensoreval
