#include "lib/diagnose/places/survey.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "lib/diagnose/pass.h"

namespace tensoreval::diagnosis {
namespace {

constexpr std::int64_t kSizesCounted = 1 << 20;

/// The number of bins for an axis longer than kMostPositions.
constexpr std::int64_t kCoarseBins = 1 << 14;

/// `values` is [extent, inner], and starts at `origin` of the binned axis.
void add_to_bins(const float* values, const Bins& bins, std::int64_t origin, std::int64_t extent,
                 std::int64_t inner, double* sums) {
  cpu::add_runs(values, extent * inner, (bins.width - origin % bins.width) * inner,
                bins.width * inner, sums + origin / bins.width);
}

/// `values` is the box summed over the axes before the row axis of the map.
void add_to_cells(const float* values, const Box& box, const MapGrid& grid, int row_axis,
                  std::vector<float>& band, double* cells) {
  const std::int64_t rank = std::ssize(box.extent);
  const std::int64_t length = extent_of_axes(box.extent, row_axis + 1, rank);
  const std::int64_t between = extent_of_axes(box.extent, row_axis + 1, grid.column_axis);
  const std::int64_t inner = extent_of_axes(box.extent, grid.column_axis + 1, rank);
  band.resize(std::max<std::size_t>(band.size(), length));
  for (std::int64_t row = 0; row < box.extent[row_axis];) {
    const std::int64_t position = box.origin[row_axis] + row;
    const std::int64_t rows =
        std::min(grid.rows.width - position % grid.rows.width, box.extent[row_axis] - row);
    cpu::sum_rows(values + row * length, rows, length, band.data());
    cpu::sum_rows(band.data(), between, length / between, band.data());
    add_to_bins(band.data(), grid.columns, box.origin[grid.column_axis],
                box.extent[grid.column_axis], inner,
                cells + position / grid.rows.width * grid.columns.count);
    row += rows;
  }
}

/// Reduces one axis after another in place, so that each step works on a smaller array.
void add_marginals(float* values, const Box& box, const Survey& plan, Marginals& into) {
  thread_local std::vector<float> band;
  const MapGrid& grid = plan.grid;
  const auto rank = static_cast<int>(box.extent.size());
  int unplaced = 0;
  for (int axis = 0; axis < rank; ++axis) {
    const std::int64_t extent = box.extent[axis];
    const std::int64_t inner = extent_of_axes(box.extent, axis + 1, rank);
    if (!into.cells.empty() && grid.row_axis == axis) {
      add_to_cells(values, box, grid, axis, band, into.cells.data());
    } else if (!into.cells.empty() && !grid.row_axis && grid.column_axis == axis) {
      add_to_bins(values, grid.columns, box.origin[axis], extent, inner, into.cells.data());
    }
    // An axis of extent 1 just receives the box's total, which is cheaper to compute after
    // reducing.
    if (extent == 1 && axis + 1 < rank) continue;
    add_to_bins(values, plan.bins[axis], box.origin[axis], extent, inner, into.along[axis].data());
    if (inner > 1) cpu::sum_rows(values, extent, inner, values);
    if (unplaced < axis) {
      double total = 0;
      const std::int64_t count = inner > 1 ? inner : extent;
      cpu::add_runs(values, count, count, count, &total);
      for (; unplaced < axis; ++unplaced) {
        into.along[unplaced][box.origin[unplaced] / plan.bins[unplaced].width] += total;
      }
    }
    unplaced = axis + 1;
    if (inner == 1 && axis + 1 < rank) values[0] = std::accumulate(values, values + extent, 0.0F);
  }
}

Marginals zeroed_marginals(const Survey& plan, bool with_cells) {
  Marginals marginals;
  for (const Bins& bins : plan.bins) marginals.along.emplace_back(bins.count);
  if (with_cells) marginals.cells.resize(plan.grid.rows.count * plan.grid.columns.count);
  return marginals;
}

void merge_marginals(Marginals& into, const Marginals& from) {
  const auto add = [](std::vector<double>& sums, const std::vector<double>& more) {
    std::transform(sums.begin(), sums.end(), more.begin(), sums.begin(), std::plus<>());
  };
  for (std::size_t axis = 0; axis < into.along.size(); ++axis) {
    add(into.along[axis], from.along[axis]);
  }
  add(into.cells, from.cells);
}

void keep_earlier(std::optional<std::int64_t>& first, std::optional<std::int64_t> other) {
  if (other && (!first || *other < *first)) first = other;
}

void note_first_marks(const float* marks, const Values& golden, const Values& test, const Box& box,
                      const Shape& shape, Survey& into) {
  const std::int64_t count = box.count();
  bool has_seen_golden = false;
  for (std::int64_t i = 0; i < count; ++i) {
    if (marks[i] == 0) continue;
    const double value = value_at(test, i);
    if (std::isinf(value) || (std::isnan(value) && !std::isnan(value_at(golden, i)))) {
      return keep_earlier(into.first_nonfinite, ravel(box.index_of(i), shape));
    }
    if (std::isfinite(value) && !std::exchange(has_seen_golden, true)) {
      keep_earlier(into.first_only_in_golden, ravel(box.index_of(i), shape));
    }
  }
}

}  // namespace

Bins Bins::at_most(std::int64_t bins, std::int64_t extent) {
  const std::int64_t width = divide_up(extent, bins);
  return {extent, width, divide_up(extent, width)};
}

std::int64_t Bins::size_of_bin(std::int64_t bin) const {
  return std::min(width, extent - bin * width);
}

double Marginals::total() const {
  return along.empty() ? 0 : std::accumulate(along[0].begin(), along[0].end(), 0.0);
}

void Survey::merge(const Survey& other) {
  merge_marginals(errors, other.errors);
  merge_marginals(goldens, other.goldens);
  merge_marginals(nonfinite, other.nonfinite);
  keep_earlier(first_nonfinite, other.first_nonfinite);
  keep_earlier(first_only_in_golden, other.first_only_in_golden);
  std::transform(sizes.begin(), sizes.end(), other.sizes.begin(), sizes.begin(), std::plus<>());
}

Survey survey(Engine& engine, const TensorPair& pair, const DiffState& maxima, bool equal_nan,
              const MapGrid& grid) {
  const Shape& shape = pair.golden.shape;
  Survey empty;
  empty.scales = {unit_for(maxima.max_abs), unit_for(maxima.max_abs_golden)};
  empty.grid = grid;
  // An odd step avoids aliasing with axes whose extent is a power of two.
  empty.size_step = divide_up(pair.golden.count(), kSizesCounted) | 1;
  std::int64_t sums = grid.rows.count * grid.columns.count;
  for (const std::int64_t extent : shape) {
    empty.bins.push_back(Bins::at_most(extent > kMostPositions ? kCoarseBins : extent, extent));
    sums += 2 * empty.bins.back().count;
  }
  empty.errors = zeroed_marginals(empty, true);
  empty.goldens = zeroed_marginals(empty, false);
  if (maxima.nonfinite_mismatches > 0) empty.nonfinite = zeroed_marginals(empty, true);

  const auto add = [&](const Box& box, const Values& golden, const Values& test, Survey& into) {
    thread_local std::vector<float> squares;
    const std::int64_t count = box.count();
    squares.resize(std::max<std::size_t>(squares.size(), 2 * count));
    float* const errors = squares.data();
    const bool all_finite =
        cpu::square_pairs(golden, test, count, into.scales, errors, errors + count);
    for (std::int64_t i = 0; i < count; i += into.size_step) {
      ++into.sizes[std::bit_cast<std::uint32_t>(errors[i]) >> 23U];
    }
    add_marginals(errors, box, into, into.errors);
    add_marginals(errors + count, box, into, into.goldens);
    if (all_finite || into.nonfinite.along.empty()) return;
    cpu::mark_nonfinite(golden, test, count, equal_nan, errors);
    note_first_marks(errors, golden, test, box, shape, into);
    add_marginals(errors, box, into, into.nonfinite);
  };
  return fold_chunks(engine, pair, empty, sums * std::int64_t{sizeof(double)}, add);
}

}  // namespace tensoreval::diagnosis
