// Where the elements outside the tolerance lie. The error map cannot tell, since a large error on a
// large value may pass, and a small one on a small value fail.
#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "lib/diagnose/pass.h"
#include "lib/diagnose/pictures/pictures.h"

namespace tensoreval::diagnosis {
namespace {

struct MismatchCounts {
  std::vector<std::int64_t> cells;

  void merge(const MismatchCounts& other) {
    std::transform(cells.begin(), cells.end(), other.cells.begin(), cells.begin(), std::plus<>());
  }
};

bool is_outside(const DiffParams& tolerance, const Values& golden, const Values& test,
                std::int64_t index) {
  const double expected = value_at(golden, index);
  const double actual = value_at(test, index);
  if (!is_finite(expected) || !is_finite(actual)) {
    return expected != actual &&
           !(tolerance.equal_nan && std::isnan(expected) && std::isnan(actual));
  }
  const double distance =
      is_wide_integer_pair(golden, test)
          ? static_cast<double>(integer_distance(golden, test, index)) * std::abs(test.affine.scale)
          : std::abs(actual - expected);
  return distance > tolerance.atol + tolerance.rtol * std::abs(expected);
}

/// The cell of each element of the box, in C order.
std::vector<std::int32_t> cells_of_elements(const Box& box, const MapGrid& grid) {
  std::vector<std::int32_t> cells = {0};
  for (auto axis = static_cast<int>(box.extent.size()); axis-- > 0;) {
    std::vector<std::int32_t> wider(cells.size() * box.extent[axis]);
    auto next = wider.begin();
    for (std::int64_t step = 0; step < box.extent[axis]; ++step) {
      const std::int64_t position = box.origin[axis] + step;
      std::int64_t offset = 0;
      if (axis == grid.row_axis) offset = position / grid.rows.width * grid.columns.count;
      if (axis == grid.column_axis) offset = position / grid.columns.width;
      for (const std::int32_t cell : cells) *next++ = static_cast<std::int32_t>(cell + offset);
    }
    cells = std::move(wider);
  }
  return cells;
}

MapGrid grid_over_axes_of(const ErrorMap& map, const Shape& shape, Layout layout, int side) {
  if (!map.row_axis) return choose_grid(shape, layout, side);
  return {map.row_axis, map.column_axis, Bins::at_most(side, shape[*map.row_axis]),
          Bins::at_most(side, shape[map.column_axis])};
}

}  // namespace

void add_mismatch_map(Engine& engine, const TensorPair& pair, const DiffParams& tolerance,
                      Layout layout, int side, Pictures& pictures) {
  if (pictures.map.cells.empty()) return;
  const TensorPair mapped = with_an_axis(pair);
  const Shape& shape = mapped.golden.shape;
  const MapGrid grid = grid_over_axes_of(pictures.map, shape, layout, side);
  const std::int64_t count = grid.rows.count * grid.columns.count;
  const auto add = [&](const Box& box, const Values& golden, const Values& test,
                       MismatchCounts& into) {
    const std::vector<std::int32_t> cells = cells_of_elements(box, grid);
    for (std::int64_t i = 0; i < std::ssize(cells); ++i) {
      if (is_outside(tolerance, golden, test, i)) ++into.cells[cells[i]];
    }
  };
  const MismatchCounts counts =
      fold_chunks(engine, mapped, MismatchCounts{std::vector<std::int64_t>(count)},
                  count * std::int64_t{sizeof(std::int64_t)}, add);

  const std::int64_t pooled = mapped.golden.count() / (grid.rows.extent * grid.columns.extent);
  std::vector<float> shares(count);
  for (std::int64_t cell = 0; cell < count; ++cell) {
    const std::int64_t elements = pooled * grid.rows.size_of_bin(cell / grid.columns.count) *
                                  grid.columns.size_of_bin(cell % grid.columns.count);
    shares[cell] = static_cast<float>(counts.cells[cell]) / static_cast<float>(elements);
  }
  pictures.mismatches = map_on(grid, std::move(shares), shape, side);
}

}  // namespace tensoreval::diagnosis
