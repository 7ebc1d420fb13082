#include "lib/metrics/loss.h"

#include <algorithm>
#include <cmath>

#include "lib/metrics/rows.h"

namespace tensoreval {

void LossSums::add_row(const SoftmaxState& row, double score, bool is_right,
                       const SoftmaxParams& params) {
  if (!has_softmax(row)) {
    cross_entropy = NAN;
    calibration_gap[0] = NAN;
    return;
  }
  cross_entropy += params.is_applied
                       ? -std::log(std::min(score, 1.0))
                       : (static_cast<long double>(row.max) - score) * params.inverse_temperature +
                             std::log(row.sum_exp);
  const double confidence = std::min(params.is_applied ? row.max : 1 / row.sum_exp, 1.0);
  // A bin includes its upper edge.
  const int bin = std::max(static_cast<int>(std::ceil(confidence * kBins)) - 1, 0);
  calibration_gap[bin] += (is_right ? 1 : 0) - confidence;
}

void LossTotals::add(const LossSums& chunk) {
  add_row_sum(cross_entropy, chunk.cross_entropy);
  for (int bin = 0; bin < LossSums::kBins; ++bin) {
    calibration_gap[bin].add(chunk.calibration_gap[bin]);
  }
}

void LossTotals::merge(const LossTotals& other) {
  cross_entropy.merge(other.cross_entropy);
  for (int bin = 0; bin < LossSums::kBins; ++bin) {
    calibration_gap[bin].merge(other.calibration_gap[bin]);
  }
}

void set_loss_metrics(const LossTotals& totals, std::int64_t rows, Metrics& metrics) {
  const long double sum = totals.cross_entropy.value();
  long double gap = 0;
  for (const ExactSum& bin : totals.calibration_gap) gap += std::abs(bin.value());
  metrics.set(Metric::cross_entropy, static_cast<double>(sum / rows));
  metrics.set(Metric::cross_entropy_sum, static_cast<double>(sum));
  metrics.set(Metric::perplexity, static_cast<double>(std::exp(sum / rows)));
  metrics.set(Metric::ece, static_cast<double>(100 * gap / rows));
}

}  // namespace tensoreval
