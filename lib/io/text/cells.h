// The tokenizer of tables: the cells of a line, and what kind of thing each is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace tensoreval {

/// Means that the separator is not yet known, because no line has had two cells.
inline constexpr char kNoSeparator = '\n';

/// ',', ';', '\t', '|', ' ' for any run of blanks, or kNoSeparator for a line of one cell.
char separator_of(std::string_view line);

/// Walks over the cells of a line. A separator at the very end starts no further cell.
class TextCells {
 public:
  TextCells(std::string_view line, char separator) : rest_(line), separator_(separator) {
    skip_padding();
  }

  [[nodiscard]] bool done() const { return rest_.empty(); }
  /// The line from the next cell on.
  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool ended_with_separator() const { return after_separator_ && separator_ != ' '; }

  /// The next cell, without its padding and quotes; empty past the last. Valid until the next call.
  std::string_view next();

  /// Passes over a cell of this length, which the separator or the line's end follows.
  void skip(std::size_t length) {
    after_separator_ = length < rest_.size();
    rest_.remove_prefix(length + (after_separator_ ? 1 : 0));
    skip_padding();
  }

 private:
  void skip_padding() {
    while (!rest_.empty() && (rest_[0] == ' ' || (rest_[0] == '\t' && separator_ != '\t'))) {
      rest_.remove_prefix(1);
    }
  }

  std::string_view rest_;
  char separator_;
  bool after_separator_ = false;
  std::string unescaped_;
};

/// A line that is one cell, without its padding and quotes.
std::string only_cell(std::string_view line);

/// Of the row that the text starts with, whose cells in double quotes may hold line breaks. npos if
/// the text ends inside one.
std::size_t row_length(std::string_view text);

/// The line up to its `#` comment. A spreadsheet's #N/A is none, nor is a # within a cell of text.
std::string_view without_comment(std::string_view line);

/// The last colon of `name:v,v,v`, or the `=` of `out[3] = v`; npos for neither.
std::size_t name_delimiter(std::string_view line);

/// Where that is, when a number follows it.
std::optional<std::size_t> name_end(std::string_view line);

/// Whether a cell stands for a value that is no number, as N/A, None, #DIV/0! and TRUE do.
bool is_placeholder(std::string_view cell);

/// Whether a cell is neither a value nor a damaged one, such as `1.2.3`, `50%` or `N/A`.
bool is_word(std::string_view cell);

/// The number in `tensor(0.5)` or `np.float32(0.5)`, as a log has it. Any other cell stays as it
/// is.
std::string_view without_wrapper(std::string_view cell);

/// Whether it is a number, true or false.
bool is_value(std::string_view cell);

/// Removes and returns the last field of a line in which any separator ends one, as in a list of
/// labels. Empty if none is left.
std::string_view take_last_field(std::string_view& line);

/// The first such field, and the name after it, as in `"3": "cat"`. The name may hold separators of
/// its own, and is empty if none comes before it.
std::pair<std::string_view, std::string_view> split_first_field(std::string_view line);

/// The start of a line whose last fields are values, as `cat 2.png` is of `cat 2.png 17`. Empty if
/// it holds no word, or ends in one.
std::string_view leading_words(std::string_view line);

/// "1" for true and "0" for false, in any case. Any other cell stays as it is.
std::string_view truth_as_number(std::string_view cell);

}  // namespace tensoreval
