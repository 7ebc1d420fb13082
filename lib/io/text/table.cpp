#include "lib/io/text/table.h"

#include "lib/base/fail.h"
#include "lib/base/parse.h"

namespace tensoreval {
namespace {

/// Give up looking for data after this many heading lines.
constexpr std::int64_t kMostHeadings = 32;

bool has_only_empty_cells(const TextLine& line, std::string_view text) {
  return !line.is_partial && text.find_first_not_of(",;|\" \t") == std::string_view::npos;
}

/// In a tab-separated file a line of only tabs is a row of empty cells.
bool is_blank_line(std::string_view line, char separator) {
  const bool has_cells = separator == '\t' && line.find(' ') == std::string_view::npos;
  return line.find_first_not_of(has_cells ? " " : " \t") == std::string_view::npos ||
         line == std::string_view(&kEndOfFileMark, 1);
}

}  // namespace

TextTable::TextTable(const InputFile& file, const FormatOptions& options)
    : path_(file.path),
      header_(options.header),
      holds_labels_(!options.label_columns.empty()),
      lines_(file) {
  row_ = skip_headings();
}

void TextTable::advance(char separator) {
  // A spreadsheet saves the empty rows below a table. Anywhere else they are missing values.
  while ((row_ = next_line(separator))) {
    if ((separator == kNoSeparator && !holds_labels_) || !has_only_empty_cells(*row_, row_->text))
      break;
    if (first_empty_row_ == 0) first_empty_row_ = row_->number;
  }
  if (row_ && first_empty_row_ > 0) refuse(first_empty_row_, 1, kEmptyCell);
}

std::optional<TextLine> TextTable::next_line(char separator) {
  while (const std::optional<TextLine> line = lines_.next_row()) {
    if (!line->text.empty() && line->text[0] >= '+' && line->text[0] <= '~') return line;
    const std::string_view text = without_comment(line->text);
    if (text.empty() && !line->text.empty()) {
      comments_.add(line->number);
      if (!row_ && !line->is_partial)
        comment_above_ = trim(line->text.substr(line->text.find('#') + 1));
      skip_rest(*line);
    } else if (!is_blank_line(text, separator)) {
      return line;
    }
  }
  return std::nullopt;
}

void TextTable::skip_rest(TextLine line) {
  while (line.is_partial) line = lines_.next().value();
}

TextLine TextTable::skip_headings() {
  std::string first_word;
  std::int64_t empty_row = 0;
  for (std::int64_t count = 0; count <= kMostHeadings; ++count) {
    const std::optional<TextLine> line = next_line(kNoSeparator);
    if (!line) break;
    if (header_ == false) return *line;
    std::string_view text = without_comment(line->text);
    // The last cell of a partial line may be cut.
    if (line->is_partial) text = text.substr(0, text.find_last_of(",; \t"));
    if (has_only_empty_cells(*line, text)) {
      empty_row = line->number;
    } else if (take_heading(*line, text, header_ == true && skipped_.empty())) {
      empty_row = 0;
      if (!first_word.empty()) continue;
      first_word = fmt::format("line {}, cell 1: '{:.40}'", line->number,
                               TextCells(heading_text_, separator_of(heading_text_)).next());
    } else {
      // An empty row after a title is just spacing, but after a header it is missing values.
      const bool is_titled =
          heading_.is_title || (heading_.cells == 1 && separator_of(text) != kNoSeparator);
      if (empty_row > 0 && !is_titled && (!holds_labels_ || heading_.cells > 0))
        refuse(empty_row, 1, kEmptyCell);
      return *line;
    }
  }
  if (first_word.empty()) fail("{}: holds no numbers", path_);
  fail("{}: {} is not a number, nor the heading of any", path_, first_word);
}

bool TextTable::take_heading(const TextLine& line, std::string_view text, bool is_forced) {
  char separator = separator_of(text);
  // Only the next line tells a tab that indents from one that ends the heading of an index.
  if (text.starts_with('\t') && separator == kNoSeparator) {
    separator = separator_of(lines_.upcoming());
  }
  const Heading heading(text, separator);
  const bool tops_labels = holds_labels_ && !leading_words(lines_.upcoming()).empty();
  const bool is_indexed = (heading.has_index && (heading.is_counting || heading.is_words)) ||
                          (tops_labels && trim(text) == "0");
  // `my cat.png 3` would pass for a title.
  const bool is_labelled = tops_labels && !leading_words(text).empty() &&
                           (separator == ' ' || separator == kNoSeparator);
  if (!is_forced && !is_indexed && (!heading.is_words || name_end(text) || is_labelled)) {
    // pandas keeps its 0,1,2 when a column of names is put in front.
    TextCells cells(text, separator);
    const bool is_named = is_word(cells.next()) && heading.cells > 2;
    starts_counting_ = (is_named ? Heading(cells.rest(), separator) : heading).is_counting &&
                       heading.cells != heading_.cells;
    return false;
  }
  heading_ = heading;
  heading_text_ = text;
  if (line.is_partial) heading_.cells = 0;
  skipped_.push_back(heading_phrase(line));
  skip_rest(line);
  return true;
}

std::string TextTable::heading_phrase(const TextLine& line) const {
  constexpr std::size_t kShown = 60;
  const std::string_view text = trim(without_comment(line.text));
  return fmt::format("{}: line {}, the heading '{:.{}}{}'", path_, line.number, text, kShown,
                     text.size() > kShown ? "..." : "");
}

std::vector<std::string> TextTable::skipped_among() const {
  std::vector<std::string> phrases;
  comments_.report(path_, phrases);
  if (first_empty_row_ > 0) {
    phrases.push_back(fmt::format("{}: the empty rows from line {} on", path_, first_empty_row_));
  }
  return phrases;
}

void TextTable::refuse(std::int64_t line, std::int64_t cell, std::string_view cause) const {
  fail("{}: line {}, cell {}: {}", path_, line, cell, cause);
}

}  // namespace tensoreval
