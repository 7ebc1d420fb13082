// `reordered`, with no one order: each list of a batch has its own, as top-k ids and detections do.
#include <fmt/core.h>

#include <algorithm>

#include "lib/diagnose/direct/causes.h"
#include "lib/diagnose/pass.h"

namespace tensoreval::diagnosis {
namespace {

std::vector<double> sorted_values(const Tensor& tensor) {
  std::vector<double> values = TensorReader(tensor).reals_flat(0, tensor.count());
  std::sort(values.begin(), values.end());
  return values;
}

/// Whether both sides hold the same values, and enough different ones for that to mean something.
bool have_same_values(const Suspect& suspect, double most_left) {
  constexpr std::ptrdiff_t kFewestDistinct = 5;
  const DiffTotals& totals = *suspect.totals;
  const auto energy = static_cast<double>(totals.sum_tt.value() / totals.sum_gg.value());
  if (totals.state.nonfinite_pairs > 0 || !(std::abs(energy - 1) <= 2 * most_left + 1e-12)) {
    return false;
  }
  std::vector<double> golden = sorted_values(suspect.pair.golden);
  if (!(misfit_of(sorted_values(suspect.pair.test), golden, golden).left() <= most_left)) {
    return false;
  }
  return std::unique(golden.begin(), golden.end()) - golden.begin() >= kFewestDistinct;
}

}  // namespace

std::optional<Explanation> find_any_order(const Trial& trial) {
  constexpr std::int64_t kMostElements = 1 << 16;
  const Suspect& suspect = trial.suspect;
  const Shape& shape = suspect.pair.golden.shape;
  // Any two long lists of like numbers nearly agree once they are sorted, so only rounding may be
  // left.
  const double most_left = std::min(trial.most_left, 3 * suspect.noise);
  if (!suspect.judge_with || element_count(shape) > kMostElements ||
      !(suspect.rel_l2 > 4 * most_left) || !have_same_values(suspect, most_left)) {
    return std::nullopt;
  }
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const Fix fix = {.any_order = axis};
    const std::optional<TensorPair> matched =
        shape[axis] > 1 ? suspect.pair_with(fix) : std::nullopt;
    if (!matched) continue;
    const double left = rel_l2(sums_of(trial.engine, *matched));
    const bool are_single_numbers = shape[axis] == element_count(shape);
    if (!(left <= (are_single_numbers ? std::min(most_left, 1e-6) : most_left))) continue;
    const Finding finding = {
        FindingKind::reordered,
        fmt::format("Along axis {}, TEST has GOLDEN's entries in another order.", axis),
        {{"axis", Number(axis)}, {"block", Number(1)}}};
    return conclude(suspect, {finding}, {.left = left, .fix = fix});
  }
  return std::nullopt;
}

}  // namespace tensoreval::diagnosis
