#include "kernels/cpu/decode.h"

#include <algorithm>
#include <array>

#include "kernels/cpu/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/decode.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tensoreval::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Applies `widen` to whole vectors of the stored bits, each in a 32-bit lane.
template <class Stored, class Widen>
HWY_INLINE void widen_to_floats(const Values& values, std::int64_t count, float* out, Widen widen) {
  const hn::ScalableTag<std::int32_t> lanes;
  const hn::Rebind<Stored, decltype(lanes)> stored;
  const auto step = static_cast<std::int64_t>(hn::Lanes(lanes));
  const auto* const in = static_cast<const Stored*>(values.data);
  std::int64_t i = 0;
#pragma GCC unroll 4
  for (; i + step <= count; i += step) {
    hn::StoreU(widen(hn::PromoteTo(lanes, hn::LoadU(stored, in + i))), hn::ScalableTag<float>(),
               out + i);
  }
  for (; i < count; ++i) out[i] = static_cast<float>(stored_real(values, i));
}

using Bits = hn::Vec<hn::ScalableTag<std::int32_t>>;
using Floats = hn::Vec<hn::ScalableTag<float>>;

struct FromInteger {
  HWY_INLINE Floats operator()(Bits bits) const {
    return hn::ConvertTo(hn::ScalableTag<float>(), bits);
  }
};

struct FromBf16 {
  HWY_INLINE Floats operator()(Bits bits) const {
    return hn::BitCast(hn::ScalableTag<float>(), hn::ShiftLeft<16>(bits));
  }
};

/// Decodes a float with a sign bit, kExponentBits and kMantissaBits. Subnormals are converted as
/// integers, since multiplying them is slow. In a type without infinities only the all-ones
/// magnitude is NaN.
template <int kExponentBits, int kMantissaBits, bool kHasInfinity>
struct FromSmallFloat {
  HWY_INLINE Floats operator()(Bits bits) const {
    const hn::ScalableTag<std::int32_t> di;
    const hn::ScalableTag<float> df;
    constexpr int kSignBit = kExponentBits + kMantissaBits;
    constexpr int kBias = (1 << (kExponentBits - 1)) - 1;
    constexpr int kAll = (1 << kSignBit) - 1;
    constexpr int kFirstSpecial = kHasInfinity ? kAll >> kMantissaBits << kMantissaBits : kAll;
    constexpr float kSmallest = 1.0F / static_cast<float>(1 << (kBias - 1 + kMantissaBits));

    const auto magnitude = hn::And(bits, hn::Set(di, kAll));
    const auto moved = hn::ShiftLeft<23 - kMantissaBits>(magnitude);
    const auto subnormal = hn::Mul(hn::ConvertTo(df, magnitude), hn::Set(df, kSmallest));
    auto result = hn::Add(moved, hn::Set(di, (127 - kBias) << 23));
    result = hn::IfThenElse(hn::Lt(magnitude, hn::Set(di, 1 << kMantissaBits)),
                            hn::BitCast(di, subnormal), result);
    result = hn::IfThenElse(hn::Lt(magnitude, hn::Set(di, kFirstSpecial)), result,
                            hn::Or(moved, hn::Set(di, 0x7f800000)));
    return hn::BitCast(df, hn::Or(result, hn::ShiftLeft<31 - kSignBit>(hn::Xor(bits, magnitude))));
  }
};

// Without a hardware instruction for it, Highway's f16 conversion loses infinities and NaN.
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
/// The bits of the f16 that an fp8 code stands for; for E4M3, that over 256.
template <DType kType, class Tag>
HWY_INLINE hn::Vec<Tag> f16_bits(Tag words, const std::int8_t* codes) {
  const auto bits = hn::PromoteTo(words, hn::LoadU(hn::Rebind<std::int8_t, Tag>(), codes));
  if constexpr (kType == DType::f8e5m2) return hn::ShiftLeft<8>(bits);
  // The shift leaves a copy of the sign in the top bit of the exponent. That bit must be set for
  // NaN alone, the one code that carries into it when 1 is added.
  const auto top = hn::Set(words, 0x4000);
  const auto moved = hn::AndNot(top, hn::ShiftLeft<7>(bits));
  return hn::OrAnd(moved, hn::Add(moved, hn::Set(words, 0x80)), top);
}

/// Returns how many elements it has decoded.
template <DType kType>
HWY_INLINE std::int64_t decode_as_f16(const Values& values, std::int64_t count, float* out) {
  const hn::ScalableTag<float> floats;
  const hn::Rebind<hwy::float16_t, decltype(floats)> halves;
  const hn::ScalableTag<std::int16_t> words;
  const auto step = static_cast<std::int64_t>(hn::Lanes(floats));
  const void* const data = values.data;
  std::int64_t done = 0;
#pragma GCC unroll 2
  for (; done + 2 * step <= count; done += 2 * step) {
    const auto store = [&](std::int64_t at, auto bits) HWY_ATTR {
      auto decoded = hn::PromoteTo(floats, hn::BitCast(halves, bits));
      if constexpr (kType == DType::f8e4m3) decoded = hn::Mul(decoded, hn::Set(floats, 256));
      hn::StoreU(decoded, floats, out + at);
    };
    if constexpr (kType == DType::f16) {
      for (const std::int64_t at : {done, done + step})
        store(at, hn::LoadU(halves, static_cast<const hwy::float16_t*>(data) + at));
    } else {
      const hn::Half<decltype(words)> half;
      const auto bits = f16_bits<kType>(words, static_cast<const std::int8_t*>(data) + done);
      store(done, hn::LowerHalf(half, bits));
      store(done + step, hn::UpperHalf(half, bits));
    }
  }
  return done;
}
#else
template <DType kType>
HWY_INLINE std::int64_t decode_as_f16(const Values& /*values*/, std::int64_t /*count*/,
                                      float* /*out*/) {
  return 0;
}
#endif

template <DType kType, class Stored, class Widen>
HWY_INLINE void decode_small_floats(const Values& values, std::int64_t count, float* out,
                                    Widen widen) {
  const std::int64_t done = decode_as_f16<kType>(values, count, out);
  widen_to_floats<Stored>(values.from(done), count - done, out + done, widen);
}

void decode_floats(const Values& values, std::int64_t count, float* out) {
  using std::uint8_t;
  switch (values.dtype) {
    case DType::f16:
      return decode_small_floats<DType::f16, std::uint16_t>(values, count, out,
                                                            FromSmallFloat<5, 10, true>());
    case DType::bf16: return widen_to_floats<std::uint16_t>(values, count, out, FromBf16());
    case DType::f8e4m3:
      return decode_small_floats<DType::f8e4m3, uint8_t>(values, count, out,
                                                         FromSmallFloat<4, 3, false>());
    case DType::f8e5m2:
      return decode_small_floats<DType::f8e5m2, uint8_t>(values, count, out,
                                                         FromSmallFloat<5, 2, true>());
    case DType::i8: return widen_to_floats<std::int8_t>(values, count, out, FromInteger());
    case DType::u8: return widen_to_floats<uint8_t>(values, count, out, FromInteger());
    case DType::i16: return widen_to_floats<std::int16_t>(values, count, out, FromInteger());
    case DType::u16: return widen_to_floats<std::uint16_t>(values, count, out, FromInteger());
    case DType::boolean:
      for (std::int64_t i = 0; i < count; ++i) {
        out[i] = stored_as<uint8_t>(values, i) != 0 ? 1.0F : 0.0F;
      }
      return;
    default:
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

void scale_code_groups(const std::int8_t* codes, const CodeFactors* factors, std::int64_t count,
                       float* out) {
  const hn::CappedTag<float, kCodesOfFactors> floats;
  const hn::RebindToSigned<decltype(floats)> words;
  const hn::Rebind<std::int8_t, decltype(floats)> bytes;
  for (std::int64_t first = 0; first < count; first += kCodesOfFactors, ++factors) {
    const auto scale = hn::Set(floats, factors->scale);
    const auto offset = hn::Set(floats, factors->offset);
    for (std::size_t i = 0; i < kCodesOfFactors; i += hn::Lanes(floats)) {
      const auto code = hn::PromoteTo(words, hn::LoadU(bytes, codes + first + i));
      hn::StoreU(hn::Add(hn::Mul(scale, hn::ConvertTo(floats, code)), offset), floats,
                 out + first + i);
    }
  }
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

void scale_codes(const std::int8_t* codes, const CodeFactors* factors, std::int64_t count,
                 float* out) {
  TENSOREVAL_DISPATCH(scale_code_groups)(codes, factors, count, out);
}

}  // namespace tensoreval::cpu
#endif
