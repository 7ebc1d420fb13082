// diff --baseline
#include <fmt/core.h>
#include <cmath>

#include "tests/cli/diff/pairs.h"
#include "tests/support/catch.h"
#include "tests/support/containers.h"

namespace tensoreval::testing {
namespace {

const Shape kRunShape = {256, 64};
constexpr std::int64_t kRunElements = 256 * 64;

/// g.npy, and runs with errors of 1%, 1.2% and 2%.
void write_runs(const Scratch& scratch) {
  const Reals golden = even_values(kRunElements);
  scratch.write_npy("g.npy", DType::f32, kRunShape, golden);
  scratch.write_npy("plain.npy", DType::f32, kRunShape, jittered(golden, 0.01));
  scratch.write_npy("good.npy", DType::f32, kRunShape, jittered(golden, -0.012));
  scratch.write_npy("bad.npy", DType::f32, kRunShape, jittered(golden, 0.02));
}

double ratio_in(const Outcome& outcome) {
  return outcome.json()["tensors"][0]["metrics"]["error_ratio"];
}

TEST_CASE("TEST may be no worse than the baseline, whether that is tensors or an earlier result") {
  const Scratch scratch;
  write_runs(scratch);
  REQUIRE(scratch.run("diff g.npy plain.npy --report plain.json").exit_code == 1);
  REQUIRE(scratch.shell("cp plain.json plain.out").exit_code == 0);
  scratch.write_raw("plain.bin", DType::f64, jittered(even_values(kRunElements), 0.01));
  // All that a result of release 1.0.0 has to say of the error.
  scratch.write("old.json", R"({"schema": 1, "command": "diff", "tensors": [{"name": "other",
      "shape": [256, 64], "metrics": {"rmse": 0.01, "max_rel": "inf", "golden_nan": 0,
      "test_nan": 0, "golden_inf": 0, "test_inf": 0}}]})");
  for (const std::string baseline :
       {"plain.npy", "plain.json", "plain.out", "old.json", "plain.bin --baseline-dtype f64"}) {
    INFO(baseline);
    const auto run = [&](const std::string& rest) {
      return scratch.run(fmt::format("diff g.npy {} --json --baseline {}", rest, baseline));
    };
    CHECK(run("good.npy").exit_code == 0);
    CHECK(ratio_in(run("good.npy")) == Approx(1.2).epsilon(1e-4));
    CHECK(failed_metric(run("bad.npy")) == "error_ratio");
    CHECK(run("bad.npy --max error_ratio=2.1").exit_code == 0);
    CHECK(run("good.npy --max error_ratio=1.1").exit_code == 1);
    CHECK(run("good.npy --atol 0.001").exit_code == 1);
  }
}

TEST_CASE("a baseline lets no fault hide in the average") {
  const Scratch scratch;
  write_runs(scratch);
  const Reals golden = even_values(kRunElements);
  Reals one_row = jittered(golden, 0.01);
  for (std::size_t i = 0; i < 64; ++i) one_row[i] = golden[i] * 1.1;
  scratch.write_npy("row.npy", DType::f32, kRunShape, one_row);
  scratch.write_npy("lean.npy", DType::f32, kRunShape, times(golden, 1.013));
  scratch.write_npy("nan.npy", DType::f32, kRunShape, with_range_set(golden, 5, 6, NAN));
  const auto run = [&](const std::string& test) {
    return scratch.run("diff g.npy --baseline plain.npy --json " + test);
  };
  CHECK(failed_metric(run("row.npy")) == "worst_row_l2");
  CHECK(failed_metric(run("lean.npy")) == "gain");
  CHECK(run("nan.npy").exit_code == 1);
}

TEST_CASE("an exact baseline still leaves room for the type's rounding") {
  const Scratch scratch;
  const Reals golden = normal_values(kRunElements, 1);
  scratch.write_npy("g.npy", DType::f32, kRunShape, golden);
  scratch.write_npy("t.npy", DType::f16, kRunShape, golden);
  scratch.write_npy("zeros.npy", DType::f32, kRunShape, Reals(kRunElements));
  const Outcome outcome = scratch.run("diff g.npy t.npy --baseline g.npy --json");
  CHECK(outcome.exit_code == 0);
  CHECK(ratio_in(outcome) == Approx(1).epsilon(0.1));
  expect(scratch, "diff zeros.npy",
         {{"zeros.npy --baseline zeros.npy", 0}, {"t.npy --baseline zeros.npy", 1}});
}

TEST_CASE("a baseline that cannot serve is refused, with the tensor's name") {
  const Scratch scratch;
  const Reals values = even_values(64);
  const NamedFloats first = {"first", {64}, values};
  scratch.write("g.safetensors", safetensors_of({first, {"second", {64}, values}}));
  scratch.write("lacks.safetensors", safetensors_of({first}));
  scratch.write("shape.safetensors", safetensors_of({first, {"second", {2, 32}, values}}));
  scratch.write("nan.safetensors",
                safetensors_of({first, {"second", {64}, with_range_set(values, 3, 4, NAN)}}));
  scratch.write("cut.json", R"({"schema": 1, "command": "diff", "tensors": [)");
  scratch.write("half.json", R"({"schema": 1, "command": "diff", "tensors": [{"shape": [64.5]}]})");
  REQUIRE(scratch
              .shell("for name in lacks nan; do tensoreval diff g.safetensors $name.safetensors "
                     "--report $name.json; done; tensoreval diff shape.safetensors "
                     "shape.safetensors --report shape.json && tensoreval stats g.safetensors "
                     "--report stats.json")
              .exit_code == 0);
  for (const std::string extension : {".safetensors", ".json"}) {
    expect(scratch, "diff g.safetensors g.safetensors --baseline",
           {{"lacks" + extension, 2, "lacks the tensor 'second'"},
            {"shape" + extension, 2, "'second' has the shape [2,32]"},
            {"nan" + extension, 2, "'second' is not finite"}});
  }
  expect(scratch, "diff g.safetensors g.safetensors",
         {{"--baseline g.safetensors:first", 2, "lacks the tensor 'second'"},
          {"--baseline cut.json", 2, "not the whole JSON result"},
          {"--baseline half.json", 2, "a shape holds something other than sizes"},
          {"--baseline stats.json", 2, "a result of `stats`"},
          {"--max error_ratio=2", 2, "needs --baseline"}});
}

TEST_CASE("a baseline so poor that zeros would pass is said to be, in the first line") {
  const Scratch scratch;
  write_runs(scratch);
  scratch.write_npy("poor.npy", DType::f32, kRunShape, jittered(even_values(kRunElements), 0.8));
  const Outcome outcome = scratch.run("diff g.npy bad.npy --baseline poor.npy -q");
  CHECK(outcome.exit_code == 0);
  CHECK(contains(outcome.out, "zeros would pass"));
  CHECK_FALSE(contains(scratch.run("diff g.npy good.npy --baseline plain.npy").out, "zeros"));
}

TEST_CASE("integers, and tensors with a rule's tolerance, are not the baseline's to judge") {
  const Scratch scratch;
  write_runs(scratch);
  scratch.write_npy("ids.npy", DType::i32, {2}, {1000, 2000});
  scratch.write_npy("near.npy", DType::i32, {2}, {1001, 2000});
  scratch.write_npy("far.npy", DType::i32, {2}, {1100, 2000});
  scratch.write("loose.toml", "[[rule]]\nmatch = '*'\natol = 0.1\n");
  scratch.write("exact.toml", "[[rule]]\nmatch = '*'\nexact = true\n");
  expect(scratch, "diff",
         {{"ids.npy near.npy --baseline far.npy", 1},
          {"ids.npy near.npy --baseline far.npy --tolerance bf16", 1},
          {"g.npy bad.npy --baseline plain.npy --rules loose.toml", 0},
          {"g.npy good.npy --baseline plain.npy --rules exact.toml", 1}});
}

TEST_CASE("a failure that may be accumulated rounding gives the flag that judges it") {
  const Scratch scratch;
  const Reals golden = normal_values(kRunElements, 2);
  const Reals noise = normal_values(kRunElements, 3);
  for (const auto& [name, level] : {std::pair("drift.npy", 0.03), {"wrong.npy", 0.3}}) {
    Reals test = golden;
    for (std::size_t i = 0; i < test.size(); ++i) test[i] += level * noise[i];
    scratch.write_npy(name, DType::f32, kRunShape, test);
  }
  scratch.write_npy("g.npy", DType::f32, kRunShape, golden);
  CHECK(contains(scratch.run("diff g.npy drift.npy --tolerance bf16").out, "--baseline"));
  expect(scratch, "diff g.npy --tolerance bf16",
         {{"drift.npy", 1, finding_of("accumulated_rounding")},
          {"wrong.npy", 1, tensor_with(R"("findings": [])")}});
}

}  // namespace
}  // namespace tensoreval::testing
