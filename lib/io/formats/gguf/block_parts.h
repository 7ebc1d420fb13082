// What the decoders of GGUF's blocks share.
//
// Each block is unpacked into small integers, which are then scaled in f32 in the same order of
// operations as the format's own library, so the values agree to the bit. The loops have fixed
// lengths and write to local arrays, which lets the compiler vectorise them.
#pragma once

#include <array>
#include <cstring>

#include "lib/tensor/values.h"

namespace tensoreval::gguf {

using Bytes = const std::uint8_t*;
template <int kCount>
using Quants = std::array<std::uint8_t, kCount>;

template <class Word>
Word word_at(Bytes bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

inline float half_at(Bytes bytes) {
  return decode_f16(word_at<std::uint16_t>(bytes));
}

/// Unpacks kBits-wide fields in GGUF's order: the lowest field of each of kRun bytes, then the next
/// field of the same bytes, and so on.
template <int kCount, int kBits, int kRun>
Quants<kCount> unpack(Bytes packed) {
  constexpr int kFields = 8 / kBits;
  Quants<kCount> quants;
  for (int run = 0; run < kCount / (kRun * kFields); ++run) {
    for (int field = 0; field < kFields; ++field) {
      for (int i = 0; i < kRun; ++i) {
        quants[(run * kFields + field) * kRun + i] =
            (packed[run * kRun + i] >> (field * kBits)) & ((1U << kBits) - 1);
      }
    }
  }
  return quants;
}

template <int kShift, std::size_t kCount>
auto joined(std::array<std::uint8_t, kCount> low, const std::array<std::uint8_t, kCount>& high) {
  for (std::size_t i = 0; i < kCount; ++i) low[i] |= high[i] << kShift;
  return low;
}

/// Writes value_of(q) for kCount quants, and returns the end of what it wrote.
template <int kCount, class ValueOf>
std::byte* emit(Bytes quants, std::byte* out, ValueOf value_of) {
  std::array<float, kCount> values;
  // Limit unrolling, or g++ fully unrolls a 16-element loop and then fails to vectorise it.
#pragma GCC unroll 4
  for (int i = 0; i < kCount; ++i) values[i] = value_of(quants[i]);
  std::memcpy(out, values.data(), sizeof values);
  return out + sizeof values;
}

template <int kCount>
std::byte* emit_centred(Bytes quants, float scale, int centre, std::byte* out) {
  return emit<kCount>(quants, out, [=](int q) { return scale * static_cast<float>(q - centre); });
}

template <int kCount>
std::byte* emit_signed(Bytes quants, float scale, std::byte* out) {
  return emit<kCount>(quants, out, [scale](std::uint8_t q) {
    return scale * static_cast<float>(static_cast<std::int8_t>(q));
  });
}

template <int kCount>
std::byte* emit_offset(Bytes quants, float scale, float offset, std::byte* out) {
  return emit<kCount>(quants, out, [=](int q) { return scale * static_cast<float>(q) + offset; });
}

}  // namespace tensoreval::gguf
