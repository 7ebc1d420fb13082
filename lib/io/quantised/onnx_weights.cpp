#include "lib/io/quantised/onnx_weights.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "lib/base/fail.h"
#include "lib/io/quantised/along_axis.h"
#include "lib/io/quantised/fields.h"

namespace tensoreval {
namespace {

/// The places of a weight's parts among a node's inputs.
struct OnnxOperation {
  std::string_view name;
  std::size_t codes;
  std::size_t scales;
  std::size_t zero_points;
  std::int64_t axis;
};

/// The scales are applied by later nodes.
constexpr std::size_t kLater = 99;

constexpr std::array<OnnxOperation, 11> kOnnxOperations = {{
    {"DequantizeLinear", 0, 1, 2, 1},
    {"QuantizeLinear", kLater, 1, 2, 1},
    {"MatMulNBits", 1, 2, 3, 1},
    {"GatherBlockQuantized", 0, 2, 3, 1},
    {"MatMulInteger", 1, kLater, 3, -1},
    {"ConvInteger", 1, kLater, 3, 0},
    {"DynamicQuantizeMatMul", 1, 2, 3, -1},
    {"MatMulIntegerToFloat", 1, 3, 5, -1},
    {"QLinearMatMul", 3, 4, 5, -1},
    {"QLinearConv", 3, 4, 5, 0},
    {"QAttention", 1, 4, 7, -1},
}};

const OnnxOperation* find_operation(std::string_view name) {
  for (const OnnxOperation& operation : kOnnxOperations) {
    if (operation.name == name) return &operation;
  }
  return nullptr;
}

std::string input_of(const GraphNode& node, std::size_t index) {
  return index < node.inputs.size() ? node.inputs[index] : "";
}

std::int64_t attribute_of(const GraphNode& node, const std::string& name, std::int64_t otherwise) {
  return node.attributes.contains(name) ? node.attributes.at(name) : otherwise;
}

std::string source_name(std::string name) {
  for (const std::string_view suffix : {"_quantized", "_DQ_Q4", "_DQ_Q8", "_Q2", "_Q4", "_Q8"}) {
    if (name.ends_with(suffix)) return name.erase(name.size() - suffix.size());
  }
  return name;
}

class NodeLinks {
 public:
  NodeLinks(const std::vector<GraphNode>& nodes, const TensorsByName& all) : all_(all) {
    for (const GraphNode& node : nodes) {
      makers_.emplace(node.output, &node);
      for (const std::string& input : node.inputs) users_.emplace(input, &node);
    }
  }

  /// An embedding is dequantised after its rows have been gathered.
  [[nodiscard]] const StoredTensor* codes_behind(const std::string& value) const {
    const GraphNode* const gather = linked(makers_, value, "Gather");
    const auto found = all_.find(gather != nullptr ? input_of(*gather, 0) : value);
    return found == all_.end() ? nullptr : found->second;
  }

  /// An integer product is cast, and multiplied by the product of its two inputs' scales.
  [[nodiscard]] std::string scales_after(const GraphNode& product) const {
    const GraphNode* const cast = linked(users_, product.output, "Cast");
    const GraphNode* const scaling =
        cast != nullptr ? linked(users_, cast->output, "Mul") : nullptr;
    if (scaling == nullptr) return "";
    for (const std::string& factor : scaling->inputs) {
      const GraphNode* const both = linked(makers_, factor, "Mul");
      if (both == nullptr) continue;
      for (const std::string& scales : {input_of(*both, 1), input_of(*both, 0)}) {
        if (all_.contains(scales)) return scales;
      }
    }
    return "";
  }

 private:
  using Links = std::map<std::string, const GraphNode*>;

  static const GraphNode* linked(const Links& links, const std::string& value,
                                 std::string_view operation) {
    const auto found = links.find(value);
    return found != links.end() && found->second->operation == operation ? found->second : nullptr;
  }

  const TensorsByName& all_;
  Links makers_;
  Links users_;
};

/// Rows of packed bytes, each padded to whole blocks.
Scheme n_bits_scheme(const GraphNode& node, const Tensor& bytes, const Shape& shape,
                     const Tensor& scales, const std::optional<Tensor>& zero_points) {
  const std::int64_t bits = attribute_of(node, "bits", 4);
  const std::int64_t block = attribute_of(node, "block_size", 128);
  if (bits != 2 && bits != 4 && bits != 8) fail("codes of {} bits cannot be read", bits);
  const std::int64_t rows = shape[0];
  if (bytes.dtype != DType::u8 || rows < 1 || shape[1] < 1 || bytes.count() % rows != 0 ||
      bytes.count() / rows * 8 / bits < shape[1] || scales.count() % rows != 0) {
    fail("its codes {} and scales {} do not fit the shape {}", shape_text(bytes.shape),
         shape_text(scales.shape), shape_text(shape));
  }
  Scheme scheme = {
      .name = fmt::format("int{}", bits),
      .weight = {cropped(unpacked(reshaped(bytes, {rows, -1}), bits), Box::whole(shape))},
      .bits = static_cast<int>(bits),
      .packed_axis = 1};
  PackedWeight& weight = scheme.weight;
  fit_scales(weight, shape, reshaped(scales, {rows, -1}), {1, block});
  const Shape& blocks = weight.scales.shape;
  if (!zero_points) {
    weight.zero_point = std::ldexp(1.0F, scheme.bits - 1);
  } else if (is_float(zero_points->dtype)) {
    weight.zero_points = like_scales(weight, *zero_points, "zero points");
  } else if (zero_points->byte_count() == rows * ((blocks[1] * bits + 7) / 8)) {
    weight.zero_points =
        cropped(unpacked(reshaped(*zero_points, {rows, -1}), bits), Box::whole(blocks));
  } else {
    fail("its zero points of shape {} do not fit its scales", shape_text(zero_points->shape));
  }
  return scheme;
}

Scheme scheme_of_node(const GraphNode& node, const StoredTensor& stored,
                      const std::string& scales_name, Parts& parts) {
  const OnnxOperation& operation = *find_operation(node.operation);
  const Tensor& codes = parts.take(stored.name);
  if (scales_name.empty()) fail("no scale can be found for its {} node", node.operation);
  const Tensor& scales = parts.take(scales_name);
  const std::string zero_name = input_of(node, operation.zero_points);
  const auto zero_points = zero_name.empty() ? std::nullopt : std::optional(parts.take(zero_name));
  if (node.operation == "MatMulNBits") {
    if (attribute_of(node, "weight_prepacked", 0) != 0 || !input_of(node, 4).empty())
      fail("a MatMulNBits node that is prepacked, or has a g_idx, cannot be read");
    const Shape shape = {attribute_of(node, "N", 0), attribute_of(node, "K", 0)};
    Scheme scheme = n_bits_scheme(node, codes, shape, scales, zero_points);
    scheme.to_source = [](const Tensor& matrix) { return permuted(matrix, {1, 0}); };
    return scheme;
  }
  const bool is_gather = node.operation == "GatherBlockQuantized";
  if (is_gather && stored.stored_type.empty() && codes.rank() == 2) {
    const std::int64_t bits = std::clamp<std::int64_t>(attribute_of(node, "bits", 4), 1, 8);
    return n_bits_scheme(node, codes, {codes.shape[0], codes.shape[1] * 8 / bits}, scales,
                         zero_points);
  }
  return scheme_along_axis(stored, scales, zero_points,
                           attribute_of(node, is_gather ? "quantize_axis" : "axis", operation.axis),
                           attribute_of(node, "block_size", is_gather ? 128 : 0));
}

}  // namespace

bool concerns_quantisation(std::string_view operation) {
  return find_operation(operation) != nullptr || operation == "Gather" || operation == "Cast" ||
         operation == "Mul";
}

std::vector<OnnxWeight> onnx_weights(const std::vector<GraphNode>& nodes,
                                     const TensorsByName& all) {
  const NodeLinks links(nodes, all);
  std::vector<OnnxWeight> weights;
  std::set<const StoredTensor*> seen;
  for (const GraphNode& node : nodes) {
    const OnnxOperation* const operation = find_operation(node.operation);
    if (operation == nullptr) continue;
    const StoredTensor* const codes = links.codes_behind(input_of(node, operation->codes));
    if (codes == nullptr || !seen.insert(codes).second) continue;
    const std::string scales =
        operation->scales == kLater ? links.scales_after(node) : input_of(node, operation->scales);
    weights.push_back({codes, source_name(codes->name), [&node, codes, scales](Parts& parts) {
                         return scheme_of_node(node, *codes, scales, parts);
                       }});
  }
  return weights;
}

std::vector<std::string> onnx_scales(const std::vector<GraphNode>& nodes) {
  std::vector<std::string> names;
  for (const GraphNode& node : nodes) {
    if (!node.operation.ends_with("uantizeLinear")) continue;
    names.insert(names.end(), {input_of(node, 1), input_of(node, 2)});
  }
  return names;
}

}  // namespace tensoreval
