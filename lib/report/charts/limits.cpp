#include "lib/report/charts/limits.h"

#include <cmath>

namespace tensoreval {
namespace {

std::optional<double> if_positive(double value) {
  return std::isfinite(value) && value > 0 ? std::optional(value) : std::nullopt;
}

std::optional<double> bound_on(const Item& item, Metric metric) {
  for (const Check& check : item.checks) {
    if (check.gate.metric == metric && check.gate.is_minimum == (metric == Metric::psnr))
      return check.gate.bound.real();
  }
  return std::nullopt;
}

double golden_rms_of(const Item& item) {
  return item.metrics.real(Metric::rmse) / item.metrics.real(Metric::rel_l2);
}

}  // namespace

std::optional<double> baseline_error_of(const Item& item) {
  return if_positive(item.metrics.real(Metric::row_l2) / item.metrics.real(Metric::error_ratio));
}

std::optional<double> typical_tolerance_of(const Item& item) {
  // Gates may have replaced the tolerance.
  if (item.judge != Judge::tolerance || !item.checks.empty()) return std::nullopt;
  return if_positive(item.metrics.real(Metric::atol) +
                     item.metrics.real(Metric::rtol) * golden_rms_of(item));
}

std::optional<double> limit_of(const Item& item, Metric metric) {
  if (const std::optional<double> bound = bound_on(item, metric)) return bound;
  if (item.judge == Judge::step) {
    return if_positive(bound_on(item, Metric::step_ratio).value_or(0) *
                       item.metrics.real(Metric::rel_l2) / item.metrics.real(Metric::step_ratio));
  }
  if (metric == Metric::row_l2) {
    return if_positive(bound_on(item, Metric::error_ratio).value_or(0) *
                       baseline_error_of(item).value_or(0));
  }
  // If every element is within atol + rtol |g|, then by the triangle inequality so is their RMS.
  return if_positive(typical_tolerance_of(item).value_or(0) / golden_rms_of(item));
}

}  // namespace tensoreval
