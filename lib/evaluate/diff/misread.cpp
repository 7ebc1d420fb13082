#include "lib/evaluate/diff/misread.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "lib/diagnose/pass.h"

namespace tensoreval {
namespace {

Box leading_rows(const Shape& shape) {
  constexpr std::int64_t kElements = 1 << 17;
  Box box = Box::whole(shape);
  for (std::size_t axis = 0; axis + 1 < shape.size() && box.count() > kElements; ++axis)
    box.extent[axis] = std::max<std::int64_t>(kElements / (box.count() / shape[axis]), 1);
  return box;
}

/// The most that rel_l2 can be for a right reading, whatever the blocks.
double most_error(const OperandPair& pair, const DiffTotals& totals) {
  const auto rms = static_cast<double>(std::sqrt(totals.sum_gg.value() / totals.elements));
  // That of bf16, for a conversion that quantises nothing.
  double most = 0.005;
  for (const Operand* side : {&*pair.golden, &*pair.test}) {
    const Quantisation* const format = side->quantisation.get();
    if (format == nullptr) continue;
    const double peak = std::min(totals.state.max_abs_golden / rms, 30.0);
    const double share = format->is_plain_rounding ? 0.04 : format->peak_share;
    most = std::max(most, 1.5 * std::hypot(share * peak, format->rms_share));
  }
  return std::min(most, 0.6);
}

}  // namespace

void explain_misreading(Engine& engine, const OperandPair& pair, Item& item) {
  if (!pair.comparable || item.status != Status::fail) return;
  const Box sample = leading_rows(item.shape);
  const bool has_nonfinite = item.metrics.count(Metric::test_nan) > 0;
  double best = has_nonfinite ? HUGE_VAL : item.metrics.real(Metric::rel_l2) / 2;
  for (const bool is_test : {true, false}) {
    const Operand& side = is_test ? *pair.test : *pair.golden;
    const Tensor& other = (is_test ? pair.golden : pair.test)->tensor;
    if (!side.derivation) continue;
    for (Misreading& reading : side.derivation->misreadings()) {
      if (reading.tensor.shape != other.shape) continue;
      const auto error_in = [&](const Box& box) {
        const DiffTotals totals =
            diagnosis::sums_of(engine, {cropped(other, box), cropped(reading.tensor, box)});
        const bool fits = totals.state.nonfinite_mismatches == 0 && totals.sum_gg.value() > 0 &&
                          rel_l2(totals) <= most_error(pair, totals);
        return fits ? rel_l2(totals) : HUGE_VAL;
      };
      if (error_in(sample) == HUGE_VAL) continue;
      const double error = error_in(Box::whole(other.shape));
      if (!(error < best)) continue;
      best = error;
      reading.finding.message += fmt::format(" Read so, rel_l2 is {:.3g}.", error);
      reading.finding.fields.emplace_back("rel_l2", error);
      if (!is_test && side.quantisation) reading.finding.message.insert(0, "In GOLDEN: ");
      item.findings = {std::move(reading.finding)};
    }
  }
}

}  // namespace tensoreval
