// Reads each weight of a checkpoint, with its scales, zero points and packing, as one tensor.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "lib/io/contents.h"
#include "lib/io/files/input.h"

namespace tensoreval {

/// What the names and types alone say of a set's weights.
struct Packing {
  std::set<std::string> dialects;
  /// Whether some tensors of no dialect have a type that codes have.
  bool has_other_codes = false;
  /// The names of scales and the like.
  std::vector<std::string> parts;
};

Packing packing_of(const Contents& contents);

/// Each weight takes its source's name and shape. One whose parts do not fit each other or the
/// configuration becomes unreadable, with the reason. Scales of activations are skipped. Throws
/// Error for a configuration that is not JSON, or names an unknown method.
void dequantise(InputFiles& files, Contents& contents);

/// Whether the name is that of a scale, a zero point or a shape, and not of a weight.
bool names_a_part(std::string_view name);

}  // namespace tensoreval
