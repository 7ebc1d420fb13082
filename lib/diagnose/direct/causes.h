// The table of causes, in the order in which they are tried. A later one replaces an earlier one
// only if it halves the error that remains. A new one is a file in this folder, and its lines here.
#pragma once

#include <array>
#include <optional>

#include "lib/diagnose/direct/trial.h"
#include "lib/diagnose/search/explanation.h"

namespace tensoreval::diagnosis {

using Cause = std::optional<Explanation>(const Trial& trial);
Cause find_cropped, find_other_function, find_residual, find_function, find_overflow, find_clipped,
    find_flushed, find_wrapped, find_swapped, find_reordered, find_any_order;
/// Searches the combinations of the causes in lib/diagnose/causes.
Cause find_combination;

struct CauseEntry {
  Cause* find = nullptr;
  bool takes_unequal_shapes = false;
};

/// Those that come first have no free numbers to fit, or few, and so are the better answer where a
/// factor or an offset for each row would fit too.
inline constexpr auto kCauses = std::to_array<CauseEntry>({{find_cropped, true},
                                                           {find_other_function},
                                                           {find_residual},
                                                           {find_function},
                                                           {find_overflow},
                                                           {find_clipped},
                                                           {find_flushed},
                                                           {find_combination, true},
                                                           {find_wrapped},
                                                           {find_swapped, true},
                                                           {find_reordered},
                                                           {find_any_order}});

/// The best explanation of all kinds.
std::optional<Explanation> explain(Trial trial);

}  // namespace tensoreval::diagnosis
