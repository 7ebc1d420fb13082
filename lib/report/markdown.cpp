// GitHub- and GitLab-flavoured Markdown, for a comment or a job summary.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "lib/base/parse.h"
#include "lib/report/causes.h"
#include "lib/report/charts/tokens.h"
#include "lib/report/charts/trend.h"
#include "lib/report/figures.h"
#include "lib/report/forms.h"
#include "lib/report/selection.h"
#include "lib/report/terminal/bars.h"
#include "lib/report/terminal/drawing.h"

namespace tensoreval {
namespace {

constexpr std::size_t kBudgetBytes = 59'000;
constexpr std::size_t kTableRows = 40;
constexpr std::size_t kListEntries = 10;
constexpr std::size_t kDetailedItems = 10;
constexpr std::size_t kCauses = 12;
constexpr int kCellColumns = 100;
constexpr int kSentenceColumns = 600;

/// Whether the character at `i` could start an @mention, issue link, URL or emoji. Backslash
/// escapes do not prevent those.
bool starts_reference(std::string_view text, std::size_t i) {
  const bool precedes_word = i + 1 < text.size() && text[i + 1] != ' ';
  if (text[i] == '.') return i >= 3 && lower_case(text.substr(i - 3, 3)) == "www";
  return precedes_word && (text[i] == '@' || text[i] == '#' || text[i] == ':');
}

/// Printable text that renders as itself.
std::string escaped(std::string_view whole, int columns = kSentenceColumns) {
  constexpr std::string_view kSpecial = "\\`*_[]|~$#!";
  constexpr std::string_view kWordJoiner = "&#8288;";
  const std::string text = xml_escaped(shortened(whole, columns));
  const auto is_word_at = [&](std::size_t i) {
    return i < text.size() && std::isalnum(static_cast<unsigned char>(text[i])) != 0;
  };
  std::string markdown;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_inert = text[i] == '_' && is_word_at(i - 1) && is_word_at(i + 1);
    if (kSpecial.find(text[i]) != std::string_view::npos && !is_inert) markdown += '\\';
    markdown += text[i];
    if (starts_reference(text, i)) markdown += kWordJoiner;
  }
  return markdown;
}

/// Whether the text can neither end a code span nor be taken for markup by a lax renderer.
bool suits_code_span(std::string_view text) {
  return !trim(text).empty() && text.find_first_of("`|<>\\(@") == std::string_view::npos;
}

std::string code(std::string_view text, int columns = kCellColumns) {
  return suits_code_span(text) ? '`' + shortened(text, columns) + '`' : escaped(text, columns);
}

std::string table_line(const std::vector<std::string>& cells) {
  return "| " + join(cells, " | ") + " |\n";
}

std::string table_block(const Table& table) {
  std::vector<std::string> titles;
  std::vector<std::string> rules;
  for (const Column& column : table.columns) {
    titles.push_back(column.title);
    rules.emplace_back(column.is_numeric ? "--:" : ":--");
  }
  std::string block = table.title.empty() ? "" : fmt::format("**{}**\n\n", table.title);
  block += table_line(titles) + table_line(rules);
  for (const std::vector<Phrase>& row : table.rows) {
    std::vector<std::string> cells;
    for (const Phrase& cell : row) {
      const bool is_code =
          (cells.empty() && !table.columns.front().is_numeric) || cell.text.starts_with('[');
      const std::string text = is_code ? code(cell.text) : escaped(cell.text, kCellColumns);
      cells.push_back(cell.tone == Tone::bad ? "**" + text + "**" : text);
    }
    block += table_line(cells);
  }
  if (table.omitted > 0) block += fmt::format("\nAnd {} more.\n", count_text(table.omitted));
  return block + '\n';
}

std::string metrics_block(const Metrics& metrics) {
  if (metrics.empty()) return "";
  Table table = {"", {}, {{}}};
  for (const auto& [metric, value] : metrics) {
    table.columns.push_back({std::string(name_of(metric)), true});
    table.rows.front().push_back({metric_text(metric, value)});
  }
  return table_block(table);
}

std::string checks_block(const std::vector<Check>& checks) {
  std::string block;
  for (const Check& check : checks)
    block +=
        fmt::format("- {}: {}\n", check.held ? "pass" : "**FAIL**", escaped(check_text(check)));
  return block.empty() ? block : block + '\n';
}

std::string finding_block(const Result& result, const Item* item, const Finding& finding) {
  const std::string fix = fix_text(result, item, finding);
  return fmt::format("> **{}:** {}\n{}\n", escaped(name_of(finding.kind)),
                     escaped(printable(finding.message)),
                     fix.empty() ? "" : fmt::format(">\n> Try: {}\n", code(fix, kSentenceColumns)));
}

std::string outcome_block(const Item& item) {
  return fmt::format("**{}** {}: {}\n\n", status_of(item).text, code(printable(item.name)),
                     escaped(outcome_of(item)));
}

std::string cause_block(const Result& result, const Cause& cause) {
  const Item& item = *cause.item;
  std::string block = is_lone(result) ? "" : outcome_block(item);
  if (cause.is_said_of_the_run) {
    const std::string fix = fix_text(result, cause);
    return fix.empty() ? block : fmt::format("{}Try: {}\n\n", block, code(fix, kSentenceColumns));
  }
  for (const Finding* finding : relevant_findings(item))
    block += finding_block(result, &item, *finding);
  return cause.alike.empty() ? block : block + escaped(alike_text(result, cause)) + "\n\n";
}

/// What `draw` puts on a plain page, in a block that keeps its spacing.
template <class Draw>
std::string drawing_block(const Draw& draw) {
  StringSink text;
  Page page({}, text);
  draw(page);
  // A name under a chart must not close the block, or be taken for markup by a lax renderer.
  const std::string drawing = replaced(text.text(), {{'`', "'"}, {'<', "?"}});
  return drawing.empty() ? "" : "```text\n" + drawing + "```\n\n";
}

std::string evidence_block(const Result& result, const Item& item) {
  // An image's only check is its threshold, which cause_block() has already shown.
  std::string block = result.item_kind == ItemKind::image ? "" : checks_block(item.checks);
  block += metrics_block(key_metrics(item.metrics));
  const std::string tolerance = tolerance_text(item);
  if (!tolerance.empty()) block += fmt::format("Tolerance: {}\n\n", escaped(tolerance));
  for (const Table& table : detail_tables(item, kTableRows)) block += table_block(table);
  if (item.pictures == nullptr) return block;
  return block + drawing_block([&](Page& page) {
           if (item.fails_run) {
             draw_chart(token_chart(result, item, bars_that_fit(page)), page);
             draw_error_map(item.pictures->map, page);
           }
           if (result.item_kind == ItemKind::description)
             draw_histogram(histogram_title(result), item.pictures->histogram, page);
         });
}

std::string list_block(std::string_view label, const std::vector<std::string>& entries) {
  std::string block;
  for (std::size_t i = 0; i < std::min(entries.size(), kListEntries); ++i) {
    block += fmt::format("- {}: {}\n", label, escaped(printable(entries[i])));
  }
  if (entries.size() > kListEntries)
    block += fmt::format("- {}: {} more\n", label, count_text(entries.size() - kListEntries));
  return block.empty() ? block : block + '\n';
}

void add_set_blocks(const Result& result, std::vector<std::string>& blocks) {
  const bool is_folded = result.items.size() > kTableRows;
  blocks.push_back(table_block(item_table(
      result, is_folded ? most_notable_items(result, kTableRows) : failures_first(result))));
  if (const std::optional<Trend> trend = result.is_trace ? Trend::of(result) : std::nullopt) {
    blocks.push_back(
        drawing_block([&](Page& page) { draw_chart(trend->chart(bars_that_fit(page)), page); }));
  }
  for (const Item* item : most_notable_items(result, kDetailedItems)) {
    if (!item->fails_run || follows(*item) || (item->worst.empty() && item->checks.empty()))
      continue;
    const std::string name = shortened(printable(item->name), kCellColumns);
    blocks.push_back(
        fmt::format("<details><summary><code>{}</code></summary>\n\n{}{}</details>\n\n",
                    suits_code_span(name) ? xml_escaped(name) : "details", outcome_block(*item),
                    evidence_block(result, *item)));
  }
}

/// The most important first.
std::vector<std::string> blocks_of(const Result& result) {
  std::vector<std::string> blocks = {
      fmt::format("### {}: {}\n\n", verdict_of(result).text, escaped(headline_of(result))),
      fmt::format("{}\n\n", code(title_of(result), kSentenceColumns))};
  for (const Finding& finding : result.findings) {
    if (!is_told_by_headline(finding)) blocks.push_back(finding_block(result, nullptr, finding));
  }
  const std::vector<Cause> causes = causes_of(result);
  for (std::size_t i = 0; i < std::min(causes.size(), kCauses); ++i)
    blocks.push_back(cause_block(result, causes[i]));
  if (causes.size() > kCauses) {
    blocks.push_back(fmt::format("The JSON report has {}.\n\n",
                                 counted(causes.size() - kCauses, "more finding")));
  }
  // The totals of one tensor would repeat its own statistics.
  if (!is_lone(result) || result.item_kind != ItemKind::description) {
    blocks.push_back(checks_block(result.checks) + metrics_block(key_metrics(result.metrics)));
  }
  if (is_lone(result)) {
    blocks.push_back(evidence_block(result, result.items.front()));
  } else if (!result.items.empty()) {
    add_set_blocks(result, blocks);
  }
  for (const Table& table : summary_tables(result, kTableRows))
    blocks.push_back(table_block(table));
  blocks.push_back(list_block("Note", grouped_notes(result, nullptr)));
  blocks.push_back(list_block("Assumed", result.assumed));
  blocks.push_back(list_block("Skipped", result.skipped));
  return blocks;
}

}  // namespace

void write_markdown_report(const Result& result, Sink& out) {
  std::size_t room = kBudgetBytes;
  bool is_complete = true;
  for (const std::string& block : blocks_of(result)) {
    if (block.size() > room) {
      is_complete = false;
      continue;
    }
    out.write(block);
    room -= block.size();
  }
  if (!is_complete)
    out.write("Parts were left out to fit a comment; the JSON report has them all.\n");
}

}  // namespace tensoreval
