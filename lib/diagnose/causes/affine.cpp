// `scaled` and `offset`: t = factor * g + value, also where one side is clipped.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "lib/base/parse.h"
#include "lib/diagnose/causes/causes.h"
#include "lib/diagnose/wording.h"

namespace tensoreval::diagnosis {
namespace {

/// test = factor * golden + value, on values multiplied by the sample's `unit`.
struct Line {
  double factor = 1;
  double value = 0;

  [[nodiscard]] double undo(double test) const { return (test - value) / factor; }
};

struct LineForm {
  bool scales = false;
  bool offsets = false;
  double cost = 1;
};

constexpr std::array<LineForm, 3> kLineForms = {{{true, false, 1.01 * kCauseCost},
                                                 {false, true, 1.02 * kCauseCost},
                                                 {true, true, 1.03 * kCauseCost* kCauseCost}}};

double mean_offset(const SampledValues& pairs, double factor) {
  double sum = 0;
  for (int i = 0; i < pairs.size(); ++i) sum += pairs.test[i] - factor * pairs.golden[i];
  return sum / pairs.size();
}

Line least_squares(const SampledValues& pairs, const LineForm& form) {
  Line line;
  if (form.scales) {
    const double golden_centre = form.offsets ? pairs.mean : 0;
    const double test_centre = form.offsets ? pairs.test[0] : 0;
    double along = 0;
    for (int i = 0; i < pairs.size(); ++i) {
      along += (pairs.golden[i] - golden_centre) * (pairs.test[i] - test_centre);
    }
    line.factor = along / (form.offsets ? pairs.scatter : pairs.energy);
  }
  if (form.offsets) line.value = mean_offset(pairs, line.factor);
  return line;
}

double squares_left(const SampledValues& pairs, const Line& line, double lowest = -HUGE_VAL,
                    double highest = HUGE_VAL) {
  double squares = 0;
  for (int i = 0; i < pairs.size(); ++i) {
    const double error = std::clamp(line.undo(pairs.test[i]), lowest, highest) -
                         std::clamp(pairs.golden[i], lowest, highest);
    squares += error * error;
  }
  return squares;
}

double to_digits(double number, int digits) {
  return to_real(fmt::format("{:.{}e}", number, digits - 1)).value_or(number);
}

/// The number within `slack` that a person would most likely have written.
double plainest_number(double number, double slack, bool is_factor) {
  const auto is_near = [&](double other) { return std::abs(other - number) <= slack; };
  if (is_near(is_factor ? 1 : 0)) return is_factor ? 1 : 0;
  // Try the usual pixel normalisation constants first, the most common first.
  for (const double range : {255.0, is_factor ? 127.5 : 128, is_factor ? 128 : 127.5, 65535.0}) {
    for (const double usual : {range, is_factor ? 1 / range : -range}) {
      if (is_near(usual)) return usual;
    }
  }
  for (int digits = 1; digits <= 12; ++digits) {
    if (const double direct = to_digits(number, digits); is_near(direct)) return direct;
    if (const double inverse = 1 / to_digits(1 / number, digits); is_factor && is_near(inverse)) {
      return inverse;
    }
  }
  return to_digits(number, 12);
}

/// Rounds the fitted factor and offset to simple numbers, moving each by at most about three
/// standard errors plus the rounding error of the data.
Line plainest_line(const SampledValues& pairs, const LineForm& form, Line line,
                   const Circumstances& known) {
  const double squares = squares_left(pairs, line) * line.factor * line.factor;
  const double spare = squares * std::clamp(9.0 / pairs.size(), 0.02, 0.3);
  const double rounding = known.rounding();
  if (form.scales) {
    const double slack = std::sqrt(spare / (form.offsets ? pairs.scatter : pairs.energy));
    line.factor = plainest_number(line.factor, slack + rounding * std::abs(line.factor), true);
  }
  if (form.offsets) {
    const double unit = pairs.sample->unit;
    const double value = mean_offset(pairs, line.factor);
    const double slack = std::sqrt(spare / pairs.size()) + rounding * std::abs(value);
    line.value = plainest_number(value / unit, slack / unit, false) * unit;
  }
  return line;
}

/// The relation has no findings if the line is the identity.
Relation relation_of(const SampledValues& pairs, const LineForm& form, const Line& line) {
  const double value = line.value / pairs.sample->unit;
  return {.findings = findings_of_line(line.factor, value),
          .cost = form.cost,
          .parameters = int{form.scales} + int{form.offsets},
          .factor = line.factor,
          .value = value};
}

/// A series' minimum and maximum, where they occur so often that the values must have been clipped.
struct Saturation {
  double lowest = -HUGE_VAL;
  double highest = HUGE_VAL;

  explicit Saturation(const std::vector<double>& values) {
    const auto [least, most] = std::minmax_element(values.begin(), values.end());
    const auto gathers = [&](double end) {
      return std::count(values.begin(), values.end(), end) > 2 + std::ssize(values) / 100;
    };
    if (gathers(*least)) lowest = *least;
    if (gathers(*most)) highest = *most;
  }
  [[nodiscard]] bool spares(double value) const { return value > lowest && value < highest; }
};

}  // namespace

std::vector<Finding> findings_of_line(double factor, double value) {
  std::vector<Finding> findings;
  if (factor != 1) {
    findings.push_back(
        {FindingKind::scaled, "times " + ratio_text(factor, 6), {{"factor", Number(factor)}}});
  }
  if (value != 0) {
    findings.push_back({FindingKind::offset,
                        fmt::format("{} {:.6g}", value > 0 ? "plus" : "minus", std::abs(value)),
                        {{"value", Number(value)}}});
  }
  return findings;
}

void fit_affine(const SampledValues& pairs, const Circumstances& known,
                std::vector<Relation>& into) {
  const bool test_is_constant =
      std::equal(pairs.test.begin() + 1, pairs.test.end(), pairs.test.begin());
  // If both sides are constant, report an offset, unless TEST is all zeros.
  const bool are_constants = test_is_constant && pairs.scatter == 0 && pairs.test[0] != 0;
  for (const LineForm& form : kLineForms) {
    if (are_constants ? form.scales : test_is_constant || pairs.scatter == 0) continue;
    const Line best = least_squares(pairs, form);
    if (!(pairs.relative(squares_left(pairs, best)) <= known.most_left)) continue;
    const Line line = plainest_line(pairs, form, best, known);
    Relation relation = relation_of(pairs, form, line);
    relation.left = pairs.relative(squares_left(pairs, line));
    relation.is_vetted = are_constants && known.is_as_compared && pairs.size() >= 8;
    if (!relation.findings.empty()) into.push_back(std::move(relation));
  }
}

void fit_clipped(const SampledValues& pairs, const Circumstances& known,
                 std::vector<Relation>& into) {
  /// Clamping hides error, so the unclipped values must fit closely.
  constexpr double kMostOfSpared = 0.2;
  const Saturation golden(pairs.golden);
  const Saturation test(pairs.test);
  std::vector<double> values(pairs.sample->golden.size(), std::nan(""));
  for (int i = 0; i < pairs.size(); ++i) {
    if (golden.spares(pairs.golden[i]) && test.spares(pairs.test[i])) {
      values[pairs.points[i]] = pairs.test[i];
    }
  }
  const SampledValues spared(*pairs.sample, values);
  if (spared.size() == pairs.size() || spared.size() < std::max(32, pairs.size() / 6)) return;

  for (const LineForm& form : kLineForms) {
    const Line best = least_squares(spared, form);
    const double most_squares = kMostOfSpared * kMostOfSpared * spared.scatter;
    if (!(best.factor > 0 && squares_left(spared, best) < most_squares)) continue;
    const Line line = plainest_line(spared, form, best, known);
    const double lowest = std::max(golden.lowest, line.undo(test.lowest));
    const double highest = std::min(golden.highest, line.undo(test.highest));
    Relation relation = relation_of(pairs, form, line);
    if (relation.findings.empty() || !(lowest < highest)) continue;
    const double squares = squares_left(pairs, line, lowest, highest);
    // The clipped elements must fit too, and the line must do more than the clamping does alone.
    // Otherwise any stretch of one extreme value would pass for clipping.
    if (!(squares < 2 * most_squares &&
          4 * squares < squares_left(pairs, Line(), lowest, highest))) {
      continue;
    }
    relation.left = pairs.relative(squares);
    relation.cost *= 1.25 * kCauseCost;
    relation.findings.back().message += ", except where one of them is clipped";
    const double unit = pairs.sample->unit;
    const cpu::ValueModel model = {relation.factor, relation.value, lowest / unit, highest / unit};
    relation.measure = [model, unit](Engine& engine, const auto& regions, auto& /*findings*/) {
      return rel_l2_under(engine, regions, model, unit);
    };
    into.push_back(std::move(relation));
  }
}

}  // namespace tensoreval::diagnosis
