#include "lib/io/text/cells.h"

#include <algorithm>
#include <array>
#include <string>

#include "lib/base/parse.h"

namespace tensoreval {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kSeparators = ",;|\t";

bool is_blank(char letter) {
  return letter == ' ' || letter == '\t';
}

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

bool ends_field(char letter) {
  return is_blank(letter) || letter == ',' || letter == ';' || letter == ':' || letter == '|' ||
         letter == '"' || letter == '\'';
}

/// Spreadsheets translate these, as in #VALUE!, #ZAHL!, #¡NUM! and #N/D, so they are told by their
/// form: capitals, and then a mark or the next cell.
bool is_spreadsheet_error(std::string_view text) {
  constexpr std::size_t kLongest = 32;
  text = text.substr(0, kLongest);
  const std::string_view cell = text.substr(0, text.find_first_of(",; \t"));
  if (cell.size() < 3 || cell[0] != '#' || cell != upper_case(cell)) return false;
  const std::string_view after = text.substr(cell.size());
  const bool is_in_row =
      after.size() > 1 && after[0] != ' ' && after.find_first_of("-0123456789") == 1;
  // A column too narrow for its number is shown as ####.
  if (cell[1] == '#') return is_in_row;
  if (static_cast<unsigned char>(cell[1]) < 'A') return false;
  const bool has_mark = cell.find_first_of("!?/") != kNowhere || cell == "#NV" || cell == "#NA";
  return is_in_row || (has_mark && (after.size() < 2 || after[0] != ' ' || after[1] < 'A'));
}

/// Also true for malformed numbers such as `1.2.3` and `[4`, so they are not skipped as headings.
bool starts_like_number(std::string_view cell) {
  // The minus sign, en dash, euro, pound and no-break space of typeset numbers.
  for (const std::string_view sign : {"\u2212", "\u2013", "\u20AC", "\u00A3", "\u00A0"}) {
    if (cell.starts_with(sign)) cell.remove_prefix(sign.size());
  }
  if (cell.substr(0, 3) >= "\uFF10" && cell.substr(0, 3) <= "\uFF19")
    return true;  // Full-width digits.
  const std::size_t first = cell.find_first_not_of("+-.,[(<>~$\"' \t");
  if (first == kNowhere) return false;
  if (is_digit(cell[first])) return true;
  const std::string_view word = cell.substr(first);
  return to_real(word.substr(0, word.find_first_of(",; \t\"]()"))).has_value();
}

/// Such as 0001.jpg, which starts like a number.
bool is_file_name(std::string_view cell) {
  const std::size_t dot = cell.rfind('.');
  const std::string_view extension = cell.substr(dot + 1);
  return dot != kNowhere && extension.size() >= 3 && extension[0] >= 'A' && extension[1] >= 'A' &&
         !to_real(extension);
}

/// The place of the quote that closes the one at the front. A doubled quote is part of the text.
std::size_t closing_quote(std::string_view text) {
  if (text.front() != '"' && text.front() != '\'') return kNowhere;
  std::size_t at = text.find(text.front(), 1);
  while (at != kNowhere && text.substr(at + 1).starts_with(text.front())) {
    at = text.find(text.front(), at + 2);
  }
  return at;
}

/// The places of the double quotes around the first quoted cell that opens in [from, end); npos for
/// each that is missing.
std::pair<std::size_t, std::size_t> next_quoted_cell(std::string_view text, std::size_t from,
                                                     std::size_t end = kNowhere) {
  const std::string_view head = text.substr(0, end);
  for (std::size_t at = head.find('"', from); at != kNowhere; at = head.find('"', at + 1)) {
    const std::size_t before = text.substr(0, at).find_last_not_of(' ');
    if (before != kNowhere && kSeparators.find(text[before]) == kNowhere) continue;
    const std::size_t length = closing_quote(text.substr(at));
    return {at, length == kNowhere ? kNowhere : at + length};
  }
  return {kNowhere, kNowhere};
}

/// Whether the # that follows `before` goes on a cell of words, as in `photo #3`.
bool continues_words(std::string_view before, char after) {
  before = before.substr(0, before.find_last_not_of(",;| \t") + 1);
  const std::string_view cell = before.substr(before.find_last_of(kSeparators) + 1);
  return !is_blank(after) && is_word(cell) && !name_end(cell);
}

struct SeparatorCounts {
  int semicolons = 0;
  int tabs = 0;
  int spaces = 0;
  int commas = 0;
  /// Commas next to a blank or at the end of the line, which are neither decimal nor prose.
  int padded_commas = 0;
  /// Semicolons between words, as in `so far; so good`.
  int prose_semicolons = 0;
};

SeparatorCounts count_separators(std::string_view line) {
  SeparatorCounts counts;
  bool quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] > ';') continue;
    if (line[at] == '"') quoted = !quoted;
    if (quoted) continue;
    counts.tabs += line[at] == '\t' ? 1 : 0;
    counts.spaces += line[at] == ' ' ? 1 : 0;
    if (line[at] != ',' && line[at] != ';') continue;
    const std::string_view after = line.substr(at + 1, 2);
    const bool is_prose = after == " #" || (after >= " A" && after[0] == ' ');
    if (line[at] == ';') {
      ++counts.semicolons;
      counts.prose_semicolons += is_prose && at > 0 && !is_digit(line[at - 1]) ? 1 : 0;
      continue;
    }
    ++counts.commas;
    if (after.empty() || (is_blank(after[0]) && !is_prose) || (at > 0 && is_blank(line[at - 1])))
      ++counts.padded_commas;
  }
  return counts;
}

/// Whether spaces, too, separate numbers in a line that has tabs.
bool has_spaced_numbers(std::string_view line) {
  for (TextCells cells(line, '\t'); !cells.done();) {
    const std::string_view cell = cells.next();
    if (cell.find(' ') != kNowhere && starts_like_number(cell)) return true;
  }
  return false;
}

char separator_besides_semicolons(std::string_view line, const SeparatorCounts& counts) {
  if (counts.commas > 0) return counts.tabs > 0 && counts.padded_commas == 0 ? '\t' : ',';
  if (counts.tabs > 0) return has_spaced_numbers(line) ? ' ' : '\t';
  if (line.find('|') != kNowhere) return '|';
  return counts.spaces > 0 ? ' ' : kNoSeparator;
}

/// The 5 of `IoU 0,5` is none.
bool has_value_cell(std::string_view line, char separator) {
  bool may_be_decimals = false;
  for (TextCells cells(line, separator); !cells.done();) {
    const std::string_view cell = cells.next();
    if (is_value(cell) && !may_be_decimals) return true;
    may_be_decimals = !cell.empty() && !is_value(cell) && is_digit(cell.back());
  }
  return false;
}

}  // namespace

char separator_of(std::string_view line) {
  line = trim(line);
  const SeparatorCounts counts = count_separators(line);
  if (counts.semicolons > counts.prose_semicolons) return ';';
  const char other = separator_besides_semicolons(line, counts);
  return counts.semicolons == 0 || (other != ' ' && has_value_cell(line, other)) ? other : ';';
}

std::string_view TextCells::next() {
  if (done()) return {};
  const std::size_t closing = closing_quote(rest_);
  const std::size_t from = closing == kNowhere ? 0 : closing;
  const std::size_t end =
      std::min(rest_.size(),
               separator_ == ' ' ? rest_.find_first_of(" \t", from) : rest_.find(separator_, from));
  const std::string_view cell = trim(rest_.substr(0, end));
  skip(end);
  if (closing == kNowhere || closing + 1 != cell.size()) return cell;
  unescaped_.clear();
  for (std::size_t at = 1; at < closing; at += cell[at] == cell[0] ? 2 : 1) unescaped_ += cell[at];
  return trim(unescaped_);
}

std::string only_cell(std::string_view line) {
  return std::string(TextCells(line, kNoSeparator).next());
}

std::size_t row_length(std::string_view text) {
  std::size_t end = std::min(text.find('\n'), text.size());
  for (std::size_t from = 0;;) {
    const auto [opening, closing] = next_quoted_cell(text, from, end);
    if (opening == kNowhere) return end;
    if (closing == kNowhere) return kNowhere;
    from = closing + 1;
    if (closing < end) continue;
    const bool ends_cell =
        from == text.size() || text[from] == '\n' || kSeparators.find(text[from]) != kNowhere;
    if (!ends_cell) return end;
    end = std::min(text.find('\n', from), text.size());
  }
}

std::string_view without_comment(std::string_view line) {
  std::size_t at = line.find('#');
  if (at == kNowhere) return line;
  const std::size_t last_separator = line.find_last_of(kSeparators);
  const bool ends_in_value =
      last_separator != kNowhere && is_value(trim(line.substr(last_separator + 1)));
  for (auto quoted = next_quoted_cell(line, 0); at != kNowhere; at = line.find('#', at + 1)) {
    while (quoted.second < at) quoted = next_quoted_cell(line, quoted.second + 1);
    if (quoted.first < at && quoted.second != kNowhere) continue;
    if ((at > 0 && !is_blank(line[at - 1])) || is_spreadsheet_error(line.substr(at))) continue;
    const std::string_view before = line.substr(0, at);
    if (trim(before).empty()) return {};
    if (ends_in_value && at < last_separator && continues_words(before, line[at + 1])) {
      at = line.find_first_of(kSeparators, at);
      continue;
    }
    const std::optional<std::size_t> colon =
        starts_like_number(before) || name_end(before) ? std::nullopt : name_end(line);
    if (!colon || *colon < at) return before.substr(0, before.find_last_not_of(" \t") + 1);
    // In `layer #2:1,2` the # is part of a name, and a comment can only follow the values.
    at = *colon;
  }
  return line;
}

std::size_t name_delimiter(std::string_view line) {
  if (const std::size_t colon = line.rfind(':'); colon != kNowhere) return colon;
  const std::size_t equals = line.rfind('=');
  return equals != kNowhere && trim(line.substr(0, equals)).ends_with(']') ? equals : kNowhere;
}

std::optional<std::size_t> name_end(std::string_view line) {
  const std::size_t colon = name_delimiter(line);
  if (colon == kNowhere) return std::nullopt;
  // Check every cell, so that a bad first value is reported instead of making the line a title.
  for (TextCells cells(line.substr(colon + 1), ','); !cells.done();) {
    const std::string_view cell = cells.next();
    if (!cell.empty() && !is_word(cell)) return colon;
  }
  return std::nullopt;
}

bool is_placeholder(std::string_view cell) {
  constexpr std::array<std::string_view, 19> kPlaceholders = {
      "n/a", "na", "n.a.", "<na>", "null", "none",  "nil",  "nat",    "?",      "missing",
      "-",   "--", ".",    "\\n",  "true", "false", "nanq", "\u221E", "-\u221E"};
  return is_spreadsheet_error(cell) || std::find(kPlaceholders.begin(), kPlaceholders.end(),
                                                 lower_case(cell)) != kPlaceholders.end();
}

std::string_view without_wrapper(std::string_view cell) {
  const bool is_wrapped = cell.starts_with("tensor(") || cell.starts_with("array(") ||
                          (cell.starts_with("np.") && cell.find('(') != kNowhere);
  if (!is_wrapped || !cell.ends_with(')')) return cell;
  cell.remove_prefix(cell.find('(') + 1);
  return cell.substr(0, cell.find_first_of(",)"));
}

bool is_word(std::string_view cell) {
  // Also the first piece of one that a comma has cut up.
  if (cell.starts_with("tensor(")) return false;
  cell = without_wrapper(cell);
  return !cell.empty() && !is_placeholder(cell) &&
         (!starts_like_number(cell) || is_file_name(cell));
}

bool is_value(std::string_view cell) {
  return to_real(truth_as_number(cell)).has_value();
}

std::string_view take_last_field(std::string_view& line) {
  const auto last = std::find_if_not(line.rbegin(), line.rend(), ends_field);
  const std::string_view field(std::find_if(last, line.rend(), ends_field).base(), last.base());
  line = {line.begin(), field.begin()};
  return field;
}

std::pair<std::string_view, std::string_view> split_first_field(std::string_view line) {
  const auto drop_leading = [&](std::string_view letters) {
    const std::size_t count = std::min(line.find_first_not_of(letters), line.size());
    line.remove_prefix(count);
    return count > 0;
  };
  drop_leading("\"'");
  const std::string_view field(line.begin(), std::find_if(line.begin(), line.end(), ends_field));
  line.remove_prefix(field.size());
  drop_leading("\"'");
  // A quote or a bar after the separator belongs to the name.
  const bool is_separated = drop_leading(" \t,;:");
  return {field, is_separated ? line : std::string_view()};
}

std::string_view leading_words(std::string_view line) {
  if (!is_value(take_last_field(line))) return {};
  for (std::string_view rest = line;; line = rest) {
    const std::string_view field = take_last_field(rest);
    if (!is_value(field)) return field.empty() ? field : line;
  }
}

std::string_view truth_as_number(std::string_view cell) {
  if (cell.size() < 4 || cell[0] < 'F') return cell;
  const std::string word = lower_case(cell.substr(0, 6));
  if (word == "true") return "1";
  return word == "false" ? "0" : cell;
}

}  // namespace tensoreval
