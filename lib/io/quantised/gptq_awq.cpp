// GPTQ and AWQ, which share their tensors' names. Both store the transpose of the weight.
#include <cstring>

#include "lib/base/fail.h"
#include "lib/io/formats/derived_source.h"
#include "lib/io/quantised/config.h"
#include "lib/io/quantised/fields.h"
#include "lib/io/quantised/parts.h"

namespace tensoreval {
namespace {

/// Outputs 0 2 4 6 1 3 5 7 of each eight share a word. Gives a row for each output.
Tensor awq_fields(const Tensor& words) {
  const std::int64_t inputs = words.shape[0];
  const Tensor fields = reshaped(unpacked(transposed_in_bands(words), 4), {-1, inputs, 2, 4});
  return reshaped(permuted(fields, {0, 3, 2, 1}), {-1, inputs});
}

void fit_groups(PackedWeight& weight, const Tensor& scales, std::int64_t group_size) {
  const Shape& shape = weight.codes.shape;
  const Shape block = {1, group_size < 0 ? shape[1] : group_size};
  fit_scales(weight, shape, transposed_in_bands(scales), group_size == 0 ? Shape() : block);
}

/// The first format stores each zero point less one. GPTQModel subtracts from the whole word, where
/// codes do not straddle words, so a zero point of 0 has borrowed from its neighbour.
Tensor gptq_zero_points(const Tensor& words, int bits, bool are_less_one) {
  const bool adds_to_words = are_less_one && 32 % bits == 0;
  const auto add_ones = [bits](const std::uint8_t* stored, std::int64_t count, std::byte* out) {
    for (std::int64_t at = 0; at < 4 * count; at += 4) {
      std::uint32_t word = 0;
      std::memcpy(&word, stored + at, sizeof word);
      word += ~0U / ((1U << bits) - 1);
      std::memcpy(out + at, &word, sizeof word);
    }
  };
  Tensor bytes = unpacked(words, 8);
  if (adds_to_words) bytes.source = decoded_source(bytes.source, {4, 4, add_ones});
  Tensor zero_points = transposed_in_bands(unpacked(bytes, bits));
  if (are_less_one && !adds_to_words) zero_points.affine.zero_point = -1;
  return zero_points;
}

Scheme gptq_scheme(Parts& parts, const QuantisationConfig& config, const Tensor& words,
                   const Tensor& zero_points, const Tensor& scales) {
  if (config.method().empty()) {
    fail("GPTQ's two formats look alike, so it needs its config.json or quantize_config.json");
  }
  const std::string format = config.text(config.has("format") ? "format" : "checkpoint_format");
  if (!format.empty() && format != "gptq" && format != "gptq_v2")
    fail("GPTQ's layout '{}' cannot be read", format);
  const std::int64_t bits = 32 * zero_points.shape[1] / scales.shape[1];
  if ((bits != 2 && bits != 3 && bits != 4 && bits != 8) ||
      bits * scales.shape[1] != 32 * zero_points.shape[1]) {
    fail("its qzeros of shape {} do not hold 2, 3, 4 or 8 bits for each scale",
         shape_text(zero_points.shape));
  }
  const bool may_differ = config.has("dynamic");
  if (!may_differ) config.require("bits", bits);
  Scheme scheme = {.name = fmt::format("gptq-int{}", bits),
                   .weight = {unpacked(transposed_in_bands(words), bits)},
                   .bits = static_cast<int>(bits),
                   .packed_axis = 1};
  PackedWeight& weight = scheme.weight;
  fit_groups(weight, scales, may_differ ? 0 : config.integer("group_size"));
  weight.zero_points = gptq_zero_points(zero_points, scheme.bits, format != "gptq_v2");
  if (parts.has("g_idx") || (config.has("desc_act") && !config.is_false("desc_act")))
    assign_columns(weight, parts.take_values("g_idx", weight.codes.shape[1]));
  return scheme;
}

Scheme awq_scheme(const QuantisationConfig& config, const Tensor& words, const Tensor& zero_points,
                  const Tensor& scales) {
  config.require("bits", 4);
  if (zero_points.shape[1] != words.shape[1])
    fail("its qzeros of shape {} do not fit its qweight", shape_text(zero_points.shape));
  Scheme scheme = {.name = "awq-int4", .weight = {awq_fields(words)}, .bits = 4, .packed_axis = 0};
  fit_groups(scheme.weight, scales, config.integer("group_size"));
  scheme.weight.zero_points = awq_fields(zero_points);
  return scheme;
}

}  // namespace

Scheme gptq_or_awq_scheme(Parts& parts, const QuantisationConfig& config) {
  const std::string method = config.method();
  const std::string layout = config.text(config.has("version") ? "version" : "format");
  const Tensor& words = parts.take_matrix("qweight", {DType::i32});
  if (method == "awq" && !layout.empty() && layout != "gemm")
    fail("AWQ's layout '{}' cannot be read, only gemm", layout);
  const Tensor& scales = parts.take_matrix("scales", {DType::f16, DType::bf16, DType::f32});
  const Tensor& zero_points = parts.take_matrix("qzeros", {DType::i32});
  const bool is_gptq = words.shape[1] == scales.shape[1];
  if ((!is_gptq && 8 * words.shape[1] != scales.shape[1]) ||
      zero_points.shape[0] != scales.shape[0]) {
    fail("its qweight {}, qzeros {} and scales {} fit neither GPTQ nor AWQ",
         shape_text(words.shape), shape_text(zero_points.shape), shape_text(scales.shape));
  }
  if (!method.empty() && is_gptq != (method == "gptq")) {
    fail("its configuration says {}, but its shapes are {}'s", method, is_gptq ? "GPTQ" : "AWQ");
  }
  return is_gptq ? gptq_scheme(parts, config, words, zero_points, scales)
                 : awq_scheme(config, words, zero_points, scales);
}

}  // namespace tensoreval
