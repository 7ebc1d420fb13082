#include "lib/report/charts/maps.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "lib/base/parse.h"
#include "lib/report/figures.h"
#include "lib/report/text.h"

namespace tensoreval {
namespace {

Rgb blend(std::span<const Rgb> stops, double share) {
  const double position = std::clamp(share, 0.0, 1.0) * (stops.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(position), stops.size() - 2);
  Rgb colour{};
  for (std::size_t i = 0; i < colour.size(); ++i) {
    const double step = stops[below + 1][i] - stops[below][i];
    colour[i] = static_cast<std::uint8_t>(std::lround(stops[below][i] + step * (position - below)));
  }
  return colour;
}

}  // namespace

Rgb heat_colour(double share) {
  constexpr auto kStops = std::to_array<Rgb>({{68, 1, 84},
                                              {71, 45, 123},
                                              {59, 82, 139},
                                              {44, 114, 142},
                                              {33, 145, 140},
                                              {40, 174, 128},
                                              {94, 201, 98},
                                              {173, 220, 48},
                                              {253, 231, 37}});
  if (std::isnan(share)) return {255, 40, 70};
  return share < 0 ? Rgb{150, 155, 162} : blend(kStops, share);
}

double peak_of(const ErrorMap& map) {
  float peak = 0;
  for (const float cell : map.cells) {
    if (std::isfinite(cell)) peak = std::max(peak, cell);
  }
  return peak;
}

double heat_of(float cell, double peak) {
  if (!std::isfinite(cell)) return std::numeric_limits<double>::quiet_NaN();
  return peak > 0 ? cell / peak : 0;
}

bool has_nonfinite(const ErrorMap& map) {
  return std::any_of(map.cells.begin(), map.cells.end(),
                     [](float cell) { return !std::isfinite(cell); });
}

std::string axes_text(const ErrorMap& map) {
  std::vector<std::string> parts;
  if (!map.row_label.empty()) parts.push_back("down: " + map.row_label);
  if (!map.column_label.empty()) parts.push_back("across: " + map.column_label);
  return printable(join(parts, "; "));
}

ErrorMap shrunk(const ErrorMap& map, int rows, int columns) {
  // Shrink by whole factors, since cells that cover unequal areas would show as false stripes.
  const auto divided_up = [](int whole, int part) {
    return std::max(1, (whole + part - 1) / part);
  };
  const int down = divided_up(map.rows, rows);
  const int across = divided_up(map.columns, columns);
  ErrorMap small = {divided_up(map.rows, down),
                    divided_up(map.columns, across),
                    {},
                    map.row_label,
                    map.column_label};
  small.cells.resize(static_cast<std::size_t>(small.rows) * small.columns);
  for (std::int64_t row = 0; row < map.rows; ++row) {
    for (std::int64_t column = 0; column < map.columns; ++column) {
      const float cell = map.cells[row * map.columns + column];
      float& largest = small.cells[row / down * small.columns + column / across];
      if (std::isnan(cell) || cell > largest) largest = cell;
    }
  }
  return small;
}

Rgb mismatch_colour(double share) {
  if (!(share > 0)) return {232, 236, 240};
  // The jump from grey keeps a lone mismatch visible beside cells that are full of them.
  return blend(std::to_array<Rgb>({{253, 160, 60}, {215, 48, 31}, {110, 0, 20}}), share);
}

HeatMap error_heat_map(const ErrorMap& map) {
  const double peak = peak_of(map);
  return {"Where the error lies", map, peak, heat_colour, "0", "RMS error " + real_text(peak)};
}

HeatMap mismatch_heat_map(const ErrorMap& map) {
  const double peak = peak_of(map);
  return {"Where the mismatches lie",           map, peak, mismatch_colour, "none",
          real_text(100 * peak) + "% of a cell"};
}

}  // namespace tensoreval
