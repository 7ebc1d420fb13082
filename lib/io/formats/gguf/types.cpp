#include "lib/io/formats/gguf/types.h"

#include "kernels/cpu/dispatch.h"
#include "lib/io/formats/gguf/linear_blocks.h"
#include "lib/io/formats/gguf/table_blocks.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lib/io/formats/gguf/types.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tensoreval::gguf::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Scales codes while they are still in registers.
struct Writer {
  float* next;

  static float half_at(Bytes bytes) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
    return _mm_cvtss_f32(_mm_cvtph_ps(_mm_cvtsi32_si128(word_at<std::uint16_t>(bytes))));
#else
    return decode_f16(word_at<std::uint16_t>(bytes));
#endif
  }

  template <int kCount>
  Writer scaled(const std::int8_t* codes, float scale, float offset) const {
    const hn::CappedTag<float, kCount> floats;
    const hn::RebindToSigned<decltype(floats)> words;
    const hn::Rebind<std::int8_t, decltype(floats)> bytes;
    for (std::size_t i = 0; i < kCount; i += hn::Lanes(floats)) {
      const auto code = hn::ConvertTo(floats, hn::PromoteTo(words, hn::LoadU(bytes, codes + i)));
      hn::StoreU(hn::Add(hn::Mul(hn::Set(floats, scale), code), hn::Set(floats, offset)), floats,
                 next + i);
    }
    return {next + kCount};
  }

  /// Writes scale * (code - 8) for 16 low nibbles, then for the high ones.
  Writer centred_nibbles(Bytes packed, float scale) const {
    const hn::CappedTag<float, 16> floats;
    const hn::RebindToSigned<decltype(floats)> words;
    const hn::Rebind<std::uint8_t, decltype(floats)> bytes;
    const auto store = [&](auto codes, float* out) HWY_ATTR {
      const auto centred = hn::ConvertTo(floats, hn::Sub(codes, hn::Set(words, 8)));
      hn::StoreU(hn::Mul(hn::Set(floats, scale), centred), floats, out);
    };
    for (std::size_t i = 0; i < 16; i += hn::Lanes(floats)) {
      const auto both = hn::PromoteTo(words, hn::LoadU(bytes, packed + i));
      store(hn::And(both, hn::Set(words, 15)), next + i);
      store(hn::ShiftRight<4>(both), next + 16 + i);
    }
    return {next + 32};
  }

  /// Whether it has looked_up(), which writes the levels of 16 low nibbles, then of the high ones.
  static constexpr bool kHasShuffles = HWY_TARGET != HWY_SCALAR;
  /// Whether that is cheaper than any arithmetic.
  static constexpr bool kHasTablesOfFloats = HWY_TARGET == HWY_AVX3;

#if HWY_TARGET == HWY_AVX3
  Writer looked_up(Bytes packed, const Levels& levels, float scale) const {
    const hn::Full512<float> floats;
    const hn::Full512<std::int32_t> words;
    const auto own = hn::PromoteTo(words, hn::LoadU(hn::Full128<std::int8_t>(), levels.data()));
    const auto table = hn::Mul(hn::Set(floats, scale), hn::ConvertTo(floats, own));
    const auto both = hn::PromoteTo(words, hn::LoadU(hn::Full128<std::uint8_t>(), packed));
    // The instruction reads only the low nibble of each index.
    _mm512_storeu_ps(next, _mm512_permutexvar_ps(both.raw, table.raw));
    _mm512_storeu_ps(next + 16, _mm512_permutexvar_ps(hn::ShiftRight<4>(both).raw, table.raw));
    return {next + 32};
  }
#elif HWY_TARGET != HWY_SCALAR
  Writer looked_up(Bytes packed, const Levels& levels, float scale) const {
    const hn::Full128<std::int8_t> codes;
    const hn::Full128<std::uint8_t> bytes;
    const auto table = hn::LoadU(codes, levels.data());
    const auto both = hn::LoadU(bytes, packed);
    std::array<std::int8_t, 32> found;
    const auto low = hn::BitCast(codes, hn::And(both, hn::Set(bytes, 15)));
    const auto high = hn::BitCast(codes, hn::ShiftRight<4>(both));
    hn::StoreU(hn::TableLookupBytes(table, low), codes, found.data());
    hn::StoreU(hn::TableLookupBytes(table, high), codes, found.data() + 16);
    return scaled<32>(found.data(), scale, -0.0F);
  }
#endif
};

template <Writer (*kWriteBlock)(Bytes, Writer), int kBytes>
HWY_FLATTEN void dequantise(Bytes stored, std::int64_t blocks, std::byte* out) {
  Writer writer = {reinterpret_cast<float*>(out)};
  for (std::int64_t i = 0; i < blocks; ++i) writer = kWriteBlock(stored + i * kBytes, writer);
}

template <Writer (*kWriteBlock)(Bytes, Writer), int kValues, int kBytes>
constexpr Type quantised(std::uint32_t id, std::string_view name, double peak_share,
                         double largest_code, std::optional<Type::Factors> factors = std::nullopt) {
  return {id,         name,         kValues, kBytes, {}, dequantise<kWriteBlock, kBytes>,
          peak_share, largest_code, factors};
}

// The shares are those that ggml's own quantisers give on Gaussian values.
constexpr std::array kTypes = {
    Type{0, "F32", 1, 4, "float32"},
    Type{1, "F16", 1, 2, "float16"},
    quantised<q4_0<Writer>, 32, 18>(2, "Q4_0", 0.036, 8, Type::Factors{0, 1}),
    quantised<q4_1<Writer>, 32, 20>(3, "Q4_1", 0.033, 15),
    quantised<q5_0<Writer>, 32, 22>(6, "Q5_0", 0.018, 16),
    quantised<q5_1<Writer>, 32, 24>(7, "Q5_1", 0.016, 31),
    quantised<q8_0<Writer>, 32, 34>(8, "Q8_0", 0.0023, 127, Type::Factors{0, 1}),
    quantised<q8_1<Writer>, 32, 36>(9, "Q8_1", 0.0023, 127),
    quantised<q2_k<Writer>, 256, 84>(10, "Q2_K", 0.1, 45),
    quantised<q3_k<Writer>, 256, 110>(11, "Q3_K", 0.05, 128),
    quantised<q4_k<Writer>, 256, 144>(12, "Q4_K", 0.024, 945, Type::Factors{0, 2}),
    quantised<q5_k<Writer>, 256, 176>(13, "Q5_K", 0.012, 1953),
    quantised<q6_k<Writer>, 256, 210>(14, "Q6_K", 0.006, 4096, Type::Factors{208, 1}),
    quantised<q8_k<Writer>, 256, 292>(15, "Q8_K", 0.0023, 0),
    quantised<iq2_xxs<Writer>, 256, 66>(16, "IQ2_XXS", 0.11, 167),
    quantised<iq2_xs<Writer>, 256, 74>(17, "IQ2_XS", 0.1, 167),
    quantised<iq3_xxs<Writer>, 256, 98>(18, "IQ3_XXS", 0.07, 481),
    quantised<iq1_s<Writer>, 256, 50>(19, "IQ1_S", 0.16, 17),
    quantised<iq4_nl<Writer>, 32, 18>(20, "IQ4_NL", 0.032, 127),
    quantised<iq3_s<Writer>, 256, 110>(21, "IQ3_S", 0.055, 465),
    quantised<iq2_s<Writer>, 256, 82>(22, "IQ2_S", 0.082, 167),
    quantised<iq4_xs<Writer>, 256, 136>(23, "IQ4_XS", 0.025, 4064),
    Type{24, "I8", 1, 1, "int8"},
    Type{25, "I16", 1, 2, "int16"},
    Type{26, "I32", 1, 4, "int32"},
    Type{27, "I64", 1, 8, "int64"},
    Type{28, "F64", 1, 8, "float64"},
    quantised<iq1_m<Writer>, 256, 56>(29, "IQ1_M", 0.15, 17),
    Type{30, "BF16", 1, 2, "bfloat16"},
    quantised<tq1_0<Writer>, 256, 54>(34, "TQ1_0", 0.27, 1),
    quantised<tq2_0<Writer>, 256, 66>(35, "TQ2_0", 0.27, 1),
    quantised<mxfp4<Writer>, 32, 17>(39, "MXFP4", 0.05, 0),
    // Its scales are E4M3, and so multiples of 2^-9.
    quantised<nvfp4<Writer>, 64, 36>(40, "NVFP4", 0.037, 6 << 15),
    quantised<q1_0<Writer>, 128, 18>(41, "Q1_0", 0.22, 1),
    quantised<q2_0<Writer>, 64, 18>(42, "Q2_0", 0.27, 2),
};

const Type* type_with_id(std::uint32_t id) {
  for (const Type& type : kTypes) {
    if (type.id == id) return &type;
  }
  return nullptr;
}

}  // namespace tensoreval::gguf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensoreval::gguf {

const Type* find_type(std::uint32_t id) {
  return TENSOREVAL_DISPATCH(type_with_id)(id);
}

}  // namespace tensoreval::gguf
#endif
