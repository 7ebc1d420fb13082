// The statistics of `stats`, in two plain passes.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace tensoreval::testing {

struct ReferenceStatistics {
  std::int64_t nan = 0;
  std::int64_t inf = 0;
  std::int64_t zeros = 0;
  long double sum = 0;
  long double magnitudes = 0;
  long double min = HUGE_VALL;
  long double max = -HUGE_VALL;
  long double mean = 0;
  long double stddev = 0;
};

inline ReferenceStatistics reference_statistics(const std::vector<long double>& values) {
  ReferenceStatistics result;
  std::vector<long double> finite;
  for (const long double value : values) {
    result.nan += std::isnan(value) ? 1 : 0;
    result.inf += std::isinf(value) ? 1 : 0;
    result.zeros += value == 0 ? 1 : 0;
    if (!std::isfinite(value)) continue;
    finite.push_back(value);
    result.sum += value;
    result.magnitudes += std::fabs(value);
    result.min = std::min(result.min, value);
    result.max = std::max(result.max, value);
  }
  result.mean = result.sum / finite.size();
  long double squares = 0;
  for (const long double value : finite) squares += (value - result.mean) * (value - result.mean);
  result.stddev = std::sqrt(squares / finite.size());
  return result;
}

}  // namespace tensoreval::testing
