#include "lib/report/terminal/bars.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "lib/base/parse.h"

namespace tensoreval {
namespace {

constexpr int kLevelColumns = 7;
constexpr int kFewestChartLines = 6;
constexpr int kWidestBar = 4;

/// The part of a vertical bar that lies in one line.
std::string_view column_piece(int eighths, bool fails, bool unicode) {
  constexpr std::array<std::string_view, 9> kBlocks = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  if (unicode || eighths <= 0) return kBlocks[std::clamp(eighths, 0, 8)];
  if (fails) return "#";
  return eighths > 4 ? ":" : ".";
}

/// The axis, and each level, runs through the middle of its line of text. Line 0 is above the axis.
bool lies_in_line(std::optional<double> share, int line, int lines) {
  return share && steps_of(*share, lines) == line + 1;
}

/// The character of a bar's column in one of `lines` lines, counted from the bottom.
Phrase chart_cell(const Bar& bar, int line, int lines, bool unicode) {
  const bool fails = bar.tone != Tone::plain;
  const int least = fails || bar.share > 0 ? 1 : 0;
  const int eighths = std::max(steps_of(bar.share, 8 * lines) - 4, least) - 8 * line;
  // The limit's line runs behind a failure, and behind a bar that ends in its line.
  if (lies_in_line(bar.limit, line, lines) && (eighths <= 0 || (eighths > 8 && !fails)))
    return {"-", Tone::strong};
  if (lies_in_line(bar.baseline, line, lines)) return {"o", Tone::good};
  return {std::string(column_piece(eighths, fails, unicode)), bar.tone};
}

void draw_marks(const Chart& chart, int columns, Page& page) {
  std::string axis(columns, '-');
  std::string labels;
  for (const PlacedMark& mark : placed_marks(chart, columns)) {
    axis[std::min(static_cast<int>(mark.share * columns), columns - 1)] = '+';
    labels.append(mark.first_column - display_width(labels), ' ').append(mark.label);
  }
  page.line(page.paint(fmt::format("{:>{}} +{}", chart.levels.front().label, kLevelColumns, axis),
                       Tone::faint));
  page.line(page.paint(std::string(kLevelColumns + 2, ' ') + labels, Tone::faint));
}

void draw_key(const Chart& chart, bool unicode, Page& page) {
  std::vector<std::string> entries;
  if (!unicode && (chart.has_tone(Tone::bad) || chart.has_tone(Tone::warning)))
    entries.emplace_back("# fails");
  if (!chart.limit_name.empty()) entries.push_back("- " + chart.limit_name);
  if (chart.has_baseline()) entries.emplace_back("o baseline");
  if (entries.empty()) return;
  page.line(page.paint(std::string(kLevelColumns + 2, ' ') + join(entries, "   "), Tone::faint));
}

}  // namespace

int steps_of(double share, int steps) {
  return share > 0 ? std::clamp(static_cast<int>(std::lround(share * steps)), 1, steps) : 0;
}

std::string bar_text(double share, int columns, bool unicode, std::optional<double> limit) {
  constexpr std::array<std::string_view, 9> kParts = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
  const int eighths = unicode ? steps_of(share, 8 * columns) : 8 * steps_of(share, columns);
  const int limit_column = limit ? std::min(static_cast<int>(*limit * columns), columns - 1) : -1;
  std::string bar;
  for (int column = 0; 8 * column < eighths || column <= limit_column; ++column) {
    const int part = std::clamp(eighths - 8 * column, 0, 8);
    if (column == limit_column) {
      bar += '|';
    } else {
      bar += unicode || part == 0 ? kParts[part] : "#";
    }
  }
  return bar;
}

std::size_t bars_that_fit(const Page& page) {
  return page.room() - kLevelColumns - 4;
}

void draw_chart(const Chart& chart, Page& page) {
  if (chart.bars.empty()) return;
  const auto steps = static_cast<int>(chart.levels.size()) - 1;
  const int lines_in_step = (kFewestChartLines + steps - 1) / steps;
  const int lines = steps * lines_in_step;
  const int width = std::clamp<int>(bars_that_fit(page) / chart.bars.size(), 1, kWidestBar);
  const bool unicode = page.style().unicode && page.style().colour;
  page.gap();
  page.paragraph(chart.title, Tone::strong);
  const Page::Indent indent(page);
  for (int line = lines - 1; line >= 0; --line) {
    const bool has_level = (line + 1) % lines_in_step == 0;
    const std::string level = has_level ? chart.levels[(line + 1) / lines_in_step].label : "";
    std::string text = page.paint(
        fmt::format("{:>{}} {}", level, kLevelColumns, has_level ? '+' : '|'), Tone::faint);
    for (const Bar& bar : chart.bars) {
      const Phrase cell = chart_cell(bar, line, lines, unicode);
      const bool has_gap = width > 2;
      std::string cells;
      for (int i = has_gap ? 1 : 0; i < width; ++i) cells += cell.text;
      text += page.paint(cells, cell.tone);
      if (has_gap)
        text += lies_in_line(bar.limit, line, lines) ? page.paint("-", Tone::strong) : " ";
    }
    page.line(text);
  }
  draw_marks(chart, width * static_cast<int>(chart.bars.size()), page);
  draw_key(chart, unicode, page);
  page.gap();
}

}  // namespace tensoreval
