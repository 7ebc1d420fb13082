#include "lib/report/terminal/page.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>
#include <unordered_set>

#include "lib/report/figures.h"

namespace tensoreval {
namespace {

constexpr int kColumnGap = 2;
constexpr int kNarrowestPage = 30;
/// Minor columns are dropped before names are cut below kComfortableName, and important ones before
/// they are cut below kReadableName. Names are never cut below kShortestName.
constexpr int kComfortableName = 48;
constexpr int kReadableName = 30;
constexpr int kShortestName = 20;

std::string_view sgr_code(Tone tone) {
  switch (tone) {
    case Tone::good: return "32";
    case Tone::bad: return "1;31";
    case Tone::warning: return "33";
    case Tone::strong: return "1";
    default: return "2";
  }
}

std::string omission_text(std::size_t count) {
  return fmt::format("and {} more (-v shows all)", count_text(count));
}

std::vector<int> column_widths(const Table& table) {
  std::vector<int> widths;
  widths.reserve(table.columns.size());
  for (const Column& column : table.columns) widths.push_back(display_width(column.title));
  for (const std::vector<Phrase>& row : table.rows) {
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], display_width(row[i].text));
  }
  return widths;
}

/// Returns the width that is left for the first column.
int drop_columns_to_fit(Table& table, int room) {
  while (true) {
    const std::vector<int> widths = column_widths(table);
    const int left = room - std::accumulate(widths.begin() + 1, widths.end(), 0) -
                     kColumnGap * static_cast<int>(widths.size() - 1);
    const auto least =
        std::max_element(table.columns.begin(), table.columns.end(),
                         [](const Column& a, const Column& b) { return a.need < b.need; });
    const int wanted = least->need == Need::important ? kReadableName : kComfortableName;
    if (left >= std::min(widths.front(), wanted) || least->need == Need::essential) return left;
    for (std::vector<Phrase>& row : table.rows)
      row.erase(row.begin() + (least - table.columns.begin()));
    table.columns.erase(least);
  }
}

/// The length of the names' common prefix, up to but not including its last separator.
std::size_t shared_prefix(const Table& table) {
  std::string_view prefix = table.rows.front().front().text;
  for (const std::vector<Phrase>& row : table.rows) {
    const std::string& name = row.front().text;
    prefix = {prefix.begin(),
              std::mismatch(prefix.begin(), prefix.end(), name.begin(), name.end()).first};
  }
  const std::size_t separator = prefix.find_last_of("./:");
  return table.rows.size() < 2 || separator == std::string_view::npos ? 0 : separator;
}

/// Removes the common prefix first, and leaves a name uncut if cutting would duplicate another.
void shorten_names(Table& table, int width) {
  if (column_widths(table).front() <= width) return;
  const std::size_t prefix = shared_prefix(table);
  std::unordered_set<std::string> taken;
  for (std::vector<Phrase>& row : table.rows) {
    std::string& name = row.front().text;
    // "...2" would say too little of "model.layers.2".
    const bool stays_whole =
        display_width(name) <= width && name.find_first_of("./:", prefix + 1) == std::string::npos;
    if (prefix > 3 && !stays_whole) name = "..." + name.substr(prefix + 1);
    std::string cut = shortened(name, width);
    if (taken.insert(cut).second) name = std::move(cut);
  }
}

}  // namespace

int Page::room() const {
  return std::max(kNarrowestPage, style_.width - margin_);
}

std::size_t Page::limit(std::size_t usual) const {
  return is_verbose() ? std::numeric_limits<std::size_t>::max() : usual;
}

std::string Page::paint(std::string_view text, Tone tone) const {
  if (!style_.colour || tone == Tone::plain || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", sgr_code(tone), text);
}

void Page::line(std::string_view shown) {
  const std::string text = without_ci_commands(shown);
  std::string bytes = wants_gap_ ? "\n" : "";
  bytes.append(margin_, ' ').append(text, 0, text.find_last_not_of(' ') + 1) += '\n';
  out_.write(bytes);
  lines_ += wants_gap_ ? 2 : 1;
  wants_gap_ = false;
}

void Page::paragraph(const Phrase& label, std::string_view text, Tone tone) {
  const int hang = display_width(label.text);
  std::string start = paint(label.text, label.tone);
  for (const std::string& part : wrapped(text, std::min(room(), kLineColumns - margin_) - hang)) {
    line(start + paint(part, tone));
    start.assign(hang, ' ');
  }
}

void Page::phrases(const std::vector<Phrase>& parts) {
  constexpr int kHang = 4;
  std::string text;
  int used = 0;
  for (const Phrase& part : parts) {
    const int needed = display_width(part.text);
    if (used > 0 && used + kColumnGap + needed > room()) {
      line(text);
      text.assign(kHang, ' ');
      used = kHang;
    } else if (used > 0) {
      text.append(kColumnGap, ' ');
      used += kColumnGap;
    }
    text += paint(part.text, part.tone);
    used += needed;
  }
  line(text);
}

void Page::list(std::string_view label, const std::vector<std::string>& entries) {
  constexpr int kLabelColumns = 11;
  const std::size_t shown = std::min(entries.size(), limit(8));
  const auto add = [&](std::string_view start, const std::string& text, Tone tone) {
    paragraph({fmt::format("{:{}}", start, kLabelColumns), Tone::faint}, text, tone);
  };
  for (std::size_t i = 0; i < shown; ++i)
    add(i == 0 ? label : "", printable(entries[i]), Tone::plain);
  if (shown < entries.size()) {
    add("", omission_text(entries.size() - shown), Tone::faint);
  }
}

void Page::metrics(const Metrics& values) {
  constexpr int kBetween = 3;
  std::vector<std::string> cells;
  std::vector<int> lengths;
  for (const auto& [metric, value] : values) {
    const std::string text = metric_text(metric, value);
    cells.push_back(paint(name_of(metric), Tone::faint) + ' ' + text);
    lengths.push_back(static_cast<int>(name_of(metric).size() + 1 + text.size()) + kBetween);
  }
  std::vector<int> widths;
  for (std::size_t across = std::min<std::size_t>(cells.size(), 8); across > 0; --across) {
    widths.assign(across, 0);
    for (std::size_t i = 0; i < cells.size(); ++i)
      widths[i % across] = std::max(widths[i % across], lengths[i]);
    if (std::accumulate(widths.begin(), widths.end(), -kBetween) <= room()) break;
  }
  std::string text;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    text.append(cells[i]).append(widths[i % widths.size()] - lengths[i] + kBetween, ' ');
    if ((i + 1) % widths.size() != 0 && i + 1 != cells.size()) continue;
    line(text);
    text.clear();
  }
}

void Page::table(Table table) {
  if (table.rows.empty()) return;
  gap();
  std::optional<Indent> indent;
  if (!table.title.empty()) {
    line(paint(table.title, Tone::strong));
    indent.emplace(*this);
  }
  if (!is_verbose())
    shorten_names(table, std::max(kShortestName, drop_columns_to_fit(table, room())));

  const std::vector<int> widths = column_widths(table);
  std::vector<Phrase> titles;
  titles.reserve(table.columns.size());
  for (const Column& column : table.columns) titles.push_back({column.title, Tone::faint});
  table_row(table, titles, widths);
  for (const std::vector<Phrase>& row : table.rows) table_row(table, row, widths);
  if (table.omitted > 0) line(paint(omission_text(table.omitted), Tone::faint));
}

void Page::table_row(const Table& table, const std::vector<Phrase>& row,
                     const std::vector<int>& widths) {
  std::string text;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const int slack = widths[i] - display_width(row[i].text);
    const int before = table.columns[i].is_numeric ? slack : 0;
    text.append(before, ' ')
        .append(paint(row[i].text, row[i].tone))
        .append(slack - before + kColumnGap, ' ');
  }
  line(text);
}

}  // namespace tensoreval
