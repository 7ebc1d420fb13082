#include "lib/tools/write/conversion.h"

#include <algorithm>
#include <cstdlib>

#include "lib/tensor/encode.h"
#include "lib/tensor/scratch_buffer.h"
#include "lib/tensor/strided_copy.h"

namespace tensoreval {
namespace {

std::int64_t read_converted(const TensorReader& view, const Box& box, DType dtype, std::byte* out) {
  const Tensor& tensor = view.tensor();
  if (tensor.dtype == dtype && tensor.affine.is_identity() && dtype != DType::boolean) {
    view.read(box, out);
    return 0;
  }
  const ScratchBuffer stored(box.count() * size_of(tensor.dtype));
  return encode(view.read(box, stored.data()), box.count(), dtype, out);
}

/// `box` is in the indices of the padded tensor.
std::int64_t read_padded(const TensorReader& view, const Box& box, const Conversion& conversion,
                         std::byte* out) {
  const Shape& shape = view.tensor().shape;
  const Shape out_strides = dense_strides(box.extent);
  const int size = size_of(conversion.dtype);
  Box inside = box;
  std::int64_t start = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t first = box.origin[axis] - conversion.border[axis];
    const auto within = [&](std::int64_t index) { return std::clamp(index, {0}, shape[axis]); };
    inside.origin[axis] = within(first);
    inside.extent[axis] = within(first + box.extent[axis]) - within(first);
    start += (within(first) - first) * out_strides[axis];
  }
  const bool clips = encode_repeated(conversion.border_value, box.count(), conversion.dtype, out);
  const std::int64_t clipped = clips ? box.count() - inside.count() : 0;
  if (inside.count() == 0) return clipped;

  const ScratchBuffer pixels(inside.count() * size);
  const std::int64_t clipped_inside = read_converted(view, inside, conversion.dtype, pixels.data());
  copy_into_block(pixels.data(), inside.extent, out + start * size, box.extent, size);
  return clipped + clipped_inside;
}

bool is_out_of_order(const Tensor& tensor) {
  std::int64_t inner_stride = 0;
  for (int axis = tensor.rank(); axis-- > 0;) {
    if (tensor.shape[axis] == 1) continue;
    if (std::abs(tensor.strides[axis]) < inner_stride) return true;
    inner_stride = std::abs(tensor.strides[axis]);
  }
  return false;
}

}  // namespace

DType dtype_of_values(const Tensor& tensor) {
  if (tensor.affine.is_identity()) return tensor.dtype;
  return fits_f32(tensor.dtype) ? DType::f32 : DType::f64;
}

Shape Conversion::padded(Shape shape) const {
  for (std::size_t axis = 0; axis < border.size(); ++axis) shape[axis] += 2 * border[axis];
  return shape;
}

ElementStream Conversion::stream(const TensorReader& view) const {
  const Shape shape = padded(view.tensor().shape);
  const bool has_border = shape != view.tensor().shape;
  const auto make = [this, &view, has_border](const Box& box, std::byte* out) {
    return has_border ? read_padded(view, box, *this, out) : read_converted(view, box, dtype, out);
  };
  return {shape, dtype, make, is_out_of_order(view.tensor())};
}

}  // namespace tensoreval
