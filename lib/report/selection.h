// What deserves attention in a result: which items, and which of their metrics.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "lib/result/metric_info.h"
#include "tensoreval/result.h"

namespace tensoreval {

/// Whether the result is a single tensor, not part of a set, and so is reported without a table.
bool is_lone(const Result& result);

/// The finding `first_divergence`; null if there is none.
const Finding* divergence_of(const Result& result);

/// Whether the item of a trace only inherits the error of an earlier one.
bool follows(const Item& item);

/// The item's findings, without advice on metrics that no gate names.
std::vector<const Finding*> relevant_findings(const Item& item);

/// The item to look at first: where a set starts to diverge, else the first or (of images) the
/// worst that fails. Null when none fails.
const Item* culprit_of(const Result& result);

/// The `limit` items that matter most: the culprit, the others that fail, those that only follow,
/// those with a finding or an allowed fault, and then those that pass, the furthest off first.
std::vector<const Item*> most_notable_items(const Result& result, std::size_t limit);

/// All items: the failures as most_notable_items() ranks them, and then the rest in order.
std::vector<const Item*> failures_first(const Result& result);
/// The result's order; but names that a writer has merely sorted are put in natural order, with
/// layer 2 before layer 10.
std::vector<const Item*> items_in_order(const Result& result);
std::size_t failure_count(const Result& result);

/// The error to show of an item: row_l2 where a baseline or the trace judges it, else rel_l2.
Metric error_metric_of(const Item& item);

/// Whether that is row_l2 for any item.
bool is_judged_by_rows(const Result& result);

/// Whether the headline and the culprit already say what a finding of the whole run says.
bool is_told_by_headline(const Finding& finding);

/// All classes in order, or past the limit those with the lowest accuracy.
std::vector<const ClassResult*> weakest_classes(const Result& result, std::size_t limit);

/// The metrics that any of these items or classes has, in the order of the table of metrics.
template <class Entry>
std::vector<Metric> metrics_among(const std::vector<Entry>& entries) {
  std::vector<bool> is_present(all_metrics().size());
  for (const Entry& entry : entries) {
    for (const Metrics::Entry& value : entry.metrics)
      is_present[static_cast<std::size_t>(value.metric)] = true;
  }
  std::vector<Metric> metrics;
  for (const MetricInfo& info : all_metrics()) {
    if (is_present[static_cast<std::size_t>(info.metric)]) metrics.push_back(info.metric);
  }
  return metrics;
}

/// The columns of a table of items: the usual few, and those that gates name.
std::vector<Metric> column_metrics(const Result& result);

/// The most important metrics, shown when the output is not verbose.
Metrics key_metrics(const Metrics& metrics);

/// The items' notes, as printable lines that start with a name. Items that share a note share its
/// line, and notes on items that do not pass come first.
std::vector<std::string> grouped_notes(const Result& result, const Item* left_out);

}  // namespace tensoreval
