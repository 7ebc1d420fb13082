#include "lib/io/quantised/misreadings.h"

#include <fmt/core.h>

#include <memory>
#include <utility>

#include "lib/io/quantised/fields.h"
#include "lib/tensor/tensor_reader.h"

namespace tensoreval {
namespace {

Tensor reciprocals(const Tensor& tensor) {
  const auto open = [tensor]() -> FillFloats {
    return [reader = TensorReader(tensor)](std::int64_t first, std::int64_t count, float* out) {
      for (const double value : reader.reals_flat(first, count))
        *out++ = static_cast<float>(1 / value);
    };
  };
  return dense_tensor(float_source(tensor.count(), open), DType::f32, tensor.shape);
}

class Misreader {
 public:
  explicit Misreader(const Scheme& scheme) : scheme_(scheme), weight_(scheme.weight) {}

  std::vector<Misreading> all() {
    add_scales();
    add_zero_points();
    add_code_types();
    if (scheme_.packed_axis && scheme_.bits == 4) add_orders(*scheme_.packed_axis);
    return std::move(found_);
  }

 private:
  template <class Change>
  void add(FindingKind kind, std::string cause, std::string message, const Change& change) {
    PackedWeight changed = weight_;
    change(changed);
    found_.push_back({{kind, std::move(message), {{"cause", std::move(cause)}}},
                      scheme_.to_source(decoded(changed))});
  }

  void add_scales() {
    const auto scaled = FindingKind::scaled;
    add(scaled, "inverted_scale", "The scale is inverted: dividing by it gives the right values.",
        [](PackedWeight& weight) { weight.scales = reciprocals(weight.scales); });
    add(scaled, "missing_scale", "The scale was not applied: the codes alone are the right values.",
        [](PackedWeight& weight) { weight.scales = constant_tensor(1, weight.scales.shape); });
    if (weight_.scales.affine.scale == 1) return;
    add(scaled, "inverted_scale",
        "The scale of the whole tensor is inverted: its reciprocal gives the right values.",
        [](PackedWeight& weight) { weight.scales.affine.scale = 1 / weight.scales.affine.scale; });
    add(scaled, "missing_scale", "The scale of the whole tensor was not applied.",
        [](PackedWeight& weight) { weight.scales.affine.scale = 1; });
  }

  void add_zero_points() {
    if (is_float(weight_.codes.dtype) || !weight_.code_book.empty()) return;
    const bool is_gptq = scheme_.name.starts_with("gptq");
    for (const float step : {1.0F, -1.0F}) {
      add(FindingKind::offset, "zero_point",
          fmt::format("The zero points are off by one: {} 1 gives the right values.{}",
                      step > 0 ? "adding" : "subtracting",
                      is_gptq ? " GPTQ's first format stores them less one, and gptq_v2 does not; "
                                "see checkpoint_format in the configuration."
                              : ""),
          [step](PackedWeight& weight) { weight.zero_point += step; });
    }
    if (!weight_.zero_points) return;
    add(FindingKind::offset, "zero_point", "The zero points were not applied.",
        [](PackedWeight& weight) { weight.zero_points.reset(); });
  }

  void add_code_types() {
    const DType dtype = weight_.codes.dtype;
    for (const auto& [own, other] :
         {std::pair(DType::f8e4m3, DType::f8e4m3fnuz), std::pair(DType::f8e4m3fnuz, DType::f8e4m3),
          std::pair(DType::f8e5m2, DType::f8e5m2fnuz), std::pair(DType::f8e5m2fnuz, DType::f8e5m2),
          std::pair(DType::f8e4m3, DType::f8e5m2), std::pair(DType::f8e5m2, DType::f8e4m3),
          std::pair(DType::i8, DType::u8), std::pair(DType::u8, DType::i8)}) {
      if (dtype != own || scheme_.bits < 8) continue;
      add(FindingKind::wrong_dtype, "code_type",
          fmt::format("The codes are labelled {}, but read as {} they give the right values.",
                      name_of(own), name_of(other)),
          [type = other](PackedWeight& weight) { weight.codes.dtype = type; });
      found_.back().finding.fields.emplace_back("dtype", std::string(name_of(other)));
    }
    if (is_float(dtype) || size_of(dtype) > 1 || !weight_.code_book.empty()) return;
    add(FindingKind::wrong_dtype, "sign",
        "The codes have the wrong sign convention: two's complement is mixed up with an offset of "
        "half the range.",
        [bits = scheme_.bits, dtype](PackedWeight& weight) {
          weight.codes.dtype = DType::u8;
          for (int code = 0; code < 256; ++code) {
            const int half = 1 << (bits - 1);
            const int other = code % (2 * half) ^ half;
            weight.code_book.push_back(dtype == DType::i8 ? (other ^ half) - half : other);
          }
        });
  }

  void add_orders(int axis) {
    const auto reverse = [](Tensor runs) { return flipped(std::move(runs), 1); };
    const auto transpose = [](Tensor runs) { return permuted(std::move(runs), {0, 2, 1, 3}); };
    add_order(axis, {2}, reverse, "The two nibbles of each byte are exchanged.");
    add_order(axis, {8}, reverse, "The eight nibbles of each word are in reverse order.");
    for (const Shape& split : {Shape{2, 4}, Shape{4, 2}}) {
      add_order(axis, split, transpose,
                "The nibbles of each word are in the wrong order: AWQ's 0 2 4 6 1 3 5 7 is mixed "
                "up with the plain one.");
    }
  }

  /// Zero points are packed down the rows, and may share the mistake.
  void add_order(int axis, const Shape& split, const std::function<Tensor(Tensor)>& rearrange,
                 const std::string& message) {
    const std::int64_t run = element_count(split);
    if (weight_.codes.shape[axis] % run != 0) return;
    for (const bool with_zero_points : {false, true}) {
      if (with_zero_points && (!weight_.zero_points || weight_.scales.shape[0] % run != 0)) return;
      add(FindingKind::reordered, "nibble_order", message, [&](PackedWeight& weight) {
        weight.codes = with_runs_rearranged(weight.codes, axis, split, rearrange);
        if (with_zero_points)
          weight.zero_points = with_runs_rearranged(*weight.zero_points, 0, split, rearrange);
      });
    }
  }

  const Scheme& scheme_;
  const PackedWeight& weight_;
  std::vector<Misreading> found_;
};

}  // namespace

std::vector<Misreading> misreadings_of(const Scheme& scheme) {
  return Misreader(scheme).all();
}

}  // namespace tensoreval
