#include "lib/io/quantised/dequantise.h"

#include <algorithm>
#include <map>
#include <unordered_set>
#include <utility>

#include "lib/base/fail.h"
#include "lib/base/parse.h"
#include "lib/io/formats/element_type.h"
#include "lib/io/quantised/config.h"
#include "lib/io/quantised/dialects.h"
#include "lib/io/quantised/onnx_weights.h"

namespace tensoreval {
namespace {

constexpr std::string_view kActivationScales =
    ".input_scale .input_global_scale .input_zero_point .output_scale .activation_scale "
    ".qscale_act .q_scale .k_scale .v_scale .prob_scale";
constexpr std::string_view kWeightParts =
    "_scale _scale_inv _scale_2 _scales .scale .scales .biases _zero_point _zero_points _shape "
    ".qzeros g_idx absmax quant_map .SCB .weight_format .qscale_weight __nf4 __fp4";

bool ends_with_any(std::string_view name, std::string_view endings) {
  const std::vector<std::string_view> all = split(endings, ' ');
  return std::any_of(all.begin(), all.end(), [&](auto ending) { return name.ends_with(ending); });
}

TensorsByName index_by_name(const Contents& contents) {
  TensorsByName all(contents.tensors.size());
  for (const StoredTensor& stored : contents.tensors) all.emplace(stored.name, &stored);
  return all;
}

/// Whether it has the type and rank of a quantised weight's codes.
bool may_hold_codes(const StoredTensor& stored) {
  const DType dtype = stored.tensor.dtype;
  return stored.described == Described::fully && stored.tensor.rank() > 1 && !stored.layout &&
         dtype != DType::boolean &&
         (size_of(dtype) == 1 || (is_integer(dtype) && size_of(dtype) < 8));
}

class Dequantiser {
 public:
  Dequantiser(InputFiles& files, Contents& contents)
      : files_(files), contents_(contents), all_(index_by_name(contents)) {}

  void run() {
    for (const OnnxWeight& weight : onnx_weights(contents_.nodes, all_)) {
      Parts parts(all_, "");
      decode(*weight.codes, weight.name, parts, weight.scheme);
    }
    for (const StoredTensor& stored : contents_.tensors) {
      if (contents_.format != "onnx") decode_by_name(stored);
    }
    for (const StoredTensor& stored : contents_.tensors) {
      if (contents_.format != "onnx") refuse_if_bare(stored);
    }
    if (!weights_.empty()) replace_parts();
  }

 private:
  /// That of the tensor's folder. Other formats than these describe themselves.
  const QuantisationConfig& config_of(const StoredTensor& stored) {
    static const QuantisationConfig kNone;
    if (contents_.format == "memory" || contents_.format == "gguf") return kNone;
    const std::string folder = stored.path->substr(0, stored.path->rfind('/') + 1);
    return configs_.try_emplace(folder, files_, folder).first->second;
  }

  void decode_by_name(const StoredTensor& stored) {
    if (const auto weight = with_own_scale(stored, all_)) {
      taken_.insert(weight->second);
      weights_.emplace(&stored, weight->first);
      return;
    }
    const Dialect* const dialect = dialect_of(stored, all_);
    if (dialect == nullptr) return;
    const QuantisationConfig& config = config_of(stored);
    Parts parts(all_, dialect->stem_of(stored.name));
    decode(stored, parts.stem() + std::string(dialect->weight), parts, [&](Parts& own) {
      Scheme scheme = dialect->read(own, config);
      scheme.may_move = config.names_gptq();
      return scheme;
    });
    has_dialect_ = true;
  }

  void decode(const StoredTensor& codes, const std::string& name, Parts& parts,
              const std::function<Scheme(Parts&)>& read) {
    StoredTensor weight;
    try {
      const Scheme scheme = read(parts);
      std::int64_t bytes = 0;
      for (const StoredTensor* part : parts.taken()) bytes += stored_bytes(*part);
      weight = decoded_tensor(scheme, bytes);
    } catch (const Error& error) {
      weight = unreadable_tensor({}, {}, error.what());
    }
    weight.name = name == codes.name || !all_.contains(name) ? name : codes.name;
    weight.path = codes.path;
    taken_.insert(parts.taken().begin(), parts.taken().end());
    weights_.emplace(&codes, std::move(weight));
  }

  static std::int64_t stored_bytes(const StoredTensor& part) {
    const ElementType* const widened = find_element_type(part.stored_type);
    return widened != nullptr ? widened->bytes_for(part.tensor.count()) : part.tensor.byte_count();
  }

  /// Codes that nothing decodes are an error where the checkpoint is known to be quantised.
  void refuse_if_bare(const StoredTensor& stored) {
    if (!may_hold_codes(stored) || taken_.contains(&stored) || weights_.contains(&stored)) return;
    const std::string& path = *stored.path;
    const bool is_model = path.find("model", path.rfind('/') + 1) != std::string::npos;
    const bool is_weight = stored.name.ends_with("weight");
    const std::string method = is_model || is_weight ? config_of(stored).method() : "";
    if (!method.empty() && !is_known_method(method))
      fail("{}:{}: {}", path, stored.name, unknown_method(method));
    if (!is_weight || (method.empty() && !has_dialect_)) return;
    StoredTensor weight = unreadable_tensor(
        stored.name, stored.tensor.shape,
        fmt::format("it holds {} codes, but its scale is missing", name_of(stored.tensor.dtype)));
    weight.path = stored.path;
    weights_.emplace(&stored, std::move(weight));
  }

  void replace_parts() {
    const std::vector<std::string> names = onnx_scales(contents_.nodes);
    const std::unordered_set<std::string_view> graph_scales(names.begin(), names.end());
    std::vector<StoredTensor> kept;
    std::vector<const StoredTensor*> skipped;
    for (const StoredTensor& stored : contents_.tensors) {
      if (const auto weight = weights_.find(&stored); weight != weights_.end()) {
        kept.push_back(std::move(weight->second));
      } else if (!taken_.contains(&stored)) {
        const bool is_skipped =
            graph_scales.contains(stored.name) || ends_with_any(stored.name, kActivationScales);
        is_skipped ? skipped.push_back(&stored) : kept.push_back(stored);
      }
    }
    if (!skipped.empty()) {
      contents_.skipped.push_back(
          fmt::format("{}: {} for activations, such as '{}'", *skipped.front()->path,
                      counted(std::ssize(skipped), "scale"), skipped.front()->name));
    }
    contents_.tensors = std::move(kept);
    contents_.nodes.clear();
  }

  InputFiles& files_;
  Contents& contents_;
  TensorsByName all_;
  std::map<std::string, QuantisationConfig> configs_;
  /// By their codes.
  std::map<const StoredTensor*, StoredTensor> weights_;
  std::unordered_set<const StoredTensor*> taken_;
  bool has_dialect_ = false;
};

}  // namespace

Packing packing_of(const Contents& contents) {
  Packing packing;
  const auto is_candidate = [](const StoredTensor& stored) {
    return may_hold_codes(stored) || stored.quantisation || size_of(stored.tensor.dtype) == 1;
  };
  if (std::none_of(contents.tensors.begin(), contents.tensors.end(), is_candidate)) return packing;
  const TensorsByName all = index_by_name(contents);
  if (!onnx_weights(contents.nodes, all).empty()) packing.dialects.emplace("ONNX");
  for (const StoredTensor& stored : contents.tensors) {
    if (names_a_part(stored.name)) packing.parts.push_back(stored.name);
    if (contents.format == "onnx") continue;
    if (with_own_scale(stored, all)) packing.dialects.emplace("GGUF");
    if (const Dialect* const dialect = dialect_of(stored, all)) {
      packing.dialects.insert(fmt::format("{} {}", dialect->name, name_of(stored.tensor.dtype)));
    } else if (may_hold_codes(stored)) {
      packing.has_other_codes = true;
    }
  }
  return packing;
}

void dequantise(InputFiles& files, Contents& contents) {
  if (contents.is_set) Dequantiser(files, contents).run();
}

bool names_a_part(std::string_view name) {
  return ends_with_any(name, kWeightParts) || ends_with_any(name, kActivationScales);
}

}  // namespace tensoreval
