#include "lib/diagnose/label_offset.h"

#include <fmt/core.h>

#include <cmath>

#include "lib/metrics/proportion.h"

namespace tensoreval {
namespace {

constexpr std::int64_t kLeastGain = 4;

bool stays_in_range(const LabelSpan& labels, std::int64_t classes, int step) {
  return labels.lowest + step >= 0 && labels.highest + step < static_cast<double>(classes);
}

/// Whether random guessing would do this well less than once in 600 tries (Chernoff bound).
bool is_beyond_chance(const RankCounts& counts, double chance) {
  const auto hits = static_cast<double>(counts.top1);
  const auto misses = static_cast<double>(counts.rows - counts.top1);
  const double rate = hits / (hits + misses);
  const double evidence = hits * std::log(rate / chance) +
                          (misses > 0 ? misses * std::log((1 - rate) / (1 - chance)) : 0);
  return rate > chance && evidence > 6.5;
}

bool explains(const RankCounts& moved, const AccuracyTotals& totals, std::int64_t classes) {
  const double choices =
      classes == kUnknownClasses ? totals.labels.highest + 1 : static_cast<double>(classes);
  return moved.top1 * kLeastGain >= moved.rows && moved.top1 >= totals.counts.top1 * kLeastGain &&
         is_beyond_chance(moved, 1 / choices);
}

/// Tries 1/64 of the rows first, so that a model that is simply bad does not cost two full passes.
bool is_promising(Engine& engine, const ScoredRows& input, const AccuracyParams& params) {
  const RankCounts sample = measure_accuracy(engine, input, params, {0, 1, 64}).counts;
  return sample.rows < 100 || sample.top1 * 10 >= sample.rows;
}

Finding describe(const RankCounts& moved, int step, std::int64_t offset) {
  return {FindingKind::label_offset,
          fmt::format("The labels are off by one. With 1 {} each, top-1 accuracy is {:.4g}%.",
                      step > 0 ? "added to" : "taken from", percent_of(moved.top1, moved.rows)),
          {{"value", Number(offset)}, {"accuracy", Number(percent_of(moved.correct, moved.rows))}},
          {{"label-offset", offset}}};
}

}  // namespace

std::optional<Finding> find_label_offset(Engine& engine, const ScoredRows& input,
                                         const RankParams& params, const AccuracyTotals& totals) {
  std::optional<Finding> finding;
  std::int64_t best = 0;
  for (const int step : {1, -1}) {
    if (!stays_in_range(totals.labels, input.labels.classes, step)) continue;
    ScoredRows moved = {input.scores, std::nullopt, input.labels};
    moved.labels.offset += step;
    if (!is_promising(engine, moved, {params})) continue;
    engine.progress().expected += moved.byte_count();
    const RankCounts counts = measure_accuracy(engine, moved, {params}).counts;
    if (counts.top1 <= best || !explains(counts, totals, input.labels.classes)) {
      continue;
    }
    best = counts.top1;
    finding = describe(counts, step, moved.labels.offset);
  }
  return finding;
}

}  // namespace tensoreval
