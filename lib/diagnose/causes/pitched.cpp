// `padded`, with equal shapes: TEST was written with a pitch and read as dense, so each row starts
// a little later than the one before, and the last rows are cut off.
#include <fmt/core.h>

#include <algorithm>

#include "lib/diagnose/causes/causes.h"
#include "lib/diagnose/pass.h"

namespace tensoreval::diagnosis {
namespace {

constexpr std::int64_t kMostSlack = 128;

/// Any pitch a little over the width, and the width aligned to each power of two.
Shape pitches_for(std::int64_t width) {
  Shape pitches;
  for (std::int64_t slack = 1; slack <= std::min(kMostSlack, 2 * width); ++slack) {
    pitches.push_back(width + slack);
  }
  for (std::int64_t alignment = 256; alignment <= 3 * width; alignment *= 2) {
    const std::int64_t pitch = divide_up(width, alignment) * alignment;
    if (pitch > pitches.back()) pitches.push_back(pitch);
  }
  return pitches;
}

Arrangement describe_pitch(std::int64_t count, std::int64_t width, std::int64_t pitch) {
  const std::int64_t rows = count / pitch;
  const auto undo = [=](const TensorPair& pair) -> std::optional<TensorPair> {
    if (pair.golden.count() != count) return std::nullopt;
    const Tensor golden = flat_parts(pair, 0, 0, rows * width).golden;
    const Tensor test = flat_parts(pair, 0, 0, rows * pitch).test;
    return TensorPair{reshaped(golden, {rows, width}),
                      cropped(reshaped(test, {rows, pitch}), Box::whole({rows, width}))};
  };
  const std::string phrase =
      fmt::format("written with a pitch and read as dense: its runs of {} elements start {} apart",
                  width, pitch);
  return {.findings = {{FindingKind::padded, phrase, {{"pitch", Number(pitch)}}}},
          .undo = undo,
          .overlap = static_cast<double>(rows * width) / static_cast<double>(count),
          .log_choices = std::log(2 * kMostSlack)};
}

}  // namespace

void offer_pitched(Screen& screen, const Reading& reading) {
  const Points& points = screen.sample().points;
  const std::int64_t count = element_count(points.shape);
  if (reading.test.tensor().shape != points.shape) return;
  for (std::int64_t axis = 1; axis < std::ssize(points.shape); ++axis) {
    const std::int64_t width = extent_of_axes(points.shape, axis, std::ssize(points.shape));
    if (points.shape[axis - 1] == 1 || width == 1) continue;
    for (const std::int64_t pitch : pitches_for(width)) {
      // The first row is in place with any pitch, and the second with a shift.
      if (count / pitch < 3) break;
      const auto locate = [&points, width, pitch, rows = count / pitch](int point) {
        const std::int64_t row = points.flat[point] / width;
        return row < rows ? row * pitch + points.flat[point] % width : -1;
      };
      // Interleaved rows have a pitch too, so a cause that accounts for all of them must win.
      const double cost =
          1.4 * kCauseCost * static_cast<double>(pitch) / static_cast<double>(width);
      screen.offer(reading, reading.test, cost, locate,
                   [=] { return describe_pitch(count, width, pitch); });
    }
  }
}

}  // namespace tensoreval::diagnosis
