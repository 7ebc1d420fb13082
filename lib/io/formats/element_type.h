// The element types of checkpoint formats, and how each becomes one of the tool's own.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lib/io/contents.h"

namespace tensoreval {

struct ElementType {
  /// As PyTorch and ml_dtypes spell it.
  std::string_view name;
  /// Stored bits per element; for a complex type, both parts together.
  int bits;
  /// What it is read as.
  DType dtype;
  /// For a type that is widened, the value of each bit pattern.
  float (*value_of)(unsigned pattern) = nullptr;

  [[nodiscard]] bool is_complex() const { return name.starts_with("complex"); }
  /// Values under 8 bits are packed, lowest bits first.
  [[nodiscard]] std::int64_t bytes_for(std::int64_t count) const { return (count * bits + 7) / 8; }
};

/// "float32", "float8_e4m3fnuz", "int4", "complex64". Null for a name that is not known.
const ElementType* find_element_type(std::string_view name);

/// A dense tensor at byte `offset` of `source`; the caller has checked that it fits. Small types
/// are widened as they are read, and complex values gain a last axis of 2.
StoredTensor stored_elements(std::string_view path, std::string name, const ElementType& type,
                             Shape shape, SourcePtr source, std::int64_t offset);

/// A placeholder for a tensor that cannot be decoded. It is listed in the results and never passes.
StoredTensor unreadable_tensor(std::string name, Shape shape, std::string reason);

}  // namespace tensoreval
