#include "tests/support/catch.h"
#include "tests/unit/report/sample_results.h"

namespace tensoreval::testing {
namespace {

/// Ten passes, and then a failure with each of these messages.
Result failing_with(const std::vector<std::string>& messages) {
  Result result = layered_result(10 + static_cast<int>(messages.size()), 10);
  for (std::size_t i = 0; i < messages.size(); ++i)
    result.items[10 + i].findings = {{FindingKind::offset, messages[i]}};
  return result;
}

}  // namespace

TEST_CASE("tables for people lead with the failures, and files for programs keep their order") {
  const Result result = layered_result(6, 4);
  const auto failure_is_first = [](const std::string& text, const std::string& table_start) {
    const std::string table = text.substr(text.find(table_start));
    return table.find("layer5") < table.find("layer0");
  };
  CHECK(failure_is_first(terminal_of(result), "\ntensor "));
  CHECK(failure_is_first(form_of(result, ".md"), "| tensor |"));
  CHECK(page_data_of(form_of(result, ".html"))["failuresFirst"] == Json{4, 5, 0, 1, 2, 3});
  for (const char* extension : {".json", ".csv", ".xml"})
    CHECK_FALSE(failure_is_first(form_of(result, extension), ""));
}

TEST_CASE("each failing tensor shows its finding above the table") {
  const std::vector<std::string> messages = {"One.", "Two.", "Three.", "Four.", "Five.", "Six."};
  const Result result = failing_with(messages);
  const std::string text = terminal_of(result);
  const std::string markdown = form_of(result, ".md");
  for (const std::string& message : messages) {
    CHECK(text.find(message) < text.find("\ntensor "));
    CHECK(markdown.find(message) < markdown.find("| tensor |"));
  }
  CHECK(page_data_of(form_of(result, ".html"))["causes"].size() == messages.size());
}

TEST_CASE("a message that many tensors share is said once") {
  Result result = failing_with(std::vector<std::string>(60, "TEST is GOLDEN plus 1."));
  result.items.back().findings.front().message = "TEST is GOLDEN plus 2.";
  for (const std::string& text : {terminal_of(result), form_of(result, ".md")}) {
    INFO(text);
    CHECK(occurrences(text, "plus 1.") == 1);
    CHECK(contains(text, "plus 2."));
    CHECK(contains(text, "Likewise layer11, layer12 and 56 others."));
  }
}

TEST_CASE("a cause that the whole run has stated is not repeated for each tensor") {
  Result result = failing_with({"TEST is GOLDEN plus 1.5. Without it, rel_l2 is 0.1.",
                                "TEST is GOLDEN plus 1.5 (from 1 to 2). Without it, rel_l2 is 0.2.",
                                "TEST is GOLDEN plus 1. Without it, rel_l2 is 0.3."});
  result.items[10].findings.front().fix = {{"test-zero-point", "1.5"}};
  result.findings = {{FindingKind::offset, "2 tensors have one cause: TEST is GOLDEN plus 1.5."}};
  for (const std::string& text : {terminal_of(result), form_of(result, ".md")}) {
    INFO(text);
    CHECK(occurrences(text, "plus 1.5") == 1);
    CHECK(contains(text, "--only layer10 --test-zero-point 1.5"));
    CHECK(contains(text, "plus 1. Without"));
  }
  const Json causes = page_data_of(form_of(result, ".html"))["causes"];
  CHECK((causes.size() == 1 && causes[0]["row"] == 12));
}

TEST_CASE("tensors are alike whatever error remains, but not if a later finding or a fix differs") {
  Result result = failing_with(std::vector<std::string>(4, "Doubled. Halved, rel_l2 is 0.1."));
  result.items[11].findings.front().message = "Doubled. Halved, rel_l2 is 0.2.";
  result.items[12].findings.push_back({FindingKind::nonfinite, "A NaN."});
  result.items[13].findings.front().fix = {{"test-scale", "0.5"}};
  const Json causes = page_data_of(form_of(result, ".html"))["causes"];
  REQUIRE(causes.size() == 3);
  CHECK(causes[0]["alike"] == "Likewise layer11.");
  CHECK(causes[1]["message"] == "Doubled. Halved, rel_l2 is 0.1. A NaN.");
  CHECK(causes[2]["fix"] == "--only layer13 --test-scale 0.5");
}

TEST_CASE("names that are merely sorted are shown in natural order, and any other order stays") {
  const auto rows_shown = [](const std::vector<std::string>& names) {
    std::vector<Item> items;
    items.reserve(names.size());
    for (const std::string& name : names) items.push_back(compared_item(name, 1e-3));
    const Json data = page_data_of(form_of(diff_result(items), ".html"));
    Json charted;
    for (const Json& bar : data["trend"]["bars"]) charted.push_back(bar["row"]);
    CHECK(charted == data["failuresFirst"]);
    return charted;
  };
  CHECK(rows_shown({"layers.1", "layers.10", "layers.2"}) == Json{0, 2, 1});
  CHECK(rows_shown({"stem", "layers.10", "layers.2"}) == Json{0, 1, 2});
}

TEST_CASE("findings past the limit are counted, and -v shows them") {
  std::vector<std::string> messages(20, "Offset ");
  for (std::size_t i = 0; i < messages.size(); ++i) messages[i] += std::to_string(i);
  CHECK(contains(terminal_of(failing_with(messages)), "and the findings of 8 more"));
  CHECK(contains(terminal_of(failing_with(messages), {.verbosity = 1}), "Offset 19"));
}

TEST_CASE("people get advice on the normalized metrics only when a gate names one") {
  for (const int layers : {1, 3}) {
    Result result = layered_result(layers, layers);
    result.items[0].findings = {
        {FindingKind::negative_golden, "They divide by little.", {}, {{"normalize", "abs"}}}};
    for (const char* extension : {".md", ".html", ".xml"}) {
      const std::string text = terminal_of(result) + form_of(result, extension);
      CHECK_FALSE((contains(text, "divide by") || contains(text, "negative_golden")));
    }
    CHECK(contains(form_of(result, ".json"), "negative_golden"));
    CHECK(contains(form_of(result, ".csv"), "negative_golden"));
    CHECK(contains(terminal_of(result, {.verbosity = 1}), "divide by"));
    result.items[0].checks = {{{Metric::normalized_l2, false, 1}, 0.5, true}};
    CHECK(contains(terminal_of(result), "divide by"));
  }
}

TEST_CASE("prose wraps between words at 80 columns, but a fix and the line of -q stay whole") {
  std::string message;
  for (int i = 0; i < 40; ++i) message += "word ";
  Result result = failing_with({message + "end."});
  Item& item = result.items.back();
  item.name = "model.language_model.layers.10.self_attn.q_proj.weight.absmax";
  item.findings.front().fix = {{"test-permute", "0,3,1,2"}};
  const std::string fix = "  Try: --only " + item.name + " --test-permute 0,3,1,2";
  const std::string text = terminal_of(result);
  CHECK(occurrences(text, "word") == 40);
  CHECK(contains(text, fix + '\n'));
  for (const std::string& line : lines_of(text)) CHECK((line.size() <= 80 || line == fix));
  for (const std::string& line : lines_of(terminal_of(result, {.width = 200})))
    CHECK((line.size() <= 80 || !contains(line, "word")));
  CHECK(lines_of(terminal_of(result, {.verbosity = -1})).size() == 1);
  CHECK(wrapped("give --dtype f16", 13) == std::vector<std::string>{"give", "--dtype f16"});
}

}  // namespace tensoreval::testing
