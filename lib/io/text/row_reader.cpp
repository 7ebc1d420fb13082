#include "lib/io/text/row_reader.h"

#include "lib/base/fail.h"
#include "lib/base/parse.h"

namespace tensoreval {
namespace {

bool is_all_digits(std::string_view text) {
  return text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// Whether the comma at this index could be a thousands separator.
bool may_group_thousands(std::string_view cell, std::size_t comma) {
  const std::size_t first = cell.find_first_not_of("+-");
  return cell.size() - comma == 4 && is_all_digits(cell.substr(comma + 1)) && comma > first &&
         comma - first <= 3 && cell[first] != '0';
}

/// Whether a line such as `0,05` is more likely one value than the two values 0 and 5.
bool is_split_decimal(std::string_view line) {
  const std::size_t comma = line.find(',');
  if (comma == std::string_view::npos || comma + 2 >= line.size() || line[comma + 1] != '0') {
    return false;
  }
  const std::string_view whole = line.substr(0, comma);
  const bool is_padded = whole.size() > 1 && whole.starts_with('0');
  return !is_padded && to_integer(whole) && is_all_digits(line.substr(comma + 1));
}

}  // namespace

void RowReader::set_uses(std::vector<ColumnUse> uses, bool ignores_rest) {
  uses_ = std::move(uses);
  ignores_rest_ = ignores_rest;
}

std::int64_t RowReader::read(TextLine line) {
  place_ = {line.number, 0};
  const std::int64_t before = values_.count();
  // Fast path for single-column files, where a line is nearly always just a number.
  const bool is_plain = separator_ == kNoSeparator && !line.is_partial && uses_.empty() &&
                        values_.add_leading(line.text, separator_) > 0;
  if (is_plain) {
    place_.cell = 1;
    ended_with_separator_ = false;
    check_line_end();
    return 1;
  }
  if (separator_ == kNoSeparator) separator_ = separator_of(without_comment(line.text));
  for (;; line = table_.lines().next().value()) {
    const std::string_view text = without_comment(line.text);
    if (!line.is_partial || text.size() < line.text.size()) {
      read_cells(text);
      break;
    }
    const std::size_t last = separator_ == ' ' ? text.find_last_of(" \t") : text.rfind(separator_);
    if (last == std::string_view::npos) {
      table_.refuse(line.number, place_.cell + 1, "it is too long to be a number");
    }
    read_cells(text.substr(0, last + 1));
    table_.lines().put_back(text.size() - last - 1);
  }
  if (separator_ == ',' && place_.cell == 2 && uses_.empty() &&
      is_split_decimal(trim(without_comment(line.text)))) {
    table_.refuse(line.number, 1,
                  fmt::format("'{:.40}' may be one value with a decimal comma or two values; write "
                              "decimal points, or end each line with a semicolon",
                              line.text));
  }
  while (line.is_partial) line = table_.lines().next().value();
  check_line_end();
  return values_.count() - before;
}

std::int64_t RowReader::read_plain_lines() {
  if (separator_ != kNoSeparator || !uses_.empty()) return 0;
  const std::string_view text = table_.lines().buffered();
  std::size_t done = 0;
  std::int64_t lines = 0;
  for (; done < text.size(); ++lines) {
    const std::size_t length = values_.add_leading(text.substr(done), '\n');
    if (length == 0) break;
    done += length + 1;
  }
  table_.lines().skip(done, lines);
  return lines;
}

void RowReader::read_cells(std::string_view text) {
  TextCells cells(text, separator_);
  if (cells.done()) return;
  while (!cells.done()) {
    const ColumnUse rest = ignores_rest_ ? ColumnUse::none : ColumnUse::numbers;
    const ColumnUse use = place_.cell < std::ssize(uses_) ? uses_[place_.cell] : rest;
    ++place_.cell;
    if (use != ColumnUse::numbers) {
      pass_over(cells.next(), use);
    } else if (const std::size_t length = values_.add_leading(cells.rest(), separator_)) {
      note_point(cells.rest().substr(0, length));
      cells.skip(length);
    } else {
      read_cell(cells.next());
    }
  }
  ended_with_separator_ = cells.ended_with_separator();
  if (has_decimal_point_ && has_decimal_comma_) {
    table_.refuse(place_.line, place_.cell,
                  "the file has both decimal commas and points, which may group thousands; save it "
                  "with one decimal mark and no grouping");
  }
}

void RowReader::note_point(std::string_view cell) {
  if (separator_ == ',' || has_decimal_point_) return;
  has_decimal_point_ = cell.find('.') != std::string_view::npos;
}

void RowReader::pass_over(std::string_view cell, ColumnUse use) {
  if (keyed_line_ != place_.line && (place_.cell == 1 || use != ColumnUse::none)) {
    keys_.add(cell);
    keyed_line_ = place_.line;
  }
  if (use == ColumnUse::none) return;
  const Word& first = first_words_.try_emplace(place_.cell, place_, cell).first->second;
  if (use == ColumnUse::words && !cell.empty() && !is_word(cell) && !is_placeholder(cell)) {
    refuse_cell(first.first, first.second);
  }
  words_digest_ = (31 * words_digest_ + std::hash<std::string_view>()(cell)) | 1U;
}

void RowReader::read_cell(std::string_view cell) {
  cell = without_wrapper(cell);
  note_point(cell);
  if (values_.add(accepts_truth_ ? truth_as_number(cell) : cell)) return;
  if (!read_decimal_comma(cell)) refuse_cell(place_, cell);
}

bool RowReader::read_decimal_comma(std::string_view cell) {
  const std::size_t comma = cell.find(',');
  if (comma == std::string_view::npos || comma + 1 == cell.size() || separator_ == ' ')
    return false;
  std::string pointed(cell);
  pointed[comma] = '.';
  if (!values_.add(pointed)) return false;
  if (separator_ == ';' || !may_group_thousands(cell, comma)) {
    has_decimal_comma_ = true;
  } else if (!doubtful_comma_) {
    doubtful_comma_ = place_;
  }
  return true;
}

void RowReader::check_line_end() {
  if (!first_end_) {
    first_end_ = place_;
    first_ended_with_separator_ = ended_with_separator_;
  }
  if (ended_with_separator_ == first_ended_with_separator_ || ignores_rest_) return;
  const Place& end = ended_with_separator_ ? place_ : *first_end_;
  table_.refuse(
      end.line, end.cell + 1,
      fmt::format("the cell is empty, since line {} does not end in a separator; write nan for "
                  "a missing value",
                  ended_with_separator_ ? first_end_->line : place_.line));
}

Tensor RowReader::finish() {
  if (doubtful_comma_ && !has_decimal_comma_) {
    table_.refuse(
        doubtful_comma_->line, doubtful_comma_->cell,
        "its comma may be a decimal mark or group thousands; save the file with decimal points "
        "and no grouping");
  }
  return values_.finish();
}

void RowReader::refuse_first_word() const {
  const Word& first = first_words_.begin()->second;
  refuse_cell(first.first, first.second);
}

void RowReader::refuse_cell(const Place& place, std::string_view cell) const {
  if (cell.empty()) table_.refuse(place.line, place.cell, kEmptyCell);
  std::string_view remedy;
  if (is_placeholder(cell)) {
    remedy = "; write nan for a missing value, and 1 and 0 for true and false";
  } else if (cell.find(',') != std::string_view::npos && cell.find('[') == std::string_view::npos) {
    remedy = "; save the file without grouping of thousands";
  } else if (cell.find(':') != std::string_view::npos) {
    remedy = "; either all lines are name:v,v,v or none is";
  } else if (place.line == 1) {
    remedy = "; if the line is a header, give --header yes";
  }
  table_.refuse(place.line, place.cell, fmt::format("'{:.40}' is not a number{}", cell, remedy));
}

}  // namespace tensoreval
