// Bars and bar charts made of characters.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "lib/report/charts/chart.h"
#include "lib/report/terminal/page.h"

namespace tensoreval {

/// Converts a fraction to a whole number of steps. Any positive fraction gives at least 1.
int steps_of(double share, int steps);

/// A horizontal bar, `columns` long at a share of 1, with `|` at the limit.
std::string bar_text(double share, int columns, bool unicode, std::optional<double> limit = {});

std::size_t bars_that_fit(const Page& page);
/// Draws nothing for a chart without bars.
void draw_chart(const Chart& chart, Page& page);

}  // namespace tensoreval
