// `one_step`: both sides lie on one grid of values, and differ by at most one step of it.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "lib/diagnose/symptoms/symptoms.h"

namespace tensoreval::diagnosis {
namespace {

/// Whether both sides are integers, or are a step apart as dequantised codes are. The step can only
/// be the largest error.
bool lie_on_grid(const ValuePairs& values, double step) {
  /// On a coarser grid, a step is no small error.
  constexpr double kFewestSteps = 7;
  const auto [least, most] = std::minmax_element(values.golden.begin(), values.golden.end());
  const auto is_on_grid = [&, origin = *least](double value) {
    return std::abs(std::remainder((value - origin) / step, 1)) < 0.02;
  };
  return *most - *least >= kFewestSteps * step &&
         std::all_of(values.golden.begin(), values.golden.end(), is_on_grid) &&
         std::all_of(values.test.begin(), values.test.end(), is_on_grid);
}

/// ", always upwards" or the like, if many witnesses differ and all do so in one direction.
std::string direction_phrase(const ValuePairs& values) {
  constexpr int kFewest = 24;
  int differing = 0;
  int upwards = 0;
  int outwards = 0;
  for (std::size_t i = 0; i < values.golden.size(); ++i) {
    differing += values.test[i] != values.golden[i] ? 1 : 0;
    upwards += values.test[i] > values.golden[i] ? 1 : 0;
    outwards += std::abs(values.test[i]) > std::abs(values.golden[i]) ? 1 : 0;
  }
  if (differing < kFewest) return "";
  if (upwards % differing == 0) return upwards > 0 ? ", always upwards" : ", always downwards";
  if (outwards % differing != 0) return "";
  return outwards > 0 ? ", always away from zero" : ", always towards zero";
}

}  // namespace

std::optional<Finding> find_one_step(const Trial& trial) {
  constexpr std::size_t kFewestReals = 16;
  const DiffState& state = trial.suspect.totals->state;
  const Tensor& golden = trial.suspect.pair.golden;
  const Tensor& test = trial.suspect.pair.test;
  if (state.nonfinite_pairs > 0 || state.max_abs == 0) return std::nullopt;
  const bool are_float_codes = is_float(golden.dtype) && golden.dtype == test.dtype &&
                               golden.affine == test.affine && size_of(golden.dtype) <= 2;
  // A few reals lie on some grid by chance, and any two integers on that of their difference.
  const bool may_be_grid = is_integer(golden.dtype) && golden.affine.is_identity()
                               ? state.max_abs == 1
                               : state.max_abs == 1 || trial.sampled.golden.size() >= kFewestReals;
  std::string step;
  if (may_be_grid && lie_on_grid(trial.witnesses, state.max_abs)) {
    step = fmt::format("{:.4g}", state.max_abs);
  } else if (are_float_codes && state.max_ulp > 0 && state.max_ulp <= 1) {
    step = name_of(golden.dtype);
  } else {
    return std::nullopt;
  }
  return Finding{FindingKind::one_step,
                 fmt::format("Where they differ, it is by one step of {}{}, as when a value is "
                             "rounded twice or by another rule.",
                             step, direction_phrase(trial.witnesses))};
}

}  // namespace tensoreval::diagnosis
