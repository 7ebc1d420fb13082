// Code shared by the causes that reorder elements: which views of TEST they try, and their fixes.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lib/diagnose/search/screen.h"

namespace tensoreval::diagnosis {

/// Which of TEST's views is reordered.
enum class Stage : std::uint8_t {
  stored,    ///< After --shape only, before a slice or a region can hide a misordered file.
  unsliced,  ///< After --layout and --permute too.
  compared,
};

/// A view of TEST, and the indices that the sample's points have in it once it is reordered.
struct Frame {
  Stage stage = Stage::compared;
  const Reading* reading = nullptr;
  const Elements* source = nullptr;
  std::shared_ptr<const Points> points;
  ImageAxes images;
};

/// The frames to try: the compared view, if it has as many elements as GOLDEN, and the view at the
/// `earlier` stage, if the user's options make that different.
std::vector<Frame> frames_of(Screen& screen, const Reading& reading, Stage earlier);

/// The axes longer than 1.
Shape long_axes(const Shape& shape);

/// Of a permutation's `axes`: whether it is that of a well-known layout, and words that complete
/// "TEST is GOLDEN ...".
bool is_named_order(const Shape& axes);
std::string order_phrase(const Shape& axes);

/// TEST is reshaped to `stored`, transposed by `axes` and then reversed along `flips`.
struct Reordering {
  Shape stored;
  Shape axes;
  Shape flips;
};

/// The arrangement, with one finding per flip. The caller prepends any finding for the permutation.
Arrangement undo_reordering(const Frame& frame, const Reordering& reordering);

/// Maps a sample point to its flat index in TEST, using strides that may be negative.
struct StridedLocator {
  StridedLocator(const Points& of, const Shape& steps, const Shape& flips);

  std::int64_t operator()(int point) const {
    const std::int64_t* const index = points->index(point);
    std::int64_t flat = first;
    for (std::size_t axis = 0; axis < strides.size(); ++axis) flat += index[axis] * strides[axis];
    return flat;
  }

  const Points* points;
  Shape strides;
  std::int64_t first = 0;
};

}  // namespace tensoreval::diagnosis
