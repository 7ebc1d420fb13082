// The blocks whose values are evenly spaced. Each function returns the end of what it wrote.
#pragma once

#include "lib/io/formats/gguf/block_parts.h"

namespace tensoreval::gguf {

/// Layout: 4 bytes with the high bit of each of 32 values, then 16 bytes of low nibbles.
inline Quants<32> five_bit_quants(Bytes packed) {
  Quants<32> high;
  for (std::size_t i = 0; i < 4; ++i) std::memcpy(&high[8 * i], kSpreadBits[packed[i]].data(), 8);
  return joined<4>(unpack<32, 4, 16>(packed + 4), high);
}

template <class Writer>
Writer q8_0(Bytes block, Writer out) {
  return emit<32>(block + 2, Writer::half_at(block), out);
}

template <class Writer>
Writer q4_0(Bytes block, Writer out) {
  static constexpr Levels kLevels = {-8, -7, -6, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 6, 7};
  if constexpr (Writer::kHasTablesOfFloats)
    return out.looked_up(block + 2, kLevels, Writer::half_at(block));
  return out.centred_nibbles(block + 2, Writer::half_at(block));
}

template <class Writer>
Writer q4_1(Bytes block, Writer out) {
  return emit_offset<32>(unpack<32, 4, 16>(block + 4).data(), Writer::half_at(block),
                         Writer::half_at(block + 2), out);
}

template <class Writer>
Writer q5_0(Bytes block, Writer out) {
  return emit_centred<32>(five_bit_quants(block + 2).data(), Writer::half_at(block), 16, out);
}

template <class Writer>
Writer q5_1(Bytes block, Writer out) {
  return emit_offset<32>(five_bit_quants(block + 4).data(), Writer::half_at(block),
                         Writer::half_at(block + 2), out);
}

/// Layout: 16 bytes that each hold a 4-bit scale and minimum, 64 of 2-bit quants, f16 d, f16 d_min.
template <class Writer>
Writer q2_k(Bytes block, Writer out) {
  const Quants<256> quants = unpack<256, 2, 32>(block + 16);
  const float d = Writer::half_at(block + 80);
  const float d_min = Writer::half_at(block + 82);
  for (std::size_t group = 0; group < 16; ++group) {
    out = emit_offset<16>(&quants[16 * group], d * static_cast<float>(block[group] & 15U),
                          -(d_min * static_cast<float>(block[group] >> 4U)), out);
  }
  return out;
}

/// Layout: 32 bytes of high bits, 64 of low 2-bit fields, 12 of 6-bit scales, f16 d.
template <class Writer>
Writer q3_k(Bytes block, Writer out) {
  const Quants<256> quants = joined<2>(unpack<256, 2, 32>(block + 32), unpack<256, 1, 32>(block));
  const Quants<16> scales = joined<4>(unpack<16, 4, 8>(block + 96), unpack<16, 2, 4>(block + 104));
  const float d = Writer::half_at(block + 108);
  for (std::size_t group = 0; group < 16; ++group) {
    out = emit_centred<16>(&quants[16 * group], d * static_cast<float>(scales[group] - 32), 4, out);
  }
  return out;
}

/// Q4_K and Q5_K blocks start with f16 d and d_min, then a 6-bit scale and minimum for 8 groups.
template <class Writer>
Writer emit_with_minima(Bytes block, const Quants<256>& quants, Writer out) {
  const float d = Writer::half_at(block);
  const float d_min = Writer::half_at(block + 2);
  const Bytes s = block + 4;
  for (std::size_t j = 0; j < 8; ++j) {
    const int scale = j < 4 ? s[j] & 63 : (s[j + 4] & 15) | (s[j - 4] >> 6 << 4);
    const int minimum = j < 4 ? s[j + 4] & 63 : (s[j + 4] >> 4) | (s[j] >> 6 << 4);
    out = emit_offset<32>(&quants[32 * j], d * static_cast<float>(scale),
                          -(d_min * static_cast<float>(minimum)), out);
  }
  return out;
}

template <class Writer>
Writer q4_k(Bytes block, Writer out) {
  return emit_with_minima(block, unpack<256, 4, 32>(block + 16), out);
}

template <class Writer>
Writer q5_k(Bytes block, Writer out) {
  return emit_with_minima(
      block, joined<4>(unpack<256, 4, 32>(block + 48), unpack<256, 1, 32>(block + 16)), out);
}

/// Layout: 128 bytes of low nibbles, 64 of high 2-bit fields, 16 i8 scales, f16 d.
template <class Writer>
Writer q6_k(Bytes block, Writer out) {
  const Quants<256> quants = joined<4>(unpack<256, 4, 64>(block), unpack<256, 2, 32>(block + 128));
  const float d = Writer::half_at(block + 208);
  for (std::size_t group = 0; group < 16; ++group) {
    const auto scale = static_cast<float>(static_cast<std::int8_t>(block[192 + group]));
    out = emit_centred<16>(&quants[16 * group], d * scale, 32, out);
  }
  return out;
}

template <class Writer>
Writer q8_1(Bytes block, Writer out) {
  return emit<32>(block + 4, Writer::half_at(block), out);
}

template <class Writer>
Writer q8_k(Bytes block, Writer out) {
  return emit<256>(block + 4, word_at<float>(block), out);
}

template <class Writer>
Writer q1_0(Bytes block, Writer out) {
  const auto sign_of = [](Piece bits) { return 2 * bits - 1; };
  return emit_mapped<128>(unpack<128, 1, 1>(block + 2).data(), sign_of, Writer::half_at(block),
                          out);
}

template <class Writer>
Writer q2_0(Bytes block, Writer out) {
  return emit_centred<64>(unpack<64, 2, 1>(block + 2).data(), Writer::half_at(block), 1, out);
}

template <class Writer>
Writer tq2_0(Bytes block, Writer out) {
  return emit_centred<256>(unpack<256, 2, 32>(block).data(), Writer::half_at(block + 64), 1, out);
}

/// A byte is a fraction, whose digits in base 3 are the quants.
template <class Writer>
Writer tq1_0(Bytes block, Writer out) {
  Quants<256> quants;
  std::uint8_t* next = quants.data();
  const auto take = [&next](Bytes bytes, int count, int digits) {
    for (int power = 1; digits > 0; --digits, power *= 3) {
      for (int i = 0; i < count; ++i) *next++ = bytes[i] * power % 256 * 3 / 256;
    }
  };
  take(block, 32, 5);
  take(block + 32, 16, 5);
  take(block + 48, 4, 4);
  return emit_centred<256>(quants.data(), Writer::half_at(block + 52), 1, out);
}

}  // namespace tensoreval::gguf
