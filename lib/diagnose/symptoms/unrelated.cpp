// `unrelated`: TEST has GOLDEN's scale, and no correlation with it.
#include <algorithm>
#include <cmath>

#include "kernels/cpu/profile.h"
#include "lib/diagnose/symptoms/symptoms.h"

namespace tensoreval::diagnosis {

std::optional<Finding> find_unrelated(const Trial& trial) {
  /// Fewer values cannot show a correlation to be small.
  constexpr double kFewest = 128;
  constexpr double kMostCorrelation = 0.2;
  constexpr double kMostRatio = 2;
  // With TEST in the place of d, these are the sums of g and t.
  cpu::PairSums sums;
  const ValuePairs& values = trial.sampled;
  for (std::size_t i = 0; i < values.golden.size(); ++i) {
    if (!std::isfinite(values.test[i])) return std::nullopt;
    sums.add(values.golden[i] * trial.sample.unit, values.test[i] * trial.sample.unit);
  }
  const double correlation =
      (sums.gd - sums.g * sums.d / sums.n) /
      std::sqrt((sums.gg - sums.g * sums.g / sums.n) * (sums.dd - sums.d * sums.d / sums.n));
  // A few large values can sway a sample, so the scale and the cosine come from all the data.
  const DiffTotals& totals = *trial.suspect.totals;
  const auto ratio = static_cast<double>(std::sqrt(totals.sum_tt.value() / totals.sum_gg.value()));
  const auto cosine = static_cast<double>(totals.sum_gt.value() / totals.sum_gg.value()) / ratio;
  const bool is_uncorrelated =
      std::abs(cosine) < kMostCorrelation / 2 || std::abs(correlation) < kMostCorrelation;
  if (sums.n < kFewest || !is_uncorrelated || !std::isfinite(correlation) ||
      !(std::max(ratio, 1 / ratio) < kMostRatio)) {
    return std::nullopt;
  }
  return Finding{FindingKind::unrelated,
                 "TEST has GOLDEN's scale, but does not follow its values. Look at how the inputs "
                 "and weights are read: strides, transposes, offsets, seeds."};
}

}  // namespace tensoreval::diagnosis
