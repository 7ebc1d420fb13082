// bitsandbytes, whose tensors describe themselves.
#include <algorithm>

#include "lib/base/fail.h"
#include "lib/base/limits.h"
#include "lib/io/quantised/config.h"
#include "lib/io/quantised/fields.h"
#include "lib/io/quantised/parts.h"

namespace tensoreval {
namespace {

std::vector<float> take_code_book(Parts& parts, std::string_view suffix, std::int64_t size) {
  const std::vector<double> values = parts.take_values(suffix, size);
  if (std::ssize(values) != size) fail("its {} does not have {} values", suffix.substr(1), size);
  return {values.begin(), values.end()};
}

/// The scales of a nested weight are quantised in the same way as its values.
Tensor take_absmax(Parts& parts, const QuantisationConfig& state) {
  if (!state.has("nested_blocksize")) return reshaped(parts.take(".absmax", {DType::f32}), {1, -1});
  PackedWeight nested = {reshaped(parts.take(".absmax", {DType::u8}), {1, -1}),
                         take_code_book(parts, ".nested_quant_map", 256)};
  fit_scales(nested, nested.codes.shape, reshaped(parts.take(".nested_absmax"), {1, -1}),
             {1, state.integer("nested_blocksize")});
  nested.biases =
      constant_tensor(static_cast<float>(state.real("nested_offset")), nested.scales.shape);
  return decoded(nested);
}

}  // namespace

Scheme bitsandbytes4_scheme(Parts& parts, const QuantisationConfig& /*config*/) {
  const std::string type = parts.has(".quant_state.bitsandbytes__fp4") ? "fp4" : "nf4";
  const Tensor& bytes = parts.take("");
  const std::vector<double> letters = parts.take_values(".quant_state.bitsandbytes__" + type, 4096);
  std::string text;
  for (const double letter : letters) text += letter > 0 && letter < 128 ? char(letter) : '?';
  const QuantisationConfig state(parse_settings(text, "its quant_state"));
  const Shape shape = state.integers("shape");
  const std::int64_t count = element_count(shape);
  if (shape.empty() || (count + 1) / 2 != bytes.byte_count())
    fail("its {} bytes do not hold the shape {}", bytes.byte_count(), shape_text(shape));

  // The high nibble comes first.
  const Tensor codes =
      with_runs_rearranged(unpacked(reshaped(bytes, {1, -1}), 4), 1, {2},
                           [](Tensor pairs) { return flipped(std::move(pairs), 1); });
  Scheme scheme = {
      .name = "bnb-" + type,
      .weight = {cropped(codes, Box::whole({1, count})), take_code_book(parts, ".quant_map", 16)},
      .bits = 4,
      .to_source = reshaping_to(shape),
      .packed_axis = 1,
      .true_row = shape.back()};
  fit_scales(scheme.weight, {1, count}, take_absmax(parts, state), {1, state.integer("blocksize")});
  if (state.has("nested_blocksize")) scheme.scale_error = 0.03;
  return scheme;
}

Scheme bitsandbytes8_scheme(Parts& parts, const QuantisationConfig& /*config*/) {
  const Tensor& codes = parts.take_matrix("weight", {DType::i8});
  if (parts.has("weight_format") && parts.take_values("weight_format", 1).front() != 0)
    fail("its weight_format is a tiled order of old versions, which cannot be read");
  Scheme scheme = {.name = "bnb-int8", .weight = {codes}};
  fit_scales(scheme.weight, codes.shape, parts.take("SCB"), {1, codes.shape[1]});
  scheme.weight.scales.affine.scale = 1.0 / 127;
  return scheme;
}

}  // namespace tensoreval
