#include "lib/report/png/encode.h"

#include <png.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "lib/base/fail.h"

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

std::string png_of_map(const HeatMap& heat) {
  constexpr int kTopLevel = 47;
  constexpr int kNonfinite = kTopLevel + 1;
  constexpr int kNoData = kTopLevel + 2;
  std::array<Rgb, kNoData + 1> palette{};
  for (int level = 0; level <= kTopLevel; ++level)
    palette[level] = heat.colour(1.0 * level / kTopLevel);
  palette[kNonfinite] = heat.colour(std::nan(""));
  palette[kNoData] = heat.colour(-1);

  const auto level_of = [](double share) -> long {
    if (std::isnan(share)) return kNonfinite;
    if (share < 0) return kNoData;
    return share > 0 ? std::clamp<long>(std::lround(share * kTopLevel), 1, kTopLevel) : 0;
  };
  std::vector<std::uint8_t> levels;
  levels.reserve(heat.map.cells.size());
  for (const float cell : heat.map.cells) levels.push_back(level_of(heat_of(cell, heat.peak)));
  return encoded_png(heat.map.columns, heat.map.rows, PNG_FORMAT_RGB_COLORMAP, levels.data(),
                     palette);
}

}  // namespace tensoreval
