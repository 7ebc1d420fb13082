#include "lib/report/png/chart_panel.h"

#include <algorithm>

#include "lib/report/png/panels.h"

namespace tensoreval {
namespace {

constexpr Rgb kGridColour = {216, 222, 228};
constexpr Rgb kFollowerColour = {235, 160, 90};
constexpr Rgb kBaselineColour = {40, 190, 110};
constexpr int kPlotHeight = 140;
constexpr int kTickLength = 4;
/// Room for half of the top level's label.
constexpr int kPlotTop = Canvas::kGlyphHeight / 2;

int y_of(double share) {
  return kPlotTop + kPlotHeight - pixels_of(share, kPlotHeight);
}

Rgb bar_colour(Tone tone) {
  if (tone == Tone::plain) return kBarColour;
  return tone == Tone::warning ? kFollowerColour : colour_of(tone);
}

void draw_axes(const Chart& chart, Canvas& plot) {
  const int width = plot.width() - kLevelsWidth;
  for (const Tick& level : chart.levels) {
    const Canvas label = faint_text(level.label);
    const int y = y_of(level.share);
    plot.paste(std::max(0, kLevelsWidth - label.width() - 2 * kTickLength), y - kPlotTop, label);
    plot.fill(kLevelsWidth - kTickLength, y, width + kTickLength, 1, kGridColour);
  }
  for (const PlacedMark& mark : placed_marks(chart, width / Canvas::kGlyphWidth)) {
    plot.fill(kLevelsWidth + pixels_of(mark.share, width - 1), y_of(0), 1, kTickLength,
              colour_of(Tone::faint));
    plot.paste(kLevelsWidth + mark.first_column * Canvas::kGlyphWidth, y_of(0) + kTickLength + 1,
               faint_text(mark.label));
  }
}

void draw_bars(const Chart& chart, Canvas& plot) {
  const int width = plot.width() - kLevelsWidth;
  const auto count = static_cast<int>(chart.bars.size());
  const int gap = width / count >= 4 ? 1 + width / count / 8 : 0;
  for (int i = 0; i < count; ++i) {
    const Bar& bar = chart.bars[i];
    const int x = kLevelsWidth + i * width / count;
    const int slot = kLevelsWidth + (i + 1) * width / count - x;
    const int top = y_of(std::max(bar.share, bar.tone == Tone::plain ? 0 : 0.02));
    plot.fill(x + gap / 2, top, slot - gap, y_of(0) - top, bar_colour(bar.tone));
    if (bar.baseline) plot.fill(x, y_of(*bar.baseline) - 1, slot, 3, kBaselineColour);
    if (bar.limit) plot.fill(x, y_of(*bar.limit) - 1, slot, 2, Canvas::kInk);
  }
  if (chart.upright_limit) {
    plot.fill(kLevelsWidth + pixels_of(*chart.upright_limit, width) - 1, kPlotTop, 2, kPlotHeight,
              Canvas::kInk);
  }
}

Canvas key_entry(Rgb colour, std::string_view name, int thickness = 2) {
  Canvas swatch(2 * Canvas::kGlyphWidth, Canvas::kGlyphHeight);
  swatch.fill(0, (swatch.height() - thickness) / 2, swatch.width(), thickness, colour);
  return Canvas::row_of({swatch, faint_text(name)}, kTickLength);
}

}  // namespace

Canvas chart_panel(const Chart& chart, int width) {
  if (chart.bars.empty()) return {};
  Canvas plot(width, y_of(0) + kTickLength + 1 + Canvas::kGlyphHeight);
  draw_axes(chart, plot);
  draw_bars(chart, plot);
  const auto tone_entry = [&](Tone tone, std::string_view name) {
    return chart.has_tone(tone) ? key_entry(bar_colour(tone), name, Canvas::kGlyphWidth) : Canvas();
  };
  const Canvas key = Canvas::row_of(
      {tone_entry(Tone::bad, "fails"), tone_entry(Tone::warning, "follows"),
       chart.limit_name.empty() ? Canvas() : key_entry(Canvas::kInk, chart.limit_name),
       chart.has_baseline() ? key_entry(kBaselineColour, "baseline") : Canvas()},
      2 * Canvas::kGlyphWidth);
  return Canvas::column_of({paragraph_panel(chart.title, width), plot, key}, 6);
}

}  // namespace tensoreval
