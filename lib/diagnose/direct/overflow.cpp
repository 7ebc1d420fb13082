// `clipped`, by overflow: TEST is infinite or NaN just where GOLDEN is past some magnitude.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "lib/base/parse.h"
#include "lib/diagnose/direct/causes.h"
#include "lib/diagnose/direct/census.h"

namespace tensoreval::diagnosis {
namespace {

/// Of the values of GOLDEN that have one sign.
struct OverflowEdge {
  std::int64_t lost = 0;
  double least_lost = HUGE_VAL;
  double most_kept = 0;
};

struct OverflowCensus {
  /// Positive, then negative.
  std::array<OverflowEdge, 2> edges;
  std::int64_t wrong_signs = 0;

  void add(double golden, double test) {
    if (!std::isfinite(golden)) return;
    OverflowEdge& edge = edges[golden < 0 ? 1 : 0];
    if (std::isfinite(test)) {
      edge.most_kept = std::max(edge.most_kept, std::abs(golden));
      return;
    }
    ++edge.lost;
    edge.least_lost = std::min(edge.least_lost, std::abs(golden));
    wrong_signs += test * golden < 0 ? 1 : 0;
  }
  void merge(const OverflowCensus& other) {
    for (const std::size_t sign : {0, 1}) {
      edges[sign] = {edges[sign].lost + other.edges[sign].lost,
                     std::min(edges[sign].least_lost, other.edges[sign].least_lost),
                     std::max(edges[sign].most_kept, other.edges[sign].most_kept)};
    }
    wrong_signs += other.wrong_signs;
  }

  [[nodiscard]] std::int64_t lost() const { return edges[0].lost + edges[1].lost; }
  /// Whether a bound parts the lost values from the kept ones, but for noise of this relative size.
  [[nodiscard]] bool is_parted(double slack) const {
    const auto is_clean = [&](const OverflowEdge& edge) {
      return edge.least_lost > 0 && edge.least_lost >= edge.most_kept * (1 - slack);
    };
    return lost() > 0 && wrong_signs == 0 && std::all_of(edges.begin(), edges.end(), is_clean);
  }
};

}  // namespace

std::optional<Explanation> find_overflow(const Trial& trial) {
  const Suspect& suspect = trial.suspect;
  const DiffState& state = suspect.totals->state;
  const double left = rel_l2(*suspect.totals);
  const double slack = std::max(0.01, 4 * suspect.noise);
  if (state.test_nan + state.test_inf == 0 || !(left <= trial.most_left) ||
      !census_of_witnesses(trial, OverflowCensus()).is_parted(slack) ||
      !agree_beyond_chance(trial.sampled.golden, trial.sampled.test, 0)) {
    return std::nullopt;
  }
  const OverflowCensus census = census_of_all(trial, OverflowCensus());
  if (!census.is_parted(slack)) return std::nullopt;

  double kept = 0;
  double lost = HUGE_VAL;
  for (const OverflowEdge& edge : census.edges) {
    if (edge.lost == 0) continue;
    kept = std::max(kept, edge.most_kept);
    lost = std::min(lost, edge.least_lost);
  }
  // Only a float type overflows, and the one that TEST is stored in is the likeliest.
  std::optional<DType> type;
  for (const DType dtype : {suspect.pair.test.dtype, DType::f16, DType::f8e4m3, DType::f8e5m2}) {
    if (type || !is_float(dtype)) continue;
    const double largest = float_format(dtype).largest;
    if (largest >= kept * (1 - slack) && largest <= lost * (1 + slack)) type = dtype;
  }
  // One or two values may be the largest by chance.
  if (!type && (census.lost() < 3 || kept == 0)) return std::nullopt;

  const double bound = type ? float_format(*type).largest : kept;
  Finding finding = {FindingKind::clipped};
  if (census.edges[1].lost > 0) finding.fields.emplace_back("low", Number(-bound));
  if (census.edges[0].lost > 0) finding.fields.emplace_back("high", Number(bound));
  if (type) finding.fields.emplace_back("dtype", std::string(name_of(*type)));
  finding.message =
      type ? fmt::format("TEST overflows where GOLDEN's magnitude passes {:.6g}, where {} ends.",
                         bound, name_of(*type))
           : fmt::format(
                 "TEST overflows where GOLDEN's magnitude passes {:.4g}, as when a value is "
                 "held in a narrow type before it is scaled.",
                 bound);
  Explanation explanation = conclude(suspect, {finding}, {.left = left});
  explanation.covers_nonfinite = true;
  return explanation;
}

}  // namespace tensoreval::diagnosis
