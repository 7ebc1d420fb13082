#include "lib/evaluate/accuracy/columns.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "lib/base/fail.h"
#include "lib/base/parse.h"
#include "lib/io/text/columns.h"
#include "lib/io/text/matrix.h"
#include "lib/metrics/labels.h"
#include "lib/tensor/tensor_reader.h"

namespace tensoreval {
namespace {

constexpr std::int64_t kFewRows = 4;
constexpr std::int64_t kManyRows = 16;
constexpr std::int64_t kMostRowsRead = 1024;

std::vector<double> top_of_column(const Tensor& matrix, std::int64_t column) {
  const std::int64_t rows = std::min(matrix.shape[0], kMostRowsRead);
  const Tensor top = cropped(matrix, {{0, column}, {rows, 1}});
  return TensorReader(top).reals_flat(0, rows);
}

bool has_fraction(const std::vector<double>& values) {
  return std::any_of(values.begin(), values.end(),
                     [](double value) { return value != std::floor(value); });
}

bool counts_up(const std::vector<double>& values) {
  const auto is_gap = [](double value, double next) { return next != value + 1; };
  return std::adjacent_find(values.begin(), values.end(), is_gap) == values.end();
}

bool varies(const std::vector<double>& values) {
  return std::adjacent_find(values.begin(), values.end(), std::not_equal_to()) != values.end();
}

bool are_distinct(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return std::adjacent_find(values.begin(), values.end()) == values.end();
}

/// Whether the first column numbers the rows: whole numbers that count up, or that never repeat
/// beside columns of fractions. A few rows prove less than many.
bool starts_with_index_column(const Tensor& matrix) {
  if (matrix.rank() != 2 || matrix.shape[0] < kFewRows || matrix.shape[1] < 2) return false;
  const std::vector<double> first = top_of_column(matrix, 0);
  if (has_fraction(first)) return false;
  const bool are_many = matrix.shape[0] >= kManyRows;
  const bool is_unlike_scores = has_fraction(top_of_column(matrix, matrix.shape[1] - 1));
  if (counts_up(first)) return are_many || is_unlike_scores;
  return are_many && is_unlike_scores && are_distinct(first);
}

bool has_even_steps(const std::vector<double>& values) {
  const auto is_uneven = [&](double value, double next) {
    return next - value != values[1] - values[0];
  };
  return std::adjacent_find(values.begin(), values.end(), is_uneven) == values.end();
}

/// As labels and their predictions do, and row numbers and labels do not.
bool mostly_agree(const std::vector<double>& values, const std::vector<double>& others) {
  const std::int64_t rows = std::ssize(values);
  std::int64_t same = 0;
  for (std::int64_t row = 0; row < rows; ++row) same += values[row] == others[row] ? 1 : 0;
  return rows >= kManyRows && 4 * same >= rows && same < rows;
}

/// Whether a column of a table of labels tells the samples apart. It never repeats, and either goes
/// past the classes, or numbers the rows without resembling the `last` column.
bool identifies_rows(std::vector<double> values, const std::vector<double>& last,
                     std::int64_t classes) {
  if (!are_distinct(values)) return false;
  if (*std::max_element(values.begin(), values.end()) > static_cast<double>(classes)) return true;
  if (mostly_agree(values, last)) return false;
  if (std::is_sorted(values.begin(), values.end()))
    return classes == kUnknownClasses || has_even_steps(values);
  std::sort(values.begin(), values.end());
  return std::ssize(values) >= kManyRows && counts_up(values);
}

bool names_ids(std::string_view heading) {
  return has_name(heading.substr(heading.find_last_of("_ ") + 1), "id idx index row sample");
}

/// The columns of whole numbers in a table whose other cells are nearly all fractions.
std::vector<std::size_t> whole_among_fractions(const Tensor& matrix) {
  const std::int64_t width = matrix.shape[1];
  const std::int64_t rows =
      std::min(matrix.shape[0], std::max(kManyRows, 64 * kMostRowsRead / width));
  const std::vector<double> top = TensorReader(matrix).reals_flat(0, rows * width);
  std::vector<std::int64_t> fractions(width);
  for (std::int64_t i = 0; i < rows * width; ++i)
    fractions[i % width] += top[i] != std::floor(top[i]) ? 1 : 0;
  std::vector<std::size_t> whole;
  std::int64_t total = 0;
  for (std::int64_t column = 0; column < width; ++column) {
    total += fractions[column];
    if (fractions[column] == 0) whole.push_back(column);
  }
  if (total == 0 || 4 * total < 3 * rows * (width - std::ssize(whole))) whole.clear();
  return whole;
}

/// Lets a column of ids name the rows, unless words do.
void take_as_keys(StoredTensor& table, std::int64_t column) {
  constexpr std::int64_t kBatch = 4096;
  if (table.lines->keys.as_set != 0) return;
  TextLines lines = *table.lines;
  const TensorReader ids(cropped(table.tensor, {{0, column}, {lines.count, 1}}));
  for (std::int64_t first = 0; first < lines.count; first += kBatch) {
    for (const double id : ids.reals_flat(first, std::min(kBatch, lines.count - first))) {
      lines.keys.add(fmt::format("{:.0f}", id));
    }
  }
  table.lines = std::make_shared<TextLines>(std::move(lines));
}

/// A class may be called `y` or `target`, so some names count only above whole numbers.
bool is_no_class(std::string_view heading, bool holds_whole_numbers) {
  if (has_name(heading, "label labels y_true true_label true_class ground_truth class_id id idx"))
    return true;
  return holds_whole_numbers && (has_name(heading, kLabelColumns) || names_predictions(heading) ||
                                 has_name(heading, "index row sample fold correct"));
}

}  // namespace

void keep_score_columns(StoredTensor& table, std::optional<std::int64_t> classes,
                        std::vector<std::string>& skipped) {
  const Tensor& matrix = table.tensor;
  if (!table.lines || matrix.rank() != 2 || classes == matrix.shape[1]) return;
  const auto width = static_cast<std::size_t>(matrix.shape[1]);
  const std::vector<std::string> headings = table.lines->headings;
  const std::vector<std::size_t> whole = whole_among_fractions(matrix);
  std::vector<std::size_t> kept;
  for (std::size_t column = 0; column < width; ++column) {
    const bool is_whole = std::binary_search(whole.begin(), whole.end(), column);
    const std::string_view heading =
        headings.size() == width ? headings[column] : std::string_view();
    std::string what;
    if (column == 0 && starts_with_index_column(matrix)) {
      what = "the first column, an index";
      take_as_keys(table, column);
    } else if (!heading.empty() && is_no_class(heading, is_whole) &&
               !has_fraction(top_of_column(matrix, column))) {
      what = fmt::format("column '{:.40}', which is no class", heading);
      if (has_name(heading, "id idx index row sample")) take_as_keys(table, column);
    } else {
      if (is_whole && matrix.shape[0] >= kManyRows && varies(top_of_column(matrix, column))) {
        fail(
            "{}: column {} holds whole numbers among fractions, and may be labels and not a class; "
            "give --scores-column to choose, or --classes {} to keep it",
            *table.path, column + 1, width);
      }
      kept.push_back(column);
      continue;
    }
    skipped.push_back(
        fmt::format("{}: {} (--classes {} reads it as scores)", *table.path, what, width));
  }
  if (kept.empty()) fail("{}: no column is named as scores; give --scores-column", *table.path);
  if (kept.size() < width) select_columns(table, kept);
}

std::int64_t label_column_of(const Tensor& matrix, const std::vector<std::string>& headings,
                             std::int64_t classes, const std::string& path, std::string_view flag) {
  const std::int64_t last = matrix.shape[1] - 1;
  const std::vector<double> ends = top_of_column(matrix, last);
  std::vector<std::int64_t> candidates;
  for (std::int64_t column = 0; column <= last && candidates.size() < 2; ++column) {
    const std::vector<double> values = top_of_column(matrix, column);
    if (has_fraction(values)) continue;
    const bool is_named_id = !headings.empty() && names_ids(headings[column]) &&
                             are_distinct(values) && std::is_sorted(values.begin(), values.end());
    // The last column is what a line ends in, whatever it holds.
    if (column == last || !(is_named_id || identifies_rows(values, ends, classes)))
      candidates.push_back(column);
  }
  if (candidates.size() > 1) {
    const std::string which = headings.empty()
                                  ? "several of its columns"
                                  : fmt::format("both '{:.40}' and '{:.40}'",
                                                headings[candidates[0]], headings[candidates[1]]);
    fail("{}: {} could be the one that is meant; give {}", path, which, flag);
  }
  return candidates.empty() ? last : candidates[0];
}

void refuse_predictions_as_labels(const std::string& heading, const std::string& path) {
  if (!names_predictions(heading)) return;
  fail("{}: its column '{:.40}' seems to hold predictions, not labels; give --labels-column", path,
       heading);
}

}  // namespace tensoreval
