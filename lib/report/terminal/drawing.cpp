#include "lib/report/terminal/drawing.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "lib/report/charts/histogram.h"
#include "lib/report/charts/maps.h"
#include "lib/report/figures.h"
#include "lib/report/terminal/bars.h"

namespace tensoreval {
namespace {

constexpr int kMapLines = 16;
constexpr int kMapColumns = 64;
constexpr std::string_view kAsciiHeat = " .:-=+*#%@";

char ascii_heat(double heat) {
  return std::isnan(heat) ? 'X' : kAsciiHeat[steps_of(heat, kAsciiHeat.size() - 1)];
}

/// The nearest colour in the xterm 256-colour palette, which terminals widely support.
int palette_index(double heat) {
  int index = 0;
  for (const int level : heat_colour(heat))
    index = 6 * index + (level < 115 ? level / 58 : (level - 35) / 40);
  return 16 + index;
}

/// Two cells, one above the other.
std::string colour_cell(double upper, std::optional<double> lower) {
  const std::string background = lower ? fmt::format(";48;5;{}", palette_index(*lower)) : "";
  return fmt::format("\x1b[38;5;{}{}m▀\x1b[0m", palette_index(upper), background);
}

void draw_map_cells(const ErrorMap& whole, bool in_colour, Page& page) {
  const int rows_per_line = in_colour ? 2 : 1;
  const int room = std::min(kMapColumns, page.room() - 2);
  const ErrorMap map = shrunk(whole, kMapLines * rows_per_line, room);
  const double peak = peak_of(map);
  // A small map is enlarged. An ASCII cell is twice as high as wide, so it is doubled to be square.
  const int zoom = in_colour ? std::clamp(std::min(24 / map.rows, room / map.columns), 1, 4) : 1;
  const int across = in_colour ? zoom : std::min(2, room / map.columns);
  const auto heat = [&](int row, int column) {
    return heat_of(map.cells[row / zoom * map.columns + column / across], peak);
  };
  for (int row = 0; row < map.rows * zoom; row += rows_per_line) {
    std::string text;
    for (int column = 0; column < map.columns * across; ++column) {
      if (!in_colour) {
        text += ascii_heat(heat(row, column));
      } else if (row + 1 < map.rows * zoom) {
        text += colour_cell(heat(row, column), heat(row + 1, column));
      } else {
        text += colour_cell(heat(row, column), std::nullopt);
      }
    }
    page.line(in_colour ? text : '|' + text + '|');
  }
}

std::string map_legend(const ErrorMap& map, bool in_colour) {
  const auto swatch = [&](double heat) {
    return in_colour ? colour_cell(heat, heat) : std::string(1, ascii_heat(heat));
  };
  std::string scale;
  for (std::size_t i = 0; i < kAsciiHeat.size(); ++i)
    scale += swatch(i / (kAsciiHeat.size() - 1.0));
  std::string legend = fmt::format("RMS error 0 {} {}", in_colour ? scale : '[' + scale + ']',
                                   real_text(peak_of(map)));
  if (has_nonfinite(map)) legend += fmt::format("   {} NaN or infinity", swatch(std::nan("")));
  return legend;
}

}  // namespace

void draw_error_map(const ErrorMap& map, Page& page) {
  constexpr std::size_t kFewestCells = 16;
  if (map.cells.size() < kFewestCells || (peak_of(map) == 0 && !has_nonfinite(map))) return;
  const bool in_colour = page.style().colour && page.style().unicode;
  page.gap();
  page.paragraph({"Where the error lies  ", Tone::strong}, axes_text(map), Tone::faint);
  const Page::Indent indent(page);
  draw_map_cells(map, in_colour, page);
  page.line(map_legend(map, in_colour));
  page.gap();
}

void draw_histogram(std::string_view title, const Histogram& histogram, Page& page) {
  const Histogram shown = coarsened(histogram, page.is_verbose() ? 32 : 16);
  if (shown.counts.empty()) return;
  const double tallest = *std::max_element(shown.counts.begin(), shown.counts.end());
  const int columns = std::clamp(page.room() - 44, 8, 40);
  const int digits = edge_digits(shown);
  Table table = {std::string(title), {{"from", true}, {"to", true}, {"elements", true}, {""}}};
  for (std::size_t i = 0; i < shown.counts.size(); ++i) {
    table.rows.push_back({{real_text(shown.edges[i], digits)},
                          {real_text(shown.edges[i + 1], digits)},
                          {count_text(shown.counts[i])},
                          {bar_text(shown.counts[i] / tallest, columns, page.style().unicode)}});
  }
  page.table(std::move(table));
}

}  // namespace tensoreval
