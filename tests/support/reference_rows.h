// Ranks, softmax and KL divergence of one row, by their definitions, in long double.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

namespace tensoreval::testing {

using Row = std::vector<long double>;

template <class Value>
Row row_of(const std::vector<Value>& values, std::int64_t row, std::int64_t width) {
  return {values.begin() + row * width, values.begin() + (row + 1) * width};
}

/// The label's place, from 0, once the classes are sorted.
inline std::int64_t reference_place(const Row& row, std::int64_t label, bool ties_last = false) {
  std::vector<std::int64_t> order(row.size());
  std::iota(order.begin(), order.end(), 0);
  if (ties_last) std::reverse(order.begin(), order.end());
  std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return row[a] > row[b]; });
  return std::find(order.begin(), order.end(), label) - order.begin();
}

inline Row reference_log_softmax(Row row, long double temperature = 1) {
  const long double max = *std::max_element(row.begin(), row.end());
  long double sum = 0;
  for (long double& value : row) {
    value = (value - max) / temperature;
    sum += std::exp(value);
  }
  const long double log_sum = std::log(sum);
  for (long double& value : row) value -= log_sum;
  return row;
}

inline double reference_kl(const Row& golden, const Row& test) {
  const Row p = reference_log_softmax(golden);
  const Row q = reference_log_softmax(test);
  long double kl = 0;
  for (std::size_t i = 0; i < p.size(); ++i) {
    if (std::isfinite(p[i])) kl += std::exp(p[i]) * (p[i] - q[i]);
  }
  return static_cast<double>(kl);
}

/// Far inside the promised 1e-5 relative plus 1e-7.
inline bool is_near_loss(double value, long double expected) {
  return std::abs(value - expected) <= 1e-9 * std::abs(expected) + 1e-11;
}

}  // namespace tensoreval::testing
