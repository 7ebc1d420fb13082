#include "lib/diagnose/pictures/pictures.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "lib/diagnose/pass.h"

namespace tensoreval {
namespace diagnosis {
namespace {

/// The error map of a 1-D tensor wraps like lines of text, to at most this many columns and rows.
constexpr std::int64_t kFoldColumns = 64;
constexpr std::int64_t kFoldRows = 16;
constexpr int kHistogramBins = 24;

/// It names no height or width, since a layout may be a guess from the rank alone.
std::string axis_label(const Shape& shape, int axis) {
  return fmt::format("axis {} ({})", axis, shape[axis]);
}

std::vector<float> cell_errors(const Survey& survey) {
  const MapGrid& grid = survey.grid;
  double per_position = 1 / static_cast<double>(grid.rows.extent * grid.columns.extent);
  for (const Bins& bins : survey.bins) per_position *= static_cast<double>(bins.extent);
  std::vector<float> cells;
  for (std::int64_t row = 0; row < grid.rows.count; ++row) {
    for (std::int64_t column = 0; column < grid.columns.count; ++column) {
      const std::size_t cell = cells.size();
      const auto positions =
          static_cast<double>(grid.rows.size_of_bin(row) * grid.columns.size_of_bin(column));
      const double rms =
          std::sqrt(survey.errors.cells[cell] / (positions * per_position)) / survey.scales.error;
      const bool is_nonfinite = !survey.nonfinite.cells.empty() && survey.nonfinite.cells[cell] > 0;
      cells.push_back(is_nonfinite ? std::numeric_limits<float>::quiet_NaN()
                                   : static_cast<float>(
                                         std::min<double>(rms, std::numeric_limits<float>::max())));
    }
  }
  return cells;
}

/// Each bin is twice as wide as the one before; the first takes all that is smaller.
Histogram histogram_of(const Survey& survey, std::int64_t elements) {
  // Exponent fields 2k + 1 and 2k + 2 of d^2 are the magnitudes from 2^(k - 63) to twice that.
  std::array<std::int64_t, 128> octaves{};
  for (std::size_t field = 1; field < survey.sizes.size(); ++field) {
    octaves[(field - 1) / 2] += survey.sizes[field];
  }
  int last = static_cast<int>(octaves.size()) - 1;
  while (last >= 0 && octaves[last] == 0) --last;
  if (last < 0) return {};
  int first = std::max(last - kHistogramBins + 2, 0);
  while (octaves[first] == 0) ++first;

  const std::int64_t counted =
      std::accumulate(survey.sizes.begin(), survey.sizes.end(), std::int64_t{0});
  const double weight = static_cast<double>(elements) / static_cast<double>(counted);
  const auto edge = [&](int octave) { return std::ldexp(1.0, octave - 63) / survey.scales.error; };
  Histogram histogram = {{0, edge(first)}, {elements - std::llround(survey.nonfinite.total())}};
  for (int octave = first; octave <= last; ++octave) {
    histogram.edges.push_back(std::min(edge(octave + 1), std::numeric_limits<double>::max()));
    histogram.counts.push_back(std::llround(static_cast<double>(octaves[octave]) * weight));
    histogram.counts[0] = std::max<std::int64_t>(histogram.counts[0] - histogram.counts.back(), 0);
  }
  return histogram;
}

/// A 2-D view of a vector, with one row for each map cell that holds the cell's first elements.
Tensor runs_of_cells(const Tensor& tensor, const MapGrid& grid) {
  Tensor runs = tensor;
  const std::int64_t stride = tensor.strides[grid.column_axis];
  const std::int64_t last_cell = grid.columns.size_of_bin(grid.columns.count - 1);
  runs.shape = {grid.columns.count, std::min<std::int64_t>(last_cell, 1024)};
  runs.strides = {grid.columns.width * stride, stride};
  return runs;
}

/// Subsamples the leading axes only, which keeps reads long and leaves no cell of the map empty.
void thin_out(TensorPair& pair, MapGrid& grid) {
  Shape& shape = pair.golden.shape;
  for (int axis = 0; axis < grid.column_axis; ++axis) {
    const std::int64_t most_step = grid.row_axis == axis ? grid.rows.width : shape[axis];
    const std::int64_t step = std::min(most_step, divide_up(element_count(shape), kCheapElements));
    pair.test.shape[axis] = shape[axis] = divide_up(shape[axis], step);
    pair.golden.strides[axis] *= step;
    pair.test.strides[axis] *= step;
    if (grid.row_axis == axis) grid.rows = Bins::at_most(grid.rows.count, shape[axis]);
  }
}

}  // namespace

MapGrid choose_grid(const Shape& shape, Layout layout, int side, std::optional<int> featured) {
  const auto rank = static_cast<int>(shape.size());
  std::vector<int> axes;
  const auto consider = [&](std::optional<int> axis) {
    if (axis && shape[*axis] > 1 && std::find(axes.begin(), axes.end(), *axis) == axes.end()) {
      axes.push_back(*axis);
    }
  };
  consider(featured);
  consider(axis_of(layout, 'w', rank));
  consider(axis_of(layout, 'h', rank));
  for (int axis = rank; axis-- > 0;) consider(axis);

  MapGrid grid;
  if (axes.size() < 2) {
    grid.column_axis = axes.empty() ? 0 : axes[0];
    const std::int64_t cells =
        std::min<std::int64_t>(side, kFoldColumns) * std::min<std::int64_t>(side, kFoldRows);
    grid.columns = Bins::at_most(cells, shape[grid.column_axis]);
    return grid;
  }
  const int row_axis = std::min(axes[0], axes[1]);
  grid.row_axis = row_axis;
  grid.column_axis = std::max(axes[0], axes[1]);
  grid.rows = Bins::at_most(side, shape[row_axis]);
  grid.columns = Bins::at_most(side, shape[grid.column_axis]);
  return grid;
}

ErrorMap map_on(const MapGrid& grid, std::vector<float> cells, const Shape& shape, int side) {
  ErrorMap map = {.rows = static_cast<int>(grid.rows.count),
                  .columns = static_cast<int>(grid.columns.count),
                  .cells = std::move(cells),
                  .column_label = axis_label(shape, grid.column_axis),
                  .row_axis = grid.row_axis,
                  .column_axis = grid.column_axis};
  if (grid.row_axis) {
    map.row_label = axis_label(shape, *grid.row_axis);
    return map;
  }
  const std::int64_t count = grid.columns.count;
  map.rows = static_cast<int>(divide_up(count, std::min<std::int64_t>(side, kFoldColumns)));
  map.columns = static_cast<int>(divide_up(count, map.rows));
  map.cells.resize(static_cast<std::size_t>(map.rows) * map.columns);
  if (map.rows > 1) {
    map.row_label = fmt::format("runs of {}", map.columns * divide_up(element_count(shape), count));
  }
  return map;
}

Pictures pictures_of(const Survey& survey, const Shape& shape, Layout layout, int side) {
  return {.map = map_on(survey.grid, cell_errors(survey), shape, side),
          .histogram = histogram_of(survey, element_count(shape)),
          .profile = profile_of(survey, shape, layout, 2 * side)};
}

Pictures sketch_errors(Engine& engine, const TensorPair& pair, const DiffState& maxima,
                       bool equal_nan, Layout layout, int side) {
  const Shape& shape = pair.golden.shape;
  const MapGrid whole = choose_grid(shape, layout, side);
  MapGrid grid = whole;
  TensorPair selection = pair;
  const bool takes_runs = !grid.row_axis && pair.golden.count() > kCheapElements;
  if (takes_runs) {
    selection = {runs_of_cells(pair.golden, grid), runs_of_cells(pair.test, grid)};
    grid = {std::nullopt, 0, {}, Bins::at_most(grid.columns.count, grid.columns.count)};
  } else {
    thin_out(selection, grid);
  }
  Survey sketch = survey(engine, selection, maxima, equal_nan, grid);
  sketch.grid.column_axis = whole.column_axis;
  return pictures_of(sketch, shape, layout, side);
}

TensorPair with_an_axis(const TensorPair& pair) {
  if (pair.golden.rank() > 0) return pair;
  return {reshaped(pair.golden, {1}), reshaped(pair.test, {1})};
}

}  // namespace diagnosis

Pictures survey_errors(Engine& engine, const TensorPair& pair, Layout layout, int map_side) {
  if (pair.golden.count() == 0 || map_side < 1) return {};
  const TensorPair surveyed = diagnosis::with_an_axis(pair);
  const Shape& shape = surveyed.golden.shape;
  const diagnosis::Survey found =
      diagnosis::survey(engine, surveyed, diagnosis::sums_of(engine, surveyed).state, false,
                        diagnosis::choose_grid(shape, layout, map_side));
  return diagnosis::pictures_of(found, shape, layout, map_side);
}

}  // namespace tensoreval
