// A row per tensor, image or class, with every digit of every metric.
#include "lib/base/parse.h"
#include "lib/report/forms.h"
#include "lib/report/selection.h"
#include "lib/report/text.h"

namespace tensoreval {
namespace csv_form {
namespace {

/// Spreadsheets take a cell that starts with an apostrophe as text, never as a formula.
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

void write_items(const Result& result, Sink& out) {
  const std::vector<Metric> columns = metrics_among(result.items);
  write_header("name,status,shape,dtype", columns, ",finding", out);
  for (const Item& item : result.items) {
    out.write(join({text_cell(item.name), std::string(name_of(item.status)),
                    text_cell(shape_text(item.shape)), text_cell(item.dtype)},
                   ","));
    out.write(metric_cells(columns, item.metrics) + ',' +
              (item.findings.empty() ? "" : item.findings.front().kind) + '\n');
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
}  // namespace csv_form

void write_csv_report(const Result& result, Sink& out) {
  if (subject_of(result) != Subject::scores) return csv_form::write_items(result, out);
  if (!result.classes.empty()) return csv_form::write_classes(result.classes, out);
  csv_form::write_whole_run(result, out);
}

}  // namespace tensoreval
