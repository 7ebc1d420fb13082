// Histograms, cut down to the bars that a report has room for.
#pragma once

#include <cstddef>

#include "lib/report/charts/chart.h"
#include "lib/result/pictures.h"

namespace tensoreval {

/// Without empty bins at either end, and with neighbours joined until `bins` or fewer are left.
Histogram coarsened(const Histogram& histogram, std::size_t bins);
/// The significant digits that tell the edges apart.
int edge_digits(const Histogram& histogram);

/// The item has pictures.
Chart histogram_chart(const Result& result, const Item& item, std::size_t most_bars);

}  // namespace tensoreval
