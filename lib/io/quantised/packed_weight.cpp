#include "lib/io/quantised/packed_weight.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "kernels/cpu/decode.h"
#include "lib/io/quantised/fields.h"
#include "lib/tensor/scratch_buffer.h"
#include "lib/tensor/tensor_reader.h"

namespace tensoreval {
namespace {

/// A box of the scales, zero points or biases, each plus `addend`. Without a reader, just that.
class BlockValues : public ScratchOf<float> {
 public:
  /// The default changes nothing, not even the sign of a zero.
  BlockValues(const std::optional<TensorReader>& reader, const Box& box, float addend = -0.0F)
      : ScratchOf(box.count()) {
    const std::int64_t count = box.count();
    std::fill_n(data(), count, addend);
    if (!reader) return;
    const ScratchBuffer stored(count * sizeof(double));
    const ScratchOf<double> reals(count);
    const double* const values =
        cpu::as_doubles(reader->read(box, stored.data()), count, reals.data());
    std::transform(values, values + count, data(),
                   [addend](double value) { return static_cast<float>(value) + addend; });
  }
};

class WeightDecoder {
 public:
  explicit WeightDecoder(std::shared_ptr<const PackedWeight> weight)
      : weight_(std::move(weight)), codes_(weight_->codes), scales_(weight_->scales) {
    if (weight_->zero_points) zero_points_.emplace(*weight_->zero_points);
    if (weight_->biases) biases_.emplace(*weight_->biases);
  }

  void operator()(std::int64_t first, std::int64_t count, float* out) const {
    constexpr std::int64_t kBatch = 1 << 16;
    const std::int64_t width = weight_->codes.shape[1];
    while (count > 0) {
      const std::int64_t column = first % width;
      const std::int64_t most = std::min(count, kBatch);
      const std::int64_t columns = std::min(most, width - column);
      const Box box = {{first / width, column}, {columns == width ? most / width : 1, columns}};
      decode(box, out);
      first += box.count();
      count -= box.count();
      out += box.count();
    }
  }

 private:
  /// The codes themselves; or what they stand for in the code book, in `out`.
  Values looked_up(const Values& codes, std::int64_t count, float* out) const {
    if (weight_->code_book.empty()) return codes;
    const float* const book = weight_->code_book.data();
    for (std::int64_t i = 0; i < count; ++i) out[i] = book[stored_as<std::uint8_t>(codes, i)];
    return {out, DType::f32, {}};
  }

  [[nodiscard]] std::int64_t block_of_row(std::int64_t row) const {
    const std::int64_t height = weight_->block_rows;
    const std::int64_t rows = weight_->matrix_rows;
    if (rows == 0) return row / height;
    return row / rows * ((rows + height - 1) / height) + row % rows / height;
  }

  [[nodiscard]] Box blocks_of(const Box& box) const {
    const std::int64_t top = block_of_row(box.origin[0]);
    const std::int64_t height = block_of_row(box.origin[0] + box.extent[0] - 1) + 1 - top;
    if (!weight_->block_of_column.empty()) return {{top, 0}, {height, weight_->scales.shape[1]}};
    const std::int64_t left = box.origin[1] / weight_->block_columns;
    const std::int64_t right = (box.origin[1] + box.extent[1] - 1) / weight_->block_columns;
    return {{top, left}, {height, right + 1 - left}};
  }

  /// A row at a time, so that it is scaled while it is in the first-level cache.
  void decode(const Box& box, float* out) const {
    const ScratchBuffer stored(box.count() * size_of(weight_->codes.dtype));
    const Values codes = codes_.read(box, stored.data());
    const Box blocks = blocks_of(box);
    const BlockValues scales(scales_, blocks);
    const BlockValues zero_points(zero_points_, blocks, weight_->zero_point);
    const BlockValues biases(biases_, blocks);
    const bool is_shifted = zero_points_ || biases_ || weight_->zero_point != 0;
    const std::int64_t width = box.extent[1];
    const std::int64_t length = weight_->block_columns;
    for (std::int64_t row = 0; row < box.extent[0]; ++row, out += width) {
      const Values own = looked_up(codes.from(row * width), width, out);
      const std::int64_t first =
          (block_of_row(box.origin[0] + row) - blocks.origin[0]) * blocks.extent[1];
      if (weight_->block_of_column.empty()) {
        const cpu::CodeBlocks factors = {length - box.origin[1] % length, length,
                                         scales.data() + first,
                                         is_shifted ? zero_points.data() + first : nullptr,
                                         is_shifted ? biases.data() + first : nullptr};
        cpu::scale_codes(own, width, factors, out);
        continue;
      }
      const float* const floats = cpu::as_floats(own, width, out);
      for (std::int64_t i = 0; i < width; ++i) {
        const std::int64_t block = first + weight_->block_of_column[box.origin[1] + i];
        out[i] =
            (floats[i] - zero_points.data()[block]) * scales.data()[block] + biases.data()[block];
      }
    }
  }

  std::shared_ptr<const PackedWeight> weight_;
  TensorReader codes_;
  std::optional<TensorReader> scales_;
  std::optional<TensorReader> zero_points_;
  std::optional<TensorReader> biases_;
};

}  // namespace

Tensor decoded(const PackedWeight& weight) {
  const auto open = [shared = std::make_shared<const PackedWeight>(weight)]() -> FillFloats {
    return WeightDecoder(shared);
  };
  return dense_tensor(float_source(weight.codes.count(), open), DType::f32, weight.codes.shape);
}

}  // namespace tensoreval
