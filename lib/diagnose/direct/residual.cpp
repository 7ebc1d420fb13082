// `residual`, in a trace: TEST lacks an earlier tensor, or has it once too often. The stream in the
// middle of a block is no module's output, so the sum of two earlier tensors is tried as well.
#include <fmt/core.h>

#include "lib/base/parse.h"
#include "lib/diagnose/direct/causes.h"
#include "lib/diagnose/direct/nearby.h"

namespace tensoreval::diagnosis {
namespace {

/// TEST is GOLDEN plus `sign` times each of the terms.
struct Addends {
  std::vector<const Nearby*> terms;
  double sign = 1;
};

void add_multiple(std::vector<double>& sum, const std::vector<double>& term, double factor) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += factor * term[i];
}

/// Single terms come first, and of two terms the earlier.
std::vector<Addends> all_addends(const std::vector<Nearby>& earlier) {
  std::vector<Addends> all;
  for (const double sign : {-1, 1}) {
    for (const Nearby& term : earlier) all.push_back({{&term}, sign});
  }
  for (const double sign : {-1, 1}) {
    for (std::size_t second = 0; second < earlier.size(); ++second) {
      for (std::size_t first = second + 1; first < earlier.size(); ++first) {
        all.push_back({{&earlier[first], &earlier[second]}, sign});
      }
    }
  }
  return all;
}

std::optional<Addends> best_addends(const Trial& trial, const std::vector<Nearby>& earlier) {
  const std::vector<double> golden = glimpse_of(trial.suspect.pair.golden);
  const std::vector<double> test = glimpse_of(trial.suspect.pair.test);
  const std::vector<Addends> all = all_addends(earlier);
  std::optional<Addends> best;
  double least = HUGE_VAL;
  for (const Addends& addends : all) {
    std::vector<double> sum(golden.size());
    for (const Nearby* term : addends.terms) add_multiple(sum, *term->golden, 1);
    // Terms that add up to GOLDEN itself would explain any TEST that is zero or doubled.
    if (misfit_of(sum, sum, golden).left() < 1e-2) continue;
    std::vector<double> expected = golden;
    add_multiple(expected, sum, addends.sign);
    const Misfit misfit = misfit_of(test, golden, expected);
    if (trial.accepts(misfit) && 2 * misfit.after < least &&
        agree_beyond_chance(expected, test, std::log(all.size()))) {
      best = addends;
      least = misfit.after;
    }
  }
  return best;
}

}  // namespace

std::optional<Explanation> find_residual(const Trial& trial) {
  constexpr std::size_t kMostTerms = 24;
  const Suspect& suspect = trial.suspect;
  const std::vector<Nearby> earlier = earlier_tensors(suspect, kMostTerms);
  const std::optional<Addends> addends =
      earlier.empty() ? std::nullopt : best_addends(trial, earlier);
  if (!addends) return std::nullopt;
  std::vector<std::string> names;
  std::vector<TensorReader> terms;
  for (const Nearby* term : addends->terms) {
    const std::optional<OtherTensor> other = open_nearby(suspect, term->index);
    if (!other) return std::nullopt;
    names.push_back(other->name);
    terms.emplace_back(other->golden);
  }
  const Misfit misfit = misfit_in_full(
      trial, suspect.pair.test, suspect.pair.golden, 1,
      [&](std::int64_t first, std::vector<double>& expected) {
        for (const TensorReader& term : terms) {
          add_multiple(expected, term.reals_flat(first, std::ssize(expected)), addends->sign);
        }
      });
  if (!trial.accepts(misfit)) return std::nullopt;
  const std::string sum = join(names, " + ");
  Finding finding = {FindingKind::residual,
                     addends->sign < 0
                         ? fmt::format("TEST lacks {}, as when a residual is not added.", sum)
                         : fmt::format("TEST adds {} once more than GOLDEN does.", sum),
                     {{"tensor", names.front()}, {"factor", Number(addends->sign)}}};
  if (names.size() > 1) finding.fields.emplace_back("second_tensor", names.back());
  return conclude(suspect, {finding}, {.left = misfit.left()});
}

}  // namespace tensoreval::diagnosis
