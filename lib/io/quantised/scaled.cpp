// Weights that lie beside a `_scale`: FP8, int8, compressed-tensors, and NVFP4 in both dialects.
#include <algorithm>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/io/quantised/config.h"
#include "lib/io/quantised/fields.h"
#include "lib/io/quantised/parts.h"

namespace tensoreval {
namespace {

Shape configured_block(const QuantisationConfig& config, const std::string& key) {
  Shape block = config.integers(key);
  if (!block.empty() && block.size() != 2) fail("its configuration's {} is not two sizes", key);
  return block;
}

/// The shapes settle all else, so the group that a weight belongs to is the one that fits it.
template <class Build>
Scheme by_config_group(const QuantisationConfig& config, const Build& build) {
  std::optional<Error> first;
  for (const QuantisationConfig& group : config.sections("config_groups")) {
    if (!group.has("weights") || config.method() != "compressed-tensors") continue;
    try {
      return build(group.section("weights"));
    } catch (const Error& error) {
      if (!first) first = error;
    }
  }
  if (first) throw Error(*first);
  return build(QuantisationConfig());
}

Shape block_of_group(const QuantisationConfig& group, const Shape& shape) {
  const std::string strategy = group.text("strategy");
  if (strategy == "block") return configured_block(group, "block_structure");
  if (strategy == "tensor" && shape.size() == 2) return shape;
  if (strategy == "channel") return {1, shape.back()};
  return group.integer("group_size") > 0 ? Shape{1, group.integer("group_size")} : Shape();
}

void require_kind(const QuantisationConfig& group, int bits, std::string_view type) {
  group.require("num_bits", bits);
  if (group.has("type") && group.text("type") != type)
    fail("its configuration gives the type {}, but its codes are {}", group.text("type"), type);
}

/// NVFP4's second scale is a factor in one dialect, and a divisor in the other.
Scheme nvfp4_or_mxfp4(Parts& parts, const Tensor& codes, const Tensor& scales, std::string_view own,
                      std::string_view other, bool divides) {
  Scheme scheme = fp4_scheme(codes, codes.shape, scales);
  if (parts.has(other))
    fail("it has '{}{}', which belongs to NVFP4's other dialect", parts.stem(), other);
  if (scheme.has_binary_scales) return scheme;
  const double global = parts.take_values(own, 1).front();
  scheme.weight.scales.affine.scale = divides ? 1 / global : global;
  return scheme;
}

Tensor scales_beside(Parts& parts) {
  if (parts.has("_scale") && parts.has("_scale_inv")) fail("it has both a _scale and a _scale_inv");
  Tensor scales = parts.take(parts.has("_scale_inv") ? "_scale_inv" : "_scale");
  // ModelOpt writes a block's scale as [n, 1, k, 1].
  const Shape& shape = scales.shape;
  if (parts.take("").rank() == 2 && scales.rank() == 4 && shape[1] == 1 && shape[3] == 1)
    return reshaped(scales, {shape[0], shape[2]});
  return scales;
}

Scheme eight_bit_scheme(Parts& parts, const Tensor& codes, const Tensor& scales,
                        const Shape& block) {
  const bool is_convolution = codes.rank() > 2 && scales.count() == codes.shape[0];
  const Shape shape =
      is_convolution ? Shape{codes.shape[0], codes.count() / codes.shape[0]} : codes.shape;
  Scheme scheme = {.name = is_float(codes.dtype) ? std::string(name_of(codes.dtype)) : "int8",
                   .weight = {as_matrix(reshaped(codes, shape))},
                   .to_source = reshaping_to(codes.shape),
                   .has_binary_scales = is_integer(scales.dtype)};
  fit_scales(scheme.weight, shape, powers_of_two(is_convolution ? reshaped(scales, {-1}) : scales),
             block);
  if (parts.has("_zero_point"))
    scheme.weight.zero_points =
        like_scales(scheme.weight, parts.take("_zero_point"), "zero points");
  return scheme;
}

Scheme packed_integers(Parts& parts, const QuantisationConfig& group) {
  const Tensor& words = parts.take_matrix("_packed", {DType::i32});
  const std::vector<double> extents = parts.take_values("_shape", 2);
  const std::int64_t rows = words.shape[0];
  const double length = extents.back();
  if (extents.size() != 2 || extents[0] != rows || !(length >= 1 && length <= 32 * words.shape[1]))
    fail("its _shape does not fit its codes, of shape {}", shape_text(words.shape));
  const auto columns = static_cast<std::int64_t>(length);
  const std::int64_t bits =
      group.has("num_bits") ? group.integer("num_bits") : 32 * words.shape[1] / columns;
  if (bits < 1 || bits > 8 || (columns * bits + 31) / 32 != words.shape[1])
    fail("{} words a row do not hold {} codes of {} bits", words.shape[1], columns, bits);
  require_kind(group, bits, "int");

  const Shape shape = {rows, columns};
  Scheme scheme = {.name = fmt::format("int{}", bits),
                   .weight = {cropped(unpacked(words, bits), Box::whole(shape))},
                   .bits = static_cast<int>(bits),
                   .packed_axis = 1};
  PackedWeight& weight = scheme.weight;
  fit_scales(weight, shape, parts.take("_scale"), block_of_group(group, shape));
  if (parts.has("_g_idx")) assign_columns(weight, parts.take_values("_g_idx", columns));
  weight.zero_point = std::ldexp(1.0F, scheme.bits - 1);
  if (!parts.has("_zero_point") && !group.is_false("symmetric")) return scheme;
  const Tensor& zero_points = parts.take("_zero_point", {DType::i32, DType::i8});
  if (zero_points.dtype == DType::i8) {
    weight.zero_points = like_scales(weight, zero_points, "zero points");
    return scheme;
  }
  // They are packed down the columns, and have the codes' own bias.
  const Shape& blocks = weight.scales.shape;
  if (zero_points.shape != Shape{(blocks[0] * bits + 31) / 32, blocks[1]})
    fail("its zero points of shape {} do not fit its scales", shape_text(zero_points.shape));
  weight.zero_points =
      cropped(permuted(unpacked(permuted(zero_points, {1, 0}), bits), {1, 0}), Box::whole(blocks));
  weight.zero_point = 0;
  return scheme;
}

}  // namespace

Scheme scaled_scheme(Parts& parts, const QuantisationConfig& config) {
  const Tensor& codes = parts.take("");
  const Tensor scales = scales_beside(parts);
  if (codes.dtype == DType::u8 &&
      (scales.dtype == DType::f8e4m3 || config.method() == "modelopt")) {
    if (scales.dtype != DType::f8e4m3) fail("of ModelOpt's 4-bit formats only NVFP4 can be read");
    config.require("group_size", 16);
    return nvfp4_or_mxfp4(parts, codes, scales, "_scale_2", "_global_scale", false);
  }
  if (codes.dtype == DType::i8 && config.text("expert_dtype") == "fp4")
    return fp4_scheme(codes, codes.shape, scales);
  if (config.method().ends_with("fp8") && !is_float(codes.dtype))
    fail("its configuration says FP8, but it holds {}", name_of(codes.dtype));
  return by_config_group(config, [&](const QuantisationConfig& group) {
    require_kind(group, 8, is_float(codes.dtype) ? "float" : "int");
    if (group.is_false("symmetric")) parts.take("_zero_point");
    const bool has_group = group.has("num_bits") && codes.rank() > 0;
    return eight_bit_scheme(parts, codes, scales,
                            has_group ? block_of_group(group, codes.shape)
                                      : configured_block(config, "weight_block_size"));
  });
}

Scheme mistral_scheme(Parts& parts, const QuantisationConfig& /*config*/) {
  const Tensor& codes = parts.take_matrix("weight", {DType::f8e4m3});
  Scheme scheme = {.name = "f8e4m3", .weight = {codes}};
  fit_scales(scheme.weight, codes.shape, parts.take("qscale_weight"));
  return scheme;
}

Scheme compressed_tensors_scheme(Parts& parts, const QuantisationConfig& config) {
  const Tensor& codes = parts.take("_packed", {DType::i32, DType::u8});
  return by_config_group(config, [&](const QuantisationConfig& group) {
    if (codes.dtype == DType::i32) return packed_integers(parts, group);
    require_kind(group, 4, "float");
    Scheme scheme = nvfp4_or_mxfp4(parts, codes, parts.take("_scale", {DType::f8e4m3, DType::u8}),
                                   "_global_scale", "_scale_2", true);
    group.require("group_size", scheme.has_binary_scales ? 32 : 16);
    return scheme;
  });
}

Scheme gpt_oss_scheme(Parts& parts, const QuantisationConfig& /*config*/) {
  const Tensor& blocks = parts.take("_blocks", {DType::u8});
  const Shape& shape = blocks.shape;
  if (shape.size() != 4 || shape[3] != 16)
    fail("its blocks have the shape {}, and not [experts,rows,blocks,16]", shape_text(shape));
  Scheme scheme =
      fp4_scheme(blocks, {shape[0], shape[1], 16 * shape[2]}, parts.take("_scales", {DType::u8}));
  scheme.to_source = [stacked = scheme.to_source](const Tensor& matrix) {
    return permuted(stacked(matrix), {0, 2, 1});
  };
  return scheme;
}

}  // namespace tensoreval
