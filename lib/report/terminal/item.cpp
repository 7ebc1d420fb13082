#include "lib/report/terminal/item.h"

#include <fmt/core.h>

#include "lib/report/charts/tokens.h"
#include "lib/report/figures.h"
#include "lib/report/selection.h"
#include "lib/report/terminal/bars.h"
#include "lib/report/terminal/drawing.h"
#include "lib/tensor/shape.h"

namespace tensoreval {
namespace {

/// Never wrapped, so that it can be pasted.
void write_fix_line(const std::string& fix, Page& page) {
  if (!fix.empty()) page.line("Try: " + page.paint(fix, Tone::strong));
}

}  // namespace

void write_finding_lines(const Result& result, const Item* item, const Finding& finding,
                         Page& page) {
  page.paragraph(printable(finding.message), Tone::warning);
  write_fix_line(fix_text(result, item, finding), page);
}

void write_item_findings(const Result& result, const Item& item, std::size_t limit, Page& page) {
  std::vector<const Finding*> findings = relevant_findings(item);
  // -v shows every metric, and so the advice on each.
  if (page.is_verbose()) {
    findings.clear();
    for (const Finding& finding : item.findings) findings.push_back(&finding);
  }
  for (std::size_t i = 0; i < findings.size() && limit > 0; ++i) {
    if (i + 1 < findings.size() && !findings[i]->fix.empty() &&
        findings[i]->fix == findings[i + 1]->fix) {
      page.paragraph(printable(findings[i]->message), Tone::warning);
    } else {
      write_finding_lines(result, &item, *findings[i], page);
      --limit;
    }
  }
}

void write_check_lines(const std::vector<Check>& checks, Page& page) {
  const bool is_in_headline = checks.size() == 1 && !checks.front().held;
  if (is_in_headline && !page.is_verbose()) return;
  for (const Check& check : checks) {
    page.paragraph(check.held ? Phrase{"pass  ", Tone::good} : Phrase{"FAIL  ", Tone::bad},
                   check_text(check));
  }
  if (!checks.empty()) page.gap();
}

void write_item_cause(const Result& result, const Cause& cause, Page& page) {
  const Item& item = *cause.item;
  std::vector<Phrase> heading = {{printable(item.name), Tone::strong}};
  if (result.is_checked) heading.push_back(status_of(item));
  const Metric error = error_metric_of(item);
  if (item.metrics.find(error))
    heading.push_back({fmt::format("{} {}", name_of(error), metric_text(error, item.metrics))});
  heading.push_back({description_of(item), Tone::faint});
  page.gap();
  page.phrases(heading);

  const Page::Indent indent(page);
  if (summary_of(cause).empty() || !item.checks.empty()) page.paragraph(outcome_of(item));
  if (cause.is_said_of_the_run) {
    write_fix_line(fix_text(result, cause), page);
  } else {
    write_item_findings(result, item, page.limit(2), page);
  }
  if (!cause.alike.empty()) page.paragraph(alike_text(result, cause));
  for (const std::string& note : item.notes) page.paragraph(printable(note));
}

void write_item_evidence(const Result& result, const Item& item, Page& page) {
  const bool are_values = result.item_kind == ItemKind::description;
  write_check_lines(item.checks, page);
  page.metrics(page.is_verbose() ? item.metrics : key_metrics(item.metrics));
  const std::string tolerance = tolerance_text(item);
  if (!tolerance.empty()) page.paragraph({"tolerance ", Tone::faint}, tolerance);
  if (item.first_mismatch && item.judge == Judge::tolerance &&
      item.metrics.count(Metric::mismatches) > 1) {
    page.paragraph({"first mismatch ", Tone::faint}, shape_text(*item.first_mismatch));
  }
  for (Table& table : detail_tables(item, page.limit(32))) page.table(std::move(table));
  if (item.pictures == nullptr) return;
  if (item.status != Status::pass || page.is_verbose()) {
    draw_chart(token_chart(result, item, bars_that_fit(page)), page);
    draw_error_map(item.pictures->map, page);
  }
  if (are_values || page.is_verbose())
    draw_histogram(histogram_title(result), item.pictures->histogram, page);
}

}  // namespace tensoreval
