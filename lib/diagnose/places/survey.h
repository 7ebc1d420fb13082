// One pass that sums the error along each axis and per map cell, and counts it by magnitude.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/cpu/profile.h"
#include "lib/diagnose/diagnose.h"

namespace tensoreval::diagnosis {

/// The positions of an axis, gathered into bins of one width. The last bin may hold fewer.
struct Bins {
  std::int64_t extent = 1;
  std::int64_t width = 1;
  std::int64_t count = 1;

  static Bins at_most(std::int64_t bins, std::int64_t extent);
  [[nodiscard]] std::int64_t size_of_bin(std::int64_t bin) const;
};

/// The grid of an error map. Without a row axis it is a single row.
struct MapGrid {
  std::optional<int> row_axis;
  int column_axis = 0;
  Bins rows;
  Bins columns;
};

/// The sums of one quantity.
struct Marginals {
  std::vector<std::vector<double>> along;  ///< For each axis, by bin.
  std::vector<double> cells;               ///< By cell of the map.

  [[nodiscard]] double total() const;
};

struct Survey {
  cpu::SquareScales scales;
  std::vector<Bins> bins;  ///< For each axis; one position wide unless the axis is very long.
  MapGrid grid;

  Marginals errors;     ///< Sums of the scaled d^2.
  Marginals goldens;    ///< Sums of the scaled g^2; `cells` is empty.
  Marginals nonfinite;  ///< Counts of non-finite mismatches; empty if there are none.
  /// The flat index of the first NaN or infinity in TEST that GOLDEN lacks, and of the first in
  /// GOLDEN where TEST is finite.
  std::optional<std::int64_t> first_nonfinite;
  std::optional<std::int64_t> first_only_in_golden;
  /// A histogram of the scaled d^2 by f32 exponent field, sampled every `size_step` elements.
  std::array<std::int64_t, 256> sizes{};
  std::int64_t size_step = 1;

  void merge(const Survey& other);
};

/// The pair has at least one axis and one element. `maxima` are those of its comparison.
Survey survey(Engine& engine, const TensorPair& pair, const DiffState& maxima, bool equal_nan,
              const MapGrid& grid);

}  // namespace tensoreval::diagnosis
