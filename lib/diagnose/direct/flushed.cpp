// `flushed`: TEST is zero just where GOLDEN is below some magnitude.
#include <fmt/core.h>

#include <algorithm>

#include "lib/diagnose/direct/causes.h"
#include "lib/diagnose/direct/census.h"

namespace tensoreval::diagnosis {
namespace {

struct FlushCensus {
  const Trial* trial = nullptr;
  /// Of the elements where GOLDEN is not zero, by whether TEST is.
  std::int64_t zeroed = 0;
  std::int64_t kept = 0;
  double most_zeroed = 0;
  double least_kept = HUGE_VAL;
  ErrorTally explained;
  ErrorTally rest;
  double energy = 0;

  void add(double golden, double test) {
    if (!std::isfinite(golden + test)) return;
    energy += golden * golden;
    (test == 0 ? explained : rest).add(*trial, golden, test);
    if (golden == 0) return;
    if (test == 0) {
      ++zeroed;
      most_zeroed = std::max(most_zeroed, std::abs(golden));
    } else {
      ++kept;
      least_kept = std::min(least_kept, std::abs(golden));
    }
  }
  void merge(const FlushCensus& other) {
    zeroed += other.zeroed;
    kept += other.kept;
    most_zeroed = std::max(most_zeroed, other.most_zeroed);
    least_kept = std::min(least_kept, other.least_kept);
    explained.merge(other.explained);
    rest.merge(other.rest);
    energy += other.energy;
  }

  /// Noise blurs the threshold.
  [[nodiscard]] bool is_parted() const { return least_kept >= 0.7 * most_zeroed; }
};

/// The type whose subnormal numbers are just those that were zeroed.
std::optional<DType> type_flushed_in(const FlushCensus& census) {
  for (const DType dtype : {DType::f16, DType::f32, DType::f8e4m3}) {
    const double smallest = std::ldexp(1.0, float_format(dtype).min_exponent);
    if (census.most_zeroed <= 1.1 * smallest && census.most_zeroed >= smallest / 4 &&
        census.least_kept >= 0.9 * smallest) {
      return dtype;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Explanation> find_flushed(const Trial& trial) {
  constexpr std::int64_t kFewest = 8;
  const FlushCensus seen = census_of_witnesses(trial, FlushCensus{&trial});
  if (seen.zeroed == 0 || seen.kept == 0 || !seen.is_parted()) return std::nullopt;
  const bool is_likely = accounts_for_error(trial, seen.explained, seen.rest, seen.energy);
  if (!is_likely && trial.suspect.pair.golden.count() > kCheapElements) return std::nullopt;
  const FlushCensus census = census_of_all(trial, FlushCensus{&trial});
  const std::optional<DType> type = type_flushed_in(census);
  // With a wide gap, the small values may be a part of the tensor that was not written.
  const bool has_threshold = type || census.least_kept <= 2 * census.most_zeroed;
  if (std::min(census.zeroed, census.kept) < kFewest || !census.is_parted() || !has_threshold ||
      !accounts_for_error(trial, census.explained, census.rest, census.energy)) {
    return std::nullopt;
  }
  const double below =
      type ? std::ldexp(1.0, float_format(*type).min_exponent) : census.most_zeroed;
  Finding finding = {
      FindingKind::flushed,
      fmt::format("TEST is zero wherever GOLDEN's magnitude is under {:.2g}{}.", below,
                  type ? fmt::format(": the subnormals of {} were flushed", name_of(*type)) : ""),
      {{"below", Number(below)}}};
  if (type) finding.fields.emplace_back("dtype", std::string(name_of(*type)));
  return conclude(trial.suspect, {finding},
                  {.left = std::sqrt(census.rest.squares / census.energy)});
}

}  // namespace tensoreval::diagnosis
