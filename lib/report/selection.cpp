#include "lib/report/selection.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <unordered_map>

#include "lib/report/figures.h"
#include "lib/report/text.h"

namespace tensoreval {
namespace {

bool is_one_of(Metric metric, const std::vector<Metric>& metrics) {
  return std::find(metrics.begin(), metrics.end(), metric) != metrics.end();
}

/// Larger is worse; 0 where the subject has no such measure.
double badness_of(const Item& item) {
  double badness = 0;
  if (const auto psnr = item.metrics.find(Metric::psnr)) badness = -psnr->real();
  if (const auto rel_l2 = item.metrics.find(Metric::rel_l2)) badness = rel_l2->real();
  if (count_of(Metric::nan, item.metrics) + count_of(Metric::inf, item.metrics) > 0) badness = 1;
  return std::isnan(badness) ? std::numeric_limits<double>::infinity() : badness;
}

const Finding::Field* field_of(const Finding& finding, std::string_view name) {
  for (const auto& [key, field] : finding.fields) {
    if (key == name) return &field;
  }
  return nullptr;
}

const std::string* diverging_name(const Result& result) {
  for (const Finding& finding : result.findings) {
    if (is_told_by_headline(finding)) return std::get_if<std::string>(field_of(finding, "tensor"));
  }
  return nullptr;
}

std::vector<Metric> usual_columns(Subject subject) {
  using enum Metric;
  switch (subject) {
    case Subject::difference: return {mismatch_percent, max_abs, rel_l2, kl_mean, top1_agreement};
    case Subject::images: return {psnr, ssim, mse};
    case Subject::statistics: return {min, max, mean, stddev, nan, inf};
    default: return {clipped};
  }
}

}  // namespace

Subject subject_of(const Result& result) {
  if (result.command == "diff") return Subject::difference;
  if (result.command == "accuracy" || result.command == "top5") return Subject::scores;
  if (result.command == "psnr") return Subject::images;
  return result.command == "stats" ? Subject::statistics : Subject::written;
}

bool is_lone(const Result& result) {
  return result.items.size() == 1 && !result.is_set && subject_of(result) != Subject::images;
}

const Item* culprit_of(const Result& result) {
  const std::string* diverging = diverging_name(result);
  const bool wants_worst = subject_of(result) == Subject::images;
  const Item* culprit = nullptr;
  for (const Item& item : result.items) {
    if (!item.fails_run) continue;
    if (diverging != nullptr && item.name == *diverging) return &item;
    if (culprit == nullptr || (wants_worst && badness_of(item) > badness_of(*culprit)))
      culprit = &item;
  }
  return culprit;
}

std::vector<const Item*> most_notable_items(const Result& result, std::size_t limit) {
  const Item* culprit = culprit_of(result);
  const bool are_images = subject_of(result) == Subject::images;
  std::vector<std::tuple<int, double, const Item*>> ranks;
  ranks.reserve(result.items.size());
  for (const Item& item : result.items) {
    int tier = item.status != Status::pass || !item.findings.empty() ? 2 : 3;
    if (item.fails_run) tier = &item == culprit ? 0 : 1;
    // Failing layers keep their order, since the earlier one is the likelier cause.
    ranks.emplace_back(tier, item.fails_run && !are_images ? 0 : -badness_of(item), &item);
  }
  std::vector<const Item*> items(std::min(limit, ranks.size()));
  std::partial_sort(ranks.begin(), ranks.begin() + items.size(), ranks.end());
  for (std::size_t i = 0; i < items.size(); ++i) items[i] = std::get<const Item*>(ranks[i]);
  return items;
}

std::vector<const Item*> items_in_order(const Result& result) {
  std::vector<const Item*> items;
  items.reserve(result.items.size());
  for (const Item& item : result.items) items.push_back(&item);
  return items;
}

std::size_t failure_count(const Result& result) {
  return std::count_if(result.items.begin(), result.items.end(),
                       [](const Item& item) { return item.fails_run; });
}

std::vector<const Item*> further_causes(const Result& result, std::size_t limit) {
  const Item* culprit = culprit_of(result);
  std::vector<const Item*> items;
  for (const Item& item : result.items) {
    if (items.size() == limit) break;
    if (&item == culprit || item.findings.empty()) continue;
    // The images of a run tend to share one cause, and the table shows that they do.
    if (subject_of(result) == Subject::images && culprit != nullptr && !culprit->findings.empty() &&
        culprit->findings.front().kind == item.findings.front().kind) {
      continue;
    }
    if (!item.fails_run || field_of(item.findings.front(), "rel_l2") != nullptr)
      items.push_back(&item);
  }
  return items;
}

bool is_told_by_headline(const Finding& finding) {
  return finding.kind == "first_divergence";
}

std::vector<const ClassResult*> weakest_classes(const Result& result, std::size_t limit) {
  std::vector<const ClassResult*> classes;
  for (const ClassResult& entry : result.classes) {
    if (result.classes.size() <= limit || count_of(Metric::rows, entry.metrics) > 0)
      classes.push_back(&entry);
  }
  if (result.classes.size() <= limit) return classes;
  std::stable_sort(classes.begin(), classes.end(), [](const auto* left, const auto* right) {
    return left->metrics.real(Metric::accuracy) < right->metrics.real(Metric::accuracy);
  });
  classes.resize(std::min(limit, classes.size()));
  return classes;
}

std::vector<Metric> column_metrics(const Result& result) {
  std::vector<Metric> columns = usual_columns(subject_of(result));
  for (const Item& item : result.items) {
    for (const Check& check : item.checks) {
      if (!is_one_of(check.gate.metric, columns)) columns.push_back(check.gate.metric);
    }
  }
  const std::vector<Metric> present = metrics_among(result.items);
  std::erase_if(columns, [&](Metric metric) { return !is_one_of(metric, present); });
  return columns;
}

Metrics key_metrics(const Metrics& metrics) {
  using enum Metric;
  // More steps than this only say that some value lies near zero.
  constexpr double kTellingUlps = 16;
  const bool are_equal = metrics.real(max_abs) == 0;
  const bool has_no_spread = metrics.real(images) <= 1;
  Metrics chosen;
  for (const auto& [metric, value] : metrics) {
    const bool is_in_headline =
        is_one_of(metric, {tensors, failed, missing, extra, elements, mismatches, mismatch_percent,
                           accuracy, rows, correct, images, psnr_mean, clipped});
    const bool is_secondary =
        is_one_of(metric, {atol, rtol, mean_abs, rmse, max_rel, sqnr_db, normalized_l2,
                           normalized_max_diff, cross_entropy_sum, success_rate});
    const bool is_idle =
        (value == 0 && is_one_of(metric, {golden_nan, test_nan, golden_inf, test_inf, atol_needed,
                                          nan_rows, tied_rows, identical})) ||
        (are_equal && is_one_of(metric, {max_abs, max_ulp, rel_l2, cosine})) ||
        (metric == max_ulp && value.real() > kTellingUlps) ||
        (has_no_spread && is_one_of(metric, {psnr_std, psnr_min, psnr_pooled, ssim_min}));
    if (!is_in_headline && !is_secondary && !is_idle) chosen.set(metric, value);
  }
  return chosen;
}

std::vector<std::string> grouped_notes(const Result& result, const Item* left_out) {
  struct Group {
    std::string_view note;
    const Item* first;
    std::int64_t others;
  };
  std::vector<Group> groups;
  std::unordered_map<std::string_view, std::size_t> group_of_note;
  for (const bool passes : {false, true}) {
    for (const Item& item : result.items) {
      if (&item == left_out || (item.status == Status::pass) != passes) continue;
      for (const std::string& note : item.notes) {
        const auto [entry, is_new] = group_of_note.emplace(note, groups.size());
        if (is_new) {
          groups.push_back({note, &item, 0});
        } else {
          ++groups[entry->second].others;
        }
      }
    }
  }
  std::vector<std::string> lines;
  lines.reserve(groups.size());
  for (const Group& group : groups) {
    const std::string others = group.others > 0 ? " and " + counted(group.others, "other") : "";
    lines.push_back(printable(fmt::format("{}{}: {}", group.first->name, others, group.note)));
  }
  return lines;
}

}  // namespace tensoreval
