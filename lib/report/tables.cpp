#include "lib/report/tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "lib/base/parse.h"
#include "lib/report/figures.h"
#include "lib/report/selection.h"
#include "lib/report/text.h"
#include "lib/tensor/shape.h"

namespace tensoreval {
namespace {

Need need_for(Metric metric) {
  using enum Metric;
  switch (metric) {
    case max_abs:
    case mse: return Need::minor;
    case mismatch_percent:
    case worst_row_l2:
    case worst_row_step_ratio:
    case worst_block_step_ratio:
    case gain:
    case blank_rows:
    case top1_agreement:
    case perplexity_ratio:
    case stddev:
    case sum: return Need::important;
    default: return Need::essential;
  }
}

void add_metric_columns(const std::vector<Metric>& metrics, Table& table) {
  for (const Metric metric : metrics) {
    table.columns.push_back(
        {metric == Metric::mismatch_percent ? "mismatch" : std::string(name_of(metric)), true,
         need_for(metric)});
  }
}

void add_metric_cells(const std::vector<Metric>& metrics, const Metrics& values,
                      std::vector<Phrase>& row) {
  for (const Metric metric : metrics) row.push_back({metric_text(metric, values)});
}

/// Whether the table has room for another row. If not, counts that row as left out.
bool admits_row(Table& table, std::size_t row_limit) {
  if (table.rows.size() < row_limit) return true;
  ++table.omitted;
  return false;
}

std::vector<Table> those_with_rows(std::vector<Table> tables) {
  std::erase_if(tables, [](const Table& table) { return table.rows.empty(); });
  return tables;
}

std::string shapes_text(const Item& item) {
  const std::string golden = shape_text(item.shape);
  const bool differs = item.status == Status::shape_mismatch && item.test_shape;
  return golden + (differs ? " vs " + shape_text(*item.test_shape) : "");
}

std::string difference_text(const Mismatch& mismatch) {
  if (mismatch.golden.is_integer() && mismatch.test.is_integer()) {
    return Number(mismatch.test.integer() - mismatch.golden.integer()).text();
  }
  return real_text(mismatch.test.real() - mismatch.golden.real());
}

Table worst_element_table(const Item& item) {
  Table table = {"Worst elements",
                 {{"index"}, {"golden", true}, {"test", true}, {"difference", true}}};
  // They are outside a tolerance that did not judge the item.
  if (item.judge != Judge::tolerance && item.status == Status::pass) return table;
  const std::string& test_dtype = item.test_dtype.empty() ? item.dtype : item.test_dtype;
  for (const Mismatch& mismatch : item.worst) {
    table.rows.push_back({{shape_text(mismatch.index)},
                          {element_text(mismatch.golden, item.dtype)},
                          {element_text(mismatch.test, test_dtype)},
                          {difference_text(mismatch)}});
  }
  return table;
}

Table worst_row_table(const Item& item) {
  Table table = {"Worst rows",
                 {{"row"}, {"kl", true}, {"golden's best", true}, {"test's best", true}}};
  for (const DivergentRow& row : item.worst_rows) {
    table.rows.push_back({{shape_text(row.index)},
                          {real_text(row.kl, 4)},
                          {std::to_string(row.golden_top)},
                          {std::to_string(row.test_top),
                           row.test_top == row.golden_top ? Tone::plain : Tone::warning}});
  }
  return table;
}

Table image_statistics_table(const Item& item, std::size_t row_limit) {
  using enum Metric;
  const std::vector<Metric> metrics = {min, max, mean, stddev, sum};
  Table table = {"Images", {{"image", true}, {"channel", true}}};
  add_metric_columns(metrics, table);
  const auto add = [&](std::size_t image, std::string channel, const Metrics& values) {
    if (!admits_row(table, row_limit)) return;
    table.rows.push_back({{std::to_string(image)}, {std::move(channel)}});
    add_metric_cells(metrics, values, table.rows.back());
  };
  for (std::size_t image = 0; image < item.images.size(); ++image) {
    const std::vector<Metrics>& channels = item.images[image].channels;
    add(image, "all", item.images[image].metrics);
    for (std::size_t channel = 0; channels.size() > 1 && channel < channels.size(); ++channel) {
      add(image, std::to_string(channel), channels[channel]);
    }
  }
  return table;
}

Table class_table(const Result& result, std::size_t row_limit) {
  using enum Metric;
  const std::vector<Metric> metrics = {rows, correct, accuracy, precision, f1};
  Table table = {"Classes", {{"class"}}};
  add_metric_columns(metrics, table);
  const std::vector<const ClassResult*> classes = weakest_classes(result, row_limit);
  table.omitted = result.classes.size() - classes.size();
  if (table.omitted > 0) table.title = "Weakest classes";
  for (const ClassResult* entry : classes) {
    table.rows.push_back({{class_text(entry->index, entry->name)}});
    add_metric_cells(metrics, entry->metrics, table.rows.back());
  }
  return table;
}

Table confusion_table(const Result& result, std::size_t row_limit) {
  Table table = {"Commonest confusions", {{"label"}, {"taken for"}, {"rows", true}}};
  for (const Confusion& confusion : result.confusions) {
    if (!admits_row(table, row_limit)) continue;
    table.rows.push_back({{class_text(confusion.label, confusion.label_name)},
                          {class_text(confusion.predicted, confusion.predicted_name)},
                          {count_text(confusion.rows)}});
  }
  return table;
}

Table flipped_row_table(const Result& result) {
  Table table = {"Rows that flipped from the baseline",
                 {{"change"}, {"count", true}, {"first rows"}}};
  for (const Metric change : {Metric::broken, Metric::fixed}) {
    std::vector<std::int64_t> rows;
    for (const FlippedRow& row : result.flipped) {
      if (row.fixed == (change == Metric::fixed)) rows.push_back(row.row);
    }
    if (rows.empty()) continue;
    table.rows.push_back({{std::string(name_of(change))},
                          {metric_text(change, result.metrics)},
                          {join_integers(rows, ", ")}});
  }
  return table;
}

Table group_table(std::string noun, const std::vector<TensorGroup>& groups, std::size_t row_limit) {
  Table table = {fmt::format("Quantisation error by {}, the largest first", noun),
                 {{std::move(noun)},
                  {"format", false, Need::important},
                  {"tensors", true, Need::minor},
                  {"weights", true, Need::shape},
                  {"bits", true},
                  {"rel_l2", true}}};
  for (const TensorGroup& group : groups) {
    if (!admits_row(table, row_limit)) continue;
    const bool has_failed = group.metrics.count(Metric::failed) > 0;
    table.rows.push_back(
        {{printable(group.name)},
         {printable(join(group.formats, ", "))},
         {metric_text(Metric::tensors, group.metrics)},
         {metric_text(Metric::elements, group.metrics)},
         {fmt::format("{:.2f}", group.metrics.real(Metric::bits_per_weight))},
         {metric_text(Metric::rel_l2, group.metrics), has_failed ? Tone::bad : Tone::plain}});
  }
  return table;
}

}  // namespace

Table item_table(const Result& result, std::span<const Item* const> items) {
  const ItemKind kind = result.item_kind;
  const std::vector<Metric> metrics = column_metrics(result);
  const bool has_status = result.is_checked;
  const bool has_dtype = kind == ItemKind::description || kind == ItemKind::written;
  const bool has_shape = kind != ItemKind::image || result.is_set;
  const bool shapes_differ = std::any_of(items.begin(), items.end(), [](const Item* item) {
    return item->status == Status::shape_mismatch;
  });
  const bool has_findings = std::any_of(items.begin(), items.end(), [](const Item* item) {
    return !leading_finding_of(*item).empty();
  });

  Table table = {"", {{std::string(item_noun(result))}}, {}, result.items.size() - items.size()};
  if (has_status) table.columns.push_back({"status"});
  if (has_dtype) table.columns.push_back({"dtype", false, Need::dtype});
  if (has_shape)
    table.columns.push_back({"shape", false, shapes_differ ? Need::important : Need::shape});
  const std::size_t first_metric = table.columns.size();
  add_metric_columns(metrics, table);
  if (has_findings) table.columns.push_back({"finding"});

  // The gate that fails first always has its column.
  bool is_first_failure = true;
  table.rows.reserve(items.size());
  for (const Item* item : items) {
    std::vector<Phrase>& row = table.rows.emplace_back();
    row.reserve(table.columns.size() + 1);
    row.push_back({printable(item->name)});
    if (has_status) row.push_back(status_of(*item));
    if (has_dtype) row.push_back({printable(item->dtype)});
    if (has_shape) row.push_back({shapes_text(*item)});
    add_metric_cells(metrics, item->metrics, row);
    for (const Check& check : item->checks) {
      const auto column = std::find(metrics.begin(), metrics.end(), check.gate.metric);
      if (check.held || column == metrics.end()) continue;
      row[first_metric + (column - metrics.begin())].tone = Tone::bad;
      Need& need = table.columns[first_metric + (column - metrics.begin())].need;
      need = std::min(need, is_first_failure ? Need::essential : Need::important);
      is_first_failure = false;
    }
    if (has_findings) row.push_back({leading_finding_of(*item), Tone::warning});
  }
  return table;
}

std::vector<Table> detail_tables(const Item& item, std::size_t row_limit) {
  if (item.worst.empty() && item.worst_rows.empty() && item.images.empty()) return {};
  return those_with_rows(
      {worst_element_table(item), worst_row_table(item), image_statistics_table(item, row_limit)});
}

std::vector<Table> summary_tables(const Result& result, std::size_t row_limit) {
  return those_with_rows({class_table(result, row_limit), confusion_table(result, row_limit / 2),
                          flipped_row_table(result), group_table("kind", result.by_kind, row_limit),
                          group_table("layer", result.by_layer, row_limit / 4)});
}

std::string class_text(std::int64_t index, const std::string& name) {
  return name.empty() ? std::to_string(index) : fmt::format("{} {}", index, printable(name));
}

}  // namespace tensoreval
