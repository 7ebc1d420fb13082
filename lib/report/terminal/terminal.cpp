// The report on standard output: the verdict, the cause, the overview, and then the evidence.
#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "lib/base/parse.h"
#include "lib/report/charts/trend.h"
#include "lib/report/selection.h"
#include "lib/report/terminal/bars.h"
#include "lib/report/terminal/item.h"

namespace tensoreval {
namespace {

constexpr std::size_t kScreenLines = 24;
constexpr std::size_t kUnfoldedItems = 24;
constexpr std::size_t kFoldedFailures = 12;
constexpr std::size_t kFoldedPasses = 4;
constexpr std::size_t kCautions = 4;
constexpr std::size_t kNeighbours = 3;

Phrase verdict_label(const Result& result) {
  if (result.item_kind == ItemKind::written) return {};
  const Phrase verdict = verdict_of(result);
  return {verdict.text + "  ", verdict.tone};
}

void write_verdict(const Result& result, Page& page) {
  const Phrase label = verdict_label(result);
  if (page.style().verbosity >= 0) return page.paragraph(label, headline_of(result), Tone::strong);
  // Under -q it is one line however long, for scripts and logs.
  page.line(page.paint(label.text, label.tone) + page.paint(headline_of(result), Tone::strong));
}

void write_operands(const Result& result, Page& page) {
  if (result.item_kind == ItemKind::written || result.operands.empty()) return;
  std::string text = operands_text(result);
  if (is_lone(result)) text += ", " + description_of(result.items.front());
  page.paragraph({std::string(verdict_label(result).text.size(), ' ')}, text, Tone::faint);
}

void write_run_summary(const Result& result, Page& page) {
  const Page::Indent indent(page);
  page.gap();
  for (const Finding& finding : result.findings) {
    if (!is_told_by_headline(finding)) write_finding_lines(result, nullptr, finding, page);
  }
  page.gap();
  write_check_lines(result.checks, page);
  if (!is_lone(result))
    page.metrics(page.is_verbose() ? result.metrics : key_metrics(result.metrics));
}

void write_lone_item(const Result& result, Page& page) {
  const Item& item = result.items.front();
  const Page::Indent indent(page);
  write_item_findings(result, item, item.findings.size(), page);
  page.gap();
  write_item_evidence(result, item, page);
}

void add_trend_column(const Trend& trend, const std::vector<const Item*>& items, bool unicode,
                      Table& table) {
  constexpr int kBarColumns = 16;
  const std::vector<Tick> ticks = trend.scale().ticks();
  const std::string& high = ticks.back().label;
  const std::string title =
      fmt::format("{:.<{}} {}", ticks.front().label + ' ', kBarColumns - high.size() - 1, high);
  const std::size_t place = table.columns.size() - (table.columns.back().is_numeric ? 0 : 1);
  table.columns.insert(table.columns.begin() + place, {title, false, Need::bar});
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Bar bar = trend.bar_of(*items[i]);
    table.rows[i].insert(table.rows[i].begin() + place,
                         {bar_text(bar.share, kBarColumns, unicode, bar.limit),
                          bar.tone == Tone::plain ? Tone::faint : bar.tone});
  }
}

/// A trace keeps its order, since a layer's error means little without the one before it.
std::vector<const Item*> unfolded_items(const Result& result) {
  return result.is_trace ? items_in_order(result) : failures_first(result);
}

/// The first failures, and the passes that came nearest to failing. Of a trace that fails, the
/// layers around the culprit.
std::vector<const Item*> folded_items(const Result& result) {
  if (const Item* culprit = culprit_of(result); culprit != nullptr && result.is_trace) {
    const std::span items(result.items);
    const std::size_t first =
        std::max<std::size_t>(culprit - items.data(), kNeighbours) - kNeighbours;
    std::vector<const Item*> near;
    for (const Item& item : items.subspan(first)) {
      if (&item - culprit <= static_cast<std::ptrdiff_t>(kNeighbours)) near.push_back(&item);
    }
    return near;
  }
  const std::size_t failures = failure_count(result);
  if (failures > kFoldedFailures) return most_notable_items(result, kFoldedFailures);
  return most_notable_items(result, result.is_checked ? failures + kFoldedPasses : kFoldedFailures);
}

void write_folded_count(const Result& result, const std::vector<const Item*>& shown, Page& page) {
  std::size_t failing = failure_count(result);
  for (const Item* item : shown) failing -= item->fails_run ? 1 : 0;
  std::string text = "and " + count_text(result.items.size() - shown.size()) + " more";
  if (failing > 0) {
    text += fmt::format(", {} {}", count_text(failing),
                        result.is_trace ? "failing after it" : "failing");
  } else if (result.is_checked) {
    text += ", none failing";
  }
  page.line(page.paint(text + " (-v shows all)", Tone::faint));
}

void write_overview(const Result& result, Page& page) {
  const bool is_folded = result.items.size() > page.limit(kUnfoldedItems);
  const std::vector<const Item*> items = is_folded ? folded_items(result) : unfolded_items(result);
  const std::optional<Trend> trend = Trend::of(result);
  Table table = item_table(result, items);
  table.omitted = 0;
  if (trend && !is_folded && !result.is_trace)
    add_trend_column(*trend, items, page.style().unicode, table);
  page.table(std::move(table));
  if (is_folded) write_folded_count(result, items, page);
  if (trend && (is_folded || result.is_trace)) draw_chart(trend->chart(bars_that_fit(page)), page);
}

void write_every_item(const Result& result, Page& page) {
  for (const Item* item : failures_first(result)) {
    // The table already holds all there is to say of such an image.
    if (result.item_kind == ItemKind::image && item->pictures == nullptr && item->notes.empty() &&
        item->findings.empty())
      continue;
    write_item_cause(result, {item}, page);
    const Page::Indent indent(page);
    write_item_evidence(result, *item, page);
  }
}

void write_named_evidence(const Result& result, const Item& item, Page& page) {
  if (item.metrics.empty()) return;
  page.gap();
  page.paragraph(fmt::format("In {} {}:", item_noun(result), printable(item.name)), Tone::strong);
  const Page::Indent indent(page);
  write_item_evidence(result, item, page);
}

/// Details that the table cannot show: per-image statistics, or everything about a set's only
/// tensor.
void write_details_of_values(const Result& result, const Item* culprit, Page& page) {
  constexpr std::size_t kDetailedItems = 8;
  std::size_t detailed = 0;
  for (const Item& item : result.items) {
    if (&item == culprit || (item.images.empty() && result.items.size() > 1)) continue;
    if (++detailed <= kDetailedItems) write_named_evidence(result, item, page);
  }
  if (detailed <= kDetailedItems) return;
  page.gap();
  const std::string rest = count_text(static_cast<std::int64_t>(detailed - kDetailedItems));
  page.line(page.paint("and the images of " + rest + " more (-v shows all)", Tone::faint));
}

void write_causes(const Result& result, std::span<const Cause> causes, std::size_t limit,
                  Page& page) {
  std::int64_t untold = 0;
  for (std::size_t i = 0; i < causes.size(); ++i) {
    const Item& item = *causes[i].item;
    const bool is_told_by_table = result.item_kind == ItemKind::image &&
                                  item.status == Status::fail && item.notes.empty() &&
                                  item.findings.empty();
    if (i >= limit) {
      untold += 1 + std::ssize(causes[i].alike);
    } else if (!is_told_by_table) {
      write_item_cause(result, causes[i], page);
    }
  }
  if (untold == 0) return;
  page.gap();
  page.line(page.paint(
      fmt::format("and the findings of {} more (-v shows all)", count_text(untold)), Tone::faint));
}

void write_set(const Result& result, Page& page) {
  const Item* culprit = culprit_of(result);
  const std::vector<Cause> causes = causes_of(result);
  const auto cautions = std::find_if(causes.begin(), causes.end(),
                                     [](const Cause& cause) { return !cause.item->fails_run; });
  write_causes(result, {causes.begin(), cautions}, page.limit(kFoldedFailures), page);
  if (result.items.size() > 1 || result.is_set) write_overview(result, page);
  if (page.is_verbose()) {
    if (result.item_kind != ItemKind::written) write_every_item(result, page);
    return;
  }
  write_causes(result, {cautions, causes.end()}, kCautions, page);
  if (culprit != nullptr) write_named_evidence(result, *culprit, page);
  if (result.item_kind == ItemKind::description) write_details_of_values(result, culprit, page);
}

void write_remarks(const Result& result, Page& page) {
  page.gap();
  if (is_lone(result)) {
    page.list("Note", result.items.front().notes);
  } else if (!page.is_verbose()) {
    page.list("Note", grouped_notes(result, culprit_of(result)));
  }
  page.list("Assumed", result.assumed);
  page.list("Skipped", result.skipped);
  if (result.device != "cpu" && !result.device.empty()) page.list("Device", {result.device});
}

/// Repeats the verdict after a long report. On a terminal, where the top has scrolled away, it also
/// repeats the main finding.
void write_reprise(const Result& result, Page& page) {
  page.gap();
  write_verdict(result, page);
  const Item* culprit = culprit_of(result);
  const bool is_on_terminal = page.style().colour || page.style().unicode;
  if (!is_on_terminal || culprit == nullptr || culprit->findings.empty()) return;
  const Page::Indent indent(page);
  write_item_findings(result, *culprit, 1, page);
}

}  // namespace

void write_terminal(const Result& result, const TerminalStyle& style, Sink& out) {
  Page page(style, out);
  write_verdict(result, page);
  if (style.verbosity < 0) return;
  write_operands(result, page);
  write_run_summary(result, page);
  if (is_lone(result)) {
    write_lone_item(result, page);
  } else if (!result.items.empty()) {
    write_set(result, page);
  }
  for (Table& table : summary_tables(result, page.limit(20))) page.table(std::move(table));
  write_remarks(result, page);
  if (page.lines_written() > kScreenLines && result.is_checked) write_reprise(result, page);
}

std::string plain_report(const Result& result) {
  StringSink text;
  write_terminal(result, {}, text);
  return text.text();
}

}  // namespace tensoreval
