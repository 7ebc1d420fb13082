// `shifted`: TEST's elements are displaced by a few positions, in flat order or along axes.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "lib/base/parse.h"
#include "lib/diagnose/causes/causes.h"
#include "lib/diagnose/causes/reordering.h"
#include "lib/diagnose/pass.h"
#include "lib/diagnose/wording.h"

namespace tensoreval::diagnosis {
namespace {

constexpr std::int64_t kFarthestFlatShift = 4096;
constexpr std::int64_t kFarthestAxisShift = 8;
/// The limit for a shift along several axes at once.
constexpr std::int64_t kFarthestJointShift = 3;
constexpr double kShiftCost = 1.25 * kCauseCost;

/// The elements of GOLDEN whose shifted position is still inside TEST.
Box overlap_of(const Shape& golden, const Shape& test, const Shape& shift) {
  Box box = Box::whole(golden);
  for (std::size_t axis = 0; axis < golden.size(); ++axis) {
    box.origin[axis] = std::max<std::int64_t>(-shift[axis], 0);
    box.extent[axis] = std::max<std::int64_t>(
        std::min(golden[axis], test[axis] - shift[axis]) - box.origin[axis], 0);
  }
  return box;
}

std::optional<TensorPair> overlapping_parts(const TensorPair& pair, const Shape& shift) {
  const Box box = overlap_of(pair.golden.shape, pair.test.shape, shift);
  if (2 * box.count() < pair.golden.count()) return std::nullopt;
  Box moved = box;
  for (std::size_t axis = 0; axis < shift.size(); ++axis) moved.origin[axis] += shift[axis];
  return TensorPair{cropped(pair.golden, box), cropped(pair.test, moved)};
}

/// Maps a sample point to its shifted flat index in TEST, or -1 if that is out of bounds. `indices`
/// holds the points' multi-dimensional or flat indices, to match `by`.
struct Shift {
  const std::int64_t* indices;
  Shape extents;  ///< TEST's shape.
  Shape by;

  [[nodiscard]] std::int64_t moved(int point, std::int64_t direction) const {
    std::int64_t flat = 0;
    for (std::size_t axis = 0; axis < by.size(); ++axis) {
      const std::int64_t index = indices[point * by.size() + axis] + direction * by[axis];
      if (index < 0 || index >= extents[axis]) return -1;
      flat = flat * extents[axis] + index;
    }
    return flat;
  }
  std::int64_t operator()(int point) const { return moved(point, 1); }
};

/// The unshifted error without the edges that the shift drops. The shift must beat this, or it
/// would seem to explain any error that lies at the edges.
double error_away_from_edges(const Screen& screen, const Elements& test, const Shift& shift) {
  std::vector<double> inner = screen.compared();
  // Tensors of unequal shapes were not compared, so it is their plain overlap that counts.
  const bool was_compared = test.tensor().shape == screen.sample().points.shape;
  for (int point = 0; point < std::ssize(inner); ++point) {
    if (shift.moved(point, 1) < 0 || shift.moved(point, -1) < 0) {
      inner[point] = std::numeric_limits<double>::quiet_NaN();
    } else if (!was_compared) {
      inner[point] = test.at(shift.moved(point, 0));
    }
  }
  const SampledValues pairs(screen.sample(), inner);
  return pairs.size() >= 4 && pairs.energy > 0 ? pairs.relative(pairs.error) : HUGE_VAL;
}

Finding shifted_by(const Shape& by, bool is_flat) {
  if (is_flat) {
    std::string phrase = fmt::format("moved {} by {}: test[i {} {}] is golden[i] in flat order",
                                     by[0] > 0 ? "on" : "back", counted(std::abs(by[0]), "element"),
                                     by[0] > 0 ? '+' : '-', std::abs(by[0]));
    return {FindingKind::shifted, phrase, {{"elements", Number(by[0])}}, {}};
  }
  std::vector<std::string> moves;
  for (std::size_t axis = 0; axis < by.size(); ++axis) {
    if (by[axis] != 0) moves.push_back(fmt::format("{:+} along axis {}", by[axis], axis));
  }
  return {FindingKind::shifted, "moved by " + join(moves, " and "), {{"axes", by}}, {}};
}

void offer_shift(Screen& screen, const Reading& reading, const Shape& by, bool is_flat) {
  const Points& points = screen.sample().points;
  const Tensor& test = reading.test.tensor();
  const std::int64_t count = element_count(points.shape);
  const Shift shift = is_flat ? Shift{points.flat.data(), {test.count()}, by}
                              : Shift{points.indices.data(), test.shape, by};
  const double overlap =
      static_cast<double>(
          overlap_of(is_flat ? Shape{count} : points.shape, shift.extents, by).count()) /
      static_cast<double>(count);
  if (overlap < 0.5) return;
  // If several shifts fit equally well, as on periodic data, prefer the largest overlap.
  const double cost = kShiftCost * (is_flat ? 1 : 1.1) / overlap;
  screen.offer(reading, reading.test, cost, shift, [=, &screen, &reading] {
    const auto undo = [offsets = shift.by, is_flat](const TensorPair& pair) {
      return overlapping_parts(
          is_flat ? TensorPair{reshaped(pair.golden, {-1}), reshaped(pair.test, {-1})} : pair,
          offsets);
    };
    return Arrangement{.findings = {shifted_by(shift.by, is_flat)},
                       .undo = undo,
                       .overlap = overlap,
                       .baseline = error_away_from_edges(screen, reading.test, shift),
                       .log_choices = std::log(std::min(count, 2 * kFarthestFlatShift))};
  });
}

struct FlatShift {
  std::int64_t by = 0;
  double squares = 0;
  double allowed = 0;
};

/// Scores the remaining shifts against one probe and drops those that fail. While there are many,
/// TEST is read in a single run.
void weigh_flat_shifts(const Elements& test, const Probe& probe, std::int64_t flat,
                       std::vector<FlatShift>& shifts) {
  constexpr std::size_t kWorthARun = 32;
  const std::int64_t first = std::max<std::int64_t>(flat + shifts.front().by, 0);
  const std::int64_t end = std::min(flat + shifts.back().by + 1, test.tensor().count());
  if (first >= end) return;
  const std::vector<double> run =
      shifts.size() >= kWorthARun ? test.run(first, end - first) : std::vector<double>();
  std::size_t kept = 0;
  for (FlatShift shift : shifts) {
    if (const std::int64_t at = flat + shift.by; at >= first && at < end) {
      const double error = (run.empty() ? test.at(at) : run[at - first]) - probe.golden;
      // A NaN counts against a shift, but it takes several to rule it out.
      shift.squares += std::isfinite(error) ? error * error : 1.5 * probe.allowance;
      shift.allowed += probe.allowance;
    }
    shifts[kept] = shift;
    kept += shift.squares <= shift.allowed + probe.allowance ? 1 : 0;
  }
  shifts.resize(kept);
}

void offer_flat_shifts(Screen& screen, const Reading& reading) {
  constexpr std::ptrdiff_t kOffered = 8;
  const Points& points = screen.sample().points;
  const std::int64_t count = element_count(points.shape);
  const Tensor& test = reading.test.tensor();
  if (test.shape != points.shape &&
      (test.rank() != 1 || std::abs(test.count() - count) > kFarthestFlatShift)) {
    return;
  }
  const std::int64_t back = std::min(kFarthestFlatShift, count / 2);
  const std::int64_t on = std::min(kFarthestFlatShift, test.count() - (count + 1) / 2);
  std::vector<FlatShift> shifts;
  shifts.reserve(back + std::max<std::int64_t>(on, 0));
  for (std::int64_t by = -back; by <= on; ++by) {
    // Short shifts go straight to the screen, which also detects them when the values are scaled.
    if (std::abs(by) > kFarthestAxisShift) {
      shifts.push_back({by});
    } else if (by != 0) {
      offer_shift(screen, reading, {by}, true);
    }
  }
  for (const Probe& probe : screen.probes()) {
    if (shifts.empty()) return;
    weigh_flat_shifts(reading.test, probe, points.flat[probe.point], shifts);
  }
  std::erase_if(shifts, [](const FlatShift& shift) { return !(shift.allowed > 0); });
  const auto rank_of_shift = [](const FlatShift& shift) {
    return std::tuple(shift.squares / shift.allowed, std::abs(shift.by), shift.by);
  };
  const auto end = shifts.begin() + std::min(kOffered, std::ssize(shifts));
  std::partial_sort(shifts.begin(), end, shifts.end(), [&](const auto& a, const auto& b) {
    return rank_of_shift(a) < rank_of_shift(b);
  });
  for (auto shift = shifts.begin(); shift != end; ++shift) {
    offer_shift(screen, reading, {shift->by}, true);
  }
}

/// Tries shifts along one axis, along two nearby axes, and equal shifts along three adjacent axes.
void offer_axis_shifts(Screen& screen, const Reading& reading) {
  const Shape& shape = screen.sample().points.shape;
  const Shape axes = long_axes(shape);
  if (axes.size() < 2 || reading.test.tensor().shape.size() != shape.size()) return;
  const auto offer_with_later_axes = [&](std::size_t first, const Shape& alone) {
    Shape alike = alone;
    for (std::size_t second = first + 1; second < std::min(first + 3, axes.size()); ++second) {
      Shape both = alone;
      std::int64_t& by = both[axes[second]];
      for (by = -kFarthestJointShift; by <= kFarthestJointShift; ++by) {
        if (by != 0) offer_shift(screen, reading, both, false);
      }
      alike[axes[second]] = alone[axes[first]];
      if (second > first + 1) offer_shift(screen, reading, alike, false);
    }
  };
  for (std::size_t first = 0; first < axes.size(); ++first) {
    Shape alone(shape.size());
    std::int64_t& by = alone[axes[first]];
    for (by = -kFarthestAxisShift; by <= kFarthestAxisShift; ++by) {
      if (by == 0) continue;
      offer_shift(screen, reading, alone, false);
      if (std::abs(by) <= kFarthestJointShift) offer_with_later_axes(first, alone);
    }
  }
}

}  // namespace

void offer_shifted(Screen& screen, const Reading& reading) {
  offer_flat_shifts(screen, reading);
  offer_axis_shifts(screen, reading);
}

}  // namespace tensoreval::diagnosis
