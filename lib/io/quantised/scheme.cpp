#include "lib/io/quantised/scheme.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "lib/base/fail.h"
#include "lib/io/quantised/fields.h"
#include "lib/io/quantised/misreadings.h"
#include "lib/tensor/tensor_reader.h"

namespace tensoreval {
namespace {

/// The RMS error of rounding to a step of 1.
const double kRounding = 1 / std::sqrt(12.0);

std::int64_t blocks_in(std::int64_t extent, std::int64_t block) {
  return (extent - 1) / block + 1;
}

/// Sizes are not guessed: 192 rows with 2 scales are more likely 128 + 64 than 96 + 96.
std::int64_t plain_block(std::int64_t extent, std::int64_t blocks) {
  if (blocks < 1 || extent % blocks != 0) return 0;
  const std::int64_t block = extent / blocks;
  return blocks == 1 || std::has_single_bit(static_cast<std::uint64_t>(block)) ? block : 0;
}

double largest_magnitude(const Tensor& tensor) {
  constexpr std::int64_t kPiece = 1 << 14;
  const TensorReader reader(tensor);
  double largest = 0;
  for (std::int64_t first = 0; first < tensor.count(); first += kPiece) {
    for (const double value : reader.reals_flat(first, std::min(kPiece, tensor.count() - first)))
      largest = std::max(largest, std::fabs(value));
  }
  return largest;
}

double least_step(DType dtype) {
  const FloatFormat format = float_format(dtype);
  return std::ldexp(1.0, format.min_exponent - format.mantissa_bits);
}

/// Libraries give a block of zeros the scale 1, which says nothing of the step that it should have.
Tensor without_ones(const Tensor& scales) {
  const auto open = [scales]() -> FillFloats {
    return [reader = std::make_shared<TensorReader>(scales)](auto first, auto count, float* out) {
      for (const double scale : reader->reals_flat(first, count))
        *out++ = scale == 1 ? 0 : static_cast<float>(scale);
    };
  };
  return dense_tensor(float_source(scales.count(), open), DType::f32, scales.shape);
}

/// The error of a float type's codes follows their size, down to its subnormals.
void expect_float_error(const Scheme& scheme, Quantisation& quantisation) {
  const PackedWeight& weight = scheme.weight;
  quantisation.block = weight.block_columns;
  quantisation.rms_share = info_of(weight.codes.dtype).rounding;
  // A scale that is rounded down clips the block's largest value.
  if (scheme.has_binary_scales) quantisation.rms_share *= 1.5;
  if (weight.block_rows == 1 && weight.block_columns > 1) return;
  quantisation.floor = [scales = weight.scales, step = least_step(weight.codes.dtype)] {
    return largest_magnitude(scales) * step * kRounding;
  };
}

/// That of integers and code books follows the step, which the block's largest value sets.
void expect_step_error(const Scheme& scheme, Quantisation& quantisation) {
  const PackedWeight& weight = scheme.weight;
  const std::vector<float>& book = weight.code_book;
  double largest_code = std::max(std::ldexp(1.0, scheme.bits - 1) - 0.5, 1.0);
  double share = kRounding / largest_code;
  if (!book.empty()) {
    largest_code = *std::max_element(book.begin(), book.end());
    // As measured on Gaussian values, for E2M1 and NF4 alike.
    share = scheme.has_binary_scales ? 0.05 : 0.04;
  }
  double floor = 0;
  const DType scale_type = weight.scales.dtype;
  if (is_float(scale_type) && !scheme.has_binary_scales) {
    // The codes may have been chosen before the scale was rounded.
    quantisation.rms_share = std::max(info_of(scale_type).rounding, scheme.scale_error);
    if (weight.biases) share = std::hypot(share, 2 * quantisation.rms_share);
    // Libraries keep a scale above f32's epsilon.
    floor = std::max(least_step(scale_type) * weight.scales.affine.scale * largest_code / 2, 1e-7);
  }
  quantisation.floor = [floor] { return floor; };
  quantisation.peak_share = scheme.scales_fit_values ? share : 0;

  PackedWeight noise = weight;
  noise.codes = constant_tensor(static_cast<float>(share * largest_code), weight.codes.shape);
  noise.code_book.clear();
  noise.zero_points = noise.biases = std::nullopt;
  noise.zero_point = 0;
  if (scheme.scales_fit_values && weight.scales.count() > 1)
    noise.scales = without_ones(weight.scales);
  quantisation.noise = decoded(noise).source;

  const bool blocks_lie_in_rows = scheme.true_row % weight.block_columns == 0;
  if (weight.block_rows == 1 && blocks_lie_in_rows && scheme.scales_fit_values &&
      !scheme.may_spare_a_bit)
    quantisation.block = weight.block_columns;
  const std::vector<std::int32_t>& blocks = weight.block_of_column;
  std::vector<std::int32_t>& order = quantisation.column_order;
  order.resize(blocks.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return blocks[a] < blocks[b]; });
  for (std::int64_t i = 0; i < std::ssize(order); ++i) {
    if (blocks[order[i]] != i / weight.block_columns) quantisation.block = 0;
  }
}

}  // namespace

void fit_scales(PackedWeight& weight, const Shape& shape, const Tensor& scales,
                const Shape& block) {
  const std::int64_t rows = weight.codes.shape[0];
  const std::int64_t columns = weight.codes.shape[1];
  const std::int64_t height = shape.size() < 2 ? 1 : shape[shape.size() - 2];
  const std::int64_t matrices = rows / height;
  Shape counts;
  if (scales.count() == 1 && block.empty()) {
    weight.block_rows = rows;
    weight.block_columns = columns;
    weight.scales = reshaped(scales, {1, 1});
    return;
  }
  if (scales.rank() == std::ssize(shape) && scales.rank() >= 2) {
    counts.assign(scales.shape.end() - 2, scales.shape.end());
  } else if (scales.count() == rows || scales.count() == matrices) {
    counts = {scales.count() / matrices, 1};
  } else {
    counts = {height, scales.count() / rows};
  }
  const Shape size = block.empty()
                         ? Shape{plain_block(height, counts[0]), plain_block(columns, counts[1])}
                         : block;
  if (size[0] < 1 || size[1] < 1 || scales.count() != matrices * counts[0] * counts[1] ||
      counts != Shape{blocks_in(height, size[0]), blocks_in(columns, size[1])}) {
    fail("its scales of shape {} do not fit the shape {}{}", shape_text(scales.shape),
         shape_text(shape),
         block.empty() ? ", unless config.json gives the size of a block"
                       : fmt::format(" in blocks of {} x {}", block[0], block[1]));
  }
  weight.block_rows = std::min(size[0], height);
  weight.block_columns = std::min(size[1], columns);
  weight.matrix_rows = height;
  weight.scales = reshaped(scales, {-1, counts[1]});
}

Tensor like_scales(const PackedWeight& weight, const Tensor& values, std::string_view what) {
  const Shape& shape = weight.scales.shape;
  if (values.count() == weight.scales.count()) return reshaped(values, shape);
  if (values.count() != 1) {
    fail("its {} of shape {} do not fit its scales, of {}", what, shape_text(values.shape),
         shape_text(shape));
  }
  Tensor repeated = values;
  repeated.shape = shape;
  repeated.strides = {0, 0};
  return repeated;
}

std::function<Tensor(const Tensor&)> reshaping_to(Shape shape) {
  return [shape = std::move(shape)](const Tensor& matrix) { return reshaped(matrix, shape); };
}

StoredTensor decoded_tensor(const Scheme& scheme, std::int64_t stored_bytes) {
  const PackedWeight& weight = scheme.weight;
  StoredTensor stored = {.tensor = scheme.to_source(decoded(weight))};
  Quantisation quantisation = {.name = scheme.name,
                               .bits_per_weight = 8.0 * stored_bytes / stored.tensor.count(),
                               .row = scheme.true_row > 0 ? scheme.true_row : weight.codes.shape[1],
                               .may_move = scheme.may_move,
                               .values = stored.tensor.source};
  const bool has_float_codes = is_float(weight.codes.dtype) && weight.code_book.empty();
  quantisation.is_plain_rounding = !scheme.scales_fit_values && !has_float_codes;
  has_float_codes ? expect_float_error(scheme, quantisation)
                  : expect_step_error(scheme, quantisation);
  stored.quantisation = std::make_shared<const Quantisation>(std::move(quantisation));
  stored.derivation = std::make_shared<const Derivation>(
      Derivation{.misreadings = [scheme] { return misreadings_of(scheme); }});
  return stored;
}

}  // namespace tensoreval
