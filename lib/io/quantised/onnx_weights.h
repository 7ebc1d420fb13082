// The quantised weights of an ONNX model, found by following its nodes.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lib/io/quantised/parts.h"

namespace tensoreval {

/// Whether the search needs nodes of this operation.
bool concerns_quantisation(std::string_view operation);

struct OnnxWeight {
  const StoredTensor* codes;
  /// That of the float weight which it replaced, going by ONNX Runtime's habits.
  std::string name;
  /// The parts have no stem. Throws Error.
  std::function<Scheme(Parts&)> scheme;
};

std::vector<OnnxWeight> onnx_weights(const std::vector<GraphNode>& nodes, const TensorsByName& all);

/// The names of all scales and zero points, those of activations too.
std::vector<std::string> onnx_scales(const std::vector<GraphNode>& nodes);

}  // namespace tensoreval
