// The blocks whose codes choose values from a table or a grid. Each function returns the end of
// what it wrote.
#pragma once

#include <bit>
#include <cmath>

#include "lib/io/formats/gguf/block_parts.h"
#include "lib/io/formats/gguf/grids.h"
#include "lib/io/quantised/code_books.h"

namespace tensoreval::gguf {

inline constexpr Levels kNonLinear = {-127, -104, -83, -65, -49, -35, -22, -10,
                                      1,    13,   25,  38,  53,  69,  89,  113};
/// GGUF's E2M1 has no negative zero, and is doubled so that its scales cannot overflow.
inline constexpr auto kDoubledE2m1 = [] {
  Levels levels{};
  for (std::size_t i = 0; i < levels.size(); ++i)
    levels[i] = static_cast<std::int8_t>(2 * kE2m1[i]);
  return levels;
}();

constexpr int bits_of(std::uint32_t word, int first, int count) {
  return static_cast<int>(word >> first & ((1U << count) - 1));
}

inline int nibble_of(Bytes bytes, int index) {
  return bits_of(bytes[index / 2], 4 * (index % 2), 4);
}

template <class Writer>
Writer iq4_nl(Bytes block, Writer out) {
  return emit_looked_up<32>(block + 2, Writer::half_at(block), kNonLinear, out);
}

template <class Writer>
Writer iq4_xs(Bytes block, Writer out) {
  for (int group = 0; group < 8; ++group) {
    const int scale =
        nibble_of(block + 4, group) + 16 * bits_of(word_at<std::uint16_t>(block + 2), 2 * group, 2);
    out = emit_looked_up<32>(block + 8 + 16 * group,
                             Writer::half_at(block) * static_cast<float>(scale - 32), kNonLinear,
                             out);
  }
  return out;
}

template <class Writer>
Writer mxfp4(Bytes block, Writer out) {
  return emit_looked_up<32>(block + 1, std::ldexp(1.0F, block[0] - 128), kDoubledE2m1, out);
}

template <class Writer>
Writer nvfp4(Bytes block, Writer out) {
  for (int group = 0; group < 4; ++group) {
    const std::uint8_t code = block[group] & 0x7fU;
    const float scale = block[group] == 0x7f ? 0 : code == 0x7f ? 480 : decode_f8e4m3(code);
    out = emit_looked_up<16>(block + 4 + 8 * group, scale / 2, kDoubledE2m1, out);
  }
  return out;
}

template <const std::string_view& kDigits, std::int8_t... kLevels>
inline constexpr auto kGrid = [] {
  constexpr std::array<std::int8_t, sizeof...(kLevels)> kValues = {kLevels...};
  constexpr int kBits = kValues.size() > 4 ? 4 : 2;
  std::array<std::int8_t, kDigits.size() * 4 / kBits> grid{};
  for (std::size_t i = 0; i < grid.size(); ++i) {
    const char digit = kDigits[i * kBits / 4];
    grid[i] = kValues[bits_of(digit <= '9' ? digit - '0' : digit - 'a' + 10, i * kBits % 4, kBits)];
  }
  return grid;
}();

/// Seven bits, and an eighth that makes the number of set bits even.
inline unsigned with_even_parity(unsigned signs) {
  return signs | (std::popcount(signs) & 1U) << 7U;
}

/// Adds the levels of a grid's point, negated by the bits of `signs`.
template <int kCount, class Grid, class Writer>
Writer emit_point(const Grid& grid, int point, float scale, unsigned signs, Writer out) {
  using Point [[gnu::vector_size(8)]] = std::int8_t;
  std::uint64_t levels = 0;
  std::memcpy(&levels, &grid[point * kCount], kCount);
  const Point flips = -std::bit_cast<Point>(kSpreadBits[signs & 255U]);
  const Point codes = (std::bit_cast<Point>(levels) ^ flips) - flips;
  return emit<kCount>(&codes, scale, out);
}

inline float iq_scale(float factor, int code, float unit) {
  return factor * (0.5F + static_cast<float>(code)) * unit;
}

// Below, a block has 32 runs of 8 values, and 4 runs make a group.

template <class Writer>
Writer iq2_xxs(Bytes block, Writer out) {
  for (int run = 0; run < 32; ++run) {
    const Bytes group = block + 2 + run / 4 * 8;
    const auto word = word_at<std::uint32_t>(group + 4);
    out = emit_point<8>(kGrid<kIq2XxsDigits, 8, 25, 43>, group[run % 4],
                        iq_scale(Writer::half_at(block), bits_of(word, 28, 4), 0.25F),
                        with_even_parity(bits_of(word, run % 4 * 7, 7)), out);
  }
  return out;
}

template <class Writer>
Writer iq2_xs(Bytes block, Writer out) {
  for (int run = 0; run < 32; ++run) {
    const auto word = word_at<std::uint16_t>(block + 2 + 2 * run);
    out = emit_point<8>(kGrid<kIq2XsDigits, 8, 25, 43>, bits_of(word, 0, 9),
                        iq_scale(Writer::half_at(block), nibble_of(block + 66, run / 2), 0.25F),
                        with_even_parity(bits_of(word, 9, 7)), out);
  }
  return out;
}

template <class Writer>
Writer iq2_s(Bytes block, Writer out) {
  for (int run = 0; run < 32; ++run) {
    const int point = block[2 + run] + 256 * bits_of(block[66 + run / 4], run % 4 * 2, 2);
    out = emit_point<8>(kGrid<kIq2SDigits, 8, 25, 43>, point,
                        iq_scale(Writer::half_at(block), nibble_of(block + 74, run / 2), 0.25F),
                        block[34 + run], out);
  }
  return out;
}

template <class Writer>
Writer iq3_xxs(Bytes block, Writer out) {
  for (int half = 0; half < 64; ++half) {
    const auto word = word_at<std::uint32_t>(block + 66 + half / 8 * 4);
    const unsigned signs = with_even_parity(bits_of(word, half / 2 % 4 * 7, 7));
    out = emit_point<4>(kGrid<kIq3XxsDigits, 4, 12, 20, 28, 36, 44, 52, 62>, block[2 + half],
                        iq_scale(Writer::half_at(block), bits_of(word, 28, 4), 0.5F),
                        signs >> half % 2 * 4, out);
  }
  return out;
}

template <class Writer>
Writer iq3_s(Bytes block, Writer out) {
  for (int half = 0; half < 64; ++half) {
    const int point = block[2 + half] + 256 * bits_of(block[66 + half / 8], half % 8, 1);
    out = emit_point<4>(kGrid<kIq3SDigits, 1, 3, 5, 7, 9, 11, 13, 15>, point,
                        iq_scale(Writer::half_at(block), nibble_of(block + 106, half / 8), 2),
                        block[74 + half / 2] >> half % 2 * 4, out);
  }
  return out;
}

/// The levels are -1, 0 and 1, lowered or raised by an eighth, so they are counted in eighths.
template <class Writer>
Writer emit_iq1(int point, float d, int scale, int is_lowered, Writer out) {
  const auto& grid = is_lowered != 0 ? kGrid<kIq1SDigits, -9, -1, 7> : kGrid<kIq1SDigits, -7, 1, 9>;
  return emit_point<8>(grid, point, d * static_cast<float>(1 + 2 * scale) / 8, 0, out);
}

template <class Writer>
Writer iq1_s(Bytes block, Writer out) {
  for (int run = 0; run < 32; ++run) {
    const auto word = word_at<std::uint16_t>(block + 34 + run / 4 * 2);
    out = emit_iq1(block[2 + run] + 256 * bits_of(word, run % 4 * 3, 3), Writer::half_at(block),
                   bits_of(word, 12, 3), bits_of(word, 15, 1), out);
  }
  return out;
}

/// The block's factor is spread over the top nibbles of its four words of scales.
template <class Writer>
Writer iq1_m(Bytes block, Writer out) {
  const auto scales = [block](int word) { return word_at<std::uint16_t>(block + 48 + 2 * word); };
  int factor = 0;
  for (int word = 0; word < 4; ++word) factor |= bits_of(scales(word), 12, 4) << 4 * word;
  for (int run = 0; run < 32; ++run) {
    const int high = nibble_of(block + 32, run);
    out = emit_iq1(block[run] + 256 * (high & 7), decode_f16(factor),
                   bits_of(scales(run / 8), run / 2 % 4 * 3, 3), high & 8, out);
  }
  return out;
}

}  // namespace tensoreval::gguf
