// Turns the rows of a table into numbers.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/io/text/table.h"
#include "lib/io/text/values.h"

namespace tensoreval {

/// What to do with the cells of a column.
enum class ColumnUse : std::uint8_t {
  numbers,
  /// Not looked at: an index, or a column that was not asked for.
  none,
  /// Each must be a word, so that a damaged number is not taken for one.
  words,
  /// The names of samples, some of which may be numbers.
  names,
};

/// All rows must be written alike: with one separator and one decimal mark, and either all or none
/// with a separator at the end. Errors name the line and the cell.
class RowReader {
 public:
  RowReader(TextTable& table, bool accepts_truth) : table_(table), accepts_truth_(accepts_truth) {}

  /// One for each leading column. Those past them hold numbers, unless `ignores_rest`.
  void set_uses(std::vector<ColumnUse> uses, bool ignores_rest);

  /// Adds the values of a line, reading its further pieces, and returns how many there were.
  std::int64_t read(TextLine line);

  /// In a single column, goes on through the lines at hand that are just a number, as nearly all
  /// are, and returns how many.
  std::int64_t read_plain_lines();

  [[nodiscard]] char separator() const { return separator_; }
  /// Of the line that was read last.
  [[nodiscard]] std::int64_t cells() const { return place_.cell; }
  [[nodiscard]] bool ended_with_separator() const { return ended_with_separator_; }

  [[nodiscard]] const TextValues& values() const { return values_; }
  /// Equal for tables whose columns of words are; 0 without any.
  [[nodiscard]] std::uint64_t words_digest() const { return words_digest_; }
  [[nodiscard]] RowKeys& keys() { return keys_; }
  /// All values as a vector. Throws Error where commas could mean two things.
  Tensor finish();

  /// Throws the Error for a first row whose words turn out to be junk.
  [[noreturn]] void refuse_first_word() const;

 private:
  struct Place {
    std::int64_t line = 0;
    std::int64_t cell = 0;
  };

  using Word = std::pair<Place, std::string>;

  void read_cells(std::string_view text);
  void note_point(std::string_view cell);
  void pass_over(std::string_view cell, ColumnUse use);
  void read_cell(std::string_view cell);
  bool read_decimal_comma(std::string_view cell);
  void check_line_end();
  [[noreturn]] void refuse_cell(const Place& place, std::string_view cell) const;

  TextTable& table_;
  bool accepts_truth_;
  std::vector<ColumnUse> uses_;
  bool ignores_rest_ = false;
  TextValues values_;
  char separator_ = kNoSeparator;
  Place place_;
  bool ended_with_separator_ = false;
  /// The last cell of the first line, and whether a separator follows it.
  std::optional<Place> first_end_;
  bool first_ended_with_separator_ = false;
  bool has_decimal_point_ = false;
  bool has_decimal_comma_ = false;
  /// The first cell such as 1,234. An error unless another has a clear decimal comma.
  std::optional<Place> doubtful_comma_;
  std::uint64_t words_digest_ = 0;
  RowKeys keys_;
  std::int64_t keyed_line_ = 0;
  /// Of each column of words.
  std::map<std::int64_t, Word> first_words_;
};

}  // namespace tensoreval
