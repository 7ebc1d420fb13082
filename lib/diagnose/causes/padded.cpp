// `padded`: TEST has more elements than GOLDEN, and holds it with longer axes, a pitch, or channels
// in blocks. Each way to leave the padding out is a reading.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "lib/base/parse.h"
#include "lib/diagnose/causes/causes.h"
#include "lib/diagnose/causes/margins.h"
#include "lib/diagnose/causes/reordering.h"
#include "lib/diagnose/pass.h"
#include "lib/tensor/channel_blocks.h"

namespace tensoreval::diagnosis {
namespace {

/// Buffers are aligned to a power of two up to this many elements.
constexpr std::int64_t kLargestAlignment = 256;

std::int64_t aligned(std::int64_t extent, std::int64_t alignment) {
  return divide_up(extent, alignment) * alignment;
}

/// As `axes` of a permuted finding. The identity comes first.
std::vector<Shape> likely_orders(std::size_t rank) {
  constexpr std::size_t kAnyOrderUpTo = 4;
  Shape axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  std::vector<Shape> orders = {axes};
  while (rank <= kAnyOrderUpTo && std::next_permutation(axes.begin(), axes.end())) {
    orders.push_back(axes);
  }
  return orders;
}

class Unpadder {
 public:
  Unpadder(const Suspect& suspect, const Reading& base, double unit, std::deque<Reading>& readings)
      : golden_(suspect.pair.golden.shape),
        test_(base.test.tensor()),
        base_(base),
        unit_(unit),
        readings_(readings) {
    for (int axis = 0; axis < std::ssize(golden_); ++axis)
      most_left_.push_back(most_left_by_margin(suspect, axis));
  }

  /// TEST's shape is true, and some of its axes are longer.
  void add_declared() {
    Shape declared = test_.shape;
    while (declared.size() > golden_.size() && declared[0] == 1) declared.erase(declared.begin());
    if (declared.size() > 1 && declared.size() < golden_.size()) {
      declared.insert(declared.begin(), golden_.size() - declared.size(), 1);
    }
    if (declared.size() != golden_.size()) return;
    for (const Shape& axes : likely_orders(golden_.size())) {
      add_longer_axes(declared, axes, declared.size() > 1);
    }
  }

  /// TEST is flat or misshapen, so its size has to tell which axes are longer.
  void add_undeclared() {
    if (golden_.size() < 2 || test_.rank() == std::ssize(golden_)) return;
    for (const Shape& axes : likely_orders(golden_.size())) {
      if (!std::is_sorted(axes.begin(), axes.end()) && !is_named_order(axes)) continue;
      Shape stored(golden_.size());
      for (std::size_t axis = 0; axis < axes.size(); ++axis) stored[axes[axis]] = golden_[axis];
      const std::int64_t last = stored.back();
      add_with_one_free_axis(stored, axes, stored.size());
      for (std::int64_t alignment = 2; alignment <= kLargestAlignment; alignment *= 2) {
        if (aligned(last, alignment) == stored.back()) continue;
        stored.back() = aligned(last, alignment);
        add_with_one_free_axis(stored, axes, stored.size() - 1);
      }
    }
  }

  /// The rows, planes or images of GOLDEN lie further apart than they are long.
  void add_pitches() {
    if (test_.rank() == std::ssize(golden_) && test_.rank() > 1) return;
    const std::int64_t count = test_.count();
    for (std::size_t axis = 0; axis < golden_.size(); ++axis) {
      const std::int64_t rows = extent_of_axes(golden_, 0, axis);
      const std::int64_t width = element_count(golden_) / rows;
      if (axis > 0 && golden_[axis - 1] == 1) continue;
      Shape pitches = {count / rows};
      // The last row may lack its padding, and the buffer may have room to spare.
      if (rows > 1 && base_.options.is_raw) {
        pitches.push_back((count - width) / (rows - 1));
        for (std::int64_t alignment = 2; alignment <= kLargestAlignment; alignment *= 2) {
          pitches.push_back(aligned(width, alignment));
        }
      }
      std::sort(pitches.begin(), pitches.end());
      pitches.erase(std::unique(pitches.begin(), pitches.end()), pitches.end());
      for (const std::int64_t pitch : pitches) {
        const bool fits =
            base_.options.is_raw ? (rows - 1) * pitch + width <= count : rows * pitch == count;
        if (pitch > width && fits) add_pitch(axis, rows, pitch);
      }
    }
  }

  void add_channel_blocks() {
    if (golden_.size() != 4) return;
    for (std::int64_t block = 2; block <= kLargestAlignment; block *= 2) {
      const Shape blocks = blocked_shape(golden_, block);
      if (element_count(blocks) != test_.count() || blocks[1] == 1) continue;
      Fix fix = {{.layout = Layout::nchw, .channel_block = block}};
      if (test_.shape != blocks && test_.rank() > 1) fix.test.shape = blocks;
      add(unblocked(reshaped(test_, blocks), golden_[1]), fix, 1,
          fmt::format("TEST holds GOLDEN with its {} channels in blocks of {}, the last padded.",
                      golden_[1], block));
    }
  }

 private:
  void add_with_one_free_axis(const Shape& stored, const Shape& axes, std::size_t free_axes) {
    for (std::size_t axis = 0; axis < free_axes; ++axis) {
      const std::int64_t others = element_count(stored) / stored[axis];
      Shape longer = stored;
      longer[axis] = test_.count() / others;
      // A longer first axis alone is only room to spare at the end.
      const bool is_spare_room =
          axis == 0 && free_axes == stored.size() && std::is_sorted(axes.begin(), axes.end());
      const bool is_new = longer[axis] > stored[axis] && !(is_spare_room && stored[0] == 1);
      if (is_new && test_.count() % others == 0) add_longer_axes(longer, axes, false);
    }
  }

  void add_longer_axes(const Shape& stored, const Shape& axes, bool may_have_margin) {
    const Tensor whole = permuted(reshaped(test_, stored), axes);
    if (!std::equal(golden_.begin(), golden_.end(), whole.shape.begin(), std::less_equal<>())) {
      return;
    }
    const bool is_permuted = !std::is_sorted(axes.begin(), axes.end());
    for (const Box& box : placements_of(golden_, whole.shape, may_have_margin && !is_permuted)) {
      Fix fix = {{.slice = slice_of(box, whole.shape)}};
      if (stored != test_.shape) fix.test.shape = stored;
      if (is_permuted) fix.test.permute = axes;
      const double cost = (is_permuted ? kCauseCost : 1) *
                          (box.origin == Shape(axes.size()) ? 1 : 1.1) *
                          (stored == test_.shape ? 1 : 1.01);
      Reading& reading =
          add(cropped(whole, box), fix, cost, longer_axes_sentence(whole.shape, box));
      for (std::size_t axis = 0; axis < golden_.size(); ++axis) {
        if (whole.shape[axis] > golden_[axis])
          reading.most_left = std::min(reading.most_left, most_left_[axis]);
      }
      if (is_permuted) {
        reading.findings.push_back({FindingKind::permuted,
                                    fmt::format("It is also {}.", order_phrase(axes)),
                                    {{"axes", axes}}});
      }
      if (stored != test_.shape || is_permuted || base_.options.slice) continue;
      reading.may_be_rearranged = true;
      reading.options.slice = fix.test.slice;
    }
  }

  [[nodiscard]] std::string longer_axes_sentence(const Shape& padded, const Box& box) const {
    std::vector<std::string> parts;
    for (std::size_t axis = 0; axis < padded.size(); ++axis) {
      if (padded[axis] == golden_[axis]) continue;
      const std::int64_t before = box.origin[axis];
      parts.push_back(fmt::format("axis {} padded from {} to {}{}", axis, golden_[axis],
                                  padded[axis],
                                  before > 0 ? fmt::format(" ({} in front)", before) : ""));
    }
    const bool has_alpha =
        parts.size() == 1 && golden_.size() > 2 && golden_.back() == 3 && padded.back() == 4;
    return fmt::format("TEST holds GOLDEN with {}{}.", join(parts, " and "),
                       has_alpha ? ", as by an alpha channel" : "");
  }

  /// The axes from `first_axis` on are dense, and make a row.
  void add_pitch(std::size_t first_axis, std::int64_t rows, std::int64_t pitch) {
    const std::int64_t width = element_count(golden_) / rows;
    Shape strides = dense_strides(golden_);
    for (std::size_t axis = 0; axis < first_axis; ++axis) {
      strides[axis] = strides[axis] / width * pitch;
    }
    Tensor view = reshaped(test_, {-1});
    const std::int64_t step = view.strides[0];
    view.shape = golden_;
    view.strides = strides;
    for (std::int64_t& stride : view.strides) stride *= step;

    Fix fix = {{.shape = golden_, .strides = strides}};
    if (!base_.options.is_raw) {
      fix = {{.shape = Shape{rows, pitch}, .slice = Slice{{}, {.stop = width}}},
             {.shape = Shape{rows, width}}};
    }
    if (rows == 1) {
      add(view, fix, 1.02,
          fmt::format("TEST holds GOLDEN, followed by {}.",
                      counted(test_.count() - width, "more element")));
      return;
    }
    add(view, fix, 1.03,
        fmt::format("TEST holds GOLDEN with a pitch: each run of {} elements is padded to {}.",
                    width, pitch))
        .findings.back()
        .fields.emplace_back("pitch", Number(pitch));
  }

  Reading& add(const Tensor& view, const Fix& fix, double cost, std::string message) {
    Reading& reading = readings_.emplace_back(view, unit_, true);
    reading.options = base_.options;
    reading.cost = base_.cost * kCauseCost * cost;
    reading.fix = fix.with(base_.fix);
    reading.findings = base_.findings;
    reading.findings.push_back({FindingKind::padded, std::move(message)});
    reading.most_left = kMostLeftByPadding;
    reading.may_be_rearranged = false;
    return reading;
  }

  const Shape& golden_;
  const Tensor& test_;
  const Reading& base_;
  double unit_;
  std::deque<Reading>& readings_;
  /// For each axis.
  std::vector<double> most_left_;
};

}  // namespace

void add_paddings(const Suspect& suspect, double unit, std::deque<Reading>& readings) {
  if (suspect.totals != nullptr || suspect.pair.golden.rank() == 0) return;
  const std::size_t bases = readings.size();
  for (std::size_t base = 0; base < bases; ++base) {
    if (readings[base].test.tensor().count() <= suspect.pair.golden.count()) continue;
    Unpadder unpadder(suspect, readings[base], unit, readings);
    unpadder.add_declared();
    unpadder.add_undeclared();
    unpadder.add_pitches();
    unpadder.add_channel_blocks();
  }
}

}  // namespace tensoreval::diagnosis
