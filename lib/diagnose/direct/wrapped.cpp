// `wrapped`: TEST's integers wrap around, where GOLDEN's go on or saturate.
#include <fmt/core.h>

#include <algorithm>

#include "lib/diagnose/direct/causes.h"
#include "lib/diagnose/direct/census.h"

namespace tensoreval::diagnosis {
namespace {

struct WrapCensus {
  double lowest = 0;
  double highest = 0;
  /// Elements that differ by a multiple of the type's range.
  std::int64_t wrapped = 0;
  /// Elements where GOLDEN is at one end of the range, and TEST in the half at the other end.
  std::int64_t turned = 0;
  double least_turned = HUGE_VAL;
  double most_turned = -HUGE_VAL;
  /// Elements that are more than a step off otherwise, or are no value of the type.
  std::int64_t others = 0;
  Misfit misfit;

  void add(double golden, double test) {
    if (!std::isfinite(golden + test)) return;
    const double range = highest - lowest + 1;
    const double error = test - golden;
    double left = std::abs(error) <= 1 ? error : std::remainder(error, range);
    if (test < lowest || test > highest || test != std::trunc(test)) {
      ++others;
    } else if (std::abs(left) <= 1 && (golden < lowest || golden > highest)) {
      wrapped += left != error ? 1 : 0;
    } else if ((golden == lowest || golden == highest) && std::abs(error) >= range / 2) {
      ++turned;
      least_turned = std::min(least_turned, std::abs(error));
      most_turned = std::max(most_turned, std::abs(error));
      left = 0;
    } else {
      others += std::abs(error) > 1 ? 1 : 0;
      left = error;
    }
    misfit.merge({left * left, error * error, test * test});
  }
  void merge(const WrapCensus& other) {
    wrapped += other.wrapped;
    turned += other.turned;
    least_turned = std::min(least_turned, other.least_turned);
    most_turned = std::max(most_turned, other.most_turned);
    others += other.others;
    misfit.merge(other.misfit);
  }

  /// A constant in place of saturated values is a part that was not written.
  [[nodiscard]] bool is_convincing() const {
    return wrapped >= std::max<std::int64_t>(2, 10 * others) ||
           (turned >= std::max<std::int64_t>(8, 10 * others) && least_turned < most_turned);
  }
};

}  // namespace

std::optional<Explanation> find_wrapped(const Trial& trial) {
  using enum DType;
  for (const DType dtype : {u8, i8, i16, u16, i32, u32}) {
    const WrapCensus empty = {static_cast<double>(integer_range(dtype).lowest),
                              static_cast<double>(integer_range(dtype).highest)};
    if (trial.suspect.totals->state.max_abs_test > empty.highest + 1 ||
        trial.suspect.totals->state.max_abs < (empty.highest - empty.lowest) / 2 ||
        !census_of_witnesses(trial, empty).is_convincing()) {
      continue;
    }
    const WrapCensus census = census_of_all(trial, empty);
    if (!census.is_convincing() || !trial.accepts(census.misfit)) continue;
    const Finding finding = {
        FindingKind::wrapped,
        fmt::format("TEST wraps around at the ends of {}, where GOLDEN {}.", name_of(dtype),
                    census.wrapped >= census.turned ? "goes on" : "saturates"),
        {{"dtype", std::string(name_of(dtype))}}};
    return conclude(trial.suspect, {finding}, {.left = census.misfit.left()});
  }
  return std::nullopt;
}

}  // namespace tensoreval::diagnosis
