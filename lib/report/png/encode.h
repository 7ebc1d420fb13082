// The bytes of PNG files.
#pragma once

#include <string>

#include "lib/report/charts/maps.h"

namespace tensoreval {

/// Of 1 or 3 interleaved 8-bit channels.
std::string png_of_pixels(int width, int height, int channels, const void* pixels);

/// One pixel per cell, using a small palette to keep the file small.
std::string png_of_map(const HeatMap& heat);

}  // namespace tensoreval
