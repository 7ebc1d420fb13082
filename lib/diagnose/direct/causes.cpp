#include "lib/diagnose/direct/causes.h"

#include <algorithm>
#include <utility>

#include "lib/diagnose/pass.h"

namespace tensoreval::diagnosis {
namespace {

/// The most that a later cause may leave to replace this one; empty if none is worth trying.
std::optional<double> bar_to_beat(const Suspect& suspect, const Explanation& found) {
  /// A shift or a pitch that drops this much of the tensor yields to a cause that accounts for all
  /// of it.
  constexpr double kPoorOverlap = 0.8;
  /// What adding in f32 in another order may leave.
  constexpr double kNoiseOfSums = 1e-5;
  if (suspect.totals != nullptr && found.overlap <= kPoorOverlap &&
      found.findings.front().kind != FindingKind::reordered) {
    return std::max(2 * found.left, 4 * suspect.noise);
  }
  const bool is_settled = found.left <= std::max(2 * suspect.noise, kNoiseOfSums) ||
                          found.covers_nonfinite || suspect.pair.golden.count() > kCheapElements;
  return is_settled ? std::nullopt : std::optional(found.left / 2);
}

/// Repeating a blank block can mimic the edge that a shift leaves, and accounts for no more.
bool replaces(const Explanation& found, const Explanation& best, double bar) {
  return found.left <= bar && (found.overlap > best.overlap || 2 * found.left < best.left);
}

}  // namespace

std::optional<Explanation> explain(Trial trial) {
  std::optional<Explanation> best;
  for (const CauseEntry& cause : kCauses) {
    if (trial.suspect.totals == nullptr && !cause.takes_unequal_shapes) continue;
    std::optional<Explanation> found = cause.find(trial);
    if (!found || (best && !replaces(*found, *best, trial.most_left))) continue;
    best = std::move(found);
    const std::optional<double> bar = bar_to_beat(trial.suspect, *best);
    if (!bar) break;
    trial.most_left = std::min(trial.most_left, *bar);
  }
  return best;
}

}  // namespace tensoreval::diagnosis
