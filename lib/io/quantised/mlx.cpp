// MLX, in its affine mode and its three modes of small floats.
#include "lib/base/fail.h"
#include "lib/io/quantised/config.h"
#include "lib/io/quantised/fields.h"
#include "lib/io/quantised/parts.h"

namespace tensoreval {
namespace {

/// A module may have settings of its own, under its path.
QuantisationConfig settings_of_module(const QuantisationConfig& config, std::string stem) {
  stem.erase(0, stem.rfind(':') + 1);
  if (!stem.empty()) stem.pop_back();
  return config.section(stem).has("bits") ? config.section(stem) : config;
}

}  // namespace

Scheme mlx_scheme(Parts& parts, const QuantisationConfig& config) {
  const Tensor& words = parts.take("weight", {DType::u32});
  const QuantisationConfig own = settings_of_module(config, parts.stem());
  if (!own.has("bits") || !own.has("group_size"))
    fail("MLX's shapes do not tell its bits from its group size, so it needs its config.json");
  const std::string mode = own.has("mode") ? own.text("mode") : "affine";
  if (mode != "affine" && mode != "mxfp4" && mode != "nvfp4" && mode != "mxfp8")
    fail("MLX's mode '{}' is not known", mode);
  Tensor scales = mode == "affine" ? parts.take("scales", {DType::f16, DType::bf16, DType::f32})
                                   : parts.take("scales", {DType::u8});
  if (mode == "nvfp4") scales.dtype = DType::f8e4m3;
  if (mode.ends_with("fp4")) {
    own.require("bits", 4);
    own.require("group_size", mode == "nvfp4" ? 16 : 32);
    return fp4_scheme(words, words.shape, scales);
  }

  const std::int64_t bits = own.integer("bits");
  if (bits < 1 || bits > 8 || words.rank() == 0) fail("codes of {} bits cannot be read", bits);
  Scheme scheme = {.name = fmt::format("mlx-int{}", bits),
                   .weight = {unpacked(words, bits)},
                   .bits = static_cast<int>(bits),
                   .packed_axis = 1};
  PackedWeight& weight = scheme.weight;
  Shape shape = words.shape;
  shape.back() = weight.codes.shape[1];
  scheme.to_source = reshaping_to(shape);
  fit_scales(weight, shape, powers_of_two(scales), {1, own.integer("group_size")});
  if (mode == "affine") {
    weight.biases = like_scales(weight, parts.take("biases"), "biases");
  } else {
    own.require("bits", 8);
    scheme.name = "f8e4m3";
    scheme.has_binary_scales = true;
    weight.codes.dtype = DType::f8e4m3;
  }
  return scheme;
}

}  // namespace tensoreval
