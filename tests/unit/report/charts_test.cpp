#include <cmath>

#include "lib/report/charts/histogram.h"
#include "lib/report/charts/limits.h"
#include "lib/report/charts/tokens.h"
#include "lib/report/charts/trend.h"
#include "tests/support/catch.h"
#include "tests/unit/report/sample_results.h"

namespace tensoreval::testing {
namespace {

std::vector<std::string> labels_of(const std::vector<Tick>& ticks) {
  std::vector<std::string> labels;
  labels.reserve(ticks.size());
  for (const Tick& tick : ticks) labels.push_back(tick.label);
  return labels;
}

/// Three layers beside a baseline of 0.01, with a limit of 10 times that. The last one fails, in
/// the last two of its four tokens.
Result trace_with_baseline(const std::string& first_name = "layer0") {
  Result result = layered_result(3, 2);
  result.is_trace = true;
  result.items[0].name = first_name;
  for (Item& item : result.items) {
    const float error = item.fails_run ? 1 : 0.01F;
    item.shape = {1, 4, 48};
    item.judge = Judge::baseline;
    item.metrics.set(Metric::row_l2, double{error});
    item.metrics.set(Metric::error_ratio, error / 0.01);
    item.checks = {{{Metric::error_ratio, false, 10}, error / 0.01, !item.fails_run}};
    item.pictures =
        std::make_shared<const Pictures>(Pictures{.profile = {1, 4, {0.01F, 0.01F, error, error}}});
  }
  return result;
}

}  // namespace

TEST_CASE("a scale has round ticks that cover its values") {
  using Labels = std::vector<std::string>;
  CHECK(labels_of(Scale::logarithmic({0.002, 0, 0.3, HUGE_VAL}).ticks()) ==
        Labels{"0.001", "0.01", "0.1", "1"});
  CHECK(labels_of(Scale::decibels({27, 44}).ticks()) ==
        Labels{"25 dB", "30 dB", "35 dB", "40 dB", "45 dB"});
  CHECK(labels_of(Scale::counts(2300).ticks()) ==
        Labels{"0", "500", "1,000", "1,500", "2,000", "2,500"});
  CHECK(labels_of(Scale::logarithmic_counts(700).ticks()) ==
        Labels{"0", "1", "10", "100", "1,000"});
  CHECK(Scale::logarithmic({1e-300, 1e300}).ticks().size() <= 6);
  CHECK(Scale::logarithmic({0.002, 0.3}).share_of(0.1) == Approx(2.0 / 3));
}

TEST_CASE("the limit's line is the gate, or else the tolerance at GOLDEN's RMS") {
  Item item = compared_item("a", 0.5);
  item.metrics.set(Metric::rmse, 0.005);
  // GOLDEN's RMS is 0.01, so atol 1e-5 adds 0.001 to rtol.
  CHECK(limit_of(item, Metric::rel_l2).value_or(0) == Approx(0.002));
  item.checks = {{{Metric::cosine, true, 0.9}, 0.5, false}};
  CHECK_FALSE(limit_of(item, Metric::rel_l2));
  item.checks.push_back({{Metric::rel_l2, false, 0.25}, 0.5, false});
  CHECK(limit_of(item, Metric::rel_l2) == 0.25);
}

TEST_CASE("a histogram marks the tolerance between its bins") {
  Item item = compared_item("a", 0.5);
  item.metrics.set(Metric::rmse, 0.5);
  item.metrics.set(Metric::atol, 0.25);
  item.metrics.set(Metric::rtol, 0.0);
  const Chart chart = histogram_chart(diff_result({item}), item, 8);
  CHECK(chart.upright_limit == 0.5);
  CHECK(labels_of(chart.marks) == std::vector<std::string>{"0", "0.25", "0.5"});
  // Inside the first bin, the line would have the equal elements on its failing side.
  item.metrics.set(Metric::atol, 1e-5);
  CHECK_FALSE(histogram_chart(diff_result({item}), item, 8).upright_limit);
}

TEST_CASE("a trace is drawn by layer beside its baseline and its limit") {
  const Result result = trace_with_baseline();
  const Json trend = page_data_of(form_of(result, ".html"))["trend"];
  CHECK(trend["levels"] == Json::parse(R"([[0,"0.001"], [333,"0.01"], [667,"0.1"], [1000,"1"]])"));
  const Json& bar = trend["bars"][2];
  CHECK(Json{bar["at"], bar["baseline"], bar["limit"], bar["tone"]} == Json{1000, 333, 667, "bad"});
  for (const std::string& text : {terminal_of(result), form_of(result, ".md")}) {
    INFO(text);
    CHECK(contains(text, "- limit   o baseline"));
    CHECK(contains(text, "ooo ooo ooo"));
  }
}

TEST_CASE("a trace is drawn by token") {
  Result result = trace_with_baseline();
  const Chart chart = token_chart(result, result.items[2], 64);
  std::vector<Tone> tones;
  tones.reserve(chart.bars.size());
  for (const Bar& bar : chart.bars) tones.push_back(bar.tone);
  CHECK(tones == std::vector{Tone::plain, Tone::plain, Tone::bad, Tone::bad});
  CHECK(token_chart(result, result.items[2], 1).bars.at(0).share == 1);
  CHECK(contains(terminal_of(result), "Error by token or row (axis 1"));

  const std::optional<Trend> trend = Trend::of(result);
  const ErrorMap map =
      trend ? token_heat_map(result, trend->chart(8), trend->scale()).map : ErrorMap();
  REQUIRE(Shape{map.rows, map.columns} == Shape{4, 3});
  CHECK((map.cells[1 * 3 + 2] == Approx(1.0 / 3) && map.cells[2 * 3 + 2] == 1));
  result.is_trace = false;
  CHECK(token_chart(result, result.items[2], 64).bars.empty());
}

TEST_CASE("names under a chart stay text") {
  const Result harmless = trace_with_baseline();
  for (const std::string& name : hostile_names()) {
    const Result result = trace_with_baseline(name);
    INFO(printable(name));
    const std::string text = replaced(terminal_of(result), {{'\n', " "}});
    CHECK((printable(text) == text));
    for (const char* extension : {".md", ".html", ".xml"}) {
      CHECK(occurrences(form_of(result, extension), "<") ==
            occurrences(form_of(harmless, extension), "<"));
    }
    CHECK(occurrences(form_of(result, ".md"), "```") ==
          occurrences(form_of(harmless, ".md"), "```"));
  }
}

}  // namespace tensoreval::testing
