// The error of a trace by token.
#pragma once

#include <cstddef>

#include "lib/report/charts/chart.h"
#include "lib/report/charts/maps.h"

namespace tensoreval {

/// Of one layer. Empty unless the result is a trace and the item has a row profile.
Chart token_chart(const Result& result, const Item& item, std::size_t most_bars);

/// Tokens down, and a column under each bar of the chart of layers, coloured by that chart's scale.
/// It has no cells unless several layers share an axis of tokens.
HeatMap token_heat_map(const Result& result, const Chart& layers, const Scale& scale);

}  // namespace tensoreval
