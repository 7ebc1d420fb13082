// PSNR and SSIM from their definitions, in long double.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

namespace tensoreval::testing {

template <class Real>
long double reference_squared_error(const Real* golden, const Real* test, std::int64_t count) {
  long double sum = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    const long double d = static_cast<long double>(test[i]) - golden[i];
    sum += d * d;
  }
  return sum;
}

/// The mean SSIM of one dense plane: every window on its own, with variances about its mean.
template <class Real>
long double reference_ssim(const Real* golden, const Real* test, std::int64_t height,
                           std::int64_t width, long double peak) {
  constexpr int kSide = 11;
  constexpr int kTaps = kSide * kSide;
  std::array<long double, kTaps> weights{};
  long double weight_sum = 0;
  for (int tap = 0; tap < kTaps; ++tap) {
    const int y = tap / kSide - kSide / 2;
    const int x = tap % kSide - kSide / 2;
    weight_sum += weights[tap] = std::exp(-(y * y + x * x) / (2 * 1.5L * 1.5L));
  }
  const long double c1 = (0.01L * peak) * (0.01L * peak);
  const long double c2 = (0.03L * peak) * (0.03L * peak);

  long double total = 0;
  for (std::int64_t top = 0; top + kSide <= height; ++top) {
    for (std::int64_t left = 0; left + kSide <= width; ++left) {
      const auto mean_of = [&](const auto& term) {
        long double sum = 0;
        const long double* weight = weights.data();
        for (std::int64_t y = top; y < top + kSide; ++y) {
          for (std::int64_t x = left; x < left + kSide; ++x) sum += *weight++ * term(y * width + x);
        }
        return sum / weight_sum;
      };
      const long double g = mean_of([&](std::int64_t i) { return golden[i]; });
      const long double t = mean_of([&](std::int64_t i) { return test[i]; });
      const long double variances = mean_of([&](std::int64_t i) {
        return (golden[i] - g) * (golden[i] - g) + (test[i] - t) * (test[i] - t);
      });
      const long double covariance =
          mean_of([&](std::int64_t i) { return (golden[i] - g) * (test[i] - t); });
      total += (2 * g * t + c1) * (2 * covariance + c2) / ((g * g + t * t + c1) * (variances + c2));
    }
  }
  return total / ((height - kSide + 1) * (width - kSide + 1));
}

}  // namespace tensoreval::testing
