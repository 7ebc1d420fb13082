#include "tests/support/catch.h"
#include "tests/support/containers.h"
#include "tests/support/expectations.h"

namespace tensoreval::testing {
namespace {

/// The result has these tensors in this order, each written as "name status".
std::string listing(const std::vector<std::string>& rows) {
  Json tensors = Json::array();
  for (const std::string& row : rows) {
    const std::size_t space = row.find(' ');
    tensors.push_back({{"name", row.substr(0, space)}, {"status", row.substr(space + 1)}});
  }
  return Json{{"tensors", tensors}}.dump();
}

void write_sets(const Scratch& scratch) {
  scratch.write(
      "g.safetensors",
      safetensors_of({{"conv", {2}, {1, 2}}, {"fc.weight", {1}, {3}}, {"fc.bias", {1}, {4}}}));
  scratch.write(
      "t.safetensors",
      safetensors_of({{"fc.bias", {1}, {4.5}}, {"m.fc.weight", {1}, {3}}, {"conv", {2}, {1, 2}}}));
}

TEST_CASE("sets pair by name, in GOLDEN's order") {
  const Scratch scratch;
  write_sets(scratch);
  scratch.write("order.txt", "fc.bias\r\n\r\nconv\r\n");
  scratch.write_npy("lone.npy", DType::f32, {2}, {1, 2});
  const std::string sets = "g.safetensors t.safetensors ";
  expect(
      scratch, "diff",
      {{sets, 1, listing({"conv pass", "fc.weight missing", "fc.bias fail", "m.fc.weight extra"})},
       {sets, 1, R"({"metrics": {"tensors": 4, "failed": 3, "missing": 1, "extra": 1}})"},
       {sets + "--skip '*bias'", 1},
       {sets + "--skip '*bias' --allow-missing", 0, R"({"metrics": {"failed": 0, "missing": 1}})"},
       {sets + "--only conv", 0, listing({"conv pass"})},
       {sets + R"(--only 'fc.*' --rename '^m\.(.*)=$1')", 1,
        listing({"fc.weight pass", "fc.bias fail"})},
       {sets + "--skip '*weight' --order order.txt", 1, listing({"fc.bias fail", "conv pass"})},
       {"g.safetensors:fc.weight t.safetensors:m.fc.weight", 0},
       {"g.safetensors:conv t.safetensors", 0},
       {"g.safetensors lone.npy --only conv", 0},
       {"g.safetensors lone.npy", 2, "g.safetensors:conv"},
       {sets + "--only conv --only cnov", 2, "matches no tensor"},
       {sets + "--skip '*'", 2, "leaves none"},
       {sets + "--only '*weight' --allow-missing", 2, "nothing to compare"},
       {sets + "--rename '.*=x'", 2, "the name 'x'"},
       {sets + "--rename '(=x'", 2, "regular expression"}});
  CHECK(contains(scratch.run("diff " + sets).out, "TEST has 'm.fc.weight'"));
}

TEST_CASE("in a set, a layout applies to the tensors of its rank") {
  const Scratch scratch;
  scratch.write("g.safetensors", safetensors_of({{"conv", {1, 2, 1, 3}, {1, 2, 3, 4, 5, 6}},
                                                 {"fc", {1, 2}, {7, 8}}}));
  scratch.write_raw("t/conv.bin", DType::f32, {1, 4, 2, 5, 3, 6});
  scratch.write_raw("t/fc.bin", DType::f32, {7, 8});
  expect(scratch, "diff",
         {{"g.safetensors t", 1, listing({"conv fail", "fc pass"})},
          {"g.safetensors t --golden-layout nchw --test-layout nhwc", 0}});
}

TEST_CASE("rules override the command line for their tensors, later over earlier") {
  const Scratch scratch;
  write_sets(scratch);
  const auto with_rules = [&](const std::string& toml, Expectation row) {
    scratch.write("r.toml", "[[rule]]\nmatch = '*weight'\nallow-missing = true\n[[rule]]\n" + toml);
    row.arguments = "g.safetensors t.safetensors --rules r.toml " + row.arguments;
    INFO(toml);
    expect(scratch, "diff", {row});
  };
  with_rules("match = 'fc.*'\natol = 0.5", {"--exact", 0});
  with_rules("match = 'conv'\natol = 0.5", {"", 1});
  with_rules("match = '*'\nexact = true", {"--atol 1", 1});
  with_rules("match = '*'\natol = 1\n[[rule]]\nmatch = ['x', '*bias']\natol = 0.1", {"", 1});
  with_rules("match = '*bias'\ngates-only = true\nmax = {rel_l2 = 0.125}", {"--max rel_l2=0", 0});
  with_rules("match = '*bias'\ngates-only = true\nmax = {rel_l2 = 0.125}", {"--max max_abs=0", 1});
  with_rules("match = '*bias'\ntest-zero-point = 0.5\nshape = [1, 1]", {"", 0});
  with_rules("match = 'none'\natoll = 1", {"", 2, "r.toml, line 4: 'atoll'"});
  with_rules("match = 'none'\natol = -1", {"", 2, "r.toml, line 4: --atol"});
  with_rules("atol = 1", {"", 2, "needs a pattern"});
  with_rules("match = ", {"", 2, "line 5"});
  with_rules("match = '*'\n[rules]", {"", 2, "[[rule]]"});
}

TEST_CASE("RPP's results are appended, a line for each tensor") {
  const Scratch scratch;
  write_sets(scratch);
  scratch.write_npy("dir/flip_u8.npy", DType::u8, {1}, {1});
  CHECK(scratch.run("diff g.safetensors t.safetensors --skip 'm.*' --qa-results qa").exit_code ==
        1);
  CHECK(scratch.run("diff dir/flip_u8.npy dir/flip_u8.npy --qa-results qa").exit_code == 0);
  CHECK(scratch.read("qa") ==
        "conv: PASSED\nfc.weight: FAILED\nfc.bias: FAILED\nflip_u8: PASSED\n");
}

TEST_CASE("TensorFlow Lite's own test input gives its rows") {
  const std::string folder = corpus_path("tflite");
  if (folder.empty()) return skip("TENSOREVAL_CORPUS is not set");
  const Outcome outcome = Scratch().shell("for f in '" + folder + "'/*; do tensoreval diff " +
                                          "--base=\"$f\" --test=\"$f\" --output r >/dev/null && "
                                          "sed -n 2p r; done | sort");
  CHECK(outcome.out == "0,0\na:0,0\n");
}

}  // namespace
}  // namespace tensoreval::testing
