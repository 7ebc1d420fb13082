// Wide rows of f32 logits on which exponentials in f32 could lose the promised digits.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "tests/support/tensors.h"

namespace tensoreval::testing {

struct HardLogits {
  std::string name;
  std::vector<double> golden;
  std::vector<double> test;
};

inline std::vector<HardLogits> hard_logits() {
  constexpr std::int64_t kWidth = 32003;
  constexpr std::int64_t kPeak = 20011;
  std::vector<HardLogits> rows;
  const auto add = [&](std::string name, const std::vector<double>& golden, const auto& change) {
    std::vector<double> test = normal_values(kWidth, rows.size() + 100);
    for (std::int64_t i = 0; i < kWidth; ++i) test[i] = change(golden[i], test[i], i == kPeak);
    rows.push_back({std::move(name), rounded(DType::f32, golden), rounded(DType::f32, test)});
  };

  std::vector<double> confident = normal_values(kWidth, 2, 2, -3);
  confident[kPeak] = 24.3;
  std::vector<double> ramp(kWidth);
  for (std::int64_t i = 0; i < kWidth; ++i) ramp[i] = 1e-4 * static_cast<double>(i);
  const std::pair<std::string, std::vector<double>> goldens[] = {
      {"normal", normal_values(kWidth, 1, 3)},
      {"far below 0", normal_values(kWidth, 3, 3, -110)},
      {"widely spread", normal_values(kWidth, 4, 15)},
      {"flat", std::vector<double>(kWidth, 0.7)},
      {"confident", confident},
      {"a ramp", ramp}};
  for (const auto& [name, golden] : goldens) {
    for (const double noise : {1e-5, 1e-3, 0.05, 0.4, 3.0}) {
      for (const double shift : {0.0, 1.7, -300.0}) {
        add(fmt::format("{}, noise {}, shift {}", name, noise, shift), golden,
            [=](double g, double normal, bool /*is_peak*/) { return g + noise * normal + shift; });
      }
    }
    for (const double step : {0.01, 0.45, 1.5, -20.0}) {
      add(fmt::format("{}, all but one moved by {}", name, step), golden,
          [=](double g, double /*normal*/, bool is_peak) { return is_peak ? g : g + step; });
    }
    add(name + ", scaled", golden,
        [](double g, double /*normal*/, bool /*is_peak*/) { return g * 1.01; });
  }
  // The exponential of this neighbour's gap is beyond f32.
  confident[kPeak + 1] = -70;
  add("a rare class that wins", confident,
      [](double g, double /*normal*/, bool /*is_peak*/) { return g == -70 ? 24 : g; });
  return rows;
}

/// The promise is 1e-5 relative plus 1e-7. This is stricter, so that small values keep digits too.
inline bool is_near_in_f32(double value, long double expected) {
  return std::abs(value - expected) <=
         1e-5 * std::abs(expected) + std::min(5e-8L, 1e-2 * std::abs(expected) + 1e-14);
}

}  // namespace tensoreval::testing
