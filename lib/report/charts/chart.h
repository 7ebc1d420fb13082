// A bar chart as the terminal, the PNG and the HTML page all draw it. Its text is printable.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/report/charts/scale.h"
#include "lib/report/wording.h"
#include "tensoreval/result.h"

namespace tensoreval {

/// Heights are shares of the value axis.
struct Bar {
  double share = 0;
  /// `bad` for a failure, and `warning` for one that follows from another.
  Tone tone = Tone::plain;
  std::optional<double> limit;
  std::optional<double> baseline;
  /// What it stands for, with its value.
  std::string description;
  const Item* item = nullptr;
};

struct Chart {
  std::string title;
  /// Empty when there is nothing to draw.
  std::vector<Bar> bars;
  std::vector<Tick> levels;  ///< Up the value axis, evenly spaced.
  std::vector<Tick> marks;   ///< Under the bars, from left to right.
  /// What the legend calls the limit's line; empty if there is none.
  std::string limit_name;
  /// A limit that stands upright between the bars, as in a histogram.
  std::optional<double> upright_limit;

  [[nodiscard]] bool has_baseline() const;
  [[nodiscard]] bool has_tone(Tone tone) const;
};

struct PlacedMark {
  double share = 0;
  int first_column = 0;
  std::string label;
};

/// The marks that fit side by side in a line of so many characters.
std::vector<PlacedMark> placed_marks(const Chart& chart, int columns);

}  // namespace tensoreval
