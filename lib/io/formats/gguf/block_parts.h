// What the decoders of GGUF's blocks share.
//
// Each block is unpacked into signed bytes, with a scale and an offset for every 16. One kernel
// then applies those in f32, in the same order of operations as the format's own library, so the
// values agree to the bit.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "kernels/cpu/decode.h"
#include "lib/tensor/values.h"

namespace tensoreval::gguf {

using Bytes = const std::uint8_t*;
template <int kCount>
using Quants = std::array<std::uint8_t, kCount>;
using Piece [[gnu::vector_size(16)]] = std::uint8_t;

template <class Word>
Word word_at(Bytes bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

inline float half_at(Bytes bytes) {
  return decode_f16(word_at<std::uint16_t>(bytes));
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

/// Values that have been unpacked, and wait to be scaled.
struct Batch {
  static constexpr int kValues = 2048;
  alignas(64) std::array<std::int8_t, kValues> codes;
  std::array<cpu::CodeFactors, kValues / cpu::kCodesOfFactors> factors;
};

struct Cursor {
  Batch* batch;
  std::size_t at;
};

/// Adds kCount signed bytes. Fewer than a group must have the factors of the rest of their group.
/// The default offset changes nothing, not even the sign of a zero.
template <int kCount>
Cursor emit(const void* codes, float scale, Cursor out, float offset = -0.0F) {
  std::memcpy(&out.batch->codes[out.at], codes, kCount);
  for (int first = 0; first < kCount; first += cpu::kCodesOfFactors)
    out.batch->factors[(out.at + first) / cpu::kCodesOfFactors] = {scale, offset};
  return {out.batch, out.at + kCount};
}

/// The same for code_of(quants), which takes 16 at a time: wider loads would wait for their stores.
template <int kCount, class CodeOf>
Cursor emit_mapped(Bytes quants, CodeOf code_of, float scale, Cursor out, float offset = -0.0F) {
  for (int first = 0; first < kCount; first += sizeof(Piece)) {
    const Piece codes = code_of(word_at<Piece>(quants + first));
    out = emit<sizeof codes>(&codes, scale, out, offset);
  }
  return out;
}

template <int kCount>
Cursor emit_centred(Bytes quants, float scale, std::uint8_t centre, Cursor out) {
  return emit_mapped<kCount>(
      quants, [centre](Piece q) { return q - centre; }, scale, out);
}

template <int kCount>
Cursor emit_offset(Bytes quants, float scale, float offset, Cursor out) {
  return emit_mapped<kCount>(
      quants, [](Piece q) { return q; }, scale, out, offset);
}

}  // namespace tensoreval::gguf
