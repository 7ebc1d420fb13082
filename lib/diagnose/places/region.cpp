// `region`: the wrong elements fill a few boxes or stripes, and what TEST holds there.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "lib/diagnose/places/marks.h"
#include "lib/diagnose/places/places.h"
#include "lib/diagnose/wording.h"

namespace tensoreval::diagnosis {
namespace {

struct Content {
  std::string kind = "other";
  /// Completes "TEST ...", and a guess at how that came about.
  std::string phrase = "is wrong";
  const char* guess = nullptr;
  std::vector<std::pair<std::string, Finding::Field>> fields = {};
};

/// `points` are flat indices of the grid.
Content content_at(const Marks& marks, const Shape& points, const Suspect& suspect) {
  const double first = marks.test[points.front()];
  const double largest = suspect.totals->state.max_abs_golden;
  std::int64_t alike = 0;
  std::int64_t wild = 0;
  cpu::PairSums sums;
  for (const std::int64_t point : points) {
    const double golden = marks.golden[point];
    const double test = marks.test[point];
    alike += test == first || (std::isnan(test) && std::isnan(first)) ? 1 : 0;
    wild += std::isfinite(golden) && !(std::abs(test) <= 8 * largest) ? 1 : 0;
    if (std::isfinite(golden + test)) sums.add(golden, test - golden);
  }
  if (alike == std::ssize(points)) {
    if (first == 0) return {"zero", "is zero", "not written"};
    return {"constant",
            "is " + (std::isnan(first) ? "NaN" : fmt::format("{:.6g}", first)),
            "not written",
            {{"value", Number(first)}}};
  }
  const double slope = sums.gd / sums.gg;
  const double left = sums.dd - slope * sums.gd;
  if (sums.n == static_cast<double>(points.size()) &&
      left <= 0.01 * sums.gg * std::min(slope * slope, (1 + slope) * (1 + slope))) {
    const std::string factor = fmt::format("{:.3g}", 1 + slope);
    return {"multiple",
            fmt::format("is {} times GOLDEN", factor),
            factor == "2" ? "added twice" : nullptr,
            {{"factor", Number(to_real(factor).value_or(1 + slope))}}};
  }
  if (10 * wild >= std::ssize(points)) return {"garbage", "holds garbage", "not initialised"};
  return {};
}

Finding region_finding(std::vector<std::pair<std::string, Finding::Field>> fields,
                       const Content& content, const std::string& where,
                       const std::string& comment) {
  fields.emplace_back("holds", content.kind);
  fields.insert(fields.end(), content.fields.begin(), content.fields.end());
  return {FindingKind::region, fmt::format("TEST {} {}{}.", content.phrase, where, comment),
          std::move(fields)};
}

std::string span_phrase(const char* noun, std::int64_t first, std::int64_t count) {
  if (count == 1) return fmt::format("{} {}", noun, first);
  return fmt::format("{}s {} to {}", noun, first, first + count - 1);
}

/// "rows 64 to 95 of columns 0 to 31" in a matrix, and else "[0, :, 64:96]".
std::string box_phrase(const Box& box, const Shape& shape) {
  if (shape.size() == 1) return span_phrase("element", box.origin[0], box.extent[0]);
  std::vector<std::string> parts;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t first = box.origin[axis];
    const std::int64_t count = box.extent[axis];
    if (shape.size() == 2) {
      if (count < shape[axis])
        parts.push_back(span_phrase(axis > 0 ? "column" : "row", first, count));
    } else if (count == 1) {
      parts.push_back(std::to_string(first));
    } else {
      parts.push_back(count == shape[axis] ? ":" : fmt::format("{}:{}", first, first + count));
    }
  }
  return shape.size() == 2 ? join(parts, " of ") : "[" + join(parts, ", ") + "]";
}

/// The axes of which some box takes only a part.
std::vector<std::size_t> cut_axes(const std::vector<Box>& boxes, const Shape& shape) {
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto is_cut = [&](const Box& box) { return box.extent[axis] < shape[axis]; };
    if (std::any_of(boxes.begin(), boxes.end(), is_cut)) axes.push_back(axis);
  }
  return axes;
}

std::string boxes_phrase(const std::vector<Box>& boxes, const Shape& shape) {
  constexpr std::size_t kMostListed = 3;
  const std::vector<std::size_t> axes = cut_axes(boxes, shape);
  if (axes.size() == 1 && shape.size() > 1 && (shape.size() > 2 || boxes.size() > 1)) {
    Shape indices;
    for (const Box& box : boxes) {
      for (std::int64_t i = 0; i < box.extent[axes[0]]; ++i) {
        indices.push_back(box.origin[axes[0]] + i);
      }
    }
    return fmt::format("at {} of axis {}", indices_phrase(indices), axes[0]);
  }
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < std::min(boxes.size(), kMostListed); ++i) {
    parts.push_back("in " + box_phrase(boxes[i], shape));
  }
  if (boxes.size() > kMostListed) {
    parts.push_back("in " + counted(std::ssize(boxes) - kMostListed, "more place"));
  }
  const std::string last = parts.back();
  parts.pop_back();
  return parts.empty() ? last : fmt::format("{}, and {}", join(parts, ", "), last);
}

/// The sides of the boxes along the axes that they cut, if all are alike and lie on a grid of their
/// own size; else none.
Shape tile_sides(const std::vector<Box>& boxes, const Shape& shape) {
  Shape sides;
  for (const std::size_t axis : cut_axes(boxes, shape)) {
    const std::int64_t side = boxes.front().extent[axis];
    const auto is_tile = [&](const Box& box) {
      return box.extent[axis] == side && box.origin[axis] % side == 0;
    };
    if (!std::all_of(boxes.begin(), boxes.end(), is_tile)) return {};
    if (side > 1) sides.push_back(side);
  }
  return sides;
}

std::string guess_comment(const char* guess) {
  return guess != nullptr ? fmt::format(", as if {}", guess) : "";
}

/// ": one 32 x 32 tile was not written"
std::string tile_comment(std::size_t tiles, const Shape& sides, const char* guess) {
  const std::string size = join_integers(sides, " x ");
  const std::string what = tiles == 1 ? fmt::format(": one {} tile", size)
                                      : fmt::format(": {} tiles of {}", tiles, size);
  return guess != nullptr ? fmt::format("{} {} {}", what, tiles == 1 ? "was" : "were", guess)
                          : what;
}

/// Whether the region's error is more than the rest's, and not only large beside small values.
/// Zeros also stand out if TEST has smaller values elsewhere, since rounding did not make them.
bool stands_out(const Marks& marks, const Shape& points, std::uint8_t threshold, bool are_zeros) {
  constexpr double kTimesLouder = 16;
  const auto square_at = [&](std::int64_t point) {
    const double error = marks.test[point] - marks.golden[point];
    return std::isfinite(error) ? error * error : HUGE_VAL;
  };
  double inside = 0;
  double largest = 0;
  for (const std::int64_t point : points) {
    inside += square_at(point) / static_cast<double>(points.size());
    largest = std::max(largest, std::abs(marks.golden[point]));
  }
  double outside = 0;
  double right = 0;
  for (std::int64_t point = 0; point < std::ssize(marks.sizes); ++point) {
    if (marks.sizes[point] == 0 || marks.sizes[point] > threshold) continue;
    if (are_zeros && marks.test[point] != 0 && std::abs(marks.test[point]) < largest) return true;
    outside += square_at(point);
    ++right;
  }
  return inside * right >= kTimesLouder * outside;
}

/// What TEST has at the wrong elements for which `is_inside` holds; empty unless they stand out.
template <class IsInside>
std::optional<Content> content_of(const Suspect& suspect, const Marks& marks,
                                  std::uint8_t threshold, const IsInside& is_inside) {
  constexpr std::int64_t kEnough = 4096;
  Shape points;
  const auto is_wrong = [&](std::uint8_t size) { return size > threshold; };
  const std::int64_t step =
      std::count_if(marks.sizes.begin(), marks.sizes.end(), is_wrong) / kEnough | 1;
  for (std::int64_t point = 0, seen = 0; point < std::ssize(marks.sizes); ++point) {
    if (!is_wrong(marks.sizes[point]) || seen++ % step != 0) continue;
    if (is_inside(unravel(point, marks.shape))) points.push_back(point);
  }
  if (points.empty()) return std::nullopt;
  Content content = content_at(marks, points, suspect);
  if (!stands_out(marks, points, threshold, content.kind == "zero")) return std::nullopt;
  return content;
}

std::optional<Finding> striped_region(const Suspect& suspect, const Marks& marks,
                                      std::uint8_t threshold) {
  const MarkProfiles profiles = marks.profiles(Box::whole(marks.shape), threshold);
  for (std::size_t axis = 0; axis < profiles.size(); ++axis) {
    const std::optional<Stripes> stripes =
        marks.can_show_stripes(axis) ? stripes_in(profiles[axis]) : std::nullopt;
    if (!stripes) continue;
    const std::optional<Content> content = content_of(
        suspect, marks, threshold, [&](const Shape& index) { return stripes->holds(index[axis]); });
    if (!content) continue;

    const std::int64_t phase = (stripes->phase + origin_along(suspect, axis)) % stripes->period;
    return region_finding(
        {{"axis", Number(axis)},
         {"period", Number(stripes->period)},
         {"phase", Number(phase)},
         {"block", Number(stripes->width)}},
        *content,
        fmt::format("at {} of every {} along axis {}",
                    span_phrase("position", phase, stripes->width), stripes->period, axis),
        guess_comment(content->guess));
  }
  return std::nullopt;
}

bool contains(const Box& box, const Shape& index) {
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    const std::int64_t within = index[axis] - box.origin[axis];
    if (within < 0 || within >= box.extent[axis]) return false;
  }
  return true;
}

std::optional<Finding> boxed_region(const Suspect& suspect, const Marks& marks,
                                    std::uint8_t threshold) {
  const std::vector<Box> on_grid = wrong_boxes(marks, threshold);
  if (on_grid.empty() || marks.is_for_stripes) return std::nullopt;
  std::vector<Box> boxes;
  Shape bounds;
  for (const Box& found : on_grid) {
    std::optional<Box> box = marks.in_pair(found);
    if (!box) return std::nullopt;
    for (std::size_t axis = 0; axis < box->origin.size(); ++axis) {
      box->origin[axis] += origin_along(suspect, axis);
      bounds.insert(bounds.end(), {box->origin[axis], box->origin[axis] + box->extent[axis]});
    }
    boxes.push_back(std::move(*box));
  }
  const std::optional<Content> content =
      content_of(suspect, marks, threshold, [&](const Shape& index) {
        return std::any_of(on_grid.begin(), on_grid.end(),
                           [&](const Box& box) { return contains(box, index); });
      });
  if (!content) return std::nullopt;

  const Shape& shape = suspect.whole_shape;
  const Shape sides = tile_sides(boxes, shape);
  // Many unlike boxes, or ones that take most of the tensor, only outline an error that fades out.
  std::int64_t covered = 0;
  for (const Box& box : boxes) covered += box.count();
  const bool is_ragged = sides.empty() && cut_axes(boxes, shape).size() > 1 &&
                         (boxes.size() > 3 || 2 * covered > suspect.pair.golden.count());
  if (is_ragged && (content->kind == "other" || content->kind == "garbage")) return std::nullopt;
  return region_finding({{"boxes", bounds}}, *content, boxes_phrase(boxes, shape),
                        sides.size() == 2 ? tile_comment(boxes.size(), sides, content->guess)
                                          : guess_comment(content->guess));
}

}  // namespace

std::optional<Finding> find_region(const Suspect& suspect, const Survey& found) {
  if (suspect.whole_shape.empty()) return std::nullopt;
  const std::optional<Marks> marks = mark_errors(suspect, found);
  if (!marks) return std::nullopt;
  for (const std::uint8_t threshold : marks->thresholds) {
    if (auto finding = striped_region(suspect, *marks, threshold)) return finding;
    if (auto finding = boxed_region(suspect, *marks, threshold)) return finding;
  }
  return std::nullopt;
}

}  // namespace tensoreval::diagnosis
