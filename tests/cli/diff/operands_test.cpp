#include <cmath>

#include "tests/support/catch.h"
#include "tests/support/expectations.h"
#include "tests/support/sanitizers.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {
namespace {

/// 0..23 as [1,2,3,4] in NCHW, stored in NHWC order.
std::vector<double> counting_in_nhwc() {
  std::vector<double> values;
  for (int pixel = 0; pixel < 12; ++pixel) values.insert(values.end(), {pixel + 0.0, pixel + 12.0});
  return values;
}

TEST_CASE("a raw operand takes what it lacks from its counterpart") {
  const Scratch scratch;
  const std::vector<double> values = counting_values(6, 1);
  scratch.write_npy("g.npy", DType::f16, {2, 3}, values);
  scratch.write_raw("half.bin", DType::f16, values);
  scratch.write_raw("single.bin", DType::f32, values);
  scratch.write_raw("short.bin", DType::f16, {1, 2, 3, 4, 5});
  scratch.write("headed.bin", "head" + stored_bytes(DType::f16, values));
  scratch.write_raw("padded.bin", DType::f16, {1, 2, 3, 0, 4, 5, 6, 0});
  scratch.write("big.bin", std::string("\0\1\0\2\0\3\0\4\0\5\0\6", 12));
  const std::string whole = tensor_with(R"("shape": [2, 3], "metrics": {"max_abs": 0})");
  expect(scratch, "diff",
         {{"g.npy half.bin", 0, whole},
          {"half.bin g.npy", 0, whole},
          {"g.npy single.bin", 0, whole},
          {"g.npy single.bin --dtype float32", 0, whole},
          {"g.npy - <half.bin", 0, whole},
          {"half.bin single.bin --golden-dtype f16 --test-shape 2x3", 0, whole},
          {"half.bin half.bin --test-dtype f16 --shape -1,3", 0, whole},
          {"g.npy headed.bin --offset 4", 0, whole},
          {"g.npy padded.bin --strides 4,1", 0, whole},
          {"g.npy big.bin --dtype i16 --endian big", 0, whole},
          {"g.npy short.bin", 1, tensor_with(R"("status": "shape_mismatch")")},
          {"g.npy padded.bin --offset 0", 1, tensor_with(R"("status": "shape_mismatch")")},
          {"g.npy short.bin --dtype f16 --shape 2,3", 2, "short.bin: its 10 bytes"},
          {"g.npy padded.bin --shape 2,3 --dtype f16 --strides 6,1", 2, "reaches outside"},
          {"g.npy half.bin --offset 13", 2, "lies past"},
          {"g.npy g.npy --dtype f32", 2, "contradicts"},
          {"g.npy half.bin --golden-offset 2", 2, "raw files"},
          {"g.npy g.npy --shape 3,2", 0, tensor_with(R"("shape": [3, 2])")},
          {"g.npy g.npy --shape 4,2", 2, "--shape"}});
}

TEST_CASE("raw files of 16-bit floats are not compared as f32, which would hide errors") {
  const Scratch scratch;
  std::vector<double> golden(400);
  for (std::size_t i = 0; i < golden.size(); ++i) golden[i] = 3 * std::sin(0.37 * i * i);
  std::vector<double> test = golden;
  test[10] *= 1.05;
  for (const DType dtype : {DType::bf16, DType::f16, DType::f32}) {
    scratch.write_raw("g.bin", dtype, golden);
    scratch.write_raw("t.bin", dtype, test);
    expect(scratch, "diff", {{"g.bin g.bin", 0}, {"g.bin t.bin", dtype == DType::f32 ? 1 : 2}});
  }
}

TEST_CASE("a V2 .npy needs its dtype, from the user or a counterpart") {
  const Scratch scratch;
  scratch.write_npy("v2.npy", DType::bf16, {2}, {1.5, -2});
  scratch.write_npy("f32.npy", DType::f32, {2}, {1.5, -2});
  scratch.write_raw("raw.bin", DType::bf16, {1.5, -2});
  expect(scratch, "diff",
         {{"f32.npy v2.npy", 2, "--dtype"},
          {"f32.npy v2.npy --dtype bf16", 0},
          {"f32.npy v2.npy --dtype f8e4m3", 2, "2-byte"},
          {"raw.bin v2.npy --golden-dtype bf16", 0}});
}

TEST_CASE("TEST is brought to GOLDEN's layout, which is never guessed") {
  const Scratch scratch;
  scratch.write_npy("nchw.npy", DType::f32, {1, 2, 3, 4}, counting_values(24));
  scratch.write_raw("nchw.bin", DType::f32, counting_values(24));
  scratch.write_npy("nhwc.npy", DType::f32, {1, 3, 4, 2}, counting_in_nhwc());
  scratch.write_npy("hwc.npy", DType::f32, {3, 4, 2}, counting_in_nhwc());
  scratch.write_raw("nhwc.bin", DType::f32, counting_in_nhwc());
  scratch.write_npy("cube.npy", DType::f32, {1, 2, 2, 2}, counting_values(8));
  const std::string both = " --golden-layout pln3 --test-layout pkd3";
  const std::string same = tensor_with(R"("shape": [1, 2, 3, 4], "metrics": {"max_abs": 0})");
  expect(scratch, "diff",
         {{"nchw.npy nhwc.npy", 1, tensor_with(R"("status": "shape_mismatch")")},
          {"nchw.npy nhwc.npy" + both, 0, same},
          {"nchw.npy nhwc.npy --test-layout nhwc", 0, same},
          {"nchw.npy nhwc.npy --golden-layout nchw", 0, same},
          {"nchw.npy hwc.npy --test-layout hwc", 0, same},
          {"nchw.npy nhwc.bin" + both, 0, same},
          {"nchw.bin nhwc.bin --shape -1,2,3,4" + both, 0, same},
          {"nchw.npy nhwc.npy --test-permute 0,3,1,2", 0, same},
          {"nchw.npy nhwc.bin --test-permute 0,3,1,2", 0, same},
          {"nchw.npy nhwc.npy --slice 0,1" + both, 0, tensor_with(R"("shape": [3, 4])")},
          {"cube.npy cube.npy --test-layout nhwc", 2, "--golden-layout"},
          {"nchw.npy nhwc.bin --test-layout nhwc", 2, "--golden-layout"},
          {"nchw.npy nhwc.npy --test-permute 0,1,1,2", 2, "not an order"},
          {"nchw.bin nhwc.bin" + both, 2, "--shape"}});
}

TEST_CASE("a scaled integer operand is allowed half a step") {
  const Scratch scratch;
  scratch.write_npy("real.npy", DType::f32, {3}, {-0.26, 0.04, 1.25});
  scratch.write_npy("near.npy", DType::u8, {3}, {125, 128, 140});
  scratch.write_npy("far.npy", DType::u8, {3}, {125, 129, 140});
  const std::string scaled = " --test-scale 1/10 --test-zero-point 128";
  expect(
      scratch, "diff",
      {{"real.npy near.npy" + scaled, 0},
       {"real.npy far.npy" + scaled, 1, tensor_with(R"("worst": [{"index": [1], "test": 0.1}])")},
       {"near.npy far.npy --scale 0.1", 1},
       {"near.npy far.npy --scale 0", 2, "--scale"}});
}

TEST_CASE("text takes a binary operand's precision and shape, and two texts go line by line") {
  const Scratch scratch;
  scratch.write_npy("g.npy", DType::f32, {1, 2, 2}, {0.1, 0.2, 0.3, 0.4});
  scratch.write_npy("deep.npy", DType::f32, {2, 2, 2}, counting_values(8));
  scratch.write("matrix.csv", "0.1,0.2\n0.3,0.4\n");
  scratch.write("column.txt", "0.1\n0.2\n0.3\n0.4\n");
  scratch.write("row.txt", "0.1 0.2 0.3 0.4\n");
  scratch.write("across.csv", "0,1,2,3\n4,5,6,7\n");
  scratch.write("longer.csv", "0.1,0.2\n0.3,0.4\n0.5\n");
  expect(scratch, "diff",
         {{"g.npy matrix.csv --exact", 0},
          {"column.txt g.npy --exact", 0},
          {"deep.npy across.csv", 1, tensor_with(R"("status": "shape_mismatch")")},
          {"column.txt row.txt", 0, tensor_with(R"("shape": [4])")},
          {"matrix.csv matrix.csv", 0, R"({"metrics": {"tensors": 2}})"},
          {"matrix.csv longer.csv", 1, R"({"metrics": {"tensors": 3, "extra": 1}})"},
          {"matrix.csv row.txt --shape 2,2", 0, tensor_with(R"("shape": [2, 2])")},
          {"g.npy longer.csv", 2, "line 3"},
          {"matrix.csv matrix.csv --dtype i8", 2, "cannot hold"}});
}

TEST_CASE("regions leave the padding out, and indices stay those of the whole image") {
  std::vector<double> test(2 * 4 * 5, 0);
  test[0] = 9;
  test[20 + 2 * 5 + 3] = 1;
  const Scratch scratch;
  scratch.write_npy("g.npy", DType::u8, {2, 1, 4, 5}, std::vector(test.size(), 0.0));
  scratch.write_npy("t.npy", DType::u8, {2, 1, 4, 5}, test);
  const std::string found = R"("worst": [{"index": [1, 0, 2, 3]}], "metrics": {"elements": )";
  expect(scratch, "diff",
         {{"g.npy t.npy --roi 1,1,3,2", 1, tensor_with(found + "12}")},
          {"g.npy t.npy --roi-ltrb 1,1,3,2", 1, tensor_with(found + "12}")},
          {"g.npy t.npy --roi 1,0,4,4 --roi 3,2,1,1", 1, tensor_with(found + "17}")},
          {"g.npy t.npy --roi 1,0,4,4 --roi 0,0,5,2", 0},
          {"g.npy t.npy --roi 1,1,5,1", 2, "outside"},
          {"g.npy t.npy --roi 0,0,0,1", 2, "no pixels"},
          {"g.npy t.npy --roi 0,0,1,1 --roi 0,0,1,1 --roi 0,0,1,1", 2, "3 regions for 2 images"}});
}

TEST_CASE("a difference past element 2^32 is found and located") {
  const Scratch scratch;
  REQUIRE(scratch
              .shell("truncate -s 4294967400 g.bin t.bin && printf '\\7' >>t.bin && "
                     "printf '\\0' >>g.bin")
              .exit_code == 0);
  const std::string options = "g.bin t.bin --dtype u8 --no-explain";
  expect(scratch, "diff",
         {{options + " --slice 4294967000:", 1, tensor_with(R"("worst": [{"index": [400]}])")}});
  if (kIsSanitized) return;
  expect(scratch, "diff",
         {{options, 1,
           tensor_with(
               R"("metrics": {"elements": 4294967401}, "worst": [{"index": [4294967400]}])")}});
}

}  // namespace
}  // namespace tensoreval::testing
