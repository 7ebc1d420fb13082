#include "lib/diagnose/places/marks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "lib/diagnose/pass.h"
#include "lib/diagnose/search/sample.h"

namespace tensoreval::diagnosis {
namespace {

/// A pair of this size is marked even if its survey shows no edges.
constexpr std::int64_t kAlwaysMarked = 1 << 13;
/// Up to this many elements are all marked. Of a larger pair, about this many are read singly.
constexpr std::int64_t kMostMarked = 1 << 20;
constexpr std::int64_t kMostGridPoints = 1 << 13;

/// The size of a relative error of 1.
constexpr int kSizeOfOne = 128;
constexpr std::uint8_t kNoError = 1;
/// Errors are told apart up to this size, and above it only from a zero or a NaN in place of a
/// value.
constexpr int kHighestThreshold = kSizeOfOne - 4;
constexpr std::uint8_t kLargestSize = 254;
constexpr std::uint8_t kLost = 255;

std::uint8_t size_of_error(double relative) {
  if (!(relative > 0)) return kNoError;
  return std::clamp(std::ilogb(std::min(relative, 1e30)) + kSizeOfOne, 1, int{kLargestSize});
}

/// The positions whose relative error lies above the lowest clear gap among those of the axis.
std::vector<MarkCount> hot_positions(const Survey& found, std::size_t axis) {
  constexpr double kGap = 3;
  std::vector<double> errors = found.errors.along[axis];
  for (std::size_t i = 0; i < errors.size(); ++i) {
    const bool is_finite = found.nonfinite.along.empty() || found.nonfinite.along[axis][i] == 0;
    errors[i] = is_finite ? errors[i] / std::max(found.goldens.along[axis][i], 1e-30) : HUGE_VAL;
  }
  std::vector<double> sorted = errors;
  std::sort(sorted.begin(), sorted.end());
  const auto gap = std::adjacent_find(sorted.begin() + sorted.size() / 10, sorted.end(),
                                      [](double low, double high) { return high > kGap * low; });
  std::vector<MarkCount> hot;
  hot.reserve(errors.size());
  for (const double error : errors) hot.push_back({gap != sorted.end() && error > *gap ? 1 : 0, 1});
  return hot;
}

/// Whether some positions of an axis stand out, or an axis has too few elements at each to tell.
bool may_have_edges(const Survey& found, const Shape& shape) {
  constexpr std::int64_t kFewestToTell = 8;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (element_count(shape) / shape[axis] < kFewestToTell) return true;
    const std::vector<MarkCount> hot = hot_positions(found, axis);
    if (std::any_of(hot.begin(), hot.end(), [](const MarkCount& at) { return at.wrong > 0; }))
      return true;
  }
  return false;
}

/// The positions at which the error changes, with 0 and the extent. Of stripes, every position of
/// the first few; the last edge is then short of the extent.
Shape edges_along(const Survey& found, std::size_t axis) {
  constexpr std::size_t kMostEdges = 40;
  constexpr std::int64_t kLongestPeriod = 256;
  const std::int64_t extent = found.bins[axis].extent;

  const std::vector<MarkCount> hot = hot_positions(found, axis);
  Shape edges = {0};
  for (std::int64_t i = 1; i < extent; ++i) {
    if (hot[i].wrong != hot[i - 1].wrong) edges.push_back(i);
  }
  edges.push_back(extent);
  if (edges.size() <= kMostEdges) return edges;
  const std::optional<Stripes> stripes = stripes_in(hot);
  if (!stripes || stripes->period > kLongestPeriod) return {0, extent};
  edges.resize(4 * stripes->period + 1);
  std::iota(edges.begin(), edges.end(), 0);
  return edges;
}

/// Gives the grid up to `each` evenly spaced positions between one edge and the next.
void lay_grid(const std::vector<Shape>& edges, std::int64_t each, Marks& marks) {
  marks = {};
  for (const Shape& along : edges) {
    Shape& positions = marks.positions.emplace_back();
    std::vector<bool>& is_edge = marks.is_edge.emplace_back();
    for (std::size_t part = 0; part + 1 < along.size(); ++part) {
      const std::int64_t length = along[part + 1] - along[part];
      for (std::int64_t i = 0; i < std::min(each, length); ++i) {
        positions.push_back(along[part] + i * length / std::min(each, length));
        is_edge.push_back(i == 0);
      }
    }
    marks.shape.push_back(std::ssize(positions));
    positions.push_back(along.back());
    is_edge.push_back(true);
  }
}

/// Where an axis is too long for the survey to have each position: the hot bins, with room to show
/// their edges. Without any it is the start of the pair, which can still show stripes.
bool read_window(const TensorPair& pair, const Survey& found, Marks& marks) {
  constexpr std::int64_t kStart = 1 << 14;
  const auto is_hot = [](const MarkCount& bin) { return bin.wrong > 0; };
  Box window = Box::whole(pair.golden.shape);
  for (std::size_t axis = 0; axis < window.extent.size(); ++axis) {
    const Bins& bins = found.bins[axis];
    if (bins.width == 1) continue;
    const std::vector<MarkCount> hot = hot_positions(found, axis);
    const std::int64_t first = std::find_if(hot.begin(), hot.end(), is_hot) - hot.begin();
    const std::int64_t end = std::find_if(hot.rbegin(), hot.rend(), is_hot).base() - hot.begin();
    const std::int64_t room = (end - first) / 2 + 1;
    marks.is_for_stripes = first >= end;
    window.origin[axis] =
        marks.is_for_stripes ? 0 : std::max<std::int64_t>(first - room, 0) * bins.width;
    window.extent[axis] = marks.is_for_stripes ? kStart
                                               : std::min((end + room) * bins.width, bins.extent) -
                                                     window.origin[axis];
  }
  if (window.count() > kMostMarked) return false;
  marks.shape = window.extent;
  marks.origin = window.origin;
  marks.golden = TensorReader(pair.golden).reals(window);
  marks.test = TensorReader(pair.test).reals(window);
  return true;
}

bool read_grid(const TensorPair& pair, const Survey& found, Marks& marks) {
  const Shape& shape = pair.golden.shape;
  std::vector<Shape> edges;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) edges.push_back(edges_along(found, axis));
  if (std::all_of(edges.begin(), edges.end(), [](const Shape& all) { return all.size() == 2; })) {
    return false;
  }
  for (std::int64_t each = 16; each > 0; each /= 2) {
    lay_grid(edges, each, marks);
    if (element_count(marks.shape) <= kMostGridPoints) break;
  }
  if (element_count(marks.shape) > kMostGridPoints) return false;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    marks.is_for_stripes = marks.is_for_stripes || edges[axis].back() < shape[axis];
  const Elements golden(pair.golden, 1, true);
  const Elements test(pair.test, 1, true);
  for (std::int64_t point = 0; point < element_count(marks.shape); ++point) {
    Shape index = unravel(point, marks.shape);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      index[axis] = marks.positions[axis][index[axis]];
    }
    marks.golden.push_back(golden.at(ravel(index, shape)));
    marks.test.push_back(test.at(ravel(index, shape)));
  }
  return true;
}

/// Rounding error grows with the values of the row and of the column, and not with the element's
/// own alone. So a quiet row can be seen to be wrong, and a loud column is not taken for it.
void measure_sizes(const Suspect& suspect, Marks& marks) {
  const auto count = std::ssize(marks.golden);
  const std::int64_t width = marks.shape.back();
  const std::int64_t height = count / width;
  std::vector<double> rows(height);
  std::vector<double> columns(width);
  for (std::int64_t row = 0; row < height; ++row) {
    for (std::int64_t column = 0; column < width; ++column) {
      const double value = marks.golden[row * width + column];
      const double magnitude = std::isfinite(value) ? std::abs(value) : 0;
      rows[row] += magnitude;
      columns[column] += magnitude;
    }
  }
  constexpr std::int64_t kFewestToAverage = 8;
  const double total = std::accumulate(rows.begin(), rows.end(), 0.0);
  const double mean = total / static_cast<double>(count);
  for (double& sum : rows) sum = width < kFewestToAverage ? mean : sum / static_cast<double>(width);
  for (double& sum : columns) {
    sum = height < kFewestToAverage || total == 0 ? 1 : sum / total * static_cast<double>(width);
  }

  marks.sizes.resize(count);
  for (std::int64_t row = 0, i = 0; row < height; ++row) {
    for (std::int64_t column = 0; column < width; ++column, ++i) {
      const double golden = marks.golden[i];
      const double test = marks.test[i];
      if (!std::isfinite(golden) || !std::isfinite(test)) {
        const bool is_same = golden == test || (std::isnan(golden) && std::isnan(test));
        marks.sizes[i] = is_same ? 0 : kLost;
      } else if (golden != 0 || test != 0) {
        const double scale = std::max(rows[row] * columns[column], 1e-3 * mean) + std::abs(golden);
        marks.sizes[i] = size_of_error((std::abs(test - golden) - suspect.absolute_noise) / scale);
        if (test == 0 && marks.sizes[i] > kHighestThreshold) marks.sizes[i] = kLost;
      }
    }
  }
}

/// The first is clear of the noise that the types promise, and of that which the most exact tenth
/// of the elements shows. The others allow for noise that is heavy-tailed or comes in steps, and
/// the last takes only what is lost.
void choose_thresholds(const Suspect& suspect, Marks& marks) {
  constexpr int kAboveNoise = 1;
  constexpr int kAboveBestTenth = 5;

  std::array<std::int64_t, 256> counts{};
  for (const std::uint8_t size : marks.sizes) ++counts[size];
  int tenth = 0;
  for (std::int64_t seen = 0; 10 * seen <= std::ssize(marks.sizes) - counts[0] && tenth < 255;) {
    seen += counts[++tenth];
  }
  const int promised = size_of_error(suspect.noise) + kAboveNoise;
  const int first = std::min(std::max(promised, tenth + kAboveBestTenth), kHighestThreshold);
  for (const int threshold :
       {first, (first + kHighestThreshold) / 2, kHighestThreshold, promised + 1}) {
    const auto size = static_cast<std::uint8_t>(std::min(threshold, kHighestThreshold));
    const bool is_new = std::count(marks.thresholds.begin(), marks.thresholds.end(), size) == 0;
    if (is_new) marks.thresholds.push_back(size);
  }
  // Among values that are wrong anyway, zeros are no place.
  const auto far_off =
      std::accumulate(counts.begin() + kHighestThreshold + 1, counts.end() - 1, std::int64_t{0});
  const std::int64_t kept = std::ssize(marks.sizes) - counts[0] - counts[kLost];
  if (counts[kLost] > 0 && 4 * far_off < kept) marks.thresholds.push_back(kLargestSize);
}

}  // namespace

MarkProfiles Marks::profiles(const Box& box, std::uint8_t threshold) const {
  MarkProfiles along;
  for (const std::int64_t extent : box.extent) along.emplace_back(extent);
  const std::size_t last = shape.size() - 1;
  Shape index = box.origin;
  for (std::int64_t rows = box.count() / box.extent[last]; rows > 0; --rows) {
    const std::uint8_t* const row = sizes.data() + ravel(index, shape);
    MarkCount in_row;
    for (std::int64_t i = 0; i < box.extent[last]; ++i) {
      const MarkCount mark = {row[i] > threshold ? 1 : 0, row[i] > 0 ? 1 : 0};
      in_row.merge(mark);
      along[last][i].merge(mark);
    }
    for (std::size_t axis = 0; axis < last; ++axis) {
      along[axis][index[axis] - box.origin[axis]].merge(in_row);
    }
    for (std::size_t axis = last; axis-- > 0; index[axis] = box.origin[axis]) {
      if (++index[axis] < box.origin[axis] + box.extent[axis]) break;
    }
  }
  return along;
}

bool Marks::can_show_stripes(std::size_t axis) const {
  if (!origin.empty()) return is_for_stripes;
  return positions.empty() || positions[axis].back() == shape[axis];
}

std::optional<Box> Marks::in_pair(Box box) const {
  for (std::size_t axis = 0; axis < origin.size(); ++axis) box.origin[axis] += origin[axis];
  for (std::size_t axis = 0; axis < positions.size(); ++axis) {
    const std::int64_t first = box.origin[axis];
    const std::int64_t end = first + box.extent[axis];
    if (!is_edge[axis][first] || !is_edge[axis][end]) return std::nullopt;
    box.origin[axis] = positions[axis][first];
    box.extent[axis] = positions[axis][end] - positions[axis][first];
  }
  return box;
}

std::optional<Marks> mark_errors(const Suspect& suspect, const Survey& found) {
  const TensorPair& pair = suspect.pair;
  const bool has_long_axis = std::any_of(found.bins.begin(), found.bins.end(),
                                         [](const Bins& bins) { return bins.width > 1; });
  Marks marks;
  if (pair.golden.count() <= kMostMarked) {
    const bool has_lost =
        suspect.totals->state.nonfinite_mismatches + suspect.totals->rows.blank_rows > 0;
    if (pair.golden.count() > kAlwaysMarked && !has_lost &&
        !may_have_edges(found, pair.golden.shape))
      return std::nullopt;
    marks.shape = pair.golden.shape;
    marks.golden = TensorReader(pair.golden).reals_flat(0, pair.golden.count());
    marks.test = TensorReader(pair.test).reals_flat(0, pair.golden.count());
  } else if (!(has_long_axis ? read_window : read_grid)(pair, found, marks)) {
    return std::nullopt;
  }
  measure_sizes(suspect, marks);
  choose_thresholds(suspect, marks);
  return marks;
}

}  // namespace tensoreval::diagnosis
