// `scaled` and `offset` by amounts that vary along one axis, as when a bias or a norm is missing.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "lib/diagnose/causes/causes.h"
#include "lib/diagnose/pass.h"

namespace tensoreval::diagnosis {
namespace {

using cpu::PairSums;

constexpr std::int64_t kFewestAtAPosition = 8;
/// No norm or scale has factors further apart than this.
constexpr double kWidestRange = 1e8;
/// A true factor that only just cuts the error fourfold leaves 0.28 by this measure.
constexpr double kMostLeftEvenly = 0.35;

struct AxisForm {
  bool scales = false;
  bool offsets = false;
  double cost = 1;
};

constexpr std::array<AxisForm, 3> kAxisForms = {{{false, true, 1.5 * kCauseCost},
                                                 {true, false, 1.55 * kCauseCost},
                                                 {true, true, 3 * kCauseCost}}};

/// The least-squares fit of d = slope * g + value at one position of the axis (d = test - golden).
struct PositionFit {
  double slope = 0;
  double value = 0;
  double scatter = 0;  ///< The sum of g^2; centred on the mean if there is an offset.
  double squares = 0;  ///< The residual sum of squares, in GOLDEN's units.

  PositionFit(const PairSums& sums, const AxisForm& form) {
    if (sums.n == 0) return;
    const double share = form.offsets ? 1 / sums.n : 0;
    const double along = sums.gd - sums.g * sums.d * share;
    scatter = sums.gg - sums.g * sums.g * share;
    if (!(scatter > 1e-13 * sums.gg)) scatter = 0;
    if (form.scales && scatter > 0) slope = along / scatter;
    value = (sums.d - slope * sums.g) * share;
    // A factor of 0 (TEST is constant here) explains nothing, so all of the error remains.
    const double left = std::max(sums.dd - sums.d * sums.d * share - slope * along, 0.0);
    squares = std::abs(1 + slope) > 1e-6 ? std::min(left / ((1 + slope) * (1 + slope)), sums.dd)
                                         : sums.dd;
    // A huge factor would make any garbage look small.
    if (form.scales && squares > kMostOfScatter * kMostOfScatter * scatter) {
      squares = std::max(squares, left);
    }
  }
};

/// Leave-one-out cross-validation: how well each sampled element is predicted from the others at
/// its position. Unlike the plain residual, it does not reward having many parameters.
struct Forecast {
  int count = 0;
  double left = 0;
  double error = 0;
  double scatter = 0;
  /// The share of its error that an element keeps, summed with weights that leave out the largest
  /// error of each position. One large value can then not decide whether the position fits.
  double left_evenly = 0;
  double even_weight = 0;

  void add_position(const SampledValues& pairs, std::span<const int> members, const PairSums& sums,
                    const AxisForm& form) {
    if (sums.n <= int{form.scales} + int{form.offsets}) return;
    const PositionFit fit(sums, form);
    const double centre = form.offsets ? sums.g / sums.n : 0;
    const double least_leverage = form.offsets ? 1 / sums.n : 0;
    const double per_scatter = form.scales && fit.scatter > 0 ? 1 / fit.scatter : 0;
    double shares = 0;
    int differing = 0;
    double largest = 0;
    for (const int i : members) {
      const double g = pairs.golden[i];
      const double d = pairs.test[i] - g;
      const double leverage = least_leverage + (g - centre) * (g - centre) * per_scatter;
      const double weight = (1 - leverage) * (1 + fit.slope);
      const double missed = (d - fit.slope * g - fit.value) / weight;
      const double square = std::abs(weight) > 1e-6 ? std::min(missed * missed, d * d) : d * d;
      left += square;
      if (d * d == 0) continue;
      shares += std::min(square * (1 + fit.slope) * (1 + fit.slope) / (d * d), 1.0);
      ++differing;
      largest = std::max(largest, d * d);
    }
    const double others = std::max(sums.dd - largest, 0.0);
    if (differing > 0) left_evenly += others * shares / differing;
    even_weight += others;
    count += std::ssize(members);
    error += sums.dd;
    scatter += (sums.gg - sums.g * sums.g / sums.n) * sums.n / (sums.n - 1);
  }
};

std::array<Forecast, kAxisForms.size()> forecasts_along(const SampledValues& pairs, int axis) {
  // Pack position and sample number into one integer, which sorts much faster than a comparator.
  constexpr int kNumberBits = 16;
  Shape keys(pairs.size());
  for (int i = 0; i < pairs.size(); ++i) {
    keys[i] = pairs.sample->points.index(pairs.points[i])[axis] << kNumberBits | i;
  }
  std::sort(keys.begin(), keys.end());
  std::array<Forecast, kAxisForms.size()> forecasts;
  std::vector<int> members;
  PairSums sums;
  for (int at = 0; at < pairs.size(); ++at) {
    const auto i = static_cast<int>(keys[at] & ((1 << kNumberBits) - 1));
    members.push_back(i);
    sums.add(pairs.golden[i], pairs.test[i] - pairs.golden[i]);
    if (at + 1 < pairs.size() && keys[at + 1] >> kNumberBits == keys[at] >> kNumberBits) continue;
    for (std::size_t form = 0; form < kAxisForms.size(); ++form) {
      forecasts[form].add_position(pairs, members, sums, kAxisForms[form]);
    }
    members.clear();
    sums = {};
  }
  return forecasts;
}

struct AxisSums {
  std::vector<PairSums> at;

  void merge(const AxisSums& other) {
    at.resize(std::max(at.size(), other.at.size()));
    for (std::size_t i = 0; i < other.at.size(); ++i) at[i].merge(other.at[i]);
  }
};

AxisSums sums_along(Engine& engine, const TensorPair& pair, int axis, double unit) {
  const AxisSums empty = {std::vector<PairSums>(pair.golden.shape[axis])};
  const auto add = [&](const Box& box, const Values& golden, const Values& test, AxisSums& into) {
    cpu::add_axis_sums(golden, test, extent_of_axes(box.extent, 0, axis), box.extent[axis],
                       extent_of_axes(box.extent, axis + 1, pair.golden.rank()), unit,
                       &into.at[box.origin[axis]]);
  };
  return fold_chunks(engine, pair, empty, std::ssize(empty.at) * std::int64_t{sizeof(PairSums)},
                     add);
}

/// "(0.5, 2, 1)" for up to four, else "(from 0.5 to 2)". Relatively negligible amounts show as 0.
std::string amounts_phrase(std::vector<double> amounts) {
  const auto [least, most] = std::minmax_element(amounts.begin(), amounts.end());
  const double dust = 1e-4 * std::max(std::abs(*least), std::abs(*most));
  for (double& amount : amounts) amount = std::abs(amount) < dust ? 0 : amount;
  // Amounts that lie close together need more digits to be told apart.
  int digits = 3;
  for (double gap = 100 * dust; digits < 9 && *most - *least < gap; gap /= 10) ++digits;
  if (amounts.size() > 4)
    return fmt::format("(from {0:.{2}g} to {1:.{2}g})", *least, *most, digits);
  std::string phrase;
  for (const double amount : amounts)
    phrase += fmt::format("{}{:.{}g}", phrase.empty() ? "" : ", ", amount, digits);
  return "(" + phrase + ")";
}

std::optional<double> measure_along(const AxisSums& sums, int axis, const AxisForm& form,
                                    double unit, std::vector<Finding>& findings) {
  std::vector<double> factors;
  std::vector<double> values;
  double squares = 0;
  double energy = 0;
  double scatter = 0;
  double least_factor = HUGE_VAL;
  double most_factor = 0;
  for (const PairSums& position : sums.at) {
    const PositionFit fit(position, form);
    factors.push_back(1 + fit.slope);
    if (fit.scatter > 0 && std::abs(factors.back()) > 1e-12) {
      least_factor = std::min(least_factor, std::abs(factors.back()));
      most_factor = std::max(most_factor, std::abs(factors.back()));
    }
    values.push_back(fit.value / unit);
    squares += fit.squares;
    energy += position.gg;
    scatter += PositionFit(position, kAxisForms[0]).scatter;
  }
  if (!(squares < kMostOfScatter * kMostOfScatter * scatter) ||
      most_factor > kWidestRange * least_factor) {
    return std::nullopt;
  }
  if (form.scales) {
    findings.front().message =
        fmt::format("times a factor that varies along axis {} {}", axis, amounts_phrase(factors));
  }
  if (form.offsets) {
    findings.back().message =
        fmt::format("plus a value that varies along axis {} {}{}", axis, amounts_phrase(values),
                    form.scales ? "" : ", as when a bias is missing");
  }
  return std::sqrt(squares / energy);
}

Relation relation_along(int axis, const AxisForm& form, double left, double unit) {
  Relation relation = {.cost = form.cost, .left = left, .is_vetted = true};
  if (form.scales)
    relation.findings.push_back({FindingKind::scaled, {}, {{"axis", Number(axis)}}, {}});
  if (form.offsets)
    relation.findings.push_back({FindingKind::offset, {}, {{"axis", Number(axis)}}, {}});
  relation.measure = [=](Engine& engine, const std::vector<TensorPair>& regions,
                         std::vector<Finding>& findings) {
    AxisSums sums;
    for (const TensorPair& region : regions) sums.merge(sums_along(engine, region, axis, unit));
    return measure_along(sums, axis, form, unit, findings);
  };
  return relation;
}

}  // namespace

void fit_along_axis(const SampledValues& pairs, const Circumstances& known,
                    std::vector<Relation>& into) {
  const Shape& shape = pairs.sample->points.shape;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] < 2 || shape[axis] > kMostPositions ||
        element_count(shape) / shape[axis] < kFewestAtAPosition) {
      continue;
    }
    const auto forecasts = forecasts_along(pairs, axis);
    for (std::size_t form = 0; form < kAxisForms.size(); ++form) {
      const Forecast& forecast = forecasts[form];
      const double left = pairs.relative(forecast.left * pairs.size() / forecast.count);
      if (forecast.count >= 2 * kFewestAtAPosition && left <= known.most_left &&
          forecast.left * kSampleCut * kSampleCut < forecast.error &&
          forecast.left_evenly <= kMostLeftEvenly * forecast.even_weight &&
          forecast.left < kMostOfScatter * kMostOfScatter * forecast.scatter) {
        into.push_back(relation_along(axis, kAxisForms[form], left, pairs.sample->unit));
      }
    }
  }
}

}  // namespace tensoreval::diagnosis
