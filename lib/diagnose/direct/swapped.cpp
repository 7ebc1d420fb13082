// `swapped`: TEST's tensor is another of GOLDEN's.
#include <fmt/core.h>

#include "lib/diagnose/direct/causes.h"
#include "lib/diagnose/direct/nearby.h"
#include "lib/diagnose/pass.h"
#include "lib/diagnose/search/hypothesis.h"

namespace tensoreval::diagnosis {
namespace {

/// Whether the squared distance is over `most`. For most tensors the first few values show that.
bool exceeds(const std::vector<double>& test, const std::vector<double>& other, double most) {
  double squares = 0;
  for (std::size_t i = 0; i < test.size() && squares <= most; ++i) {
    if (const double error = test[i] - other[i]; std::isfinite(error)) squares += error * error;
  }
  return squares > most;
}

}  // namespace

std::optional<Explanation> find_swapped(const Trial& trial) {
  constexpr std::int64_t kReach = 256;
  const Suspect& suspect = trial.suspect;
  const std::vector<Nearby> others = nearby_tensors(suspect, kReach);
  if (others.empty()) return std::nullopt;
  const std::vector<double> test = glimpse_of(suspect.pair.test);
  const std::vector<double> golden = suspect.totals != nullptr ? glimpse_of(suspect.pair.golden)
                                                               : std::vector<double>(test.size());
  const Nearby* best = nullptr;
  double least = misfit_of(test, golden, golden).before;
  for (const Nearby& other : others) {
    if (exceeds(test, *other.golden, least / (best == nullptr ? kCut * kCut : 1))) continue;
    const Misfit misfit = misfit_of(test, golden, *other.golden);
    if (trial.accepts(misfit) && misfit.after < least) {
      best = &other;
      least = misfit.after;
    }
  }
  if (best == nullptr || !agree_beyond_chance(*best->golden, test, std::log(others.size()))) {
    return std::nullopt;
  }
  const std::optional<OtherTensor> other = open_nearby(suspect, best->index);
  if (!other) return std::nullopt;
  const DiffTotals totals = sums_of(trial.engine, {other->golden, suspect.pair.test}, true);
  const DiffTotals& compared = suspect.totals != nullptr ? *suspect.totals : totals;
  const Misfit misfit = {
      static_cast<double>(totals.sum_dd.value()),
      static_cast<double>((suspect.totals != nullptr ? compared.sum_dd : compared.sum_gg).value()),
      static_cast<double>(totals.sum_gg.value())};
  if (!trial.accepts(misfit)) return std::nullopt;
  const Finding finding = {FindingKind::swapped,
                           fmt::format("TEST holds what GOLDEN has in {}.", other->name),
                           {{"tensor", other->name}}};
  Explanation explanation = conclude(suspect, {finding}, {.left = misfit.left()});
  explanation.covers_nonfinite = totals.state.nonfinite_mismatches == 0;
  return explanation;
}

}  // namespace tensoreval::diagnosis
