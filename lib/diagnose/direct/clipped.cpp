// `clipped`: one side stops at a bound that the other goes past.
#include <fmt/core.h>

#include <algorithm>

#include "lib/base/parse.h"
#include "lib/diagnose/direct/causes.h"
#include "lib/diagnose/direct/census.h"

namespace tensoreval::diagnosis {
namespace {

/// The type whose range ends at this value. Zero is no type's end.
std::optional<DType> type_ending_at(double bound) {
  using enum DType;
  for (const DType dtype : {f16, i8, u8, i16, u16, f8e4m3, f8e5m2, f8e4m3fnuz, i32, f32, bf16}) {
    const bool ends = is_float(dtype) ? std::abs(bound) == float_format(dtype).largest
                                      : Number(bound) == integer_range(dtype).highest ||
                                            Number(bound) == integer_range(dtype).lowest;
    if (ends && bound != 0) return dtype;
  }
  return std::nullopt;
}

/// The largest value of the clipped side, and the elements there at which the other side is larger.
/// For the smallest, both sides are negated.
struct Ceiling {
  double value = -HUGE_VAL;
  ErrorTally error;
  /// Those that go past it by more than noise, and their extremes.
  std::int64_t beyond = 0;
  double nearest = HUGE_VAL;
  double farthest = -HUGE_VAL;

  /// What was counted under a ceiling that turns out to be too low goes to `rest`.
  void raise_to(double held, ErrorTally& rest) {
    if (held <= value) return;
    rest.merge(error);
    *this = {held};
  }
  void merge(Ceiling other, ErrorTally& rest) {
    raise_to(other.value, rest);
    other.raise_to(value, rest);
    error.merge(other.error);
    beyond += other.beyond;
    nearest = std::min(nearest, other.nearest);
    farthest = std::max(farthest, other.farthest);
  }
};

struct ClipCensus {
  const Trial* trial = nullptr;
  bool is_test_clipped = true;
  Ceiling high;
  Ceiling low;
  ErrorTally rest;
  double energy = 0;

  void add(double golden, double test) {
    if (!std::isfinite(golden + test)) return;
    const double held = is_test_clipped ? test : golden;
    const double free = is_test_clipped ? golden : test;
    energy += held * held;
    if (held < high.value && -held < low.value) return rest.add(*trial, golden, test);
    high.raise_to(held, rest);
    low.raise_to(-held, rest);
    const double sign = free > held ? 1 : -1;
    Ceiling& end = free > held ? high : low;
    if (sign * held != end.value) return rest.add(*trial, golden, test);
    end.error.add(*trial, golden, test);
    if (!trial->is_far(held, free)) return;
    ++end.beyond;
    end.nearest = std::min(end.nearest, sign * free);
    end.farthest = std::max(end.farthest, sign * free);
  }
  void merge(const ClipCensus& other) {
    high.merge(other.high, rest);
    low.merge(other.low, rest);
    rest.merge(other.rest);
    energy += other.energy;
  }
};

struct Clipping {
  std::optional<double> low;
  std::optional<double> high;
  std::int64_t values = 0;
  double left = 0;
};

/// Any tensor has a largest value. It is a bound if several different values stop there, or if it
/// is a type's.
std::optional<Clipping> clipping_in(const ClipCensus& census) {
  Clipping clipping;
  ErrorTally explained;
  ErrorTally rest = census.rest;
  for (const double sign : {1, -1}) {
    const Ceiling& end = sign > 0 ? census.high : census.low;
    const double bound = sign * end.value + 0.0;  // Not -0.
    const bool is_bound = end.nearest < end.farthest || (end.beyond > 0 && type_ending_at(bound));
    (is_bound ? explained : rest).merge(end.error);
    if (!is_bound) continue;
    (sign > 0 ? clipping.high : clipping.low) = bound;
    clipping.values += end.beyond;
  }
  if (clipping.values == 0 || !(-census.low.value < census.high.value) ||
      !accounts_for_error(*census.trial, explained, rest, census.energy)) {
    return std::nullopt;
  }
  clipping.left = std::sqrt(rest.squares / census.energy);
  return clipping;
}

bool sample_bears_out(const Trial& trial, const Clipping& clipping, bool is_test_clipped) {
  std::vector<double> expected = is_test_clipped ? trial.sampled.golden : trial.sampled.test;
  for (double& value : expected) {
    value = std::clamp(value, clipping.low.value_or(-HUGE_VAL), clipping.high.value_or(HUGE_VAL));
  }
  return agree_beyond_chance(expected, is_test_clipped ? trial.sampled.test : trial.sampled.golden,
                             0);
}

Finding describe_clipping(const Clipping& clipping, bool is_test_clipped) {
  Finding finding = {FindingKind::clipped};
  std::vector<std::string> bounds;
  for (const auto& [name, bound] : {std::pair("low", clipping.low), {"high", clipping.high}}) {
    if (!bound) continue;
    finding.fields.emplace_back(name, Number(*bound));
    bounds.push_back(fmt::format("{:.6g}", *bound));
  }
  std::string where = join(bounds, " and ");
  if (const auto type = type_ending_at(clipping.high.value_or(clipping.low.value_or(0)))) {
    finding.fields.emplace_back("dtype", std::string(name_of(*type)));
    where += fmt::format(", where {} ends", name_of(*type));
  }
  finding.message =
      fmt::format("{} stops at {}, and {} goes further.", is_test_clipped ? "TEST" : "GOLDEN",
                  where, is_test_clipped ? "GOLDEN" : "TEST");
  return finding;
}

}  // namespace

std::optional<Explanation> find_clipped(const Trial& trial) {
  for (const bool is_test_clipped : {true, false}) {
    const ClipCensus empty = {&trial, is_test_clipped};
    const ClipCensus seen = census_of_witnesses(trial, empty);
    // The witnesses may show one of two bounds, or one of the few values that stop at it.
    const double at_ends = seen.high.error.squares + seen.low.error.squares;
    const bool is_likely =
        at_ends > seen.rest.squares ||
        seen.high.error.mismatches + seen.low.error.mismatches > seen.rest.mismatches;
    if (!is_likely || seen.high.beyond + seen.low.beyond == 0) continue;
    if (trial.suspect.pair.golden.count() > kCheapElements && !clipping_in(seen)) continue;
    const std::optional<Clipping> clipping = clipping_in(census_of_all(trial, empty));
    if (!clipping || !sample_bears_out(trial, *clipping, is_test_clipped)) continue;
    return conclude(trial.suspect, {describe_clipping(*clipping, is_test_clipped)},
                    {.left = clipping->left});
  }
  return std::nullopt;
}

}  // namespace tensoreval::diagnosis
