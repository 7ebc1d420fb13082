#include "lib/diagnose/causes/reordering.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "lib/base/parse.h"
#include "lib/diagnose/wording.h"

namespace tensoreval::diagnosis {
namespace {

bool is_same_view(const Tensor& left, const Tensor& right) {
  return left.shape == right.shape && left.strides == right.strides && left.offset == right.offset;
}

/// The slice with exactly one item for each axis; empty if it adds axes.
std::optional<Slice> item_per_axis(const std::optional<Slice>& given, std::size_t rank) {
  const Slice slice = given.value_or(Slice());
  Slice items;
  for (const SliceItem& item : slice) {
    if (item.kind == SliceItem::Kind::new_axis) return std::nullopt;
    if (item.kind == SliceItem::Kind::ellipsis) {
      items.resize(items.size() + rank + 1 - slice.size());
    } else {
      items.push_back(item);
    }
  }
  items.resize(rank);
  return items;
}

/// An item that selects the same elements in reverse order or, if `mirrored`, the elements that
/// `item` would select from the reversed axis.
SliceItem turned_item(const SliceItem& item, std::int64_t extent, bool mirrored) {
  const Tensor taken = sliced(dense_tensor(nullptr, DType::u8, {extent}), {item});
  const std::int64_t count = taken.count();
  const std::int64_t start =
      mirrored ? extent - 1 - taken.offset : taken.offset + (count - 1) * item.step;
  if (item.kind == SliceItem::Kind::index) return {.kind = item.kind, .start = start};
  SliceItem turned = {.step = -item.step};
  const std::int64_t stop = start + (count - 1) * turned.step + (turned.step > 0 ? 1 : -1);
  if (start != (turned.step > 0 ? 0 : extent - 1)) turned.start = start;
  if (stop >= 0 && stop < extent) turned.stop = stop;
  return turned;
}

Slice shortest_slice(Slice items) {
  const auto takes_all = [](const SliceItem& item) {
    return item.kind == SliceItem::Kind::range && !item.start && !item.stop && item.step == 1;
  };
  while (items.size() > 1 && takes_all(items.back())) items.pop_back();
  return items;
}

/// A fix's --permute and --slice replace the user's, so they must be composed with the user's.
std::optional<Fix> fix_for(const Frame& frame, const Reordering& change) {
  const TestReading& given = frame.reading->options;
  const bool is_permuted = !std::is_sorted(change.axes.begin(), change.axes.end());
  const bool is_reshaped = change.stored != frame.source->tensor().shape;
  const bool is_stored = is_same_view(given.stored, frame.source->tensor());
  if (is_reshaped && !is_stored) return std::nullopt;

  Fix fix;
  Shape shape = is_stored ? change.stored : given.unsliced.shape;
  std::optional<Slice> items = item_per_axis(given.slice, shape.size());
  if (!items) return std::nullopt;
  // Maps each axis of the frame to its axis before slicing, since integer indices drop axes.
  Shape behind;
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    const bool is_dropped = (*items)[axis].kind == SliceItem::Kind::index;
    if (frame.stage != Stage::compared || !is_dropped) behind.push_back(axis);
  }
  if (behind.size() != change.axes.size()) return std::nullopt;

  if (is_reshaped) fix.test.shape = change.stored;
  Shape order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  const Shape order_before = frame.stage == Stage::stored ? order : given.permute.value_or(order);
  const Shape shape_before = shape;
  const Slice items_before = *items;
  order = order_before;
  for (std::size_t axis = 0; axis < behind.size(); ++axis) {
    const std::int64_t from = behind[change.axes[axis]];
    order[behind[axis]] = order_before[from];
    shape[behind[axis]] = shape_before[from];
    if (frame.stage == Stage::compared) (*items)[behind[axis]] = items_before[from];
  }
  if (is_permuted || (frame.stage == Stage::stored && given.permute)) {
    fix.test.permute = order;
  }
  for (const std::int64_t flip : change.flips) {
    SliceItem& item = (*items)[behind[flip]];
    item = turned_item(item, shape[behind[flip]], frame.stage != Stage::compared);
  }
  if (slice_text(*items) != slice_text(items_before)) {
    fix.test.slice = shortest_slice(*items);
  }
  return fix;
}

Finding flipped_along(const Frame& frame, std::int64_t axis) {
  const Shape& shape = frame.points->shape;
  std::string phrase = fmt::format("reversed along axis {}", axis);
  switch (letter_of_axis(shape, frame.images, static_cast<int>(axis))) {
    case 'c':
      phrase = fmt::format("with its channels reversed (axis {}{})", axis,
                           shape[axis] == 3 ? ": BGR for RGB" : "");
      break;
    case 'h': phrase = fmt::format("upside down (axis {})", axis); break;
    case 'w': phrase = fmt::format("mirrored left to right (axis {})", axis); break;
    default: break;
  }
  return {FindingKind::flipped, phrase, {{"axis", Number(axis)}}, {}};
}

}  // namespace

std::vector<Frame> frames_of(Screen& screen, const Reading& reading, Stage earlier) {
  const Points& sampled = screen.sample().points;
  const std::int64_t count = element_count(sampled.shape);
  // The sample outlives every frame, so this pointer need not own it.
  const std::shared_ptr<const Points> points(std::shared_ptr<void>(), &sampled);
  std::vector<Frame> frames;
  if (reading.test.tensor().count() == count) {
    frames.push_back({Stage::compared, &reading, &reading.test, points, screen.images()});
  }
  const TestReading& options = reading.options;
  const Tensor& whole = earlier == Stage::stored ? options.stored : options.unsliced;
  const bool is_cut = !reading.unsliced_points.empty();
  if (is_same_view(whole, reading.test.tensor()) || (!is_cut && whole.count() != count)) {
    return frames;
  }
  frames.push_back({earlier, &reading, &screen.elements_of(whole), points, screen.images()});
  if (is_cut) {
    frames.back().points =
        std::make_shared<Points>(Points::at(options.unsliced.shape, reading.unsliced_points));
  }
  return frames;
}

Shape long_axes(const Shape& shape) {
  Shape axes;
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] > 1) axes.push_back(axis);
  }
  return axes;
}

Arrangement undo_reordering(const Frame& frame, const Reordering& reordering) {
  Arrangement arrangement = {.fix = fix_for(frame, reordering)};
  for (const std::int64_t axis : reordering.flips) {
    arrangement.findings.push_back(flipped_along(frame, axis));
  }
  if (frame.stage != Stage::compared) return arrangement;
  const Shape declared = frame.source->tensor().shape;
  arrangement.undo = [=](const TensorPair& pair) -> std::optional<TensorPair> {
    Tensor test = pair.test;
    if (reordering.stored != declared) {
      if (test.shape != declared) return std::nullopt;
      test = reshaped(test, reordering.stored);
    }
    test = permuted(test, reordering.axes);
    for (const std::int64_t axis : reordering.flips) test = flipped(test, static_cast<int>(axis));
    if (test.count() != pair.golden.count()) return std::nullopt;
    return TensorPair{reshaped(pair.golden, test.shape), test};
  };
  return arrangement;
}

StridedLocator::StridedLocator(const Points& of, const Shape& steps, const Shape& flips)
    : points(&of), strides(steps) {
  for (const std::int64_t axis : flips) {
    first += (of.shape[axis] - 1) * strides[axis];
    strides[axis] = -strides[axis];
  }
}

}  // namespace tensoreval::diagnosis
