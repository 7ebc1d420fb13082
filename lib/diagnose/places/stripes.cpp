// Finds wrong positions that recur along an axis, as when one lane of a warp is at fault.
#include <algorithm>
#include <map>

#include "lib/diagnose/places/marks.h"

namespace tensoreval::diagnosis {
namespace {

/// The commonest distance between the starts of the first runs of mostly wrong positions.
std::int64_t likeliest_period(const std::vector<MarkCount>& profile) {
  constexpr int kRuns = 64;
  std::map<std::int64_t, int> distances;
  std::int64_t last_start = -1;
  int runs = 0;
  for (std::int64_t i = 0; i < std::ssize(profile) && runs < kRuns; ++i) {
    if (profile[i].density() < 0.5 || (i > 0 && profile[i - 1].density() >= 0.5)) continue;
    if (last_start >= 0) ++distances[i - last_start];
    last_start = i;
    ++runs;
  }
  const auto commonest =
      std::max_element(distances.begin(), distances.end(),
                       [](const auto& a, const auto& b) { return a.second < b.second; });
  return runs < 3 ? 0 : commonest->first;
}

}  // namespace

std::optional<Stripes> stripes_in(const std::vector<MarkCount>& profile) {
  const std::int64_t period = likeliest_period(profile);
  if (period < 2) return std::nullopt;
  std::vector<MarkCount> phases(period);
  for (std::int64_t i = 0; i < std::ssize(profile); ++i) phases[i % period].merge(profile[i]);
  const auto is_wrong = [&](std::int64_t phase) { return phases[phase % period].density() >= 0.8; };
  Stripes stripes = {period, 0, 0};
  while (stripes.phase < period &&
         (!is_wrong(stripes.phase) || is_wrong(stripes.phase + period - 1))) {
    ++stripes.phase;
  }
  if (stripes.phase == period) return std::nullopt;
  while (is_wrong(stripes.phase + stripes.width)) ++stripes.width;

  MarkCount inside;
  MarkCount outside;
  for (std::int64_t phase = 0; phase < period; ++phase) {
    (stripes.holds(phase) ? inside : outside).merge(phases[phase]);
  }
  constexpr std::int64_t kFewestWrong = 8;
  const bool stands_out = inside.wrong >= std::max(kFewestWrong, 9 * outside.wrong) &&
                          4 * stripes.width <= 3 * period && outside.density() < 0.05;
  return stands_out ? std::optional(stripes) : std::nullopt;
}

}  // namespace tensoreval::diagnosis
