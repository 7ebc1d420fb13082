// What the reports draw of an item.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tensoreval {

/// Where the error lies: the RMS of the difference in each cell of a grid laid over the tensor.
struct ErrorMap {
  int rows = 0;
  int columns = 0;
  std::vector<float> cells;  ///< Row by row. NaN marks a cell with a non-finite mismatch.
  std::string row_label;     ///< What the grid's axes run over, such as "axis 2 (28)".
  std::string column_label;
  std::optional<int> row_axis;  ///< Empty where one axis is folded into rows.
  int column_axis = 0;
};

/// The relative error along the last axis but one, which in a language model holds the tokens.
struct RowProfile {
  int axis = 0;
  std::int64_t positions = 0;
  /// Evenly spread over the positions; of several that share an entry, the worst. NaN marks a
  /// non-finite mismatch.
  std::vector<float> errors;
};

struct Histogram {
  std::vector<double> edges;  ///< One more than the counts. Not always evenly spaced.
  std::vector<std::int64_t> counts;
};

/// The area of an image pair with the most error, pixel for pixel. The map gives its size.
struct CloseUp {
  std::int64_t top = 0;
  std::int64_t left = 0;
  std::vector<std::uint8_t> golden;
  std::vector<std::uint8_t> test;
  ErrorMap map;
};

/// An image pair, scaled down to 8 bits and at most a few hundred pixels a side.
struct Preview {
  int height = 0;
  int width = 0;
  int channels = 0;  ///< 1 or 3, interleaved.
  std::vector<std::uint8_t> golden;
  std::vector<std::uint8_t> test;
  CloseUp close_up;  ///< Empty unless the images were scaled down.
};

/// Any part may be empty.
struct Pictures {
  ErrorMap map;
  Histogram histogram;  ///< Of |test - golden|; in `stats`, of the values.
  Preview preview;
  RowProfile profile;
  ErrorMap mismatches;  ///< The share of each cell's elements that are outside the tolerance.
};

}  // namespace tensoreval
