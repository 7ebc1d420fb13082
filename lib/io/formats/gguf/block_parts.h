// What the decoders of GGUF's blocks share.
//
// Each block is unpacked into small integers, which are then scaled in f32 in the same order of
// operations as the format's own library, so the values agree to the bit. The loops have fixed
// lengths and write to local arrays, which lets the compiler vectorise them.
#pragma once

#include <algorithm>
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
  // g++ unrolls a plain loop of 16 before it can vectorise it.
  constexpr int kWidth = std::min(kRun, 16);
  using Vector [[gnu::vector_size(kWidth)]] = std::uint8_t;
  Quants<kCount> quants;
  for (int first = 0; first < kCount / kFields; first += kWidth) {
    Vector bytes;
    std::memcpy(&bytes, packed + first, kWidth);
    for (int field = 0; field < kFields; ++field) {
      const Vector fields = (bytes >> field * kBits) & std::uint8_t{(1U << kBits) - 1};
      std::memcpy(&quants[(first / kRun * kFields + field) * kRun + first % kRun], &fields, kWidth);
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
  // Wider loads would wait for the quants, which were stored 16 at a time.
  constexpr int kPiece = std::min(kCount, 16);
  for (int first = 0; first < kCount; first += kPiece) {
    Quants<kPiece> piece;
    std::memcpy(piece.data(), quants + first, kPiece);
    // Limit unrolling, or g++ fully unrolls a 16-element loop and then fails to vectorise it.
#pragma GCC unroll 4
    for (int i = 0; i < kPiece; ++i) {
      const float value = value_of(piece[i]);
      std::memcpy(out + (first + i) * sizeof value, &value, sizeof value);
    }
  }
  return out + kCount * sizeof(float);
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
