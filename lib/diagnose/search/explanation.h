// A cause that has been confirmed, and the words for what it leaves.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/diagnose/diagnose.h"

namespace tensoreval::diagnosis {

struct Explanation {
  /// Empty if TEST differs only in its declared shape; `note` then says so.
  std::vector<Finding> findings;
  std::string note;
  /// The rel_l2 that remains, and the fraction of GOLDEN that it accounts for.
  double left = 0;
  double overlap = 1;
  /// Whether it accounts for TEST's NaNs and infinities.
  bool covers_nonfinite = false;
  /// Whether the only cause is a scale or an offset that varies along one axis.
  bool is_only_along_axis = false;
};

/// What is known once a cause has been undone on all the data.
struct Remainder {
  double left = 0;
  double overlap = 1;
  /// The options that give `left`; empty if there are none.
  Fix fix;
  /// Options that undo a part of the cause, when none can undo all of it.
  Fix partial_fix;
  /// The type whose rounding would leave that much.
  std::optional<DType> rounding;
};

/// The findings only hold together, so all get the same rel_l2 and fix, and the last one's message
/// states the result. A fix is run first, and the message says so if the tensor still fails.
Explanation conclude(const Suspect& suspect, std::vector<Finding> findings, Remainder remainder);

/// The fix as it is typed.
std::string flags_text(const Fix& fix);

}  // namespace tensoreval::diagnosis
