#include "lib/io/formats/onnx/onnx.h"

#include <utility>

#include "lib/base/fail.h"
#include "lib/io/formats/declared.h"
#include "lib/io/formats/element_type.h"
#include "lib/io/formats/onnx/tensor_proto.h"
#include "lib/io/quantised/onnx_weights.h"

namespace tensoreval::onnx {
namespace {

enum ModelField : std::uint8_t { kIrVersion = 1, kProducerName = 2, kGraph = 7, kFunction = 25 };
enum FunctionField : std::uint8_t { kFunctionName = 1, kFunctionNode = 7 };
enum GraphField : std::uint8_t { kNode = 1, kInitializer = 5, kSparseInitializer = 15 };
enum NodeField : std::uint8_t { kInput = 1, kOutput = 2, kOpType = 4, kAttribute = 5, kDomain = 7 };
enum AttributeField : std::uint8_t {
  kAttributeName = 1,
  kFloat = 2,
  kInt = 3,
  kTensor = 5,
  kSubgraph = 6,
  kFloats = 7,
  kInts = 8,
};

/// The last field of this number in the message.
std::optional<Fields> find_field(File& file, Range message, std::uint64_t number) {
  std::optional<Fields> found;
  for (Fields fields(file.cursor, message); fields.next();) {
    if (fields.number() == number) found.emplace(fields);
  }
  return found;
}

std::string text_field(File& file, Range message, std::uint64_t number) {
  const std::optional<Fields> found = find_field(file, message, number);
  return found ? found->text() : std::string();
}

/// TensorProto uses the same field numbers, but its field 2 is a varint, not a producer's name.
bool is_model(File& file, Range message) {
  const std::optional<Fields> producer = find_field(file, message, kProducerName);
  return find_field(file, message, kGraph) && find_field(file, message, kIrVersion) &&
         (!producer || producer->wire_type() != WireType::varint);
}

class ModelReader {
 public:
  explicit ModelReader(File& file) : file_(file) { contents_.is_set = true; }

  Contents read(Range model) {
    for (Fields fields(file_.cursor, model); fields.next();) {
      if (fields.number() == kGraph) read_graph(fields.bytes(), "", 1);
      if (fields.number() == kFunction) read_function(fields.bytes());
    }
    for (const auto& [location, external] : file_.external)
      contents_.parts.push_back(external.path);
    return std::move(contents_);
  }

 private:
  /// Subgraphs may reuse tensor names, so these are prefixed with their node's "OUTPUT/ATTRIBUTE/".
  void read_graph(Range graph, const std::string& prefix, int depth) {
    check_nesting(file_.input.path, depth);
    check_name_size(file_.input.path, prefix.size());
    for (Fields fields(file_.cursor, graph); fields.next();) {
      if (fields.number() == kInitializer) add(read_tensor_proto(file_, fields.bytes(), prefix));
      if (fields.number() == kSparseInitializer) read_sparse(fields.bytes(), prefix);
    }
    for (Fields fields(file_.cursor, graph); fields.next();) {
      if (fields.number() == kNode) read_node(fields.bytes(), prefix, depth);
    }
  }

  void read_function(Range function) {
    const std::string prefix = text_field(file_, function, kFunctionName) + "/";
    for (Fields fields(file_.cursor, function); fields.next();) {
      if (fields.number() == kFunctionNode) read_node(fields.bytes(), prefix, 1);
    }
  }

  void read_sparse(Range sparse, const std::string& prefix) {
    constexpr std::uint64_t kValues = 1;
    const std::optional<Fields> values = find_field(file_, sparse, kValues);
    add_sparse(read_tensor_proto(file_, values ? values->bytes() : Range(), prefix).stored.name);
  }

  void read_node(Range node, const std::string& prefix, int depth) {
    const std::string output = prefix + text_field(file_, node, kOutput);
    const std::string operation = text_field(file_, node, kOpType);
    if (prefix.empty() && concerns_quantisation(operation)) keep_node(node, operation, output);
    const bool is_constant = operation == "Constant";
    const bool is_classical = text_field(file_, node, kDomain) == "ai.onnx.ml";
    for (Fields fields(file_.cursor, node); fields.next();) {
      if (fields.number() != kAttribute) continue;
      const Range attribute = fields.bytes();
      const std::string name = text_field(file_, attribute, kAttributeName);
      if (is_constant) {
        read_constant(attribute, name, output);
      } else if (const std::optional<Fields> subgraph = find_field(file_, attribute, kSubgraph)) {
        read_graph(subgraph->bytes(), fmt::format("{}/{}/", output, name), depth + 1);
      } else {
        read_parameter(attribute, fmt::format("{}/{}", output, name), is_classical);
      }
    }
  }

  void keep_node(Range node, const std::string& operation, const std::string& output) {
    GraphNode kept = {operation, {}, output};
    for (Fields fields(file_.cursor, node); fields.next();) {
      if (fields.number() == kInput) count_name(kept.inputs.emplace_back(fields.text()));
      if (fields.number() != kAttribute) continue;
      const std::optional<Fields> value = find_field(file_, fields.bytes(), kInt);
      if (!value) continue;
      const std::string name = text_field(file_, fields.bytes(), kAttributeName);
      count_name(name);
      kept.attributes[name] = static_cast<std::int64_t>(value->varint());
    }
    count_name(output);
    contents_.nodes.push_back(std::move(kept));
    check_tensor_count(file_.input.path, contents_.nodes.size());
  }

  void count_name(const std::string& name) {
    name_bytes_ += name.size() + sizeof(std::string);
    check_header_size(file_.input.path, name_bytes_);
  }

  void read_constant(Range attribute, std::string_view kind, const std::string& name) {
    if (const std::optional<Fields> tensor = find_field(file_, attribute, kTensor)) {
      return add(read_tensor_proto(file_, tensor->bytes(), "", name));
    }
    // In a function, the value may be left to each call.
    constexpr std::uint64_t kReference = 21;
    if (find_field(file_, attribute, kReference)) return;
    if (kind == "sparse_value") return add_sparse(name);
    const bool has_floats = kind.starts_with("value_float");
    if (!has_floats && !kind.starts_with("value_int")) return add({{name}, true});
    const bool is_list = kind.ends_with('s');
    const int field = has_floats ? (is_list ? kFloats : kFloat) : (is_list ? kInts : kInt);
    Tensor tensor = read_number_list(file_, attribute, field, has_floats ? DType::f32 : DType::i64);
    if (!is_list && tensor.count() == 1) tensor = reshaped(std::move(tensor), {});
    add({{name, nullptr, std::move(tensor)}});
  }

  /// Trees, linear models and the like keep their weights in lists of numbers.
  void read_parameter(Range attribute, const std::string& name, bool is_classical) {
    if (const std::optional<Fields> tensor = find_field(file_, attribute, kTensor)) {
      return add(read_tensor_proto(file_, tensor->bytes(), "", name));
    }
    for (const int field : {kFloat, kInt, kFloats, kInts}) {
      if ((!is_classical && field != kFloats) || !find_field(file_, attribute, field)) continue;
      const DType dtype = field == kFloat || field == kFloats ? DType::f32 : DType::i64;
      return add({{name, nullptr, read_number_list(file_, attribute, field, dtype)}});
    }
  }

  void add_sparse(const std::string& name) {
    add({unreadable_tensor(name, {}, "a sparse tensor cannot be decoded")});
  }

  void add(TensorProto tensor) {
    const std::string& path = file_.input.path;
    check_tensor_count(path, contents_.tensors.size() + contents_.skipped.size() + 1);
    name_bytes_ += tensor.stored.name.size();
    check_header_size(path, name_bytes_);
    if (tensor.holds_strings) {
      contents_.skipped.push_back(fmt::format("{}:{}: holds strings", path, tensor.stored.name));
    } else {
      contents_.tensors.push_back(std::move(tensor.stored));
    }
  }

  File& file_;
  Contents contents_;
  std::uint64_t name_bytes_ = 0;
};

}  // namespace
}  // namespace tensoreval::onnx

namespace tensoreval {

Contents read_onnx(const InputFile& file, const FormatOptions& /*options*/) {
  onnx::File opened(file);
  const onnx::Range whole{0, file.source->size()};
  if (onnx::is_model(opened, whole)) return onnx::ModelReader(opened).read(whole);
  onnx::TensorProto tensor = onnx::read_tensor_proto(opened, whole);
  if (tensor.holds_strings) fail("{}: it holds strings, not a tensor of numbers", file.path);
  Contents contents;
  contents.tensors.push_back(std::move(tensor.stored));
  for (const auto& [location, external] : opened.external) contents.parts.push_back(external.path);
  return contents;
}

}  // namespace tensoreval
