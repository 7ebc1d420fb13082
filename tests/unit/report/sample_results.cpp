#include "tests/unit/report/sample_results.h"

#include <random>
#include <sstream>

#include "lib/result/pictures.h"

namespace tensoreval::testing {

const std::vector<std::string>& hostile_names() {
  static const std::vector<std::string> kNames = {
      "</script><img src=x onerror=alert(1)>",
      "\"><img src=x>]]><!--&amp;",
      "=HYPERLINK(\"x\"),1",
      " +1;@SUM(A1)",
      "\x1b[2J\x1b]0;title\x07\xc2\x9b",
      "a\nforged: PASSED\r\nb",
      "a|b`c`\n```\n# [link](x) ![i](x) **bold** @team",
      "\xff\xc0\xaf\xed\xa0\x80\xe2\x82",
      std::string("gpj.") + "\xe2\x80" + "\xae" + "exe\xef\xbf\xbe",
      std::string("nul\0byte", 8),
      "{} {0} %s%n 'quoted' $(date)",
      "",
  };
  return kNames;
}

Item compared_item(std::string name, double error, int map_side) {
  using enum Metric;
  const bool fails = error >= 0.1;
  Item item = {.name = std::move(name),
               .status = fails ? Status::fail : Status::pass,
               .fails_run = fails,
               .shape = {1, 3, 8, 8},
               .dtype = "f32"};
  item.metrics = {{elements, 192},
                  {mismatches, fails ? 12 : 0},
                  {mismatch_percent, fails ? 6.25 : 0.0},
                  {atol, 1e-5},
                  {rtol, 1e-3},
                  {max_abs, 2 * error},
                  {rel_l2, error},
                  {normalized_l2, error / 4},
                  {normalized_max_diff, error / 2}};
  if (!fails) return item;

  item.worst = {{{0, 2, 7, 7}, static_cast<double>(0.1F), 1.0}};
  Pictures pictures = {
      {map_side, map_side, std::vector<float>(static_cast<std::size_t>(map_side) * map_side),
       "axis 2", "axis 3"},
      {{0, 0.25, 0.5}, {180, 12}}};
  std::minstd_rand random(item.name.size());
  for (float& cell : pictures.map.cells) cell = static_cast<float>(random() % 1000) / 1000;
  item.pictures = std::make_shared<const Pictures>(std::move(pictures));
  return item;
}

Finding layout_finding() {
  return {FindingKind::permuted,
          "TEST is GOLDEN in NHWC order.",
          {{"axes", Shape{0, 3, 1, 2}}, {"rel_l2", Number(0.003)}},
          {{"test-permute", "0,3,1,2"}}};
}

Result diff_result(std::vector<Item> items) {
  Result result = {.command = "diff",
                   .item_kind = ItemKind::difference,
                   .is_checked = true,
                   .pass = true,
                   .device = "cpu",
                   .operands = {{"GOLDEN", "a.npz"}, {"TEST", "b.npz"}},
                   .is_set = items.size() > 1,
                   .has_names = items.size() > 1};
  result.items = std::move(items);
  for (const Item& item : result.items) {
    if (item.fails_run) result.pass = false;
  }
  result.metrics = {{Metric::tensors, result.items.size()}};
  return result;
}

Result layered_result(int count, int first_failure, int map_side) {
  std::vector<Item> items;
  const Item failing = compared_item("", 1.41, map_side);
  for (int i = 0; i < count; ++i) {
    items.push_back(i < first_failure ? compared_item("", 1e-3) : failing);
    items.back().name = "layer" + std::to_string(i);
    if (i == first_failure) items.back().findings = {layout_finding()};
  }
  return diff_result(std::move(items));
}

Result accuracy_result(const std::vector<std::string>& class_names) {
  using enum Metric;
  Result result = {.command = "accuracy",
                   .device = "cpu",
                   .operands = {{"SCORES", "s.npy"}, {"LABELS", "l.txt"}},
                   .top_k = 1};
  result.metrics = {
      {accuracy, 75.0}, {rows, 2000}, {correct, 1500}, {ci95_low, 73.06}, {ci95_high, 76.85}};
  for (const std::string& name : class_names) {
    const auto index = static_cast<std::int64_t>(result.classes.size());
    result.classes.push_back({index, name, {{accuracy, 100.0 / (index + 1)}, {rows, 10}}});
  }
  if (!class_names.empty())
    result.confusions = {{0, 1, class_names.front(), class_names.back(), 7}};
  return result;
}

std::vector<Result> results_naming(const std::string& name) {
  Item named = compared_item(name, 1.41);
  named.notes = {"near " + name};
  named.findings = {layout_finding()};
  named.findings.front().message += name;
  named.findings.front().fix.emplace_back("only", name);
  std::vector<Result> results = {diff_result({named, compared_item("other", 1e-3)}),
                                 diff_result({named}), accuracy_result({name, name})};
  for (Result& result : results) {
    result.operands.front().second = name;
    result.assumed = {name};
    result.skipped = {name};
  }
  return results;
}

std::string form_of(const Result& result, const std::string& extension) {
  StringSink sink;
  report_form("report" + extension).write(result, sink);
  return sink.text();
}

Json page_data_of(const std::string& html) {
  const std::string opening = R"(type="application/json">)";
  const std::size_t start = html.find(opening) + opening.size();
  return Json::parse(html.substr(start, html.find("</script", start) - start));
}

std::string terminal_of(const Result& result, const TerminalStyle& style) {
  StringSink sink;
  write_terminal(result, style, sink);
  return sink.text();
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + part.size()))
    ++count;
  return count;
}

}  // namespace tensoreval::testing
