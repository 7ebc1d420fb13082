// The one decoder: a code, through a code book or less a zero point, times its block's scale.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lib/tensor/tensor.h"

namespace tensoreval {

/// value = (code_book[code] - zero_points) * scales + biases, in f32.
struct PackedWeight {
  /// A matrix. With a code book, the codes are u8 and all lie within it.
  Tensor codes;
  std::vector<float> code_book = {};
  /// These have an element for each block. Their affine maps apply.
  Tensor scales = {};
  std::optional<Tensor> zero_points = {};
  std::optional<Tensor> biases = {};
  /// Subtracted as well.
  float zero_point = 0;

  /// The last block along an axis may be short.
  std::int64_t block_rows = 1;
  std::int64_t block_columns = 1;
  /// In a stack of matrices, the rows of one, after which the blocks start afresh. Else 0.
  std::int64_t matrix_rows = 0;
  /// If not empty, the block of each column.
  std::vector<std::int32_t> block_of_column = {};
};

/// A dense f32 matrix, which is decoded as it is read. The caller has checked that the shapes fit.
Tensor decoded(const PackedWeight& weight);

}  // namespace tensoreval
