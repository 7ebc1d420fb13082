// The parts of the PNG report. Each is empty when there is nothing to show.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/report/png/canvas.h"
#include "lib/report/wording.h"
#include "lib/result/pictures.h"

namespace tensoreval {

inline constexpr Rgb kBarColour = {68, 119, 170};

Rgb colour_of(Tone tone);

/// Printable text, wrapped to `width` pixels.
Canvas paragraph_panel(std::string_view text, int width, Tone tone = Tone::plain);

Canvas faint_text(std::string_view text);
/// A length in pixels. Any share above 0 shows.
int pixels_of(double share, int length);

/// The map, about `side` pixels wide and high, above its colour scale and its axes.
/// `aspect` is width over height; by default the cells are square.
Canvas map_panel(const HeatMap& heat, int side, std::optional<double> aspect = {});
/// Golden, test and the map, side by side.
Canvas comparison_panel(const Pictures& pictures, int side);

struct LabelledBar {
  std::string label;
  double share = 0;
  std::string value;
  std::optional<double> limit;
};

Canvas bars_panel(std::string_view title, const std::vector<LabelledBar>& bars, int width);

}  // namespace tensoreval
