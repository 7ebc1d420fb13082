#include <zlib.h>

#include <array>
#include <cstdio>
#include <cstdlib>

// jpeglib.h needs FILE.
#include <jpeglib.h>

#include "tests/support/containers.h"

namespace tensoreval::testing {
namespace {

struct PngPass {
  int top;
  int left;
  int down;
  int across;
};

/// A row of the pass, behind the byte that says it is not filtered; empty if it has no pixel.
std::string png_row(const double* samples, std::int64_t width, std::int64_t channels,
                    const PngPass& pass, int depth) {
  std::string row;
  std::int64_t bits = 0;
  for (std::int64_t x = pass.left; x < width; x += pass.across) {
    for (std::int64_t channel = 0; channel < channels; ++channel, bits += depth) {
      const auto sample = static_cast<unsigned>(samples[x * channels + channel]);
      if (bits % 8 == 0) row += big_endian(depth < 8 ? 0 : sample, (depth + 7) / 8);
      if (depth < 8) row.back() = static_cast<char>(row.back() | sample << (8 - depth - bits % 8));
    }
  }
  return row.empty() ? row : '\0' + row;
}

}  // namespace

std::string png_chunk(std::string_view type, std::string_view data) {
  const std::string body = std::string(type).append(data);
  const uLong crc = crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
  return big_endian(data.size(), 4) + body + big_endian(crc, 4);
}

std::string png_file(std::int64_t height, std::int64_t width, const std::vector<double>& samples,
                     const PngForm& form) {
  std::vector<PngPass> passes = {{0, 0, 1, 1}};
  if (form.interlaced) {
    passes = {{0, 0, 8, 8}, {0, 4, 8, 8}, {4, 0, 8, 4}, {0, 2, 4, 4},
              {2, 0, 4, 2}, {0, 1, 2, 2}, {1, 0, 2, 1}};
  }
  const std::int64_t channels = std::ssize(samples) / (height * width);
  std::string rows;
  for (const PngPass& pass : passes) {
    for (std::int64_t y = pass.top; y < height && channels > 0; y += pass.down) {
      rows += png_row(&samples[y * width * channels], width, channels, pass, form.depth);
    }
  }
  const std::string header = big_endian(width, 4) + big_endian(height, 4) +
                             big_endian(form.depth, 1) + big_endian(form.colour_type, 1) +
                             big_endian(form.interlaced ? 1 : 0, 3);
  return "\x89PNG\r\n\x1a\n" + png_chunk("IHDR", header) + form.chunks +
         png_chunk("IDAT", deflated(rows, false)) + png_chunk("IEND", "");
}

std::string jpeg_file(const Shape& height_width_channels, const std::vector<double>& samples,
                      bool progressive) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  unsigned char* buffer = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &buffer, &size);
  const std::int64_t channels = height_width_channels[2];
  jpeg.image_height = static_cast<JDIMENSION>(height_width_channels[0]);
  jpeg.image_width = static_cast<JDIMENSION>(height_width_channels[1]);
  jpeg.input_components = static_cast<int>(channels);
  jpeg.in_color_space = channels == 1 ? JCS_GRAYSCALE : channels == 3 ? JCS_RGB : JCS_CMYK;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, 100, TRUE);
  jpeg.comp_info[0].h_samp_factor = jpeg.comp_info[0].v_samp_factor = 1;
  if (progressive) jpeg_simple_progression(&jpeg);

  std::vector<JSAMPLE> pixels(samples.begin(), samples.end());
  jpeg_start_compress(&jpeg, TRUE);
  while (jpeg.next_scanline < jpeg.image_height) {
    JSAMPROW row = &pixels[jpeg.next_scanline * channels * jpeg.image_width];
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  std::string file(reinterpret_cast<const char*>(buffer), size);
  std::free(buffer);
  return file;
}

}  // namespace tensoreval::testing
