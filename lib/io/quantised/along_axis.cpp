#include "lib/io/quantised/along_axis.h"

#include <algorithm>
#include <numeric>

#include "lib/base/fail.h"
#include "lib/io/formats/element_type.h"
#include "lib/io/quantised/fields.h"

namespace tensoreval {
namespace {

/// The order of the axes in which each block lies within the last two: first those that have a
/// scale for each position, then those of blocks, then those that have one scale.
Shape axes_by_block(const Shape& shape, const Shape& counts) {
  Shape axes(shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  const auto place = [&](std::int64_t axis) {
    return counts[axis] == shape[axis] ? 0 : counts[axis] > 1 ? 1 : 2;
  };
  std::stable_sort(axes.begin(), axes.end(), [&](auto a, auto b) { return place(a) < place(b); });
  return axes;
}

/// How many scales there are along each axis.
Shape scale_counts(const Shape& shape, const Tensor& scales, std::optional<std::int64_t> axis) {
  Shape counts(shape.size(), 1);
  if (scales.count() == 1) return counts;
  if (scales.rank() == std::ssize(shape)) return scales.shape;
  if (!axis) {
    fail("its scales of shape {} do not have the rank of {}; give --scale-axis",
         shape_text(scales.shape), shape_text(shape));
  }
  if (scales.count() != shape[*axis]) {
    fail("it has {} scales for the {} positions of axis {}", scales.count(), shape[*axis], *axis);
  }
  counts[*axis] = shape[*axis];
  return counts;
}

Scheme scheme_of_codes(const StoredTensor& codes) {
  const ElementType* const widened = find_element_type(codes.stored_type);
  const DType dtype = codes.tensor.dtype;
  const int bits = widened != nullptr ? widened->bits : 8 * size_of(dtype);
  if (widened != nullptr && is_float(dtype)) fail("codes of {} cannot be read", widened->name);
  return {.name = is_float(dtype) ? std::string(name_of(dtype)) : fmt::format("int{}", bits),
          .bits = bits,
          .scales_fit_values = bits < 32,
          .may_spare_a_bit = true};
}

}  // namespace

Scheme scheme_along_axis(const StoredTensor& codes, const Tensor& scales,
                         const std::optional<Tensor>& zero_points, std::optional<std::int64_t> axis,
                         std::int64_t block) {
  const Shape& shape = codes.tensor.shape;
  const std::int64_t rank = std::ssize(shape);
  if (scales.count() == 1) axis.reset();
  if (axis && (*axis < -rank || *axis >= rank))
    fail("it has {} axes, so its scales cannot lie along axis {}", rank, *axis);
  if (axis && *axis < 0) *axis += rank;
  const Shape counts = scale_counts(shape, scales, axis);
  const Shape axes = axes_by_block(shape, counts);
  const Tensor sorted = permuted(codes.tensor, axes);

  // The matrix's columns are the last axis of blocks and those after it.
  Shape matrix = {1, 1, 1};
  Shape blocks = {1, 1, 1};
  Shape size = {1, 1};
  int blocked_axes = 0;
  for (const std::int64_t own : axes) {
    const bool is_blocked = counts[own] > 1 && counts[own] != shape[own];
    const std::int64_t run = own == axis && block > 0 ? block : shape[own] / counts[own];
    if ((is_blocked && ++blocked_axes > 2) || run < 1 ||
        (shape[own] - 1) / run + 1 != counts[own]) {
      fail("its scales of shape {} do not cut {} into blocks", shape_text(scales.shape),
           shape_text(shape));
    }
    if (is_blocked && blocked_axes == 2) {
      matrix = {matrix[0], matrix[2], 1};
      blocks = {blocks[0], blocks[2], 1};
      size = {size[1], 1};
    }
    const std::size_t into = counts[own] == shape[own] ? 0 : 2;
    matrix[into] *= shape[own];
    blocks[into] *= counts[own];
    if (into == 2) size[1] *= run;
  }

  Scheme scheme = scheme_of_codes(codes);
  PackedWeight& weight = scheme.weight;
  const auto by_block = [&](const Tensor& values) {
    return reshaped(permuted(reshaped(values, counts), axes), blocks);
  };
  weight.codes = as_matrix(reshaped(sorted, matrix));
  fit_scales(weight, matrix, by_block(scales), size);
  if (zero_points) {
    const bool are_as_many = zero_points->count() == scales.count();
    weight.zero_points =
        like_scales(weight, are_as_many ? by_block(*zero_points) : *zero_points, "zero points");
  }
  Shape back(rank);
  for (std::int64_t i = 0; i < rank; ++i) back[axes[i]] = i;
  scheme.to_source = [sorted = sorted.shape, back](const Tensor& values) {
    return permuted(reshaped(values, sorted), back);
  };
  return scheme;
}

}  // namespace tensoreval
