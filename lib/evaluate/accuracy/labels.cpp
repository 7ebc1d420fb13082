#include "lib/evaluate/accuracy/labels.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "lib/base/fail.h"
#include "lib/evaluate/accuracy/columns.h"
#include "lib/inputs/text_fit.h"
#include "lib/io/text/columns.h"

namespace tensoreval {
namespace {

constexpr std::array kRawTypes = {DType::u8, DType::i16, DType::i32, DType::i64};

/// Stops at the first value that fails, or after `limit` values.
template <class Holds>
bool all_values(const Tensor& tensor, std::int64_t limit, const Holds& holds) {
  constexpr std::int64_t kPiece = 4096;
  const TensorReader reader(tensor);
  const std::int64_t count = std::min(tensor.count(), limit);
  for (std::int64_t first = 0; first < count; first += kPiece) {
    const std::vector<double> values = reader.reals_flat(first, std::min(kPiece, count - first));
    if (!std::all_of(values.begin(), values.end(), holds)) return false;
  }
  return true;
}

bool starts_with_bits(const Tensor& tensor) {
  return all_values(tensor, 1 << 16, [](double value) { return value == 0 || value == 1; });
}

/// Whether a table of two columns starts with rows of one 0 and one 1.
bool is_one_hot_pair(const Tensor& table) {
  if (table.shape[1] != 2 || !starts_with_bits(table)) return false;
  const std::vector<double> top =
      TensorReader(table).reals_flat(0, std::min<std::int64_t>(table.count(), 1 << 16));
  for (std::size_t i = 0; i < top.size(); i += 2) {
    if (top[i] == top[i + 1]) return false;
  }
  return true;
}

}  // namespace

bool is_text_table(const Operand& operand) {
  const Shape& shape = operand.tensor.shape;
  return operand.described == Described::as_text && shape.size() == 2 && shape[1] > 1;
}

RowFile::RowFile(InputFiles& files, const std::string& role, const Input& input,
                 const Readings& readings, std::vector<std::string>& skipped)
    : role_(role), label_(input.label), own_(readings.own(role)), skipped_(skipped) {
  // A slice of the columns addresses the table as it is.
  const bool is_sliced = own_.slice.value_or(Slice()).size() > 1;
  const FormatOptions purpose = {.label_columns =
                                     is_sliced ? "" : (role == "mask" ? "mask" : kLabelColumns)};
  OpenedInput opened = open_input(files, role, input, {.common = own_}, {}, purpose);
  stored_ = only_tensor(std::move(opened), skipped);
  if (stored_.lines && stored_.lines->words_digest != 0 && stored_.lines->headings.size() == 1) {
    refuse_predictions_as_labels(stored_.lines->headings[0], label_);
  }
  if (stored_.described != Described::not_at_all || own_.dtype) reinterpret();
}

void RowFile::reinterpret() {
  operand_ = interpret(stored_, own_, role_);
  require_no(operand_->problem);
}

void RowFile::match_table(const StoredTensor& scores) {
  if (!stored_.lines || own_.slice) return;
  require_rows_in_order(scores, stored_);
  if (own_.columns || !is_text_table(*operand_) || !starts_with_bits(operand_->tensor)) return;
  align_columns(scores, stored_);
  reinterpret();
}

void RowFile::settle_lines(std::int64_t rows) {
  if (!stored_.lines) return;
  const TableFits fits = [&](std::int64_t lines, std::int64_t /*values*/) { return lines == rows; };
  settle_header(stored_, fits, skipped_, true);
  reinterpret();
}

std::string RowFile::infer_dtype(const ScoreShape& scores, const Labels& valid) {
  ReadingOptions options = own_;
  std::int64_t count = options.slice ? scores.stored_rows : element_count(scores.rows);
  if (options.shape && std::count(options.shape->begin(), options.shape->end(), -1) == 0) {
    count = element_count(*options.shape);
  }
  const std::int64_t bytes = byte_count() - options.offset.value_or(0);
  for (const DType dtype : kRawTypes) {
    if (bytes == count * size_of(dtype)) options.dtype = dtype;
  }
  if (!options.dtype) {
    fail(
        "{}: its {} raw bytes are not 1, 2, 4 or 8 for each of the {} rows of {}; check the file, "
        "or give --{}-dtype",
        path(), bytes, count, scores.name, role_);
  }
  refuse_wider_readings(*options.dtype, scores, valid);
  operand_ = interpret(stored_, options, role_);
  require_no(operand_->problem);
  return fmt::format("{}: dtype {}, from its size", path(), name_of(*options.dtype));
}

/// A file with too few i64 labels has the right size for i32 ones, and half of those would be 0.
void RowFile::refuse_wider_readings(DType dtype, const ScoreShape& scores,
                                    const Labels& valid) const {
  const std::int64_t bytes = byte_count() - own_.offset.value_or(0);
  const auto is_in_range = [&](double value) {
    return (valid.ignored && value == static_cast<double>(*valid.ignored)) ||
           class_of(value + static_cast<double>(valid.offset), valid.classes);
  };
  for (auto wider = kRawTypes.rbegin(); *wider != dtype; ++wider) {
    if (bytes % size_of(*wider) != 0) continue;
    const ReadingOptions options = {.dtype = *wider,
                                    .shape = Shape{bytes / size_of(*wider)},
                                    .offset = own_.offset,
                                    .big_endian = own_.big_endian};
    const Tensor tensor = interpret(stored_, options, role_).tensor;
    if (!all_values(tensor, tensor.count(), is_in_range)) continue;
    fail("{}: could be {} values of {}, or {} of {}, too few for {}; give --{}-dtype", path(),
         bytes / size_of(dtype), name_of(dtype), tensor.count(), name_of(*wider), scores.name,
         role_);
  }
}

std::string RowFile::remedy(const ScoreShape& scores, const std::string& usual) const {
  const Shape& shape = operand_->tensor.shape;
  const std::int64_t surplus = (shape.empty() ? 1 : shape[0]) - element_count(scores.rows);
  const bool is_own_line = surplus == 1 && operand_->described == Described::as_text;
  if (!is_own_line && !(surplus == -1 && scores.is_text)) return usual;
  return fmt::format("if the first line of {} is a header, give --{}-header yes",
                     is_own_line ? path() : scores.name, is_own_line ? role_ : "scores");
}

Tensor RowFile::one_for_each_row(const ScoreShape& scores) const {
  const Tensor& tensor = operand_->tensor;
  const std::int64_t rows = element_count(scores.rows);
  const Shape own = squeezed(tensor.shape);
  const Shape wanted = squeezed(scores.rows);
  if (tensor.count() != rows && own.size() < 2) {
    const std::string usual =
        fmt::format("check the files{}, or take a part with --slice or --{}-slice",
                    wanted.size() > 1 ? " and --class-axis" : "", role_);
    fail("{}: has {} value{}, but {} has {} row{}; {}", operand_->label, tensor.count(),
         tensor.count() == 1 ? "" : "s", scores.name, rows, rows == 1 ? "" : "s",
         remedy(scores, usual));
  }
  // Either side may be flattened, unless the labels look like too few lines or one-hot rows.
  const bool is_flattened =
      own.size() < 2 || (wanted.size() < 2 && !is_text_table(*operand_) &&
                         !(own.back() == scores.classes && starts_with_bits(tensor)));
  if (tensor.count() != rows || (own != wanted && !is_flattened)) {
    const bool has_classes = scores.classes != kUnknownClasses;
    fail("{}: its shape {} does not fit {}, which has {} rows{}; {}", operand_->label,
         shape_text(tensor.shape), scores.name,
         wanted.size() < 2 ? std::to_string(rows) : shape_text(scores.rows),
         has_classes ? fmt::format(" of {} classes", scores.classes) : "",
         remedy(scores, fmt::format("check --class-axis, or give --{}-shape", role_)));
  }
  return reshaped(tensor, scores.rows);
}

/// Empty unless it is a table of text with a line for each row, and not one-hot. With two columns
/// of one-hot rows, the second is the label.
std::optional<std::int64_t> RowFile::label_column(const ScoreShape& scores) const {
  const Tensor& table = operand_->tensor;
  if (!is_text_table(*operand_) || table.shape[0] != element_count(scores.rows))
    return std::nullopt;
  if (is_one_hot_pair(table)) return 1;
  if (table.shape[1] > 2 && starts_with_bits(table)) return std::nullopt;
  const bool is_whole = stored_.lines && std::ssize(stored_.lines->headings) == table.shape[1];
  const std::vector<std::string> headings =
      is_whole ? stored_.lines->headings : std::vector<std::string>();
  const std::int64_t classes = role_ == "mask" ? 1 : scores.classes;
  const std::int64_t column =
      label_column_of(table, headings, classes, path(), fmt::format("--{}-column", role_));
  if (is_whole && !own_.columns) refuse_predictions_as_labels(headings[column], path());
  return column;
}

Tensor RowFile::column_as_rows(std::int64_t column, const ScoreShape& scores) const {
  const Tensor& table = operand_->tensor;
  return reshaped(cropped(table, {{0, column}, {table.shape[0], 1}}), scores.rows);
}

std::optional<Tensor> RowFile::one_hot(const ScoreShape& scores) const {
  Tensor tensor = operand_->tensor;
  const std::int64_t rows = element_count(scores.rows);
  const std::int64_t width = tensor.count() / rows;
  if (width < 2 || tensor.count() % rows != 0) return std::nullopt;
  if (scores.classes != kUnknownClasses && width != scores.classes) return std::nullopt;

  Shape shape = scores.rows;
  shape.insert(shape.begin() + scores.class_axis, width);
  const bool is_shapeless = stored_.described == Described::not_at_all && tensor.rank() == 1 &&
                            scores.classes != kUnknownClasses;
  if (is_shapeless || squeezed(tensor.shape) == squeezed(shape)) {
    return with_axis_last(reshaped(tensor, shape), scores.class_axis);
  }
  shape = scores.rows;
  shape.push_back(width);
  if (squeezed(tensor.shape) != squeezed(shape) && tensor.shape != Shape{rows, width}) {
    return std::nullopt;
  }
  return reshaped(tensor, shape);
}

void RowFile::fit_labels(const ScoreShape& scores, Labels& labels,
                         std::vector<std::string>& assumed) const {
  labels.values.name = operand_->label;
  if (const std::optional<std::int64_t> column = label_column(scores)) {
    labels.values.tensor = column_as_rows(*column, scores);
    const bool is_last = *column == operand_->tensor.shape[1] - 1;
    assumed.push_back(
        fmt::format("{}: {} of each line is its label", path(),
                    is_last ? "the last value" : fmt::format("value {}", *column + 1)));
  } else if (std::optional<Tensor> rows = one_hot(scores)) {
    labels.values.tensor = std::move(*rows);
    labels.is_one_hot = true;
    labels.classes = labels.values.tensor.shape.back();
    assumed.push_back(fmt::format("{}: one-hot rows", path()));
  } else {
    labels.values.tensor = one_for_each_row(scores);
  }
}

NamedTensor RowFile::fit_mask(const ScoreShape& scores) const {
  // Several columns of 0s and 1s are several masks, and none of them may be picked silently.
  const bool are_masks = starts_with_bits(operand_->tensor) && element_count(scores.rows) > 2;
  const std::optional<std::int64_t> column = are_masks ? std::nullopt : label_column(scores);
  return {column ? column_as_rows(*column, scores) : one_for_each_row(scores), operand_->label};
}

}  // namespace tensoreval
