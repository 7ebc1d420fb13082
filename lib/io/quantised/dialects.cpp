#include "lib/io/quantised/dialects.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/base/parse.h"
#include "lib/io/formats/element_type.h"
#include "lib/io/quantised/config.h"
#include "lib/io/quantised/fields.h"

namespace tensoreval {
namespace {

bool holds_anything(const StoredTensor& /*stored*/) {
  return true;
}

bool holds_integers(const StoredTensor& stored) {
  return is_integer(stored.tensor.dtype);
}

bool holds_bytes(const StoredTensor& stored) {
  return size_of(stored.tensor.dtype) == 1 && stored.tensor.dtype != DType::boolean &&
         !stored.name.ends_with("_scale");
}

bool holds_blocks(const StoredTensor& stored) {
  return stored.tensor.dtype == DType::u8 && stored.tensor.rank() == 4;
}

bool holds_words(const StoredTensor& stored) {
  return stored.tensor.dtype == DType::u32;
}

// clang-format off
constexpr std::array<Dialect, 8> kDialects = {{
    {"bitsandbytes", "", "", holds_anything,
     ".quant_map .quant_state.bitsandbytes__nf4 .quant_state.bitsandbytes__fp4",
     "bitsandbytes", bitsandbytes4_scheme},
    {"GPTQ or AWQ", "qweight", "weight", holds_integers, "", "gptq awq", gptq_or_awq_scheme},
    {"compressed-tensors", "_packed", "", holds_integers, "_scale _shape _global_scale",
     "compressed-tensors", compressed_tensors_scheme},
    {"gpt-oss", "_blocks", "", holds_blocks, "", "mxfp4", gpt_oss_scheme},
    {"bitsandbytes", "weight", "weight", holds_bytes, "SCB", "bitsandbytes", bitsandbytes8_scheme},
    {"MLX", "weight", "weight", holds_words, "scales biases", "mlx", mlx_scheme},
    {"Mistral's FP8", "weight", "weight", holds_bytes, "qscale_weight", "fp8", mistral_scheme},
    {"codes beside a _scale", "", "", holds_bytes, "_scale _scale_inv _scale_2",
     "fp8 fbgemm_fp8 compressed-tensors modelopt", scaled_scheme},
}};
// clang-format on

bool lists(std::string_view words, std::string_view word) {
  const std::vector<std::string_view> all = split(words, ' ');
  return std::find(all.begin(), all.end(), word) != all.end();
}

}  // namespace

Scheme Dialect::read(Parts& parts, const QuantisationConfig& config) const {
  const std::string method = config.method();
  if (!method.empty() && !is_known_method(method)) throw Error(unknown_method(method));
  if (!method.empty() && !lists(methods, method))
    fail("its configuration says {}, but its tensors are those of {}", method, name);
  const std::string& stem = parts.stem();
  if (parts.has_beside(stem.substr(0, stem.rfind('.') + 1) + "pre_quant_scale"))
    fail("its pre_quant_scale changes the layer's input, which cannot be judged");
  return scheme(parts, config);
}

const Dialect* dialect_of(const StoredTensor& stored, const TensorsByName& all) {
  if (stored.quantisation || stored.described != Described::fully) return nullptr;
  for (const Dialect& dialect : kDialects) {
    if (!stored.name.ends_with(dialect.codes) || !dialect.holds_codes(stored)) continue;
    if (dialect.markers.empty()) return &dialect;
    const Parts parts(all, dialect.stem_of(stored.name));
    for (const std::string_view marker : split(dialect.markers, ' ')) {
      if (parts.has(marker)) return &dialect;
    }
  }
  return nullptr;
}

bool is_known_method(const std::string& method) {
  return std::any_of(kDialects.begin(), kDialects.end(),
                     [&](const Dialect& dialect) { return lists(dialect.methods, method); });
}

std::string unknown_method(const std::string& method) {
  return fmt::format("its configuration names the quantisation '{}', which cannot be read", method);
}

std::optional<std::pair<StoredTensor, const StoredTensor*>> with_own_scale(
    const StoredTensor& stored, const TensorsByName& all) {
  if (!stored.quantisation || stored.quantisation->name != "NVFP4") return std::nullopt;
  Parts parts(all, stored.name.substr(0, stored.name.rfind('.')));
  const StoredTensor* const scale = parts.find(".scale");
  if (scale == nullptr) return std::nullopt;
  StoredTensor weight = stored;
  try {
    const Shape& shape = stored.tensor.shape;
    const std::vector<double> factors =
        parts.take_values(".scale", shape.size() > 2 ? shape[0] : 1);
    const auto scaled = [&](SourcePtr values) {
      PackedWeight product = {as_matrix(dense_tensor(std::move(values), DType::f32, shape))};
      fit_scales(product, shape, reshaped(scale->tensor, {-1}));
      return reshaped(decoded(product), shape);
    };
    weight.tensor = scaled(stored.tensor.source);
    Quantisation quantisation = *stored.quantisation;
    quantisation.values = weight.tensor.source;
    quantisation.noise = scaled(quantisation.noise).source;
    const double floor = quantisation.floor() * *std::max_element(factors.begin(), factors.end());
    quantisation.floor = [floor] { return floor; };
    weight.quantisation = std::make_shared<const Quantisation>(std::move(quantisation));
  } catch (const Error& error) {
    weight.unreadable = error.what();
  }
  return std::pair(std::move(weight), scale);
}

}  // namespace tensoreval
