// Vectors of f32, loaded from any type that f32 holds. Compiled once for each target.
#if defined(TENSOREVAL_FLOATS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSOREVAL_FLOATS_INL_H
#undef TENSOREVAL_FLOATS_INL_H
#else
#define TENSOREVAL_FLOATS_INL_H
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <type_traits>

#include "lib/tensor/values.h"

HWY_BEFORE_NAMESPACE();
namespace tensoreval::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using Floats = hn::Vec<FloatTag>;
using BitsTag = hn::ScalableTag<std::int32_t>;
using Bits = hn::Vec<BitsTag>;
constexpr FloatTag kFloats;
constexpr BitsTag kBits;
constexpr auto kFloatLanes = static_cast<std::int64_t>(hn::MaxLanes(kFloats));

struct FloatPair {
  Floats low, high;
};

/// The stored bits, each in a 32-bit lane.
template <class Stored>
HWY_INLINE Bits widened(const void* data, std::int64_t at) {
  const hn::Rebind<Stored, BitsTag> stored;
  return hn::PromoteTo(kBits, hn::LoadU(stored, static_cast<const Stored*>(data) + at));
}

HWY_INLINE Floats load_bf16(const void* data, std::int64_t at) {
#if HWY_TARGET == HWY_AVX2
  // The load copies them to both halves for nothing, so one shuffle does the rest.
  const hn::ScalableTag<std::uint8_t> bytes;
  const auto both = hn::LoadDup128(bytes, static_cast<const std::uint8_t*>(data) + 2 * at);
  const Bits places = hn::Add(hn::Mul(hn::Iota(kBits, 0), hn::Set(kBits, 0x0202'0000)),
                              hn::Set(kBits, 0x0100'8080));
  return hn::BitCast(kFloats, hn::TableLookupBytesOr0(both, places));
#else
  return hn::BitCast(kFloats, hn::ShiftLeft<16>(widened<std::uint16_t>(data, at)));
#endif
}

// Without a hardware instruction for it, Highway's f16 conversion loses infinities and NaN.
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
/// The bits of the f16 that each element stands for; for E4M3, that over 256.
template <DType kType, class Tag>
HWY_INLINE hn::Vec<Tag> f16_bits(Tag words, const void* data, std::int64_t at) {
  if constexpr (kType == DType::f16)
    return hn::LoadU(words, static_cast<const std::int16_t*>(data) + at);
  const hn::Rebind<std::int8_t, Tag> bytes;
  const auto bits =
      hn::PromoteTo(words, hn::LoadU(bytes, static_cast<const std::int8_t*>(data) + at));
  if constexpr (kType == DType::f8e5m2) return hn::ShiftLeft<8>(bits);
  // The shift leaves a copy of the sign in the top bit of the exponent. That bit must be set for
  // NaN alone, the one code that flips it when 1 is added.
  const auto moved = hn::ShiftLeft<7>(bits);
  return hn::Xor(moved, hn::And(hn::Add(moved, hn::Set(words, 0x80)), hn::Set(words, 0x4000)));
}

template <DType kType, class Words>
HWY_INLINE Floats from_f16_bits(Words bits) {
  const hn::Rebind<hwy::float16_t, FloatTag> halves;
  const Floats floats = hn::PromoteTo(kFloats, hn::BitCast(halves, bits));
  return kType == DType::f8e4m3 ? hn::Mul(floats, hn::Set(kFloats, 256)) : floats;
}

template <DType kType>
HWY_INLINE Floats load_small_floats(const void* data, std::int64_t at) {
  return from_f16_bits<kType>(f16_bits<kType>(hn::Rebind<std::int16_t, FloatTag>(), data, at));
}

template <DType kType>
HWY_INLINE FloatPair load_fp8_pair(const void* data, std::int64_t at) {
  const hn::Rebind<std::int16_t, FloatTag> half;
  const auto bits = f16_bits<kType>(hn::ScalableTag<std::int16_t>(), data, at);
  return {from_f16_bits<kType>(hn::LowerHalf(half, bits)),
          from_f16_bits<kType>(hn::UpperHalf(half, bits))};
}
#else
/// Decodes a float with a sign bit, kExponentBits and kMantissaBits. Subnormals are converted as
/// integers, since multiplying them is slow. In a type without infinities only the all-ones
/// magnitude is NaN.
template <int kExponentBits, int kMantissaBits, bool kHasInfinity>
HWY_INLINE Floats from_small_float(Bits bits) {
  constexpr int kSignBit = kExponentBits + kMantissaBits;
  constexpr int kBias = (1 << (kExponentBits - 1)) - 1;
  constexpr int kAll = (1 << kSignBit) - 1;
  constexpr int kFirstSpecial = kHasInfinity ? kAll >> kMantissaBits << kMantissaBits : kAll;
  constexpr float kSmallest = 1.0F / static_cast<float>(1 << (kBias - 1 + kMantissaBits));

  const Bits magnitude = hn::And(bits, hn::Set(kBits, kAll));
  const Bits moved = hn::ShiftLeft<23 - kMantissaBits>(magnitude);
  const Floats subnormal = hn::Mul(hn::ConvertTo(kFloats, magnitude), hn::Set(kFloats, kSmallest));
  Bits result = hn::Add(moved, hn::Set(kBits, (127 - kBias) << 23));
  result = hn::IfThenElse(hn::Lt(magnitude, hn::Set(kBits, 1 << kMantissaBits)),
                          hn::BitCast(kBits, subnormal), result);
  result = hn::IfThenElse(hn::Lt(magnitude, hn::Set(kBits, kFirstSpecial)), result,
                          hn::Or(moved, hn::Set(kBits, 0x7f800000)));
  const Bits sign = hn::ShiftLeft<31 - kSignBit>(hn::Xor(bits, magnitude));
  return hn::BitCast(kFloats, hn::Or(result, sign));
}

template <DType kType>
HWY_INLINE Floats load_small_floats(const void* data, std::int64_t at) {
  if constexpr (kType == DType::f16)
    return from_small_float<5, 10, true>(widened<std::uint16_t>(data, at));
  if constexpr (kType == DType::f8e5m2)
    return from_small_float<5, 2, true>(widened<std::uint8_t>(data, at));
  return from_small_float<4, 3, false>(widened<std::uint8_t>(data, at));
}

template <DType kType>
HWY_INLINE FloatPair load_fp8_pair(const void* data, std::int64_t at) {
  return {load_small_floats<kType>(data, at), load_small_floats<kType>(data, at + kFloatLanes)};
}
#endif

/// The stored elements from index `at` on, before any affine map.
template <DType kType>
HWY_INLINE Floats load_floats(const void* data, std::int64_t at) {
  if constexpr (kType == DType::f32) {
    return hn::LoadU(kFloats, static_cast<const float*>(data) + at);
  } else if constexpr (kType == DType::bf16) {
    return load_bf16(data, at);
  } else if constexpr (kType == DType::i8 || kType == DType::u8) {
    using Stored = std::conditional_t<kType == DType::i8, std::int8_t, std::uint8_t>;
    return hn::ConvertTo(kFloats, widened<Stored>(data, at));
  } else if constexpr (kType == DType::i16 || kType == DType::u16) {
    using Stored = std::conditional_t<kType == DType::i16, std::int16_t, std::uint16_t>;
    return hn::ConvertTo(kFloats, widened<Stored>(data, at));
  } else {
    static_assert(kType == DType::f16 || kType == DType::f8e4m3 || kType == DType::f8e5m2);
    return load_small_floats<kType>(data, at);
  }
}

/// Two vectors of them, which for fp8 costs less than twice one.
template <DType kType>
HWY_INLINE FloatPair load_pair(const void* data, std::int64_t at) {
  if constexpr (kType == DType::f8e4m3 || kType == DType::f8e5m2) {
    return load_fp8_pair<kType>(data, at);
  } else {
    return {load_floats<kType>(data, at), load_floats<kType>(data, at + kFloatLanes)};
  }
}

HWY_INLINE void store_pair(const FloatPair& pair, float* out) {
  hn::StoreU(pair.low, kFloats, out);
  hn::StoreU(pair.high, kFloats, out + kFloatLanes);
}

/// If `value` is one of kValues, calls use() with it as a constant, and returns true.
template <auto... kValues, class Value, class Use>
HWY_INLINE bool with_one_of(Value value, const Use& use) {
  return ((value == kValues && (use(std::integral_constant<Value, kValues>()), true)) || ...);
}

}  // namespace tensoreval::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
