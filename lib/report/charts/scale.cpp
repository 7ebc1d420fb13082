#include "lib/report/charts/scale.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "lib/report/figures.h"

namespace tensoreval {
namespace {

constexpr int kMostSteps = 5;

/// Both are 0 if no value is finite.
std::pair<double, double> finite_range(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  if (values.empty()) return {0, 0};
  const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
  return {*lowest, *highest};
}

/// Short enough for the margin of a chart, and "0" for a negative power.
std::string power_of_ten_text(double power) {
  const double count = std::pow(10, power);
  return power < 6 ? count_text(std::llround(count)) : real_text(count, 2);
}

}  // namespace

Scale::Scale(Kind kind, double lowest, double highest) : kind_(kind) {
  constexpr std::array kRound = {1, 2, 5};
  for (int tried = 0;; ++tried) {
    const int power = tried / 3;
    step_ = is_in_powers() ? tried + 1 : kRound[tried % 3] * std::pow(10, power);
    low_ = is_in_powers() ? std::floor(lowest) : std::floor(lowest / step_) * step_;
    const double steps = std::max(1.0, std::ceil((highest - low_) / step_));
    if (steps > kMostSteps) continue;
    steps_ = static_cast<int>(steps);
    return;
  }
}

Scale Scale::logarithmic(const std::vector<double>& values) {
  std::vector<double> powers(values.size());
  std::transform(values.begin(), values.end(), powers.begin(),
                 [](double value) { return std::log10(value); });
  const auto [lowest, highest] = finite_range(std::move(powers));
  return {Kind::logarithmic, lowest - 0.25, highest};
}

Scale Scale::decibels(const std::vector<double>& values) {
  // A threshold may be any number, but no PSNR lies this far out.
  constexpr double kFarthest = 1e5;
  const auto [lowest, highest] = finite_range(values);
  return {Kind::decibels, std::clamp(lowest, -kFarthest, kFarthest) - 1.25,
          std::clamp(highest, -kFarthest, kFarthest)};
}

Scale Scale::counts(double largest) {
  return {Kind::counts, 0, largest};
}

Scale Scale::logarithmic_counts(double largest) {
  // The axis starts a power of ten below 1, so that a count of 1 has a bar.
  return {Kind::logarithmic_counts, -1, std::log10(std::max(largest, 1.0))};
}

double Scale::share_of(double value) const {
  const double position = is_in_powers() ? std::log10(value) : value;
  return std::clamp((position - low_) / (steps_ * step_), 0.0, 1.0);
}

std::vector<Tick> Scale::ticks() const {
  std::vector<Tick> ticks;
  for (int step = 0; step <= steps_; ++step) {
    const double position = low_ + step * step_;
    std::string label;
    switch (kind_) {
      case Kind::logarithmic: label = real_text(std::pow(10, position), 2); break;
      case Kind::decibels: label = real_text(position) + " dB"; break;
      case Kind::counts: label = count_text(std::llround(position)); break;
      case Kind::logarithmic_counts: label = power_of_ten_text(position); break;
    }
    ticks.push_back({1.0 * step / steps_, std::move(label)});
  }
  return ticks;
}

}  // namespace tensoreval
