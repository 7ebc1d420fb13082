// The tensor types of GGUF, and how the quantised ones are decoded.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tensoreval::gguf {

struct Type {
  std::uint32_t id;
  std::string_view name;
  /// Values, and the bytes that hold them, in one block.
  int block_values;
  int block_bytes;
  /// The ElementType of a type that is not quantised.
  std::string_view plain = {};
  /// Writes f32. Null for a plain type.
  void (*dequantise)(const std::uint8_t* stored, std::int64_t blocks, std::byte* out) = nullptr;
  /// The RMS error of a correct block, over its largest magnitude.
  double peak_share = 0;
  /// The most that a block's factor is multiplied by.
  double largest_code = 0;

  /// The byte offset and count of a block's f16 scale factors, which are swapped in big-endian
  /// files.
  struct Factors {
    int start;
    int count;
  };
  /// Empty for types with no agreed big-endian form.
  std::optional<Factors> factors = std::nullopt;
};

/// Null for an id that is not known.
const Type* find_type(std::uint32_t id);

}  // namespace tensoreval::gguf
