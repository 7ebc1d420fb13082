// The causes that people report: in one tensor, in sets and traces, and in labels.
#include "lib/base/parse.h"
#include "tests/cli/findings/cause_cases.h"
#include "tests/support/catch.h"

namespace tensoreval::testing {
namespace {

std::string fix_words(const Json& finding) {
  return " " + join(finding.at("fix").get<std::vector<std::string>>(), " ");
}

}  // namespace

TEST_CASE("Padding and crops are named, with a fix") {
  check_cases(padding_cases());
}

TEST_CASE("Blocks in another order are named") {
  check_cases(reordering_cases());
}

TEST_CASE("Values past the ends of a range are named") {
  check_cases(range_cases());
}

TEST_CASE("A function that one side applies is named") {
  check_cases(function_cases());
}

TEST_CASE("Wrong regions and positions are named, with what they hold") {
  check_cases(place_cases());
}

TEST_CASE("An error without a cause or a place is described") {
  check_cases(symptom_cases());
}

TEST_CASE("What only looks like a cause is not called one") {
  check_cases(misleading_cases());
}

TEST_CASE("In a trace, the neighbours explain the tensor at which the error starts") {
  const auto finding_at = [](BlockBug bug, int tensor) {
    const Scratch scratch;
    return scratch.run(write_block(scratch, bug)).json()["tensors"][tensor]["findings"].at(0);
  };
  CHECK(has_fields(finding_at(BlockBug::exchanged, 2), {{"kind", "swapped"}, {"tensor", "4_up"}}));
  CHECK(has_fields(
      finding_at(BlockBug::activation, 3),
      {{"kind", "function"}, {"name", "gelu"}, {"golden_name", "silu"}, {"tensor", "2_gate"}}));
  CHECK(has_fields(finding_at(BlockBug::no_residual, 6), {{"kind", "residual"},
                                                          {"tensor", "0_input"},
                                                          {"second_tensor", "1_attention"},
                                                          {"factor", -1}}));
  CHECK(has_fields(finding_at(BlockBug::attention_twice, 6),
                   {{"kind", "residual"}, {"tensor", "1_attention"}, {"factor", 1}}));
}

TEST_CASE("Outputs of unlike shapes that have changed places are named") {
  const Scratch scratch;
  const std::string boxes = normal_array({100, 4}, 1).npy();
  const std::string scores = normal_array({100}, 2).npy();
  scratch.write("golden/boxes.npy", boxes);
  scratch.write("golden/scores.npy", scores);
  scratch.write("test/boxes.npy", scores);
  scratch.write("test/scores.npy", boxes);
  const Json tensors = scratch.run("diff golden test --json").json()["tensors"];
  CHECK(finding_of(tensors[0], "swapped")["tensor"] == "scores");
  CHECK(finding_of(tensors[1], "swapped")["tensor"] == "boxes");
}

TEST_CASE("A cause that many tensors share is said once") {
  const Scratch scratch;
  for (int layer = 0; layer < 12; ++layer) {
    const Array norm = normal_array({256}, layer).affine(0.2, 0);
    const std::string name = "/norm" + std::to_string(layer) + ".npy";
    scratch.write("golden" + name, norm.npy());
    scratch.write("test" + name, norm.affine(1, 1).with_mantissa(7).npy());
  }
  CHECK(has_fields(finding_of(scratch.run("diff golden test --json").json(), "offset"),
                   {{"value", 1}, {"tensors", 12}}));
  const std::string report = scratch.run("diff golden test").out;
  CHECK(contains(report, "All 12 failing tensors"));
  CHECK(report.find("plus 1.") == report.rfind("plus 1."));
}

TEST_CASE("Only a fix that passes is offered to try") {
  const Scratch scratch;
  const Array golden = normal_array({40, 50}, 1);
  scratch.write("golden.npy", golden.npy());
  scratch.write("clean.npy", golden.transposed({1, 0}).npy());
  scratch.write("coarse.npy", golden.transposed({1, 0}).with_mantissa(3).npy());
  CHECK(contains(scratch.run("diff golden.npy clean.npy").out, "Try: --test-permute 1,0"));
  const std::string report = scratch.run("diff golden.npy coarse.npy").out;
  CHECK_FALSE(contains(report, "Try:"));
  CHECK(contains(report, "--test-permute"));
}

TEST_CASE("A fix that cuts GOLDEN cuts the baseline too") {
  const Scratch scratch;
  const Array golden = normal_array({40, 50}, 1);
  scratch.write("golden.npy", golden.npy());
  scratch.write("plain.npy", golden.with_mantissa(7).npy());
  scratch.write("test.npy", golden.part({{0, 0}, {32, 50}}).with_mantissa(7).npy());
  const std::string command = "diff golden.npy test.npy --baseline plain.npy --json";
  const Json finding = finding_of(scratch.run(command).json()["tensors"][0], "padded");
  CHECK(scratch.run(command + fix_words(finding)).exit_code == 0);
}

TEST_CASE("Axes are called rows of pixels only where they are known to be") {
  const Scratch scratch;
  const Array heads = normal_array({1, 3, 16, 32}, 1);
  scratch.write("golden.npy", heads.npy());
  scratch.write("test.npy", heads.reversed(2).npy());
  CHECK(contains(scratch.run("diff golden.npy test.npy").out, "reversed along axis 2"));
  CHECK(contains(scratch.run("diff golden.npy test.npy --layout nchw").out, "upside down"));
}

TEST_CASE("Regions of a large pair are found from its survey, with any number of threads") {
  const Scratch scratch;
  const Array golden = normal_array({1100, 1024}, 1);
  Array tile = golden.with_mantissa(7);
  Array lane = tile;
  for (std::int64_t row = 64; row < 96; ++row) std::fill_n(&tile.values[row * 1024 + 96], 32, 0.0F);
  for (std::int64_t i = 31; i < lane.count(); i += 32) lane.values[i] = 0;
  for (const auto& [name, test] : {std::pair("0", tile), {"1", lane}}) {
    scratch.write(std::string("golden/") + name + ".npy", golden.npy());
    scratch.write(std::string("test/") + name + ".npy", test.npy());
  }
  const Json result = scratch.run("diff golden test --json --threads 1").json();
  CHECK(result == scratch.run("diff golden test --json --threads 3").json());
  CHECK(finding_of(result["tensors"][0], "region")["boxes"] == Json{64, 96, 96, 128});
  const Json stripes = {{"period", 32}, {"phase", 31}, {"holds", "zero"}};
  CHECK(has_fields(finding_of(result["tensors"][1], "region"), stripes));
  const Json flat = scratch.run("diff golden test --json --shape -1").json()["tensors"];
  CHECK(finding_of(flat[0], "region")["boxes"].size() == 2 * 32);
  CHECK(has_fields(finding_of(flat[1], "region"), stripes));
}

TEST_CASE("Labels that were not shifted for a language model are named, with a fix") {
  const Scratch scratch;
  const std::string command = write_next_token_scores(scratch);
  const Json finding = finding_of(scratch.run(command).json(), "label_shift");
  CHECK(has_fields(finding, {{"positions", 1}, {"accuracy", 100}}));
  const Json mended = scratch.run(command + fix_words(finding)).json();
  CHECK(has_fields(mended["metrics"], {{"accuracy", 100}, {"rows", 4 * 49}}));

  scratch.write("next.npy", normal_array({4, 50, 20}, 7).npy());
  CHECK(scratch.run(command).json()["findings"].empty());
}

}  // namespace tensoreval::testing
