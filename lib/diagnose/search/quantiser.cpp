#include "lib/diagnose/search/quantiser.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "lib/base/parse.h"
#include "lib/diagnose/pass.h"

namespace tensoreval::diagnosis {
namespace {

/// The least and the greatest value of GOLDEN under each code.
struct CodeRanges {
  double first_code = 0;
  std::vector<double> least;
  std::vector<double> most;

  void merge(const CodeRanges& other) {
    for (std::size_t code = 0; code < least.size(); ++code) {
      least[code] = std::min(least[code], other.least[code]);
      most[code] = std::max(most[code], other.most[code]);
    }
  }

  /// The extremes of g - scale * code.
  [[nodiscard]] std::pair<double, double> errors_under(double scale) const {
    std::pair extremes(HUGE_VAL, -HUGE_VAL);
    for (std::size_t code = 0; code < least.size(); ++code) {
      const double value = scale * (first_code + static_cast<double>(code));
      extremes = {std::min(extremes.first, least[code] - value),
                  std::max(extremes.second, most[code] - value)};
    }
    return extremes;
  }

  [[nodiscard]] double best_zero_point(double scale) const {
    const auto [low, high] = errors_under(scale);
    return -(low + high) / 2 / scale;
  }

  /// By how much the largest error exceeds half a step; without a zero point, under the best one.
  [[nodiscard]] double excess(double scale, std::optional<double> zero_point) const {
    const auto [low, high] = errors_under(scale);
    const double middle = zero_point ? -*zero_point * scale : (low + high) / 2;
    return std::max(high - middle, middle - low) - std::abs(scale) / 2;
  }
};

CodeRanges ranges_of_codes(Engine& engine, const TensorPair& pair) {
  const IntegerRange range = integer_range(pair.test.dtype);
  const auto codes = static_cast<std::size_t>(range.highest - range.lowest + 1);
  const CodeRanges empty = {static_cast<double>(range.lowest), std::vector(codes, HUGE_VAL),
                            std::vector(codes, -HUGE_VAL)};
  const auto add = [](const Box& box, const Values& golden, const Values& test, CodeRanges& into) {
    for (std::int64_t i = 0, count = box.count(); i < count; ++i) {
      const auto code = static_cast<std::size_t>(value_at(test, i) - into.first_code);
      const double value = value_at(golden, i);
      into.least[code] = std::min(into.least[code], value);
      into.most[code] = std::max(into.most[code], value);
    }
  };
  return fold_chunks(engine, pair, empty, 2 * sizeof(double) * codes, add);
}

/// The excess is convex in the scale, so a ternary search finds its minimum.
double best_scale(const CodeRanges& ranges, double estimate, std::optional<double> zero_point) {
  double low = 0.95 * estimate;
  double high = 1.05 * estimate;
  while (std::abs(high - low) > 1e-11 * std::abs(estimate)) {
    const double third = (high - low) / 3;
    if (ranges.excess(low + third, zero_point) < ranges.excess(high - third, zero_point)) {
      high -= third;
    } else {
      low += third;
    }
  }
  return low;
}

/// The fewest digits of `number` for which `fits` holds.
template <class Fits>
double shortest_fitting(double number, const Fits& fits) {
  for (int digits = 1; digits < kSpelledDigits; ++digits) {
    const double shorter = to_real(fmt::format("{:.{}g}", number, digits)).value_or(number);
    if (fits(shorter)) return shorter;
  }
  return number;
}

}  // namespace

std::optional<Affine> exact_quantiser(Engine& engine, TensorPair pair, const Affine& estimate) {
  if (!is_integer(pair.test.dtype) || size_of(pair.test.dtype) > 2) return std::nullopt;
  pair.test.affine = {};
  CodeRanges ranges = ranges_of_codes(engine, pair);
  // The outermost codes also take whatever lies beyond them.
  (estimate.scale > 0 ? ranges.least.front() : ranges.least.back()) = HUGE_VAL;
  (estimate.scale > 0 ? ranges.most.back() : ranges.most.front()) = -HUGE_VAL;
  // A quantiser that works in f32 or on rounded inputs overshoots a little.
  const double most_excess = 0.3 * std::abs(estimate.scale);
  const double dust = 1e-6 * std::abs(estimate.scale);
  const double whole = std::round(estimate.zero_point) + 0.0;  // Not -0.
  const double free_scale = best_scale(ranges, estimate.scale, std::nullopt);
  const double least = ranges.excess(free_scale, std::nullopt);
  if (!(least <= most_excess)) return std::nullopt;

  const double scale = best_scale(ranges, estimate.scale, whole);
  const double with_whole = std::max(ranges.excess(scale, whole), 0.0) + dust;
  if (with_whole <= 2 * std::max(least, 0.0) + 100 * dust) {
    return Affine{whole, shortest_fitting(scale, [&](double shorter) {
                    return ranges.excess(shorter, whole) <= with_whole;
                  })};
  }
  const double allowed = std::max(least, 0.0) + dust;
  Affine affine = {.scale = shortest_fitting(free_scale, [&](double shorter) {
                     return ranges.excess(shorter, std::nullopt) <= allowed;
                   })};
  affine.zero_point = shortest_fitting(ranges.best_zero_point(affine.scale), [&](double shorter) {
    return ranges.excess(affine.scale, shorter) <= allowed;
  });
  return affine;
}

}  // namespace tensoreval::diagnosis
