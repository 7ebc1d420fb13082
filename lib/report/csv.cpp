// A row per tensor, image or class, with every digit of every metric.
#include <algorithm>

#include "lib/base/parse.h"
#include "lib/report/forms.h"
#include "lib/report/selection.h"
#include "lib/report/text.h"
#include "lib/report/wording.h"
#include "lib/tensor/shape.h"

namespace tensoreval {
namespace {

std::string first_finding_of(const Item& item) {
  return item.findings.empty() || follows(item) ? "" : std::string(name_of(item.findings[0].kind));
}

/// Prefixes an apostrophe where a spreadsheet would otherwise run the cell as a formula.
std::string text_cell(std::string_view text) {
  std::string cell = printable(text);
  const std::size_t first = cell.find_first_not_of(' ');
  if (first != std::string::npos &&
      std::string_view("=+-@").find(cell[first]) != std::string_view::npos) {
    cell.insert(0, "'");
  }
  if (cell.find_first_of(",;\"") == std::string::npos) return cell;
  return '"' + replaced(cell, {{'"', "\"\""}}) + '"';
}

void write_header(std::string_view before, const std::vector<Metric>& columns,
                  std::string_view after, Sink& out) {
  std::string line(before);
  for (const Metric metric : columns) line.append(",").append(name_of(metric));
  out.write(line.append(after) + '\n');
}

std::string metric_cells(const std::vector<Metric>& columns, const Metrics& metrics) {
  std::string cells;
  for (const Metric metric : columns) {
    cells += ',';
    if (const std::optional<Number> value = metrics.find(metric)) cells += value->text();
  }
  return cells;
}

/// The rows of `stats --per-image`: each image, and then its channels.
void write_images(const Item& item, const std::vector<Metric>& columns, Sink& out) {
  const auto write_row = [&](std::size_t image, const std::string& channel,
                             const Metrics& metrics) {
    out.write(text_cell(item.name) + ",,,," + std::to_string(image) + ',' + channel +
              metric_cells(columns, metrics) + ",\n");
  };
  for (std::size_t image = 0; image < item.images.size(); ++image) {
    const ImageStatistics& statistics = item.images[image];
    write_row(image, "all", statistics.metrics);
    for (std::size_t channel = 0; channel < statistics.channels.size(); ++channel) {
      write_row(image, std::to_string(channel), statistics.channels[channel]);
    }
  }
}

void write_items(const Result& result, Sink& out) {
  const std::vector<Metric> columns = metrics_among(result.items);
  const bool has_images = std::any_of(result.items.begin(), result.items.end(),
                                      [](const Item& item) { return !item.images.empty(); });
  write_header(has_images ? "name,status,shape,dtype,image,channel" : "name,status,shape,dtype",
               columns, ",finding", out);
  for (const Item& item : result.items) {
    out.write(join({text_cell(item.name), std::string(name_of(item.status)),
                    text_cell(shape_text(item.shape)), text_cell(item.dtype)},
                   ","));
    out.write((has_images ? ",all,all" : "") + metric_cells(columns, item.metrics) + ',' +
              first_finding_of(item) + '\n');
    write_images(item, columns, out);
  }
}

void write_classes(const std::vector<ClassResult>& classes, Sink& out) {
  const std::vector<Metric> columns = metrics_among(classes);
  write_header("class,name", columns, "", out);
  for (const ClassResult& entry : classes) {
    out.write(std::to_string(entry.index) + ',' + text_cell(entry.name) +
              metric_cells(columns, entry.metrics) + '\n');
  }
}

void write_whole_run(const Result& result, Sink& out) {
  std::vector<Metric> columns;
  for (const Metrics::Entry& entry : result.metrics) columns.push_back(entry.metric);
  write_header("class", columns, "", out);
  out.write("all" + metric_cells(columns, result.metrics) + '\n');
}

}  // namespace

void write_csv_report(const Result& result, Sink& out) {
  if (result.item_kind != ItemKind::none) return write_items(result, out);
  if (!result.classes.empty()) return write_classes(result.classes, out);
  write_whole_run(result, out);
}

}  // namespace tensoreval
