#include "lib/report/png/encode.h"

#include <png.h>

#include <cmath>
#include <span>

#include "lib/base/fail.h"
#include "lib/report/charts.h"

namespace tensoreval {
namespace {

std::string encoded_png(int width, int height, png_uint_32 format, const void* pixels,
                        std::span<const Rgb> palette) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = width;
  image.height = height;
  image.format = format;
  image.colormap_entries = palette.size();
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels, 0, palette.data()) == 0) {
    fail("a picture of the report could not be encoded: {}", image.message);
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace

std::string png_of_pixels(int width, int height, int channels, const void* pixels) {
  return encoded_png(width, height, channels == 1 ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB, pixels, {});
}

std::string png_of_map(const ErrorMap& map) {
  constexpr int kTopLevel = 47;
  std::array<Rgb, kTopLevel + 2> palette{};
  for (int level = 0; level <= kTopLevel; ++level)
    palette[level] = heat_colour(1.0 * level / kTopLevel);
  palette.back() = heat_colour(std::nan(""));

  const double peak = peak_of(map);
  std::vector<std::uint8_t> levels;
  levels.reserve(map.cells.size());
  for (const float cell : map.cells) {
    const double heat = heat_of(cell, peak);
    levels.push_back(std::isnan(heat) ? kTopLevel + 1 : std::lround(heat * kTopLevel));
  }
  return encoded_png(map.columns, map.rows, PNG_FORMAT_RGB_COLORMAP, levels.data(), palette);
}

}  // namespace tensoreval
