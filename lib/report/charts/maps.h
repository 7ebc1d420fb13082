// The colours and downsampling of maps, shared by all report forms.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "lib/result/pictures.h"

namespace tensoreval {

using Rgb = std::array<std::uint8_t, 3>;

/// The viridis colour map on [0, 1], which is perceptually uniform and colour-blind safe. NaN is
/// red, and a negative share, which stands for no data, is grey.
Rgb heat_colour(double share);
/// Pale grey for 0, and from orange to dark red for anything more.
Rgb mismatch_colour(double share);

/// The largest finite cell.
double peak_of(const ErrorMap& map);
/// A cell as a share of the peak. Both NaN and infinity give NaN.
double heat_of(float cell, double peak);
bool has_nonfinite(const ErrorMap& map);
/// "down: axis 2 (28); across: axis 3 (28)"
std::string axes_text(const ErrorMap& map);

/// Downsamples to at most this size by max pooling, so that isolated errors stay visible.
ErrorMap shrunk(const ErrorMap& map, int rows, int columns);

/// A map with its colour scale and the words around it.
struct HeatMap {
  std::string title;
  ErrorMap map;
  double peak = 0;  ///< The cell that takes the scale's last colour.
  Rgb (*colour)(double share) = heat_colour;
  /// The labels at the ends of the scale.
  std::string low;
  std::string high;
};

HeatMap error_heat_map(const ErrorMap& map);
HeatMap mismatch_heat_map(const ErrorMap& map);

}  // namespace tensoreval
