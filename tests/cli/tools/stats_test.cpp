#include <cmath>

#include "tests/support/catch.h"
#include "tests/support/scratch.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {
namespace {

Json statistics_of(const Scratch& scratch, const std::string& arguments) {
  return scratch.run("stats --json " + arguments).json()["tensors"];
}

TEST_CASE("One NaN does not blank the statistics, and a gate on it fails the run") {
  const Scratch scratch;
  scratch.write_npy("t.npy", DType::f32, {4}, {1, std::nan(""), 3, HUGE_VAL});
  const Outcome unchecked = scratch.run("stats t.npy --json");
  CHECK(unchecked.exit_code == 0);
  CHECK(unchecked.json()["pass"].is_null());
  CHECK(unchecked.json()["tensors"][0]["metrics"] == R"({"elements":4, "nan":1, "inf":1, "zeros":0,
        "sum":4, "min":1, "max":3, "mean":2, "stddev":1})"_json);
  CHECK(scratch.run("stats t.npy --max nan=0").exit_code == 1);
  CHECK(scratch.run("stats t.npy --max nan=1 --min mean=2").exit_code == 0);
  CHECK(scratch.run("stats t.npy --slice 1:2 --max mean=9").exit_code == 1);
  CHECK(scratch.run("stats t.npy --max rel_l2=1").refused("stddev"));
}

TEST_CASE("The variance of f16 does not overflow") {
  const Scratch scratch;
  scratch.write_npy("t.npy", DType::f16, {2}, {-300, 300});
  CHECK(statistics_of(scratch, "t.npy")[0]["metrics"]["stddev"] == 300);
}

TEST_CASE("Gates judge each tensor of a set") {
  const Scratch scratch;
  scratch.write_npy("set/a.npy", DType::f32, {2}, {1, 2});
  scratch.write_npy("set/b.npy", DType::f32, {2}, {1, 20});
  scratch.write_npy("set/empty.npy", DType::f32, {0}, {});
  const Json result = scratch.run("stats set --max sum=10 --json").json();
  CHECK(result["metrics"]["tensors"] == 3);
  CHECK(result["metrics"]["failed"] == 1);
  CHECK(result["tensors"][1]["status"] == "fail");
  CHECK(scratch.run("stats set --max sum=10 --skip b").exit_code == 0);
}

TEST_CASE("A tensor that cannot be read is named by every tool, and never passes") {
  const Scratch scratch;
  scratch.write_npy("set/good.npy", DType::f32, {2}, {1, 2});
  scratch.write("set/ragged.csv", "1,2,3\n4,5\n");
  const Outcome stats = scratch.run("stats set");
  CHECK(stats.exit_code == 1);
  CHECK(contains(stats.out, "ragged"));
  CHECK(contains(scratch.run("print set").out, "unreadable"));
  for (const char* command : {"stats set/ragged.csv", "print set --full", "dump set t.npz"}) {
    CHECK(scratch.run(command).refused("ragged"));
  }
}

TEST_CASE("The terminal shows a histogram, and says when it is of a sample") {
  const Scratch scratch;
  scratch.write_npy("t.npy", DType::f32, {70'000}, normal_values(70'000, 1));
  CHECK(contains(scratch.run("stats t.npy").out, "sample of 65,536"));
  const std::string whole = scratch.run("stats t.npy --slice :1000").out;
  CHECK(contains(whole, "###"));
  CHECK_FALSE(contains(whole, "sample"));
}

TEST_CASE("The terminal shows the channels of a set's images when they are asked for") {
  const Scratch scratch;
  scratch.write_npy("set/a.npy", DType::u8, {2, 1, 3}, {200, 1, 1, 177, 1, 1});
  scratch.write_npy("set/b.npy", DType::u8, {2, 1, 3}, {1, 1, 250, 1, 1, 249});
  const std::string text = scratch.run("stats set --per-image").out;
  CHECK(contains(text, "377"));
  CHECK(contains(text, "499"));
}

TEST_CASE("Merged shards give the single run's statistics, also once the input is gone") {
  const Scratch scratch;
  for (const std::string options :
       {"", " --per-image", " --only big --roi 0,0,9,9 --roi 1,1,250,240"}) {
    CAPTURE(options);
    scratch.write_npy("set/big.npy", DType::f32, {2, 250, 260, 3}, normal_values(390'000, 1, 1, 7));
    scratch.write_npy("set/empty.npy", DType::f32, {0, 4}, {});
    scratch.write_npy("set/whole.npy", DType::i64, {3, 2, 2}, counting_values(12, 1e15));
    scratch.write("set/ragged.csv", "1,2,3\n4,5\n");
    const Outcome single = scratch.run("stats set --json --max mean=8" + options);
    const Outcome merged =
        scratch.shell("for i in 0 1 2 3 4; do tensoreval stats set --max mean=8" + options +
                      " --shard $i/5 --partial 'p{}.part' -q >&2; done; rm -r set; "
                      "tensoreval merge p*.part --json");
    CHECK(merged.json() == single.json());
    CHECK(merged.exit_code == single.exit_code);
  }
}

/// Of one image: sum, min, max, mean and stddev.
using RppRow = std::vector<std::vector<double>>;

void check_rpp_row(const Json& metrics, const RppRow& expected, std::size_t column) {
  const std::vector<std::string> names = {"sum", "min", "max", "mean", "stddev"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    CAPTURE(names[i], column);
    // RPP gives three decimals, from sums in f32.
    CHECK(std::fabs(metrics[names[i]].get<double>() - expected[i][column]) < 1e-3);
  }
}

TEST_CASE("RPP's reference statistics come out of its JPEGs and its padded buffer") {
  if (corpus_path("rpp").empty()) return skip("TENSOREVAL_CORPUS is not set");
  // Red, green, blue, all of them, and grey.
  const std::vector<RppRow> table = {{{348380, 340992, 262616, 951988, 334225},
                                      {0, 0, 0, 0, 1},
                                      {255, 240, 236, 255, 239},
                                      {139.352, 136.397, 105.046, 126.932, 133.690},
                                      {57.416, 47.901, 53.235, 55.220, 49.583}},
                                     {{1056552, 749506, 507441, 2313499, 813471},
                                      {2, 0, 0, 0, 1},
                                      {255, 242, 241, 255, 245},
                                      {105.655, 74.951, 50.744, 77.117, 81.347},
                                      {68.471, 55.735, 46.668, 61.880, 54.623}},
                                     {{2170646, 2732368, 3320699, 8223713, 2631125},
                                      {7, 9, 0, 0, 7},
                                      {253, 255, 255, 255, 255},
                                      {96.473, 121.439, 147.587, 121.833, 116.939},
                                      {47.462, 49.039, 67.269, 59.130, 47.649}}};
  const Scratch scratch;
  const std::string buffer = "'" + corpus_path("rpp/copy_u8_Tensor.bin") +
                             "' --dtype u8 --per-image --roi 0,0,50,50 --roi 0,0,100,100 "
                             "--roi-ltrb 0,0,149,149 ";
  const Json jpegs =
      statistics_of(scratch, "--per-image '" + corpus_path("rpp/three_images_mixed_src1") + "'");
  const Json colour =
      statistics_of(scratch, buffer + "--offset 0 --shape 3,150,152,3 --layout pkd3");
  const Json grey =
      statistics_of(scratch, buffer + "--offset 205200 --shape 3,150,152 --layout nhw");
  for (std::size_t i = 0; i < table.size(); ++i) {
    for (const Json& image : {jpegs.at(i)["images"].at(0), colour.at(0)["images"].at(i)}) {
      for (const int c : {0, 1, 2}) check_rpp_row(image["channels"].at(c)["metrics"], table[i], c);
      check_rpp_row(image["metrics"], table[i], 3);
    }
    check_rpp_row(grey.at(0)["images"].at(i)["metrics"], table[i], 4);
  }
}

TEST_CASE("a file without values passes no gate") {
  const Scratch scratch;
  scratch.write("crashed.bin", "");
  scratch.write_npy("x.npy", DType::f32, {2}, {1, 2});
  CHECK(scratch.run("stats crashed.bin --max nan=0").refused("crashed.bin: has no values"));
  CHECK(scratch.run("stats x.npy --slice 5: --max nan=0").refused("--slice"));
}

TEST_CASE("the CSV of stats --per-image has a row for each image and channel") {
  const Scratch scratch;
  scratch.write_npy("x.npy", DType::u8, {2, 1, 1, 2}, {1, 3, 5, 7});
  REQUIRE(scratch.run("stats x.npy --layout nchw --per-image --report x.csv").exit_code == 0);
  const std::string csv = scratch.read("x.csv");
  CHECK(csv.starts_with("name,status,shape,dtype,image,channel,elements,"));
  CHECK(contains(csv, ",u8,all,all,4,0,0,0,16,1,7,4,"));
  CHECK(contains(csv, "\nx,,,,0,all,2,0,0,0,4,1,3,2,1,\n"));
  CHECK(csv.ends_with("\nx,,,,1,0,2,0,0,0,12,5,7,6,1,\n"));
}

}  // namespace
}  // namespace tensoreval::testing
