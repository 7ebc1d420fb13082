// The maps, the histogram and the row profile of a pair.
#pragma once

#include <optional>
#include <vector>

#include "lib/diagnose/places/survey.h"
#include "lib/result/pictures.h"

namespace tensoreval::diagnosis {

/// Chooses the map's axes: height and width for images, else the last two axes longer than 1. A
/// `featured` axis replaces one of them.
MapGrid choose_grid(const Shape& shape, Layout layout, int side,
                    std::optional<int> featured = std::nullopt);

/// The grid's cells with labels. Without a row axis they are folded into rows.
ErrorMap map_on(const MapGrid& grid, std::vector<float> cells, const Shape& shape, int side);

/// Empty unless the tensor has two or three axes, and several rows that are not pixels. `shape` is
/// the whole tensor's, though the survey may be of a sample.
RowProfile profile_of(const Survey& survey, const Shape& shape, Layout layout, int most_entries);

Pictures pictures_of(const Survey& survey, const Shape& shape, Layout layout, int side);

/// Makes the pictures without an existing survey. A large pair is evenly subsampled.
Pictures sketch_errors(Engine& engine, const TensorPair& pair, const DiffState& maxima,
                       bool equal_nan, Layout layout, int side);

/// Maps the elements outside the tolerance, over the axes of the error map that `pictures` holds.
/// It costs a pass.
void add_mismatch_map(Engine& engine, const TensorPair& pair, const DiffParams& tolerance,
                      Layout layout, int side, Pictures& pictures);

/// Reshapes scalars to [1], since a survey needs at least one axis.
TensorPair with_an_axis(const TensorPair& pair);

}  // namespace tensoreval::diagnosis
