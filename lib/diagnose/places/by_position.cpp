// `by_position`: only the first or the last positions of an axis are right.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "lib/diagnose/places/places.h"

namespace tensoreval::diagnosis {
namespace {

/// The rel_l2 of each position; NaN where GOLDEN is zero.
std::vector<double> errors_by_position(const Survey& found, std::size_t axis) {
  std::vector<double> errors = found.errors.along[axis];
  for (std::size_t i = 0; i < errors.size(); ++i) {
    const double golden = found.goldens.along[axis][i];

    errors[i] = golden > 0
                    ? std::sqrt(errors[i] / golden) * found.scales.golden / found.scales.error
                    : std::nan("");
  }
  return errors;
}

/// The value that this share of the others lie below, leaving NaN out. NaN if that leaves none.
double quantile_of(std::vector<double> values, double share) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (values.empty()) return std::nan("");
  const auto place = values.begin() + std::llround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

/// How many positions at the front are right, if most of the others are far from it; else 0.
/// Far means `contrast` times the noise.
std::int64_t right_at_front(const std::vector<double>& errors, double noise, double contrast) {
  // The types may promise less noise than there is, so a far smaller error counts as none too.
  constexpr double kFarSmaller = 20;

  const double usual = quantile_of(errors, 0.75);
  const double level = std::max(errors.front(), noise);
  if (!(errors.front() <= std::max(3 * noise, std::min(usual / kFarSmaller, 0.01))) ||
      !(usual > contrast * level)) {
    return 0;
  }
  const auto first_wrong =
      std::find_if(errors.begin(), errors.end(), [&](double error) { return error > 3 * level; });
  const auto right = first_wrong - errors.begin();
  // Rounding grows by degrees, and a fault begins somewhere.
  const auto next = std::min(std::max<std::ptrdiff_t>(right, 4), errors.end() - first_wrong);
  if (right > 1 && !(quantile_of({first_wrong, first_wrong + next}, 0.95) > contrast * level))
    return 0;

  // Could positions as good as these have come first by chance? Not if they are rare, nor if the
  // error also grows with the distance from them.
  const double good = 1.5 * std::max(level, quantile_of({errors.begin(), first_wrong}, 0.5));
  const auto as_good =
      std::count_if(first_wrong, errors.end(), [&](double error) { return !(error > good); });
  const double share =
      static_cast<double>(as_good) / static_cast<double>(errors.end() - first_wrong);
  const auto quarter = std::ssize(errors) / 4;
  const bool grows =
      quarter >= 8 && 2 * quantile_of({errors.begin(), errors.begin() + quarter}, 0.5) <
                          quantile_of({errors.end() - quarter, errors.end()}, 0.5);
  return share <= 0.6 && std::pow(share, right) <= (grows ? 0.5 : 0.01) ? right : 0;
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
      if (8 * right <= suspect.pair.golden.shape[axis] || right == 1) {
        message += " If these are tokens, look for a mask that lets them see later ones.";
      }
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
  if (suspect.totals->state.nonfinite_mismatches > 0) return std::nullopt;
  const Shape& shape = suspect.pair.golden.shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (found.bins[axis].width > 1 || shape[axis] < 4 ||
        element_count(shape) / shape[axis] < kFewestAtAPosition) {
      continue;
    }
    std::vector<double> errors = errors_by_position(found, axis);
    // A first token often has huge values, beside which its error looks small, and rounding builds
    // up
    // in those after it. So the first needs more contrast than the last.
    const std::vector<double>& squares = found.errors.along[axis];
    const bool starts_quietly = 16 * squares.front() <= quantile_of(squares, 0.75);
    const std::int64_t first = starts_quietly ? right_at_front(errors, suspect.noise, 10) : 0;
    std::reverse(errors.begin(), errors.end());
    const std::int64_t last = right_at_front(errors, suspect.noise, 4);
    if ((first > 0) == (last > 0)) continue;
    return describe_positions(suspect, axis, first > 0, std::max(first, last), hints_at_attention);
  }
  return std::nullopt;
}

}  // namespace tensoreval::diagnosis
