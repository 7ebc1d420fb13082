// A weight as its dialect describes it, and the decoded tensor that it becomes.
#pragma once

#include <functional>
#include <string>

#include "lib/io/contents.h"
#include "lib/io/quantised/packed_weight.h"

namespace tensoreval {

struct Scheme {
  /// The dialect, if it has a name, and the codes: "gptq-int4", "f8e4m3".
  std::string name;
  PackedWeight weight;
  /// Of one code. Those without a code book or a float type are evenly spaced.
  int bits = 8;
  /// Gives the decoded matrix the shape of the source. It only makes a view.
  std::function<Tensor(const Tensor&)> to_source = [](const Tensor& matrix) { return matrix; };
  /// The axis of the codes along which they share words, if they do.
  std::optional<int> packed_axis = {};
  /// Whether the scales are powers of two, which fit their blocks loosely.
  bool has_binary_scales = false;
  /// False for scales that were calibrated on other data than these values.
  bool scales_fit_values = true;
  /// Whether the codes may span only half their range, as with ONNX Runtime's `reduce_range`.
  bool may_spare_a_bit = false;
  /// For blocks that run through a tensor that is taken as one row, the length of its true rows.
  std::int64_t true_row = 0;
  /// The relative error of scales that are quantised themselves.
  double scale_error = 0;
  /// As in Quantisation.
  bool may_move = false;
};

/// Gives the weight these scales, of which the last two axes count the blocks of a matrix; or one
/// for each row, or one in all. `shape` is that of the codes, and `block` the size that the
/// configuration gives, if it does. Throws Error unless they fit.
void fit_scales(PackedWeight& weight, const Shape& shape, const Tensor& scales,
                const Shape& block = {});

/// In the shape of the weight's scales. Throws an Error, which calls them `what`, unless they fit.
Tensor like_scales(const PackedWeight& weight, const Tensor& values, std::string_view what);

/// A view for Scheme::to_source.
std::function<Tensor(const Tensor&)> reshaping_to(Shape shape);

/// All but the name and the path. `stored_bytes` is the size of all its parts.
StoredTensor decoded_tensor(const Scheme& scheme, std::int64_t stored_bytes);

}  // namespace tensoreval
