#include <cmath>
#include <set>

#include "lib/result/pictures.h"
#include "tests/support/catch.h"
#include "tests/support/scratch.h"
#include "tests/unit/report/sample_results.h"

namespace tensoreval::testing {
namespace {

std::string first_screen(const Result& result) {
  std::vector<std::string> lines = lines_of(terminal_of(result));
  lines.resize(24);
  std::string screen;
  for (const std::string& line : lines) screen += line + '\n';
  return screen;
}

void check_says(const std::string& text, const std::vector<std::string>& parts) {
  for (const std::string& part : parts) {
    INFO(part << " in\n" << text);
    CHECK(contains(text, part));
  }
}

}  // namespace

TEST_CASE("The option -q prints the verdict alone") {
  Item gated = compared_item("a", 0.01);
  gated.checks = {{{Metric::rel_l2, false, 0.001}, 0.01, false}};
  gated.fails_run = true;
  const Item reshaped = {
      .status = Status::shape_mismatch, .fails_run = true, .shape = {3, 1}, .test_shape = Shape{3}};
  const Item allowed = {.name = "b", .status = Status::missing};
  const std::vector<std::pair<Result, std::string>> cases = {
      {diff_result({compared_item("a", 0)}), "PASS  all 192 elements are equal"},
      {diff_result({compared_item("a", 1e-3)}), "PASS  all 192 elements are within the tolerance"},
      {diff_result({compared_item("a", 1)}),
       "FAIL  12 of 192 elements are outside the tolerance (6.25%)"},
      {diff_result({gated}),
       "FAIL  rel_l2 0.01 is above the maximum 0.001; all 192 elements are within the tolerance"},
      {diff_result({reshaped}), "FAIL  the shapes differ: GOLDEN is [3,1], TEST is [3]"},
      {diff_result({compared_item("a", 0), allowed}), "PASS  1 of 2 tensors passes (1 missing)"},
      {layered_result(3, 3), "PASS  all 3 tensors pass"},
      {layered_result(3, 2), "FAIL  1 of 3 tensors fails: layer2"},
      {layered_result(9, 2), "FAIL  7 of 9 tensors fail; look first at layer2"},
      {accuracy_result({}), "not checked  top-1 accuracy 75.00% (1,500 of 2,000 rows)"},
  };
  for (const auto& [result, verdict] : cases)
    CHECK(terminal_of(result, {.verbosity = -1}) == verdict + '\n');
}

TEST_CASE("a lone tensor shows its fix, its worst elements and what was assumed") {
  Result result = diff_result({compared_item("a", 1.41)});
  result.items[0].findings = {layout_finding()};
  result.assumed = {"b.bin: dtype f32"};
  check_says(terminal_of(result),
             {"Try: --test-permute 0,3,1,2\n", "[0,2,7,7]     0.1     1         0.9\n",
              "1e-05 + 0.001 |golden|", "b.bin: dtype f32"});
}

TEST_CASE("the first screen names the layer and the cause, however many layers there are") {
  for (const int layers : {12, 24, 25, 900}) {
    const Result result = layered_result(layers, layers / 2);
    const std::string name = "layer" + std::to_string(layers / 2);
    check_says(first_screen(result), {name + "  FAIL  rel_l2 1.41", "NHWC order",
                                      "Try: --only " + name + " --test-permute"});
    CHECK(lines_of(terminal_of(result)).size() < 70);
  }
}

TEST_CASE("the layer that diverges leads, even when an earlier one fails") {
  Result result = layered_result(6, 1);
  result.findings = {{FindingKind::first_divergence, "", {{"tensor", std::string("layer4")}}}};
  check_says(first_screen(result), {"look first at layer4", "layer4  FAIL  rel_l2"});
}

TEST_CASE("a large set folds its passes, and -v unfolds them") {
  const Result result = layered_result(300, 299);
  check_says(first_screen(result), {"layer299  FAIL", "and 295 more, none failing"});
  check_says(terminal_of(result, {.verbosity = 1}), {"layer150", "normalized_max_diff"});
}

TEST_CASE("a set's table gives both shapes where they differ") {
  Result result = layered_result(3, 1);
  result.items[2].status = Status::shape_mismatch;
  result.items[2].test_shape = Shape{5};
  check_says(terminal_of(result, {.width = 60}), {"SHAPE   [1,3,8,8] vs [5]"});
}

TEST_CASE("findings that share a fix give it once") {
  Result result = layered_result(2, 1);
  result.items[1].findings.assign(3, layout_finding());
  const std::string text = terminal_of(result);
  CHECK((occurrences(text, "NHWC") == 3 && occurrences(text, "Try: ") == 1));
}

TEST_CASE("a fix picks out a name that looks like a glob or an option") {
  Result result = layered_result(2, 1);
  result.items[1].name = "-w[0] *\n";
  check_says(terminal_of(result), {R"(Try: --only='-w\[0] \**' --test-permute)"});
}

TEST_CASE("rows stay aligned and within the width, and long names stay distinct") {
  const std::string stem = "model.diffusion_model.output_blocks.";
  const std::string leaf = ".transformer_blocks.0.attention_processor.to_query.weight";
  const std::vector<std::string> long_names = {stem + "1" + leaf, stem + "2" + leaf,
                                               stem + "3" + leaf};
  for (const std::vector<std::string>& names :
       {std::vector<std::string>{"卷积层", "conv", "e\xcc\x81"}, long_names}) {
    const Result result = diff_result(
        {compared_item(names[0], 1e-3), compared_item(names[1], 1e-4), compared_item(names[2], 0)});
    for (const int width : {60, 80, 100}) {
      const std::string text = terminal_of(result, {.width = width});
      std::set<int> status_columns;
      std::set<std::string> shown_names;
      for (const std::string& line : lines_of(text)) {
        const std::size_t status = line.find("  pass");
        if (status == std::string::npos) continue;
        status_columns.insert(display_width(line.substr(0, status)));
        shown_names.insert(line.substr(0, status));
        CHECK(display_width(line) <= width);
      }
      INFO(text);
      CHECK((status_columns.size() == 1 && shown_names.size() == 3));
    }
  }
}

TEST_CASE("the map is plain ASCII off a terminal, and keeps a lone fault when it shrinks") {
  Item item = compared_item("a", 1);
  Pictures pictures = {{200, 200, std::vector<float>(40'000)}};
  pictures.map.cells.front() = 2;
  pictures.map.cells.back() = std::nanf("");
  item.pictures = std::make_shared<const Pictures>(std::move(pictures));
  const std::string plain = terminal_of(diff_result({item}));
  check_says(plain, {"|@ ", " X|\n", "X NaN or infinity"});
  CHECK(std::all_of(plain.begin(), plain.end(),
                    [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); }));
  check_says(terminal_of(diff_result({item}), {.colour = true, .unicode = true}),
             {"\x1b[38;5;", "▀"});
}

TEST_CASE("of many classes the weakest are shown, with the confusions") {
  check_says(terminal_of(accuracy_result(std::vector<std::string>(100, "cat"))),
             {"Weakest classes", "99 cat", "and 80 more", "Commonest confusions"});
}

}  // namespace tensoreval::testing
