// Finding the tensors among a checkpoint's objects, and naming them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lib/io/formats/torch/pickle.h"

namespace tensoreval::torch {

struct NamedRef {
  std::string name;
  Ref ref = kNone;
};

struct Inventory {
  std::vector<NamedRef> tensors;
  /// The outermost entries that hold no tensor.
  std::vector<std::string> others;
};

/// A name is the keys, attributes and list positions that lead to the tensor, joined by dots.
/// Throws an Error when nesting or sharing is past the limits.
Inventory take_inventory(std::string_view path, const Pickle& pickle);

}  // namespace tensoreval::torch
