#include "kernels/cpu/decode.h"

#include <algorithm>
#include <array>

#include "kernels/cpu/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/decode.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensoreval::cpu::HWY_NAMESPACE {

struct Unchanged {
  template <class Real>
  HWY_INLINE Real operator()(Real values) const {
    return values;
  }
};

struct Scaling {
  float scale;

  HWY_INLINE float operator()(float code) const { return code * scale; }
  HWY_INLINE Floats operator()(Floats codes) const {
    return hn::Mul(codes, hn::Set(kFloats, scale));
  }
};

struct ShiftedScaling {
  float zero_point, scale, bias;

  HWY_INLINE float operator()(float code) const { return (code - zero_point) * scale + bias; }
  HWY_INLINE Floats operator()(Floats codes) const {
    const Floats centred = hn::Sub(codes, hn::Set(kFloats, zero_point));
    return hn::Add(hn::Mul(centred, hn::Set(kFloats, scale)), hn::Set(kFloats, bias));
  }
};

/// Writes map(element) for the indices from `at` up to `end`.
template <DType kType, class Map>
HWY_INLINE void decode_range(const void* data, std::int64_t at, std::int64_t end, float* out,
                             const Map map) {
  for (; at + 2 * kFloatLanes <= end; at += 2 * kFloatLanes) {
    const FloatPair pair = load_pair<kType>(data, at);
    store_pair({map(pair.low), map(pair.high)}, out + at);
  }
  if (at + kFloatLanes <= end) {
    hn::StoreU(map(load_floats<kType>(data, at)), kFloats, out + at);
    at += kFloatLanes;
  }
  for (; at < end; ++at) out[at] = map(static_cast<float>(stored_real({data, kType, {}}, at)));
}

void decode_floats(const Values& values, std::int64_t count, float* out) {
  using enum DType;
  const auto decode = [&](auto type) HWY_ATTR {
    decode_range<type()>(values.data, 0, count, out, Unchanged());
  };
  if (with_one_of<bf16, f16, f8e4m3, f8e5m2, i8, u8, i16, u16>(values.dtype, decode)) return;
  if (values.dtype == boolean) {
    for (std::int64_t i = 0; i < count; ++i)
      out[i] = stored_as<std::uint8_t>(values, i) != 0 ? 1.0F : 0.0F;
  } else {
    for (std::int64_t i = 0; i < count; ++i) out[i] = static_cast<float>(stored_real(values, i));
  }
}

/// Plain loops: the compiler vectorises them for each target.
template <class Stored>
HWY_INLINE void map_to_doubles(const void* data, std::int64_t count, Affine affine,
                               double* HWY_RESTRICT out) {
  const auto* const in = static_cast<const Stored*>(data);
  for (std::int64_t i = 0; i < count; ++i) {
    out[i] = (static_cast<double>(in[i]) - affine.zero_point) * affine.scale;
  }
}

void decode_doubles(const Values& values, std::int64_t count, double* out) {
  const Affine affine = values.affine;
  switch (values.dtype) {
    case DType::f64: return map_to_doubles<double>(values.data, count, affine, out);
    case DType::f32: return map_to_doubles<float>(values.data, count, affine, out);
    case DType::i32: return map_to_doubles<std::int32_t>(values.data, count, affine, out);
    case DType::u32: return map_to_doubles<std::uint32_t>(values.data, count, affine, out);
    case DType::i64: return map_to_doubles<std::int64_t>(values.data, count, affine, out);
    case DType::u64: return map_to_doubles<std::uint64_t>(values.data, count, affine, out);
    default: break;
  }
  constexpr std::int64_t kBlock = 512;
  alignas(64) std::array<float, kBlock> floats;
  for (std::int64_t first = 0; first < count; first += kBlock) {
    const std::int64_t length = std::min(kBlock, count - first);
    decode_floats(values.from(first), length, floats.data());
    map_to_doubles<float>(floats.data(), length, affine, out + first);
  }
}

template <DType kType, class MapOf>
HWY_INLINE void decode_blocks(const void* codes, std::int64_t count, const CodeBlocks& blocks,
                              float* out, const MapOf& map_of) {
  std::int64_t at = 0;
  std::int64_t end = std::min(blocks.first_length, count);
  for (std::int64_t i = 0; at < count; ++i, at = end, end += std::min(blocks.length, count - end))
    decode_range<kType>(codes, at, end, out, map_of(i));
}

template <DType kType>
void scale_each_block(const void* codes, std::int64_t count, const CodeBlocks blocks, float* out) {
  if (blocks.zero_points == nullptr) {
    decode_blocks<kType>(codes, count, blocks, out,
                         [&](std::int64_t i) { return Scaling{blocks.scales[i]}; });
  } else {
    decode_blocks<kType>(codes, count, blocks, out, [&](std::int64_t i) {
      return ShiftedScaling{blocks.zero_points[i], blocks.scales[i], blocks.biases[i]};
    });
  }
}

void scale_blocks(const Values& codes, std::int64_t count, const CodeBlocks& blocks, float* out) {
  using enum DType;
  const auto scale = [&](auto type)
                         HWY_ATTR { scale_each_block<type()>(codes.data, count, blocks, out); };
  if (with_one_of<f32, f8e4m3, i8, u8>(codes.dtype, scale)) return;
  decode_floats(codes, count, out);
  scale_each_block<f32>(out, count, blocks, out);
}

}  // namespace tensoreval::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensoreval::cpu {

const float* as_floats(const Values& values, std::int64_t count, float* scratch) {
  if (values.dtype == DType::f32) return static_cast<const float*>(values.data);
  TENSOREVAL_DISPATCH(decode_floats)(values, count, scratch);
  return scratch;
}

const double* as_doubles(const Values& values, std::int64_t count, double* scratch) {
  if (values.dtype == DType::f64 && values.affine.is_identity()) {
    return static_cast<const double*>(values.data);
  }
  TENSOREVAL_DISPATCH(decode_doubles)(values, count, scratch);
  return scratch;
}

void scale_codes(const Values& codes, std::int64_t count, const CodeBlocks& blocks, float* out) {
  TENSOREVAL_DISPATCH(scale_blocks)(codes, count, blocks, out);
}

}  // namespace tensoreval::cpu
#endif
