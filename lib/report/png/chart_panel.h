// A bar chart in the PNG report.
#pragma once

#include "lib/report/charts/chart.h"
#include "lib/report/png/canvas.h"

namespace tensoreval {

/// The pixels left of the bars, which hold the levels.
inline constexpr int kLevelsWidth = 10 * Canvas::kGlyphWidth;

/// Empty for a chart without bars.
Canvas chart_panel(const Chart& chart, int width);

}  // namespace tensoreval
