// `permuted`: TEST's elements are stored with the axes in another order, whatever shape it
// declares.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "lib/base/parse.h"
#include "lib/diagnose/causes/causes.h"
#include "lib/diagnose/causes/reordering.h"

namespace tensoreval::diagnosis {
namespace {

/// Limits on the number of axes longer than 1. Above the first, only swaps and moves of axes are
/// tried instead of all permutations; above the second, permutations are not combined with flips.
constexpr std::size_t kAxesInAnyOrder = 6;
constexpr std::size_t kAxesWithFlips = 4;

struct NamedOrder {
  Shape axes;
  const char* phrase;
};

const std::array<NamedOrder, 6>& named_orders() {
  static const std::array<NamedOrder, 6> orders = {{{{1, 0}, "transposed"},
                                                    {{0, 3, 1, 2}, "in NHWC order"},
                                                    {{0, 2, 3, 1}, "in NCHW order"},
                                                    {{2, 0, 1}, "in HWC order"},
                                                    {{1, 2, 0}, "in CHW order"},
                                                    {{0, 4, 1, 2, 3}, "in NDHWC order"}}};
  return orders;
}

/// The long axes of `shape` in the order in which `axes` says that they are stored.
Shape stored_order(const Shape& shape, const Shape& axes) {
  Shape order = long_axes(shape);
  std::sort(order.begin(), order.end(), [&](auto a, auto b) { return axes[a] < axes[b]; });
  return order;
}

/// Extends `order`, which lists the axes longer than 1, to a full permutation. Axes of size 1 go
/// where TEST's declared shape has them, else where a well-known layout does, else they stay.
Shape axes_for(const Shape& shape, const Shape& order, const Shape& declared) {
  Shape extents;
  for (const std::int64_t axis : order) extents.push_back(shape[axis]);
  const bool is_declared = declared.size() == shape.size() && squeezed(declared) == extents;
  if (!is_declared && !std::is_sorted(order.begin(), order.end())) {
    for (const NamedOrder& named : named_orders()) {
      if (named.axes.size() == shape.size() && stored_order(shape, named.axes) == order) {
        return named.axes;
      }
    }
  }
  const Shape& slots = is_declared ? declared : shape;
  Shape axes(shape.size());
  auto next_long = order.begin();
  std::size_t next_unit = 0;
  for (std::int64_t slot = 0; slot < std::ssize(slots); ++slot) {
    if (slots[slot] > 1) {
      axes[*next_long++] = slot;
      continue;
    }
    while (shape[next_unit] > 1) ++next_unit;
    axes[next_unit++] = slot;
  }
  return axes;
}

Arrangement describe_order(const Frame& frame, const Shape& order, const Shape& flips) {
  const Shape& shape = frame.points->shape;
  const Shape axes = axes_for(shape, order, frame.source->tensor().shape);
  Shape stored(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) stored[axes[axis]] = shape[axis];
  Arrangement arrangement = undo_reordering(frame, {stored, axes, flips});
  const bool undoes_options = frame.stage == Stage::stored;
  if (undoes_options || !std::is_sorted(axes.begin(), axes.end())) {
    arrangement.findings.insert(arrangement.findings.begin(),
                                {FindingKind::permuted, order_phrase(axes), {{"axes", axes}}, {}});
  }
  arrangement.log_choices = std::log(std::tgamma(std::min(order.size(), kAxesInAnyOrder) + 1));
  return arrangement;
}

void offer_order(Screen& screen, const Frame& frame, const Shape& order) {
  const Shape& shape = frame.points->shape;
  const Shape& declared = frame.source->tensor().shape;
  const bool is_in_order = std::is_sorted(order.begin(), order.end());
  if (is_in_order && frame.stage == Stage::compared && declared == shape) return;

  Shape strides(shape.size());
  std::int64_t stride = 1;
  for (std::size_t slot = order.size(); slot-- > 0; stride *= shape[order[slot]]) {
    strides[order[slot]] = stride;
  }
  // If the user's options already reordered TEST, prefer to report its order in the file.
  double cost = frame.stage == Stage::stored ? kCauseCost : kCauseCost * 1.02;
  if (is_in_order && frame.stage == Stage::compared) cost = 1;
  const auto offer = [&](const Shape& flips, double with_flips) {
    screen.offer(*frame.reading, *frame.source, with_flips,
                 StridedLocator(*frame.points, strides, flips),
                 [frame, order, flips] { return describe_order(frame, order, flips); });
  };
  offer({}, cost);
  if (order.size() > kAxesWithFlips) return;
  for (const std::int64_t axis : order) offer({axis}, cost * kCauseCost * 1.02);
}

void offer_swaps_and_moves(Screen& screen, const Frame& frame, const Shape& axes) {
  offer_order(screen, frame, axes);
  offer_order(screen, frame, Shape(axes.rbegin(), axes.rend()));
  for (std::int64_t first = 0; first < std::ssize(axes); ++first) {
    for (std::int64_t last = first + 1; last < std::ssize(axes); ++last) {
      Shape order = axes;
      std::swap(order[first], order[last]);
      offer_order(screen, frame, order);
      for (std::int64_t middle = first + 1; middle <= last && last > first + 1; ++middle) {
        order = axes;
        std::rotate(order.begin() + first, order.begin() + middle, order.begin() + last + 1);
        offer_order(screen, frame, order);
      }
    }
  }
}

}  // namespace

bool is_named_order(const Shape& axes) {
  return std::any_of(named_orders().begin(), named_orders().end(),
                     [&](const NamedOrder& order) { return order.axes == axes; });
}

std::string order_phrase(const Shape& axes) {
  for (const NamedOrder& order : named_orders()) {
    if (order.axes == axes) return order.phrase;
  }
  Shape moved;
  Shape stored(axes.size());
  for (std::int64_t axis = 0; axis < std::ssize(axes); ++axis) {
    if (axes[axis] != axis) moved.push_back(axis);
    stored[axes[axis]] = axis;
  }
  if (moved.empty()) return "as it is stored, before any reordering";
  if (std::is_sorted(axes.rbegin(), axes.rend())) return "in Fortran order, with its axes reversed";
  if (moved.size() == 2) return fmt::format("with axes {} and {} swapped", moved[0], moved[1]);
  return fmt::format("with its axes in the order {}", join_integers(stored));
}

void offer_permuted(Screen& screen, const Reading& reading) {
  for (const Frame& frame : frames_of(screen, reading, Stage::stored)) {
    Shape order = long_axes(frame.points->shape);
    if (order.size() > kAxesInAnyOrder) {
      offer_swaps_and_moves(screen, frame, order);
      continue;
    }
    do {
      offer_order(screen, frame, order);
    } while (std::next_permutation(order.begin(), order.end()));
  }
}

}  // namespace tensoreval::diagnosis
