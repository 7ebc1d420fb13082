// The findings of a set, each said once however many items share it.
#pragma once

#include <string>
#include <vector>

#include "tensoreval/result.h"

namespace tensoreval {

/// An item whose findings are shown, and the later items whose findings read the same.
struct Cause {
  const Item* item = nullptr;
  std::vector<const Item*> alike;
  /// The item is the culprit, and a finding of the whole run has given its cause already.
  bool is_said_of_the_run = false;
};

/// The culprit first, with or without a finding; then the other failures that have one, and last
/// the cautions on items that do not fail. Layers that only inherit an error are left out, and so
/// is what a finding of the whole run has said.
std::vector<Cause> causes_of(const Result& result);

/// The item's first findings as one printable paragraph; empty if it has none to add.
std::string summary_of(const Cause& cause);
/// The arguments of the item's first fix; empty if it has none.
std::string fix_text(const Result& result, const Cause& cause);

/// "Likewise b, c and 57 others."; empty if the cause is one item's. It is printable.
std::string alike_text(const Result& result, const Cause& cause);

}  // namespace tensoreval
