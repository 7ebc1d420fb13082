// JUnit XML: a test case for each item, and for each check of the whole run.
#include <fmt/core.h>

#include <algorithm>

#include "lib/report/figures.h"
#include "lib/report/forms.h"
#include "lib/report/selection.h"
#include "lib/report/terminal/item.h"

namespace tensoreval {
namespace {

/// CI servers refuse very large reports, so later failures have only their message.
constexpr int kDetailedFailures = 500;

enum class Outcome : std::uint8_t { passed, failed, skipped };

struct Case {
  std::string name;
  Outcome outcome = Outcome::passed;
  std::string message;
  const Item* item = nullptr;
};

Case item_case(const Result& result, const Item& item) {
  // Servers tell cases apart by name, and some refuse an empty one.
  Case entry = {item.name.empty() ? "(unnamed)" : printable(item.name), Outcome::passed, "", &item};
  if (item.fails_run) {
    entry.outcome = Outcome::failed;
    entry.message = outcome_of(item);
    const std::vector<const Finding*> findings = relevant_findings(item);
    if (!findings.empty()) entry.message += ". " + printable(findings.front()->message);
  } else if (item.status != Status::pass || !result.is_checked) {
    entry.outcome = Outcome::skipped;
    entry.message = (result.is_checked ? "allowed: " : "not checked: ") + outcome_of(item);
  }
  return entry;
}

std::vector<Case> cases_of(const Result& result) {
  std::vector<Case> cases;
  cases.reserve(result.checks.size() + result.items.size());
  for (const Check& check : result.checks) {
    const Gate& gate = check.gate;
    cases.push_back({fmt::format("--{} {}={}", gate.is_minimum ? "min" : "max",
                                 name_of(gate.metric), gate.bound.text()),
                     check.held ? Outcome::passed : Outcome::failed, check_text(check)});
  }
  for (const Item& item : result.items) cases.push_back(item_case(result, item));

  const bool shows_failure = std::any_of(cases.begin(), cases.end(), [](const Case& entry) {
    return entry.outcome == Outcome::failed;
  });
  if (cases.empty() || (result.has_failed() && !shows_failure)) {
    const Outcome verdict = result.pass ? Outcome::passed : Outcome::failed;
    cases.push_back(
        {result.command, result.is_checked ? verdict : Outcome::skipped, headline_of(result)});
  }
  return cases;
}

std::string details_of(const Result& result, const Item& item) {
  StringSink text;
  Page page({}, text);
  write_item_cause(result, {&item}, page);
  const Page::Indent indent(page);
  write_item_evidence(result, item, page);
  return text.text();
}

std::string counts_of(const std::vector<Case>& cases) {
  const auto count = [&](Outcome outcome) {
    return std::count_if(cases.begin(), cases.end(),
                         [&](const Case& entry) { return entry.outcome == outcome; });
  };
  return fmt::format(R"(tests="{}" failures="{}" errors="0" skipped="{}" time="0")", cases.size(),
                     count(Outcome::failed), count(Outcome::skipped));
}

void write_cases(const Result& result, const std::vector<Case>& cases, Sink& out) {
  int details_left = kDetailedFailures;
  for (const Case& entry : cases) {
    out.write(fmt::format(R"(    <testcase classname="tensoreval.{}" name="{}" time="0")",
                          result.command, xml_escaped(entry.name)));
    if (entry.outcome == Outcome::passed) {
      out.write("/>\n");
    } else if (entry.outcome == Outcome::skipped) {
      out.write(fmt::format("><skipped message=\"{}\"/></testcase>\n", xml_escaped(entry.message)));
    } else {
      const bool is_detailed = entry.item != nullptr && details_left-- > 0;
      out.write(
          fmt::format("><failure type=\"{}\" message=\"{}\">{}</failure></testcase>\n",
                      name_of(entry.item != nullptr ? entry.item->status : Status::fail),
                      xml_escaped(entry.message),
                      xml_escaped(is_detailed ? details_of(result, *entry.item) : entry.message)));
    }
  }
}

}  // namespace

void write_junit_report(const Result& result, Sink& out) {
  const std::vector<Case> cases = cases_of(result);
  out.write("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"tensoreval\">\n");
  out.write(fmt::format("  <testsuite name=\"{}\" {}>\n", xml_escaped(title_of(result)),
                        counts_of(cases)));
  write_cases(result, cases, out);
  out.write(fmt::format("    <system-out>{}</system-out>\n  </testsuite>\n</testsuites>\n",
                        xml_escaped(plain_report(result))));
}

}  // namespace tensoreval
