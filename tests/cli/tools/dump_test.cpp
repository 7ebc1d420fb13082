#include <cmath>

#include "tests/support/catch.h"
#include "tests/support/scratch.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {
namespace {

/// The raw bytes that `dump` makes of an operand and its options.
std::string dumped(const Scratch& scratch, const std::string& arguments) {
  const Outcome outcome = scratch.run("dump " + arguments + " -");
  CAPTURE(arguments, outcome.err);
  REQUIRE(outcome.exit_code == 0);
  return outcome.out;
}

Json listing_of(const Scratch& scratch, const std::string& operand) {
  Json listing;
  const Json result = scratch.run("print --info --json " + operand).json();
  for (const Json& tensor : result["tensors"]) listing.push_back({tensor["name"], tensor["shape"]});
  return listing;
}

TEST_CASE("Every dtype comes back unchanged from every format") {
  const Scratch scratch;
  for (const DType dtype : kAllDTypes) {
    const std::string type = " --dtype " + std::string(name_of(dtype));
    const std::string bytes = stored_bytes(dtype, typical_values(dtype, 60, 1));
    scratch.write("in.bin", bytes);
    for (const std::string out : {"t.raw", "t.npy", "t.NPZ", "t.safetensors", "t.csv"}) {
      CAPTURE(type, out);
      std::string command = "dump in.bin --shape 3,4,5 ";
      REQUIRE(scratch.run(command.append(out).append(type)).exit_code == 0);
      CHECK(dumped(scratch, out + type) == bytes);
    }
  }
}

TEST_CASE("Files have the bytes that their formats define") {
  const Scratch scratch;
  scratch.write_npy("m.npy", DType::f32, {2, 3}, {0, 1, -0.0, 0.1, 1e20, -HUGE_VAL});
  scratch.write_npy("v.npy", DType::i16, {2}, {-7, 9});
  const auto file = [&](const std::string& in, const std::string& out) {
    REQUIRE(scratch.run("dump " + in + " " + out).exit_code == 0);
    return scratch.read(out);
  };
  const std::string data = stored_bytes(DType::i16, {-7, 9});
  CHECK(file("m.npy", "m.csv") == "0.0,1.0,-0.0\n0.1,1e+20,-inf\n");
  CHECK(file("v.npy", "v.csv") == "-7\n9\n");
  CHECK(file("v.npy", "w.npy") == std::string("\x93NUMPY\x01\0\x76\0", 10) +
                                      "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }" +
                                      std::string(60, ' ') + "\n" + data);
  CHECK(file("v.npy", "v.safetensors") ==
        bytes_of<std::uint64_t>({56}) +
            R"({"v":{"dtype":"I16","shape":[2],"data_offsets":[0,4]}}  )" + data);
}

TEST_CASE("A CSV of any rank equals its source in diff") {
  const Scratch scratch;
  for (const Shape& shape : {Shape{12}, {1, 12}, {4, 3}, {4, 1, 3}, {4, 3, 1}, {2, 2, 3}}) {
    CAPTURE(shape);
    scratch.write_npy("in.npy", DType::f32, shape, {0, 1, 2, 0.1, -4, 5, 6, 7, 8, 9, 1e-30, 11});
    REQUIRE(scratch.run("dump in.npy t.csv").exit_code == 0);
    CHECK(scratch.run("diff in.npy t.csv --exact").exit_code == 0);
  }
}

TEST_CASE("A PNG of 8 or 16 bits and 1 to 4 channels comes back unchanged") {
  const Scratch scratch;
  for (const DType dtype : {DType::u8, DType::u16}) {
    for (const std::int64_t channels : {1, 2, 3, 4}) {
      CAPTURE(name_of(dtype), channels);
      const std::vector<double> values = typical_values(dtype, 9 * 7 * channels, 2);
      scratch.write_npy("in.npy", dtype, {9, 7, channels}, values);
      REQUIRE(scratch.run("dump in.npy t.png --layout hwc").exit_code == 0);
      CHECK(dumped(scratch, "t.png") == stored_bytes(dtype, values));
    }
  }
  CHECK(scratch.run("dump in.npy f.png --to-dtype f32").refused("--to-dtype u8"));
  CHECK(scratch.run("dump in.npy f.png --layout chw").refused("1 to 4 channels"));
  CHECK_FALSE(scratch.exists("f.png"));
}

TEST_CASE("A set keeps its order, its names and its scalar and empty tensors") {
  const Scratch scratch;
  scratch.write_npy("set/b.npy", DType::u8, {3}, {1, 2, 3});
  scratch.write_npy("set/é\"/x.npy", DType::f64, {}, {2.5});
  scratch.write_npy("set/a.npy", DType::f32, {0, 2}, {});
  scratch.write("order.txt", "b\né\"/x\na\n");
  for (const std::string out : {"t.npz", "t.safetensors"}) {
    REQUIRE(scratch.run("dump set --order order.txt " + out).exit_code == 0);
    CHECK(listing_of(scratch, out) == R"([["b",[3]],["é\"/x",[]],["a",[0,2]]])"_json);
    CHECK(dumped(scratch, out + " --only '*x'") == stored_bytes(DType::f64, {2.5}));
  }
  scratch.write_npy("set/c.npy", DType::f16, {1, 2}, {0.5, 8});
  REQUIRE(scratch.run("dump set t.csv --only b --only c").exit_code == 0);
  CHECK(scratch.read("t.csv") == "b:1,2,3\nc:0.5,8.0\n");
  CHECK(scratch.run("dump set t.csv").refused("--skip"));
}

TEST_CASE("A set or a batch goes to a file each only when OUT says so") {
  const Scratch scratch;
  scratch.write_npy("set/a.npy", DType::u8, {2, 1, 2, 3}, counting_values(12));
  scratch.write_npy("set/b.npy", DType::u8, {1, 2}, {7, 8});
  CHECK(scratch.run("dump set t.npy").refused("{}.npy"));
  CHECK(scratch.run("dump set/a.npy t.png").refused("{}.png"));
  REQUIRE(scratch.run("dump set 'png/{}.png' --layout nchw").exit_code == 0);
  CHECK(listing_of(scratch, "png") == R"([["a_0",[2,3]],["a_1",[2,3]],["b",[1,2]]])"_json);
  CHECK(dumped(scratch, "png/a_1.png") == stored_bytes(DType::u8, counting_values(6, 6)));
  REQUIRE(scratch.run("dump set copy/").exit_code == 0);
  CHECK(listing_of(scratch, "copy") == listing_of(scratch, "set"));
  CHECK(scratch.run("dump set set/").refused("is an input"));
}

TEST_CASE("More files than a process may hold open are written, and none outside the folder") {
  const Scratch scratch;
  std::string lines = "../up:1,2\n/root:3,4\n";
  for (int i = 0; i < 200; ++i) lines += "t" + std::to_string(i) + ":5,6\n";
  scratch.write("set.csv", lines);
  REQUIRE(scratch.shell("ulimit -n 128; tensoreval dump set.csv out/").exit_code == 0);
  CHECK(listing_of(scratch, "out").size() == 202);
  CHECK_FALSE(scratch.exists("up.npy"));
}

TEST_CASE("dump --to-dtype rounds to nearest even, saturates and counts what it clipped") {
  const Scratch scratch;
  scratch.write_npy("in.npy", DType::f32, {6}, {0.5, 1.5, 2.5, -3, 300, std::nan("")});
  const Outcome outcome = scratch.run("dump in.npy t.bin --to-dtype u8");
  CHECK(contains(outcome.out, "clipped 3 values"));
  CHECK(scratch.read("t.bin") == stored_bytes(DType::u8, {0, 2, 2, 0, 255, 0}));
}

TEST_CASE("Bytes scaled to f16 and back are unchanged") {
  const Scratch scratch;
  scratch.write_npy("in.npy", DType::u8, {256}, counting_values(256));
  REQUIRE(scratch.run("dump in.npy half.npy --scale 1/255 --to-dtype f16").exit_code == 0);
  CHECK(dumped(scratch, "half.npy --scale 255 --to-dtype u8") ==
        stored_bytes(DType::u8, counting_values(256)));
  CHECK(dumped(scratch, "in.npy --slice 3:4 --scale 0.5") == stored_bytes(DType::f32, {1.5}));
}

TEST_CASE("dump --to-layout and --pad place every element, across chunks too") {
  const Scratch scratch;
  constexpr std::int64_t kHeight = 210;
  constexpr std::int64_t kWidth = 190;
  scratch.write_npy("in.npy", DType::f64, {2, 2, kHeight, kWidth},
                    counting_values(4 * kHeight * kWidth));
  for (const bool packed : {false, true}) {
    const Shape shape = {2, kHeight + 4, kWidth + 4, 2};
    std::vector<double> expected(element_count(shape), -1);
    for (std::int64_t i = 0; i < 4 * kHeight * kWidth; ++i) {
      const Shape at = unravel(i, {2, 2, kHeight, kWidth});
      expected[packed ? ravel({at[0], at[2] + 2, at[3] + 2, at[1]}, shape)
                      : ravel({at[0], at[1], at[2] + 2, at[3] + 2}, {2, 2, shape[1], shape[2]})] =
          i;
    }
    CHECK((dumped(scratch, std::string("in.npy --pad 2 --pad-value -1 --to-layout ") +
                               (packed ? "nhwc" : "nchw")) == bytes_of(expected)));
  }
  CHECK(scratch.run("dump in.npy t.npy --to-layout hw").refused("no place"));
  CHECK(scratch.run("dump in.npy t.npy --slice 0,0,0 --pad 1").refused("--shape"));
}

TEST_CASE("Regions of one size make a batch, and regions of several sizes a set") {
  const Scratch scratch;
  scratch.write_npy("in.npy", DType::u8, {2, 1, 2, 3}, counting_values(12));
  CHECK(dumped(scratch, "in.npy --roi 1,1,2,1") == stored_bytes(DType::u8, {4, 5, 10, 11}));
  REQUIRE(scratch.run("dump in.npy t.npy --roi 0,0,2,1 --roi 1,1,2,1").exit_code == 0);
  CHECK(listing_of(scratch, "t.npy") == R"([["t",[2,1,1,2]]])"_json);
  CHECK(dumped(scratch, "t.npy") == stored_bytes(DType::u8, {0, 1, 10, 11}));
  REQUIRE(scratch.run("dump in.npy t.npz --roi 0,0,1,1 --roi-ltrb 1,0,2,1").exit_code == 0);
  CHECK(listing_of(scratch, "t.npz") == R"([["in_0",[1,1,1,1]],["in_1",[1,1,2,2]]])"_json);
  CHECK(dumped(scratch, "t.npz:in_1") == stored_bytes(DType::u8, {7, 8, 10, 11}));
}

TEST_CASE("An .npz of more than 65,535 tensors is written as zip64") {
  const Scratch scratch;
  std::string lines;
  for (int i = 0; i < 65'540; ++i)
    lines += "t" + std::to_string(i) + ":" + std::to_string(i) + "\n";
  scratch.write("set.csv", lines);
  REQUIRE(scratch.run("dump set.csv t.npz -q").exit_code == 0);
  CHECK(dumped(scratch, "t.npz:t65539") == stored_bytes(DType::i64, {65'539}));
}

TEST_CASE("A failed dump leaves the earlier file as it was") {
  const Scratch scratch;
  scratch.write_npy("in.npy", DType::u8, {600, 600}, typical_values(DType::u8, 360'000, 1));
  for (const std::string out : {"t.npy", "t.npz", "t.png"}) {
    scratch.write(out, "earlier");
    CHECK(scratch.shell("ulimit -f 16; tensoreval dump in.npy " + out).refused(out));
    CHECK(scratch.read(out) == "earlier");
  }
  CHECK(scratch.run("dump in.npy in.npy").refused("is an input"));
}

}  // namespace
}  // namespace tensoreval::testing
