// `by_position`: only the first or the last positions of an axis are right.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "lib/diagnose/places/places.h"

namespace tensoreval::diagnosis {
namespace {

/// The rel_l2 of each position; NaN where GOLDEN is zero, and infinite with a non-finite mismatch.
std::vector<double> errors_by_position(const Survey& found, std::size_t axis) {
  std::vector<double> errors = found.errors.along[axis];
  for (std::size_t i = 0; i < errors.size(); ++i) {
    const double golden = found.goldens.along[axis][i];
    const bool is_finite = found.nonfinite.along.empty() || found.nonfinite.along[axis][i] == 0;
    errors[i] = golden > 0
                    ? std::sqrt(errors[i] / golden) * found.scales.golden / found.scales.error
                    : std::nan("");
    if (!is_finite) errors[i] = HUGE_VAL;
  }
  return errors;
}

/// How many positions at the front are right, if most of the others are far from it; else 0.
std::int64_t right_at_front(const std::vector<double>& errors, double noise) {
  // The types may promise less noise than there is, so a far smaller error counts as none too.
  constexpr double kFarSmaller = 20;
  constexpr double kClearlyWrong = 4;
  std::vector<double> known = errors;
  std::erase_if(known, [](double error) { return std::isnan(error); });
  if (std::isnan(errors.front()) || known.size() < 4) return 0;
  const auto upper = known.begin() + 3 * (std::ssize(known) - 1) / 4;
  std::nth_element(known.begin(), upper, known.end());
  const double usual = *upper;
  if (errors.front() > std::max(3 * noise, std::min(usual / kFarSmaller, 0.01))) return 0;

  const double level = std::max(errors.front(), noise);
  const auto is_right = [&](double error) { return error <= 3 * level; };
  const auto first_wrong = std::find_if_not(errors.begin(), errors.end(), is_right);
  const auto right = first_wrong - errors.begin();
  if (!(usual >= kClearlyWrong * level) || first_wrong == errors.end()) return 0;
  // The chance that positions as good as these would come first by accident.
  const double worst_right = *std::max_element(errors.begin(), first_wrong);
  const auto share_as_good_as = [&](double error) {
    const auto as_good = std::count_if(first_wrong, errors.end(),
                                       [&](double other) { return !(other > 1.2 * error); });
    return static_cast<double>(as_good) / static_cast<double>(errors.end() - first_wrong);
  };
  const double share = share_as_good_as(worst_right);
  const bool stands_out =
      share_as_good_as(errors.front()) <= 0.02 || (share <= 0.6 && std::pow(share, right) <= 0.01);
  return stands_out ? right : 0;
}

/// Attention's outputs are [tokens, width], with a batch or heads in front or heads in between.
bool may_be_tokens(const Shape& shape, std::size_t axis) {
  return axis + 2 == shape.size() || (shape.size() == 4 && axis == 1);
}

Finding describe_positions(const Suspect& suspect, std::size_t axis, bool is_first,
                           std::int64_t right, bool hints_at_attention) {
  std::string message =
      fmt::format("Along axis {}, only the {} {} right.", axis, is_first ? "first" : "last",
                  right == 1 ? "position is" : fmt::format("{} positions are", right));
  if (hints_at_attention && may_be_tokens(suspect.pair.golden.shape, axis)) {
    if (!is_first) {
      message += " If these are tokens, look for a mask that lets them see later ones.";
    } else if (right == 1) {
      message +=
          " If these are tokens, the first attends only to itself, so look at the scores: RoPE, "
          "the scale, Q and K.";
    } else {
      message += " Look at what begins there: a second block, a window, a cache.";
    }
  }
  return {FindingKind::by_position,
          message,
          {{"axis", Number(axis)},
           {"right", is_first ? "first" : "last"},
           {"positions", Number(right)}}};
}

}  // namespace

std::optional<Finding> find_by_position(const Suspect& suspect, const Survey& found,
                                        bool hints_at_attention) {
  constexpr std::int64_t kFewestAtAPosition = 8;
  const Shape& shape = suspect.pair.golden.shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (found.bins[axis].width > 1 || element_count(shape) / shape[axis] < kFewestAtAPosition) {
      continue;
    }
    std::vector<double> errors = errors_by_position(found, axis);
    const std::int64_t first = right_at_front(errors, suspect.noise);
    std::reverse(errors.begin(), errors.end());
    const std::int64_t last = right_at_front(errors, suspect.noise);
    if ((first > 0) == (last > 0)) continue;
    return describe_positions(suspect, axis, first > 0, std::max(first, last), hints_at_attention);
  }
  return std::nullopt;
}

}  // namespace tensoreval::diagnosis
