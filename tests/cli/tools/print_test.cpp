#include <cmath>
#include <fstream>

#include "tests/support/catch.h"
#include "tests/support/scratch.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {
namespace {

TEST_CASE("Values are shown as NumPy 2.4 prints them") {
  struct Case {
    DType dtype;
    Shape shape;
    std::vector<double> values;
    std::string text;
  };
  const double nan = std::nan("");
  const std::vector<Case> cases = {
      {DType::f32, {2, 2}, {0.1, -2, 30.25, 0}, "[[ 0.1  -2.  ]\n [30.25  0.  ]]"},
      {DType::f64, {2}, {1.0 / 3, 2}, "[0.33333333 2.        ]"},
      {DType::f32, {3}, {1, 1001, nan}, "[1.000e+00 1.001e+03       nan]"},
      {DType::f64, {2}, {1e-100, -1.5}, "[ 1.0e-100 -1.5e+000]"},
      {DType::f16, {3}, {0.1, HUGE_VAL, -HUGE_VAL}, "[ 0.1  inf -inf]"},
      {DType::f16, {1}, {1000}, "[1.e+03]"},
      {DType::i8, {2, 1, 2}, {-100, 2, 3, 4}, "[[[-100    2]]\n\n [[   3    4]]]"},
      {DType::boolean, {2}, {1, 0}, "[ True False]"},
      {DType::f32, {}, {1e-4}, "1e-04"},
      {DType::f64, {}, {3}, "3.0"},
      {DType::f32, {0, 3}, {}, "[]"},
      {DType::i32, {1001}, counting_values(1001), "[   0    1    2 ...  998  999 1000]"},
      {DType::i16,
       {501, 2},
       counting_values(1002),
       "[[   0    1]\n [   2    3]\n [   4    5]\n ...\n [ 996  997]\n [ 998  999]\n [1000 1001]]"},
      {DType::f32,
       {20},
       counting_values(20),
       "[ 0.  1.  2.  3.  4.  5.  6.  7.  8.  9. 10. 11. 12. 13. 14. 15. 16. 17.\n 18. 19.]"},
  };
  const Scratch scratch;
  for (const Case& entry : cases) {
    scratch.write_npy("t.npy", entry.dtype, entry.shape, entry.values);
    CHECK(scratch.run("print t.npy -q").out == entry.text + "\n");
  }
}

TEST_CASE("print --full shows what is otherwise elided, and --info only the heading") {
  const Scratch scratch;
  scratch.write_npy("t.npy", DType::i32, {2, 600}, counting_values(1200));
  CHECK_FALSE(contains(scratch.run("print t.npy").out, " 777 "));
  CHECK(contains(scratch.run("print t.npy --full").out, " 777 "));
  CHECK(scratch.run("print t.npy --info").out == "t  i32 [2,600]  strides [600,1]\n");
}

TEST_CASE("The flat and rows styles and the log have their fixed form") {
  const Scratch scratch;
  scratch.write_raw("w.bin", DType::f32, {0.5, -1234.25});
  const std::string first = "[  0.50000000, ],\n";
  const std::string second = "[-1234.25000000, ],\n";
  const auto heading = [](const std::string& shape, const std::string& strides) {
    return "\nw:\nw->shape: " + shape + "\nw->strides: " + strides + "\n";
  };
  const auto rows = [&](const std::string& shape) {
    return scratch.run("print w.bin --style rows --shape " + shape).out;
  };
  CHECK(rows("2") == heading("2", "1") + "[  0.50000000, -1234.25000000, ],\n\n");
  CHECK(rows("2,1") == heading("2, 1", "1, 1") + first + second + "\n");
  CHECK(rows("2,1,1") == heading("2, 1, 1", "1, 1, 1") + first + "\n" + second + "\n\n");
  CHECK(rows("2,1,1,1") == heading("2, 1, 1, 1", "1, 1, 1, 1") + first + "\n\n" + second + "\n\n");

  const Outcome flat = scratch.run("print w.bin --style flat");
  CHECK(flat.out == "0.500000,-1234.250000,\n");
  CHECK(contains(flat.err, "f32"));

  scratch.write("log.txt", "before\n");
  REQUIRE(scratch.run("print w.bin --shape 2,1 --log log.txt").exit_code == 0);
  CHECK(scratch.read("log.txt") ==
        "before\n" + heading("2, 1", "1, 1") + "    " + first + "    " + second + "\n");
}

TEST_CASE("The JSON of print holds exact values, nested by axis") {
  const Scratch scratch;
  scratch.write_npy("t.npy", DType::f32, {2, 2}, {1.5, std::nan(""), -HUGE_VAL, 0});
  const Json tensor = scratch.run("print t.npy --permute 1,0 --json").json()["tensors"][0];
  CHECK(tensor["values"] == R"([[1.5,"-inf"],["nan",0]])"_json);
  CHECK(tensor["strides"] == R"([1,2])"_json);
  CHECK_FALSE(scratch.run("print t.npy --info --json").json()["tensors"][0].contains("values"));
  scratch.write("i.bin", bytes_of<std::int64_t>({9007199254740993}));
  CHECK(contains(scratch.run("print i.bin --dtype i64 --json").out, "[9007199254740993]"));
}

TEST_CASE("An .npy of 2-byte values of no type needs --dtype") {
  const Scratch scratch;
  scratch.write_npy("t.npy", DType::bf16, {2}, {1.5, -2});
  CHECK(scratch.run("print t.npy").refused("--dtype"));
  CHECK(scratch.run("print t.npy --dtype bf16 -q").out == "[ 1.5 -2. ]\n");
}

TEST_CASE("A set is listed in a table with totals, and its names stay text") {
  const Scratch scratch;
  scratch.write_npy("set/a\x1b[2J.npy", DType::f32, {2, 3}, counting_values(6));
  scratch.write_npy("set/b.npy", DType::u8, {1}, {77});
  const std::string table = scratch.run("print set").out;
  CHECK(contains(table, "2 tensors, 7 elements (6 f32, 1 u8)"));
  CHECK_FALSE(contains(table, "77"));
  CHECK(contains(scratch.run("print set --full").out, "[77]"));
  for (const std::string style : {"", "--full", "--style rows"}) {
    CHECK_FALSE(contains(scratch.run("print set " + style).out, "\x1b"));
  }
}

TEST_CASE("Each region is shown apart") {
  const Scratch scratch;
  scratch.write_npy("t.npy", DType::u8, {2, 2, 2}, counting_values(8));
  CHECK(scratch.run("print t.npy --layout nhw --roi 0,0,1,1 --roi 0,1,2,1 -q").out ==
        "[[[0]]]\n[[[6 7]]]\n");
}

TEST_CASE("Elements past 2^32 are found in a sparse file") {
  const Scratch scratch;
  constexpr std::int64_t kImage = 3 * 224 * 224;
  const auto sparse_file = [&](const std::string& name, std::int64_t bytes,
                               const std::string& end) {
    std::ofstream(scratch.path(name)).seekp(bytes - std::ssize(end)) << end;
  };
  sparse_file("images.bin", 7200 * kImage * 4, stored_bytes(DType::f32, {5, 6}));
  const std::string rows = "images.bin --dtype f32 --shape 7200,3,224,224 --slice 7190: ";
  const Json metrics = scratch.run("stats --json " + rows).json()["tensors"][0]["metrics"];
  CHECK(metrics["elements"] == 10 * kImage);
  CHECK(metrics["sum"] == 11);
  CHECK(scratch.run("dump " + rows + "-").out.ends_with(stored_bytes(DType::f32, {0, 5, 6})));

  sparse_file("row.bin", (std::int64_t{1} << 32) + 5, "\x07\x08");
  CHECK(scratch.run("print row.bin --dtype u8 -q").out == "[0 0 0 ... 0 7 8]\n");
}

}  // namespace
}  // namespace tensoreval::testing
