// Maps and histograms made of characters: coloured blocks on a terminal, plain ASCII elsewhere.
#pragma once

#include <string_view>

#include "lib/report/terminal/page.h"
#include "lib/result/pictures.h"

namespace tensoreval {

// Each of these draws nothing when there is nothing to show.
void draw_error_map(const ErrorMap& map, Page& page);
void draw_histogram(std::string_view title, const Histogram& histogram, Page& page);

}  // namespace tensoreval
