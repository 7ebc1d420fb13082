#include "lib/io/quantised/parts.h"

#include <algorithm>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/io/quantised/code_books.h"
#include "lib/io/quantised/fields.h"
#include "lib/tensor/tensor_reader.h"

namespace tensoreval {

const StoredTensor* Parts::find(std::string_view suffix) const {
  const auto found = all_.find(stem_ + std::string(suffix));
  return found == all_.end() ? nullptr : found->second;
}

const Tensor& Parts::take(std::string_view suffix, std::initializer_list<DType> types) {
  const StoredTensor* const part = find(suffix);
  if (part == nullptr) fail("it needs '{}{}', which is missing", stem_, suffix);
  if (std::find(taken_.begin(), taken_.end(), part) == taken_.end()) taken_.push_back(part);
  if (!part->unreadable.empty()) fail("'{}': {}", part->name, part->unreadable);
  const Tensor& tensor = part->tensor;
  if (tensor.count() == 0) fail("'{}' holds no values", part->name);
  if (types.size() > 0 && std::find(types.begin(), types.end(), tensor.dtype) == types.end()) {
    fail("'{}' holds {}, where its format has {}", part->name, name_of(tensor.dtype),
         name_of(*types.begin()));
  }
  return tensor;
}

const Tensor& Parts::take_matrix(std::string_view suffix, std::initializer_list<DType> types) {
  const Tensor& tensor = take(suffix, types);
  if (tensor.rank() == 2) return tensor;
  fail("'{}{}' has the shape {}, and not two axes", stem_, suffix, shape_text(tensor.shape));
}

std::vector<double> Parts::take_values(std::string_view suffix, std::int64_t most) {
  const Tensor& tensor = take(suffix);
  if (tensor.count() > most)
    fail("'{}{}' has {} values, where at most {} fit", stem_, suffix, tensor.count(), most);
  return TensorReader(tensor).reals_flat(0, tensor.count());
}

Tensor powers_of_two(const Tensor& exponents) {
  if (is_float(exponents.dtype)) return exponents;
  if (exponents.dtype != DType::u8) fail("its scales hold {}", name_of(exponents.dtype));
  PackedWeight scales = {as_matrix(exponents)};
  for (int exponent = 0; exponent < 256; ++exponent)
    scales.code_book.push_back(std::ldexp(1.0F, exponent - 127));
  fit_scales(scales, {}, constant_tensor(1, {}));
  return reshaped(decoded(scales), exponents.shape);
}

Scheme fp4_scheme(const Tensor& bytes, Shape shape, const Tensor& scales) {
  if (shape.empty()) fail("its codes have no axes");
  const bool is_mx = scales.dtype != DType::f8e4m3;
  const Tensor rows = reshaped(bytes, shape);
  shape.back() *= 2 * size_of(bytes.dtype);
  Scheme scheme = {.name = is_mx ? "mxfp4" : "nvfp4",
                   .weight = {unpacked(rows, 4), {kE2m1.begin(), kE2m1.end()}},
                   .bits = 4,
                   .to_source = reshaping_to(shape),
                   .packed_axis = 1,
                   .has_binary_scales = is_mx};
  fit_scales(scheme.weight, shape, powers_of_two(scales), {1, is_mx ? 32 : 16});
  return scheme;
}

void assign_columns(PackedWeight& weight, const std::vector<double>& blocks) {
  if (std::ssize(blocks) != weight.codes.shape[1])
    fail("its g_idx has {} values for {} columns", blocks.size(), weight.codes.shape[1]);
  bool is_plain = true;
  for (std::int64_t column = 0; column < std::ssize(blocks); ++column) {
    const double block = blocks[column];
    if (!(block >= 0 && block < weight.scales.shape[1]))
      fail("its g_idx names the group {}, of {}", block, weight.scales.shape[1]);
    weight.block_of_column.push_back(static_cast<std::int32_t>(block));
    is_plain = is_plain && weight.block_of_column.back() == column / weight.block_columns;
  }
  if (is_plain) weight.block_of_column.clear();
}

}  // namespace tensoreval
