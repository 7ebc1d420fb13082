// What llama.cpp's converter does to each tensor. To add an architecture, add its name and rows.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "lib/io/contents.h"

namespace tensoreval {

/// What a change may need to know. It throws an Error, which does not name the tensor, if the
/// tensor does not fit the metadata.
struct ConvertedModel {
  const Contents& gguf;
  /// The shape of the tensor that this one is to be compared with.
  Shape other;

  /// A positive integer of the metadata, under the architecture's name.
  [[nodiscard]] std::int64_t count(std::string_view key) const;
};

using ConversionChange = StoredTensor (*)(const StoredTensor&, const ConvertedModel&);

struct ConversionRow {
  /// Without the model's prefix, the layer, and `.weight` or `.bias`. `#` is an expert's number.
  std::string_view source;
  /// Likewise. It stands as it is, if the source's name has no such ending.
  std::string_view target;
  /// Empty for all.
  std::string_view architectures = {};
  /// Each may be null. The first undoes what the converter did, and the second repeats it.
  ConversionChange of_gguf = nullptr;
  ConversionChange of_source = nullptr;
  /// Where one tensor becomes several, what is added to the name of each.
  std::string_view part = {};
};

/// Of the rows for one name and part, the first applies whose target the file has.
std::span<const ConversionRow> conversion_rows();

bool is_known_architecture(std::string_view architecture);
bool has_architecture(std::string_view architectures, std::string_view architecture);
/// Whether the converter adds 1 to this tensor of the source.
bool gains_one(std::string_view architecture, std::string_view name);
/// Whether the converter leaves out this tensor of the source, and adds this one of its own.
bool is_dropped_in_conversion(std::string_view architecture, std::string_view name);
bool is_computed_in_conversion(std::string_view name);

}  // namespace tensoreval
