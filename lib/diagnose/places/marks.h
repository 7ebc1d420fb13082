// Which elements are wrong, on a grid of positions that stands for the whole pair.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lib/diagnose/places/survey.h"

namespace tensoreval::diagnosis {

/// Of some elements, how many are wrong, and how many could be: a zero on both sides says nothing.
struct MarkCount {
  std::int64_t wrong = 0;
  std::int64_t telling = 0;

  void merge(const MarkCount& other) { *this = {wrong + other.wrong, telling + other.telling}; }
  [[nodiscard]] double density() const {
    return telling > 0 ? static_cast<double>(wrong) / static_cast<double>(telling) : 0;
  }
};

/// For each axis, a count for each position.
using MarkProfiles = std::vector<std::vector<MarkCount>>;

/// Along an axis, `width` positions from `phase` on in every `period`.
struct Stripes {
  std::int64_t period = 0;
  std::int64_t phase = 0;
  std::int64_t width = 1;

  [[nodiscard]] bool holds(std::int64_t position) const {
    return (position + period - phase) % period < width;
  }
};

/// Stripes that repeat at least three times, are mostly wrong, and hold nearly all that is.
std::optional<Stripes> stripes_in(const std::vector<MarkCount>& profile);

struct Marks {
  /// Of the grid. It is the pair's, unless that is large.
  Shape shape;
  /// Set if the grid is a window of the pair.
  Shape origin;
  /// Set if the grid skips positions. For each axis, those of the pair that it has and then the end
  /// of the last; and whether the error changes at each of them.
  std::vector<Shape> positions;
  std::vector<std::vector<bool>> is_edge;
  /// Whether it is only the start of a pattern that goes on.
  bool is_for_stripes = false;

  std::vector<double> golden;
  std::vector<double> test;
  /// The error relative to the values of its row and column, in octaves; 0 where both are zero.
  std::vector<std::uint8_t> sizes;
  /// The sizes above which an element may be called wrong, the likeliest first.
  std::vector<std::uint8_t> thresholds;

  [[nodiscard]] MarkProfiles profiles(const Box& box, std::uint8_t threshold) const;
  [[nodiscard]] bool can_show_stripes(std::size_t axis) const;
  /// A box of the grid as one of the pair; empty if its edges are not known exactly.
  [[nodiscard]] std::optional<Box> in_pair(Box box) const;
};

/// Empty if the pair is large, and its survey shows no edges.
std::optional<Marks> mark_errors(const Suspect& suspect, const Survey& found);

/// A few boxes of the grid that are mostly wrong and hold nearly all that is; else none.
std::vector<Box> wrong_boxes(const Marks& marks, std::uint8_t threshold);

}  // namespace tensoreval::diagnosis
