#include "lib/report/png/panels.h"

#include <algorithm>
#include <cmath>

#include "lib/report/text.h"

namespace tensoreval {
namespace {

/// One label at each end of a line.
Canvas end_labels(const std::string& left, const std::string& right, int width) {
  const int columns = width / Canvas::kGlyphWidth / 2 - 1;
  const Canvas end = faint_text(shortened(right, columns));
  Canvas line(width, Canvas::kGlyphHeight);
  line.paste(0, 0, faint_text(shortened(left, columns)));
  line.paste(width - end.width(), 0, end);
  return line;
}

/// A grid whose longer side is `side` pixels. A thin one is stretched until it can be seen.
template <class ColourAt>
Canvas grid_picture(int rows, int columns, int side, std::optional<double> aspect,
                    const ColourAt& colour_at) {
  const double width_over_height = aspect.value_or(1.0 * columns / rows);
  const auto extent = [side](double share) {
    return std::max(static_cast<int>(std::lround(side * std::min(share, 1.0))), side / 6);
  };
  Canvas picture(extent(width_over_height), extent(1 / width_over_height));
  for (int y = 0; y < picture.height(); ++y) {
    for (int x = 0; x < picture.width(); ++x) {
      picture.fill(
          x, y, 1, 1,
          colour_at(y * rows / picture.height() * columns + x * columns / picture.width()));
    }
  }
  return picture;
}

Canvas image_picture(const Preview& preview, const std::vector<std::uint8_t>& pixels, int side) {
  return grid_picture(preview.height, preview.width, side, {}, [&](int index) {
    const std::uint8_t* pixel = &pixels[static_cast<std::size_t>(index) * preview.channels];
    return preview.channels == 1 ? Rgb{pixel[0], pixel[0], pixel[0]}
                                 : Rgb{pixel[0], pixel[1], pixel[2]};
  });
}

Canvas colour_scale(const HeatMap& heat, int width) {
  Canvas scale(width, 10);
  for (int x = 0; x < width; ++x)
    scale.fill(x, 0, 1, scale.height(), heat.colour(x / (width - 1.0)));
  return Canvas::column_of(
      {scale, end_labels(heat.low, heat.high, width),
       has_nonfinite(heat.map) ? Canvas::of_text("red: NaN or infinity", heat_colour(std::nan("")))
                               : Canvas()},
      3);
}

}  // namespace

Rgb colour_of(Tone tone) {
  switch (tone) {
    case Tone::good: return {26, 127, 55};
    case Tone::bad: return {207, 34, 46};
    case Tone::warning: return {154, 103, 0};
    case Tone::faint: return {89, 99, 110};
    default: return Canvas::kInk;
  }
}

int pixels_of(double share, int length) {
  return share > 0 ? std::max(1, static_cast<int>(std::lround(std::min(share, 1.0) * length))) : 0;
}

Canvas faint_text(std::string_view text) {
  return Canvas::of_text(text, colour_of(Tone::faint));
}

Canvas paragraph_panel(std::string_view text, int width, Tone tone) {
  constexpr int kMostLines = 6;
  const int columns = width / Canvas::kGlyphWidth;
  std::vector<Canvas> lines;
  for (const std::string& line : wrapped(shortened(text, kMostLines * columns), columns)) {
    lines.push_back(Canvas::of_text(shortened(line, columns), colour_of(tone)));
  }
  return Canvas::column_of(lines, 2);
}

Canvas map_panel(const HeatMap& heat, int side, std::optional<double> aspect) {
  if (heat.map.cells.empty()) return {};
  const ErrorMap shown = shrunk(heat.map, side, side);
  const Canvas picture = grid_picture(shown.rows, shown.columns, side, aspect, [&](int cell) {
    return heat.colour(heat_of(shown.cells[cell], heat.peak));
  });
  return Canvas::column_of(
      {picture, colour_scale(heat, side), paragraph_panel(axes_text(heat.map), side, Tone::faint)},
      6);
}

Canvas comparison_panel(const Pictures& pictures, int side) {
  const Preview& preview = pictures.preview;
  if (preview.golden.empty()) return {};
  return Canvas::row_of(
      {Canvas::column_of({image_picture(preview, preview.golden, side), faint_text("golden")}, 6),
       Canvas::column_of({image_picture(preview, preview.test, side), faint_text("test")}, 6),
       map_panel(error_heat_map(pictures.map), side, 1.0 * preview.width / preview.height)},
      24);
}

Canvas bars_panel(std::string_view title, const std::vector<LabelledBar>& bars, int width) {
  constexpr int kLongestLabel = 56;
  if (bars.empty()) return {};
  int label_columns = 0;
  for (const LabelledBar& bar : bars)
    label_columns = std::max(label_columns, display_width(bar.label));
  label_columns = std::min(label_columns, kLongestLabel);
  const int start = (label_columns + 2) * Canvas::kGlyphWidth;
  std::vector<Canvas> lines = {Canvas::of_text(title)};
  for (const LabelledBar& bar : bars) {
    const int full = width - start - 12 * Canvas::kGlyphWidth;
    const int length = pixels_of(bar.share, full);
    const int limit = pixels_of(bar.limit.value_or(0), full);
    Canvas& line = lines.emplace_back(width, Canvas::kGlyphHeight);
    line.paste(0, 0, faint_text(shortened(bar.label, label_columns)));
    line.fill(start, 0, length, line.height(), kBarColour);
    if (bar.limit) line.fill(start + limit - 1, 0, 2, line.height(), Canvas::kInk);
    line.paste(start + std::max(length, limit) + Canvas::kGlyphWidth, 0,
               Canvas::of_text(bar.value));
  }
  return Canvas::column_of(lines, 5);
}

}  // namespace tensoreval
