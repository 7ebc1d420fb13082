// Images for a report: scaled down, and their worst area at full size.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

#include "lib/diagnose/diagnose.h"
#include "lib/diagnose/pass.h"
#include "lib/diagnose/places/survey.h"

namespace tensoreval {
namespace {

constexpr std::int64_t kCloseUpSide = 64;

/// Downsamples with a box filter. Plain i8 values are offset so that -128 is black.
std::vector<std::uint8_t> shrunk_pixels(const Tensor& image, const diagnosis::Bins& rows,
                                        const diagnosis::Bins& columns, int channels, double peak) {
  const TensorReader reader(image);
  const double black = image.dtype == DType::i8 && image.affine.is_identity() ? -128 : 0;
  std::vector<std::uint8_t> pixels;
  std::vector<double> sums(columns.count * channels);
  for (std::int64_t row = 0; row < rows.count; ++row) {
    std::fill(sums.begin(), sums.end(), 0);
    for (std::int64_t line = 0; line < rows.size_of_bin(row); ++line) {
      const std::vector<double> values =
          reader.reals({{0, row * rows.width + line, 0}, {channels, 1, columns.extent}});
      for (std::int64_t i = 0; i < std::ssize(values); ++i) {
        const double level = (values[i] - black) / peak;
        sums[i % columns.extent / columns.width * channels + i / columns.extent] +=
            level > 0 ? std::min(level, 1.0) : 0;
      }
    }
    for (std::int64_t i = 0; i < std::ssize(sums); ++i) {
      const auto area =
          static_cast<double>(rows.size_of_bin(row) * columns.size_of_bin(i / channels));
      pixels.push_back(static_cast<std::uint8_t>(std::lround(255 * sums[i] / area)));
    }
  }
  return pixels;
}

/// The mean over the channels of the squared difference, for each pixel of the box.
std::vector<double> pixel_errors(const TensorReader& golden, const TensorReader& test,
                                 const Box& box) {
  const std::vector<double> expected = golden.reals(box);
  const std::vector<double> actual = test.reals(box);
  std::vector<double> errors(box.extent[1] * box.extent[2]);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (expected[i] == actual[i] || (std::isnan(expected[i]) && std::isnan(actual[i]))) continue;
    const double difference = actual[i] - expected[i];
    errors[i % errors.size()] +=
        std::isnan(difference) ? HUGE_VAL : difference * difference / box.extent[0];
  }
  return errors;
}

/// The square around the block of pixels with the most error.
Box worst_area(const TensorReader& golden, const TensorReader& test, const Shape& shape) {
  constexpr std::int64_t kBlock = kCloseUpSide / 4;
  const std::int64_t across = diagnosis::divide_up(shape[2], kBlock);
  std::vector<double> blocks(diagnosis::divide_up(shape[1], kBlock) * across);
  for (std::int64_t y = 0; y < shape[1]; ++y) {
    const std::vector<double> line =
        pixel_errors(golden, test, {{0, y, 0}, {shape[0], 1, shape[2]}});
    for (std::int64_t x = 0; x < shape[2]; ++x) blocks[y / kBlock * across + x / kBlock] += line[x];
  }
  const std::int64_t worst = std::max_element(blocks.begin(), blocks.end()) - blocks.begin();
  Box area = Box::whole(shape);
  for (const int axis : {1, 2}) {
    const std::int64_t centre = (axis == 1 ? worst / across : worst % across) * kBlock + kBlock / 2;
    area.extent[axis] = std::min(kCloseUpSide, shape[axis]);
    area.origin[axis] =
        std::clamp<std::int64_t>(centre - kCloseUpSide / 2, 0, shape[axis] - area.extent[axis]);
  }
  return area;
}

CloseUp close_up_of(const TensorPair& images, int channels, double peak) {
  const TensorReader golden(images.golden);
  const TensorReader test(images.test);
  const Box area = worst_area(golden, test, images.golden.shape);
  const diagnosis::Bins rows = {area.extent[1], 1, area.extent[1]};
  const diagnosis::Bins columns = {area.extent[2], 1, area.extent[2]};
  ErrorMap map = {static_cast<int>(rows.count), static_cast<int>(columns.count)};
  for (const double square : pixel_errors(golden, test, area)) {
    const double error = std::sqrt(square);
    map.cells.push_back(error <= FLT_MAX ? static_cast<float>(error) : HUGE_VALF);
  }
  return {area.origin[1], area.origin[2],
          shrunk_pixels(cropped(images.golden, area), rows, columns, channels, peak),
          shrunk_pixels(cropped(images.test, area), rows, columns, channels, peak), std::move(map)};
}

}  // namespace

Preview preview_images(const TensorPair& images, double peak, int side) {
  if (images.golden.count() == 0 || side < 1) return {};
  const Shape& shape = images.golden.shape;
  const std::int64_t step = diagnosis::divide_up(std::max(shape[1], shape[2]), side);
  const diagnosis::Bins rows = {shape[1], step, diagnosis::divide_up(shape[1], step)};
  const diagnosis::Bins columns = {shape[2], step, diagnosis::divide_up(shape[2], step)};
  const int channels = shape[0] == 3 || shape[0] == 4 ? 3 : 1;
  return {static_cast<int>(rows.count),
          static_cast<int>(columns.count),
          channels,
          shrunk_pixels(images.golden, rows, columns, channels, peak),
          shrunk_pixels(images.test, rows, columns, channels, peak),
          step > 1 ? close_up_of(images, channels, peak) : CloseUp()};
}

}  // namespace tensoreval
