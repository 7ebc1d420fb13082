// What the decoders of GGUF's blocks share.
//
// Each block is unpacked into signed bytes, which are scaled in f32. That is the order of
// operations of the format's own library, so the values agree to the bit. A Writer does what
// depends on the instruction set: it reads f16 factors, and scales and stores the codes.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "lib/tensor/values.h"

namespace tensoreval::gguf {

using Bytes = const std::uint8_t*;
template <int kCount>
using Quants = std::array<std::uint8_t, kCount>;
using Levels = std::array<std::int8_t, 16>;
using Piece [[gnu::vector_size(16)]] = std::uint8_t;

template <class Word>
Word word_at(Bytes bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// The bits of each byte, lowest first.
inline constexpr auto kSpreadBits = [] {
  std::array<Quants<8>, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    for (unsigned bit = 0; bit < 8; ++bit) table[byte][bit] = (byte >> bit) & 1U;
  }
  return table;
}();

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

/// Writes scale * code + offset for kCount signed bytes. The default offset changes nothing, not
/// even the sign of a zero.
template <int kCount, class Writer>
Writer emit(const void* codes, float scale, Writer out, float offset = -0.0F) {
  return out.template scaled<kCount>(static_cast<const std::int8_t*>(codes), scale, offset);
}

/// The same for code_of(quants), which takes 16 at a time: wider loads would wait for their stores.
template <int kCount, class CodeOf, class Writer>
Writer emit_mapped(Bytes quants, CodeOf code_of, float scale, Writer out, float offset = -0.0F) {
  for (int first = 0; first < kCount; first += sizeof(Piece)) {
    const Piece codes = code_of(word_at<Piece>(quants + first));
    out = emit<sizeof codes>(&codes, scale, out, offset);
  }
  return out;
}

template <int kCount, class Writer>
Writer emit_centred(Bytes quants, float scale, std::uint8_t centre, Writer out) {
  return emit_mapped<kCount>(
      quants, [centre](Piece q) { return q - centre; }, scale, out);
}

template <int kCount, class Writer>
Writer emit_offset(Bytes quants, float scale, float offset, Writer out) {
  return emit_mapped<kCount>(
      quants, [](Piece q) { return q; }, scale, out, offset);
}

/// The low nibbles hold the first half of the codes, and the high nibbles the second.
template <int kCount, class Writer>
Writer emit_looked_up(Bytes packed, float scale, const Levels& levels, Writer out) {
  if constexpr (kCount == 32 && Writer::kHasShuffles) return out.looked_up(packed, levels, scale);
  const Quants<kCount> quants = unpack<kCount, 4, kCount / 2>(packed);
  std::array<std::int8_t, kCount> codes;
  for (int i = 0; i < kCount; ++i) codes[i] = levels[quants[i]];
  return emit<kCount>(codes.data(), scale, out);
}

}  // namespace tensoreval::gguf
