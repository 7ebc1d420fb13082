#include "lib/inputs/checkpoints/factor_fit.h"

#include <algorithm>
#include <cmath>

#include "lib/tensor/tensor_reader.h"

namespace tensoreval {
namespace {

/// TEST as a multiple of GOLDEN, by least squares.
struct Slope {
  double gg = 0;
  double gt = 0;
  double tt = 0;
  std::int64_t count = 0;

  void add(double golden, double test) {
    gg += golden * golden;
    gt += golden * test;
    tt += test * test;
    ++count;
  }
  [[nodiscard]] double value() const { return gt / gg; }
  /// The standard error.
  [[nodiscard]] double doubt() const {
    return std::sqrt(std::max(tt - gt * value(), 0.0) / gg / std::max<std::int64_t>(count - 1, 1));
  }
  /// The sum of the squares that this factor leaves.
  [[nodiscard]] double left_by(double factor) const {
    return tt - 2 * factor * gt + factor * factor * gg;
  }
  /// Rounding and clipping shrink a channel. One that is far below its neighbours is rounded to 0,
  /// and then has about their error, `usual`.
  [[nodiscard]] bool allows(double factor, double usual) const {
    return !(std::fabs(value() - factor) > 0.3 * factor + 6 * doubt()) ||
           left_by(factor) <= 2 * usual;
  }
};

std::vector<double> row_of(const TensorReader& reader, std::int64_t row) {
  const std::int64_t width = reader.tensor().shape.back();
  return reader.reals_flat(row * width, width);
}

std::vector<double> all_of_vector(const Tensor& tensor) {
  return TensorReader(tensor).reals_flat(0, tensor.count());
}

std::vector<Slope> column_slopes(const std::vector<WeightPair>& consumers) {
  constexpr std::int64_t kRows = 512;
  std::vector<Slope> slopes(consumers.front().golden.shape[1]);
  for (const WeightPair& consumer : consumers) {
    const TensorReader golden(consumer.golden);
    const TensorReader test(consumer.test);
    for (std::int64_t row = 0; row < std::min(kRows, consumer.golden.shape[0]); ++row) {
      const std::vector<double> g = row_of(golden, row);
      const std::vector<double> t = row_of(test, row);
      for (std::size_t i = 0; i < slopes.size(); ++i) slopes[i].add(g[i], t[i]);
    }
  }
  return slopes;
}

bool is_factor(double value) {
  return value > 0 && std::isfinite(value);
}

double median_of(std::vector<double> values) {
  std::replace_if(
      values.begin(), values.end(), [](double value) { return std::isnan(value); }, HUGE_VAL);
  std::nth_element(values.begin(), values.begin() + values.size() / 2, values.end());
  return values[values.size() / 2];
}

/// How far the consumers' columns lie from these factors, as the median of a logarithm.
double misfit(const std::vector<Slope>& slopes, const std::vector<double>& factors) {
  std::vector<double> gaps;
  for (std::size_t i = 0; i < slopes.size(); ++i) {
    const double ratio = slopes[i].value() / factors[i];
    gaps.push_back(is_factor(ratio) ? std::fabs(std::log(ratio)) : HUGE_VAL);
  }
  return median_of(std::move(gaps));
}

/// Whether the columns lie nearer to the factors than to 1, in the channels where that differs.
bool is_confirmed(const std::vector<Slope>& slopes, const std::vector<double>& factors) {
  double to_factors = 0;
  double to_one = 0;
  std::size_t changed = 0;
  for (std::size_t i = 0; i < slopes.size(); ++i) {
    const double slope = slopes[i].value();
    if (!is_factor(slope) || !is_factor(factors[i]) || std::fabs(factors[i] - 1) < 0.02) continue;
    to_factors += std::min(std::fabs(std::log(slope / factors[i])), 1.0);
    to_one += std::min(std::fabs(std::log(slope)), 1.0);
    ++changed;
  }
  return 16 * changed > slopes.size() && to_factors < 0.7 * to_one;
}

/// Where the producer's factor is not the consumers', theirs is taken, and the producer fails.
std::vector<double> agreed(const std::vector<Slope>& slopes, std::vector<double> factors) {
  if (!is_confirmed(slopes, factors)) return {};
  std::vector<double> errors;
  for (const Slope& slope : slopes)
    errors.push_back(slope.gg > 0 ? slope.left_by(slope.value()) : 0);
  const double usual = median_of(std::move(errors));
  for (std::size_t i = 0; i < slopes.size(); ++i) {
    const double own = slopes[i].value();
    if (!is_factor(factors[i]) || (is_factor(own) && !slopes[i].allows(factors[i], usual)))
      factors[i] = is_factor(own) ? own : 1;
  }
  return factors;
}

bool any_differs_from_one(const std::vector<double>& factors) {
  return std::any_of(factors.begin(), factors.end(),
                     [](double factor) { return std::fabs(factor - 1) > 0.02; });
}

}  // namespace

std::vector<double> factors_from_norm(const WeightPair& norm,
                                      const std::vector<WeightPair>& consumers, double& offset) {
  const std::vector<double> golden = all_of_vector(norm.golden);
  const std::vector<double> test = all_of_vector(norm.test);
  const auto ratios = [&](double added) {
    std::vector<double> factors(golden.size());
    for (std::size_t i = 0; i < factors.size(); ++i)
      factors[i] = (golden[i] + added) / (test[i] + added);
    return factors;
  };
  if (!any_differs_from_one(ratios(0)) && !any_differs_from_one(ratios(1))) return {};
  const std::vector<Slope> slopes = column_slopes(consumers);
  offset = misfit(slopes, ratios(1)) < misfit(slopes, ratios(0)) ? 1 : 0;
  return agreed(slopes, ratios(offset));
}

std::vector<double> factors_from_rows(const WeightPair& producer,
                                      const std::vector<double>& columns,
                                      const std::optional<WeightPair>& bias,
                                      const std::vector<WeightPair>& consumers) {
  constexpr std::int64_t kProbedRows = 16;
  const std::int64_t count = consumers.front().golden.shape[1];
  const std::int64_t first = producer.golden.shape[0] - count;
  const TensorReader golden(producer.golden);
  const TensorReader test(producer.test);
  std::vector<double> factors;
  bool has_factors = false;
  for (std::int64_t row = 0; row < count; ++row) {
    if (row == kProbedRows && !has_factors) return {};
    const std::vector<double> g = row_of(golden, first + row);
    const std::vector<double> t = row_of(test, first + row);
    Slope slope;
    for (std::size_t i = 0; i < g.size(); ++i)
      slope.add(g[i] * (columns.empty() ? 1 : columns[i]), t[i]);
    factors.push_back(1 / slope.value());
    has_factors = has_factors || std::fabs(slope.value() - 1) > 0.03 + 4 * slope.doubt();
  }
  if (bias && bias->golden.count() == first + count) {
    // A bias is not quantised, so it has the factor exactly.
    const std::vector<double> g = all_of_vector(bias->golden);
    const std::vector<double> t = all_of_vector(bias->test);
    for (std::int64_t row = 0; row < count; ++row) {
      const double exact = g[first + row] / t[first + row];
      if (std::fabs(exact / factors[row] - 1) < 0.15) factors[row] = exact;
    }
  }
  return agreed(column_slopes(consumers), std::move(factors));
}

}  // namespace tensoreval
