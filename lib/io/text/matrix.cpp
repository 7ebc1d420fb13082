#include "lib/io/text/matrix.h"

#include <algorithm>
#include <utility>

#include "lib/base/fail.h"
#include "lib/base/limits.h"
#include "lib/base/parse.h"
#include "lib/io/text/column_plan.h"
#include "lib/tensor/tensor_reader.h"

namespace tensoreval {
namespace {

class MatrixReader {
 public:
  MatrixReader(TextTable& table, const std::string& path, const FormatOptions& options)
      : table_(table),
        path_(path),
        heading_(table.heading()),
        plan_(plan_columns(table, path, options)),
        ends_in_label_(!options.label_columns.empty() &&
                       plan_.chosen == std::vector{plan_.names.cells.size() - 1}),
        rows_(table, !options.label_columns.empty()) {}

  Contents read() {
    const std::string counting_phrase = table_.heading_phrase(*table_.row());
    rows_.set_uses(plan_.uses, !plan_.chosen.empty());
    for (; table_.row(); table_.advance(rows_.separator())) read_row(*table_.row());
    // Words in a single row, with nothing above them, are more likely junk than names.
    if (rows_.words_digest() != 0 && lines_.count == 1 && plan_.names.cells.empty()) {
      rows_.refuse_first_word();
    }
    lines_.values = rows_.finish();
    lines_.words_digest = rows_.words_digest();
    if (table_.starts_counting() && raggedness_.empty() && lines_.count > 1) {
      lines_.first_line = judge_counting_line();
      lines_.first_line_phrase = counting_phrase;
    }
    lines_.keys = rows_.keys();
    lines_.headings = plan_.headings;
    lines_.ends_in_empty_rows = table_.ends_in_empty_rows();
    Contents contents = {.skipped = plan_.skipped};
    StoredTensor& stored = contents.tensors.emplace_back();
    stored.described = Described::as_text;
    stored.half_digit = rows_.values().half_digit();
    stored.unreadable = std::move(raggedness_);
    stored.lines = std::make_shared<TextLines>(std::move(lines_));
    shape_from_lines(stored);
    if (!std::is_sorted(plan_.chosen.begin(), plan_.chosen.end()))
      select_columns(stored, order_of_chosen());
    return contents;
  }

 private:
  /// The values were read in the file's order.
  [[nodiscard]] std::vector<std::size_t> order_of_chosen() const {
    std::vector<std::size_t> order;
    order.reserve(plan_.chosen.size());
    for (const std::size_t column : plan_.chosen) {
      order.push_back(std::count_if(plan_.chosen.begin(), plan_.chosen.end(),
                                    [&](std::size_t other) { return other < column; }));
    }
    return order;
  }

  /// A sample's name may hold separators and numbers, so its labels are counted from the end.
  std::int64_t read_labels_after_words(const TextLine& line) {
    const std::string_view text = without_comment(line.text);
    const std::size_t wanted = lines_.count > 0 ? lines_.counts[0] : text.size();
    std::string_view name = text;
    std::string values;
    for (std::size_t count = 0; count < wanted; ++count) {
      std::string_view rest = name;
      const std::string_view field = take_last_field(rest);
      if (field.empty() || (count > 0 && !is_value(field))) break;
      // The first field names the sample, even if it is a number.
      if (std::string_view before = rest; take_last_field(before).empty()) break;
      values.insert(0, count > 0 ? " " : "").insert(0, field);
      name = rest;
    }
    if (values.empty()) fail("{}: line {} lacks its name or its label", path_, line.number);
    rows_.keys().add(take_last_field(name));
    return rows_.read({values, line.number});
  }

  /// An unquoted name with a separator in it moves the last column to the right.
  [[nodiscard]] TextLine without_surplus_cells(const TextLine& line) const {
    const std::size_t wanted = plan_.names.cells.size();
    if (!ends_in_label_ || line.is_partial ||
        std::count(line.text.begin(), line.text.end(), plan_.separator) <
            std::ssize(plan_.names.cells)) {
      return line;
    }
    TextCells cells(line.text, plan_.separator);
    const std::size_t count = Columns(without_comment(line.text), plan_.separator).cells.size();
    for (std::size_t left = count; left > wanted; --left) cells.next();
    return count > wanted ? TextLine{cells.rest(), line.number} : line;
  }

  void read_row(const TextLine& line) {
    const std::int64_t count = plan_.has_leading_words && !line.is_partial
                                   ? read_labels_after_words(line)
                                   : rows_.read(without_surplus_cells(line));
    const std::int64_t cells = rows_.cells();
    // If the header has one more cell, a trailing separator means that the last value is missing.
    const bool lacks_last = rows_.ended_with_separator() && cells + 1 == heading_.cells &&
                            !heading_.is_title && plan_.chosen.empty();
    if (count < std::max<std::int64_t>(std::ssize(plan_.chosen), 1) || lacks_last) {
      table_.refuse(line.number, cells + 1, kEmptyCell);
    }
    const bool must_fit = heading_.has_index || (!plan_.uses.empty() && !plan_.names.cells.empty());
    const bool may_end_empty = !plan_.chosen.empty() && cells < heading_.cells;
    if (must_fit && heading_.cells > 0 && cells != heading_.cells && !may_end_empty) {
      fail("{}: line {} has {} cells, but the header has {}", path_, line.number, cells,
           heading_.cells);
    }
    note_length(line.number, count);
    if (plan_.has_leading_words) return;
    std::int64_t number = table_.lines().number();
    for (std::int64_t left = rows_.read_plain_lines(); left > 0; --left) note_length(++number, 1);
  }

  void note_length(std::int64_t line, std::int64_t count) {
    if (lines_.count++ == 0) first_line_ = line;
    if (std::ssize(lines_.counts) <= limits::kTensors + 1) lines_.counts.push_back(count);
    const std::int64_t width = lines_.counts[0];
    lines_.is_wrapped = raggedness_.empty() && count < width;
    if (count != width && raggedness_.empty()) {
      raggedness_ = fmt::format("line {} has {}, but line {} has {}", line, counted(count, "value"),
                                first_line_, width);
    }
  }

  /// pandas writes every float with a decimal point, so its header is the only line of integers.
  [[nodiscard]] FirstLine judge_counting_line() const {
    const TextValues& values = rows_.values();
    if (values.are_integers()) return FirstLine::counts_above_integers;
    if (lines_.counts[0] > 1) return FirstLine::likely_header;
    if (values.integer_count() > 1) return FirstLine::counts_above_integers;
    return values.has_long_real() ? FirstLine::likely_header : FirstLine::possible_header;
  }

  TextTable& table_;
  const std::string& path_;
  const Heading& heading_;
  ColumnPlan plan_;
  bool ends_in_label_;
  RowReader rows_;
  TextLines lines_;
  std::int64_t first_line_ = 0;
  std::string raggedness_;
};

}  // namespace

Contents read_matrix(TextTable& table, const std::string& path, const FormatOptions& options) {
  return MatrixReader(table, path, options).read();
}

void shape_from_lines(StoredTensor& stored) {
  const TextLines& lines = *stored.lines;
  const std::int64_t width = lines.counts[0];
  const bool is_matrix = stored.unreadable.empty() && lines.count > 1 && width > 1;
  stored.tensor = is_matrix ? reshaped(lines.values, {lines.count, width}) : lines.values;
}

void select_columns(StoredTensor& stored, const std::vector<std::size_t>& columns) {
  TextLines lines = *stored.lines;
  const std::int64_t width = lines.counts[0];
  const std::int64_t batch = (1 << 15) / width + 1;
  const TensorReader reader(lines.values);
  Spool spool;
  // Text is parsed into values of 8 bytes.
  std::vector<std::uint64_t> read(batch * width);
  std::vector<std::uint64_t> kept;
  for (std::int64_t first = 0; first < lines.count; first += batch) {
    const std::int64_t rows = std::min(batch, lines.count - first);
    reader.read_flat(first * width, rows * width, reinterpret_cast<std::byte*>(read.data()));
    kept.clear();
    for (std::int64_t row = 0; row < rows; ++row) {
      for (const std::size_t column : columns) kept.push_back(read[row * width + column]);
    }
    spool.append(std::as_bytes(std::span(kept)));
  }
  lines.values =
      dense_tensor(spool.finish(), lines.values.dtype, {lines.count * std::ssize(columns)});
  std::fill(lines.counts.begin(), lines.counts.end(), std::ssize(columns));
  lines.headings.clear();
  if (std::ssize(stored.lines->headings) == width) {
    for (const std::size_t column : columns)
      lines.headings.push_back(stored.lines->headings[column]);
  }
  stored.lines = std::make_shared<TextLines>(std::move(lines));
  shape_from_lines(stored);
}

}  // namespace tensoreval
