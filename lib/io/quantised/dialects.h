// The table of dialects: how each is recognised by its tensors' names and types.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "lib/io/quantised/parts.h"

namespace tensoreval {

struct Dialect {
  std::string_view name;
  /// The codes are named stem + `codes`, and the weight stem + `weight`.
  std::string_view codes;
  std::string_view weight;
  bool (*holds_codes)(const StoredTensor&);
  /// If there are any, one of these must follow the stem in another tensor's name.
  std::string_view markers;
  /// The values of `quant_method` that go with it.
  std::string_view methods;
  Scheme (*scheme)(Parts&, const QuantisationConfig&);

  [[nodiscard]] std::string stem_of(const std::string& codes_name) const {
    return codes_name.substr(0, codes_name.size() - codes.size());
  }
  /// Throws an Error that does not name the weight.
  Scheme read(Parts& parts, const QuantisationConfig& config) const;
};

/// Null unless the tensor holds the codes of a weight.
const Dialect* dialect_of(const StoredTensor& stored, const TensorsByName& all);

bool is_known_method(const std::string& method);
/// Why a checkpoint of this `quant_method` cannot be read.
std::string unknown_method(const std::string& method);

/// A GGUF tensor of NVFP4 times its `.scale`, and that scale. Empty for any other tensor.
std::optional<std::pair<StoredTensor, const StoredTensor*>> with_own_scale(
    const StoredTensor& stored, const TensorsByName& all);

}  // namespace tensoreval
