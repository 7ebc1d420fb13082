#include "lib/inputs/text_fit.h"

#include <algorithm>
#include <unordered_map>

#include "lib/base/fail.h"
#include "lib/base/parse.h"
#include "lib/io/text/matrix.h"

namespace tensoreval {
namespace {

/// That of --shape, else the file's; empty where it is not known.
std::optional<std::int64_t> stated_count(const TextSide& side) {
  const std::optional<Shape>& shape = side.options.shape;
  if (shape && std::count(shape->begin(), shape->end(), -1) == 0) return element_count(*shape);
  const StoredTensor& stored = *side.stored;
  if (stored.described == Described::not_at_all) {
    return (stored.tensor.count() - side.options.offset.value_or(0)) /
           size_of(side.options.dtype.value_or(DType::f32));
  }
  if (!stored.lines) return stored.tensor.count();
  const TextLines& lines = *stored.lines;
  return lines.values.count() - (lines.count - likely_lines(lines)) * lines.counts[0];
}

void fit_to_count(const TextSide& side, std::optional<std::int64_t> count,
                  std::vector<std::string>& skipped) {
  StoredTensor& text = *side.stored;
  if (!text.lines) return;
  if (side.options.shape) count = stated_count(side);
  settle_header(
      text, [&](std::int64_t, std::int64_t values) { return values == count; }, skipped);
  if (text.lines->is_wrapped && (side.options.shape || text.tensor.count() == count)) {
    text.unreadable.clear();
  }
}

void require_same_words(const StoredTensor& model, const StoredTensor& table) {
  if (!model.lines || !table.lines) return;
  const auto [first, second] = std::pair(model.lines->words_digest, table.lines->words_digest);
  if (first != 0 && second != 0 && first != second) {
    fail(
        "{}: its columns of words differ from those of {}, so the rows may not be the same; "
        "--column compares numbers alone",
        *table.path, *model.path);
  }
}

}  // namespace

std::int64_t likely_lines(const TextLines& lines) {
  return lines.count - (lines.first_line == FirstLine::likely_header ? 1 : 0);
}

void settle_header(StoredTensor& text, const TableFits& fits, std::vector<std::string>& skipped,
                   bool may_top_integers) {
  if (!text.lines || text.lines->first_line == FirstLine::values) return;
  TextLines lines = *text.lines;
  const std::int64_t width = lines.counts[0];
  const std::int64_t values = lines.values.count();
  const bool may_be_header =
      may_top_integers || lines.first_line != FirstLine::counts_above_integers;
  const bool fits_with = fits(lines.count, values);
  const bool fits_without = may_be_header && fits(lines.count - 1, values - width);
  if (fits_with != fits_without ? fits_without : likely_lines(lines) < lines.count) {
    lines.values = cropped(lines.values, {{width}, {values - width}});
    lines.counts.erase(lines.counts.begin());
    --lines.count;
    skipped.push_back(lines.first_line_phrase + " (--header no reads it as values)");
  }
  lines.first_line = FirstLine::values;
  text.lines = std::make_shared<TextLines>(std::move(lines));
  shape_from_lines(text);
}

void fit_text_alone(StoredTensor& text, const ReadingOptions& options,
                    std::vector<std::string>& skipped) {
  fit_to_count({&text, options}, std::nullopt, skipped);
}

void fit_texts(std::span<const TextSide> sides, std::vector<std::string>& skipped) {
  const TextSide& golden = sides.front();
  const auto count_for = [](const TextSide& side, const TextSide& other) {
    // Under a slice, the stored counts need not agree.
    const bool is_known = other.stored != nullptr && !side.options.slice && !other.options.slice;
    return is_known ? stated_count(other) : std::nullopt;
  };
  const auto fit = [&](const TextSide& side, const TextSide& other) {
    if (side.stored != nullptr) fit_to_count(side, count_for(side, other), skipped);
  };
  fit(sides[1], golden);
  fit(golden, sides[1]);
  for (const TextSide& side : sides.subspan(2)) fit(side, golden);
  for (const TextSide& side : sides.subspan(1)) {
    if (golden.stored == nullptr || side.stored == nullptr) continue;
    if (golden.options.slice || golden.options.permute || side.options.slice ||
        side.options.permute)
      continue;
    require_rows_in_order(*golden.stored, *side.stored);
    if (golden.options.columns || side.options.columns) continue;
    require_same_words(*golden.stored, *side.stored);
    align_columns(*golden.stored, *side.stored);
  }
}

void require_rows_in_order(const StoredTensor& model, const StoredTensor& table) {
  if (!model.lines || !table.lines || !model.lines->keys.is_shuffle_of(table.lines->keys)) return;
  fail("{}: it names the same rows as {}, but in another order; sort both alike", *table.path,
       *model.path);
}

void align_columns(const StoredTensor& model, StoredTensor& table) {
  if (!model.lines || !table.lines) return;
  const auto folded = [](std::vector<std::string> names) {
    for (std::string& name : names) name = lower_case(name);
    return names;
  };
  const std::vector<std::string> wanted = folded(model.lines->headings);
  const std::vector<std::string> own = folded(table.lines->headings);
  if (wanted == own || wanted.size() != own.size()) return;
  std::unordered_map<std::string_view, std::size_t> places;
  for (std::size_t column = 0; column < own.size(); ++column) places.emplace(own[column], column);
  std::vector<std::size_t> order;
  const std::string* moved = nullptr;
  for (std::size_t column = 0; column < wanted.size(); ++column) {
    const auto place = places.find(wanted[column]);
    if (place == places.end()) continue;
    if (own[column] != wanted[column]) moved = &wanted[column];
    order.push_back(place->second);
    places.erase(place);
  }
  if (moved == nullptr) return;
  if (order.size() < own.size() || !table.unreadable.empty() ||
      table.lines->counts[0] != std::ssize(own)) {
    fail(
        "{}: its column '{:.40}' stands elsewhere in {}, and others have no namesake; give "
        "--column "
        "for each",
        *table.path, *moved, *model.path);
  }
  select_columns(table, order);
}

}  // namespace tensoreval
