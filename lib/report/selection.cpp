#include "lib/report/selection.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <unordered_map>

#include "lib/base/natural_order.h"
#include "lib/base/parse.h"
#include "lib/report/text.h"

namespace tensoreval {
namespace {

bool is_one_of(Metric metric, const std::vector<Metric>& metrics) {
  return std::find(metrics.begin(), metrics.end(), metric) != metrics.end();
}

/// Larger is worse; 0 for an item with no such measure.
double badness_of(const Item& item) {
  double badness = 0;
  if (const auto psnr = item.metrics.find(Metric::psnr)) badness = -psnr->real();
  if (const auto rel_l2 = item.metrics.find(Metric::rel_l2)) badness = rel_l2->real();
  if (item.judge == Judge::trace) badness = item.metrics.real(Metric::row_l2);
  if (item.judge == Judge::baseline) badness = item.metrics.real(Metric::error_ratio);
  if (item.judge == Judge::step) badness = item.metrics.real(Metric::step_ratio);
  if (item.metrics.count(Metric::nan) + item.metrics.count(Metric::inf) > 0) badness = 1;
  return std::isnan(badness) ? std::numeric_limits<double>::infinity() : badness;
}

bool is_prominent(const Metrics::Entry& entry, const Metrics& all) {
  constexpr double kSmall = 16;
  switch (info_of(entry.metric).prominence) {
    case Prominence::major: return true;
    case Prominence::unless_zero: return entry.value != 0;
    case Prominence::unless_equal: return all.real(Metric::max_abs) != 0;
    case Prominence::when_small: return entry.value != 0 && !(entry.value > kSmall);
    case Prominence::of_several: return all.count(Metric::images) > 1;
    default: return false;
  }
}

bool gates_a_normalized_metric(const Item& item) {
  return std::any_of(item.checks.begin(), item.checks.end(), [](const Check& check) {
    return check.gate.metric == Metric::normalized_l2 ||
           check.gate.metric == Metric::normalized_max_diff;
  });
}

}  // namespace

bool is_lone(const Result& result) {
  return result.items.size() == 1 && !result.is_set && result.item_kind != ItemKind::image;
}

const Finding* divergence_of(const Result& result) {
  for (const Finding& finding : result.findings) {
    if (finding.kind == FindingKind::first_divergence) return &finding;
  }
  return nullptr;
}

bool follows(const Item& item) {
  return !item.findings.empty() && item.findings.front().kind == FindingKind::follows;
}

std::vector<const Finding*> relevant_findings(const Item& item) {
  std::vector<const Finding*> findings;
  bool has_region = false;
  for (const Finding& finding : item.findings) {
    has_region = has_region || finding.kind == FindingKind::region;
    if (has_region && finding.kind == FindingKind::localized) continue;  // It says less.
    if (finding.kind != FindingKind::negative_golden || gates_a_normalized_metric(item))
      findings.push_back(&finding);
  }
  return findings;
}

const Item* culprit_of(const Result& result) {
  const Finding* const divergence = divergence_of(result);
  const std::string* diverging =
      divergence != nullptr ? std::get_if<std::string>(divergence->field("tensor")) : nullptr;
  const bool wants_worst = result.item_kind == ItemKind::image;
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
  const bool are_images = result.item_kind == ItemKind::image;
  std::vector<std::tuple<int, double, std::size_t, const Item*>> ranks;
  ranks.reserve(result.items.size());
  for (const Item* next : items_in_order(result)) {
    const Item& item = *next;
    int tier = item.status != Status::pass || !relevant_findings(item).empty() ? 3 : 4;
    if (item.fails_run) tier = follows(item) ? 2 : 1;
    if (&item == culprit) tier = 0;
    // Failing tensors keep their order, since an earlier layer is more likely to be the cause.
    ranks.emplace_back(tier, item.fails_run && !are_images ? 0 : -badness_of(item), ranks.size(),
                       &item);
  }
  std::vector<const Item*> items(std::min(limit, ranks.size()));
  std::partial_sort(ranks.begin(), ranks.begin() + items.size(), ranks.end());
  for (std::size_t i = 0; i < items.size(); ++i) items[i] = std::get<const Item*>(ranks[i]);
  return items;
}

std::vector<const Item*> failures_first(const Result& result) {
  std::vector<const Item*> items = most_notable_items(result, failure_count(result));
  for (const Item* item : items_in_order(result)) {
    if (!item->fails_run) items.push_back(item);
  }
  return items;
}

std::vector<const Item*> items_in_order(const Result& result) {
  std::vector<const Item*> items;
  items.reserve(result.items.size());
  for (const Item& item : result.items) items.push_back(&item);
  const auto by_bytes = [](const Item* a, const Item* b) { return a->name < b->name; };
  const auto by_numbers = [](const Item* a, const Item* b) {
    return natural_less(a->name, b->name);
  };
  if (!result.is_trace && std::is_sorted(items.begin(), items.end(), by_bytes) &&
      !std::is_sorted(items.begin(), items.end(), by_numbers)) {
    std::stable_sort(items.begin(), items.end(), by_numbers);
  }
  return items;
}

std::size_t failure_count(const Result& result) {
  return std::count_if(result.items.begin(), result.items.end(),
                       [](const Item& item) { return item.fails_run; });
}

Metric error_metric_of(const Item& item) {
  const bool is_by_rows = item.judge == Judge::baseline || item.judge == Judge::trace;
  return is_by_rows ? Metric::row_l2 : Metric::rel_l2;
}

bool is_judged_by_rows(const Result& result) {
  return std::any_of(result.items.begin(), result.items.end(),
                     [](const Item& item) { return error_metric_of(item) == Metric::row_l2; });
}

bool is_told_by_headline(const Finding& finding) {
  return finding.kind == FindingKind::first_divergence && finding.fields.size() == 1;
}

std::vector<const ClassResult*> weakest_classes(const Result& result, std::size_t limit) {
  std::vector<const ClassResult*> classes;
  for (const ClassResult& entry : result.classes) {
    if (result.classes.size() <= limit || entry.metrics.count(Metric::rows) > 0)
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
  const std::vector<Metric> present = metrics_among(result.items);
  std::vector<Metric> columns = present;
  const bool is_by_rows = is_judged_by_rows(result);
  const bool is_by_steps = is_one_of(Metric::step_ratio, present);
  std::erase_if(columns, [&](Metric metric) {
    if (is_by_steps && is_one_of(metric, {Metric::mismatch_percent, Metric::max_abs})) return true;
    if (is_by_rows && is_one_of(metric, {Metric::mismatch_percent, Metric::rel_l2})) return true;
    return info_of(metric).column == 0 && !(is_by_rows && metric == Metric::row_l2);
  });
  std::stable_sort(columns.begin(), columns.end(),
                   [](Metric a, Metric b) { return info_of(a).column < info_of(b).column; });
  for (const Item& item : result.items) {
    for (const Check& check : item.checks) {
      const Metric gated = check.gate.metric;
      if (is_one_of(gated, present) && !is_one_of(gated, columns)) columns.push_back(gated);
    }
  }
  return columns;
}

Metrics key_metrics(const Metrics& metrics) {
  Metrics chosen;
  for (const Metrics::Entry& entry : metrics) {
    if (is_prominent(entry, metrics)) chosen.set(entry.metric, entry.value);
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
