// Faults that other comparison tools have had.
#include <cmath>
#include <numeric>

#include "tests/support/catch.h"
#include "tests/support/expectations.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {
namespace {

void write_pair(const Scratch& scratch, const std::string& name, DType dtype,
                const std::vector<double>& golden, const std::vector<double>& test) {
  scratch.write_npy(name + "_g.npy", dtype, {std::ssize(golden)}, golden);
  scratch.write_npy(name + "_t.npy", dtype, {std::ssize(test)}, test);
}

TEST_CASE("integer differences neither wrap nor pass through floats") {
  const Scratch scratch;
  write_pair(scratch, "u8", DType::u8, {5}, {3});
  write_pair(scratch, "i8", DType::i8, {127}, {-128});
  write_pair(scratch, "i32", DType::i32, {-1}, {2147483647});
  scratch.write("even.bin", bytes_of<std::int64_t>({1L << 53}));
  scratch.write("odd.bin", bytes_of<std::int64_t>({(1L << 53) + 1}));
  scratch.write("ones.bin", bytes_of<std::int64_t>({-1}));
  expect(scratch, "diff",
         {{"u8_?.npy", 1, metrics_with(R"("max_abs": 2)")},
          {"i8_?.npy", 1, metrics_with(R"("max_abs": 255)")},
          {"i32_?.npy", 1, metrics_with(R"("max_abs": 2147483648)")},
          {"even.bin odd.bin --dtype i64", 1,
           tensor_with(R"("metrics": {"max_abs": 1}, "worst": [{"test": 9007199254740993}])")},
          {"ones.bin ones.bin --golden-dtype u64 --test-dtype i64", 1,
           metrics_with(R"("max_abs": 18446744073709551616)")}});
}

TEST_CASE("NaN never passes, whatever the tolerance or the gates") {
  const Scratch scratch;
  write_pair(scratch, "x", DType::f32, {1, 2, 3}, {1, NAN, 3});
  const std::string located =
      tensor_with(R"("metrics": {"mismatches": 1}, "worst": [{"index": [1], "test": "nan"}])");
  expect(scratch, "diff",
         {{"x_?.npy --atol 1", 1, located},
          {"x_?.npy --gates-only --min cosine=0.9", 1, located},
          {"x_?.npy --max mismatches=3", 1, located},
          {"x_?.npy --equal-nan", 1, located},
          {"x_t.npy x_t.npy --equal-nan --logits --max kl_max=1", 1},
          {"x_t.npy x_t.npy", 1, located},
          {"x_t.npy x_t.npy --equal-nan", 0},
          {"x_?.npy --report-only", 0, R"({"pass": false})"}});
}

TEST_CASE("nothing is broadcast or truncated, and nothing to compare is no pass") {
  const Scratch scratch;
  scratch.write_npy("column.npy", DType::f32, {3, 1}, {7, 7, 7});
  scratch.write_npy("vector.npy", DType::f32, {3}, {7, 7, 7});
  scratch.write_npy("wide.npy", DType::f32, {2, 3}, counting_values(6));
  scratch.write_npy("tall.npy", DType::f32, {3, 2}, counting_values(6));
  scratch.write_npy("none.npy", DType::f32, {0, 3}, {});
  scratch.write("one.txt", "1\n");
  scratch.write("two.txt", "1,99\n");
  scratch.write("junk.txt", "1,2,x3\n");
  scratch.write("empty.bin", "");
  const std::string mismatch = tensor_with(R"("status": "shape_mismatch")");
  expect(scratch, "diff",
         {{"column.npy vector.npy", 1, mismatch},
          {"wide.npy tall.npy", 1, mismatch},
          {"one.txt two.txt", 1, mismatch},
          {"one.txt absent.txt", 2, "absent.txt"},
          {"empty.bin empty.bin", 2, "empty.bin"},
          {"none.npy none.npy", 2, "nothing to compare"},
          {"junk.txt two.txt", 2, "line 1, cell 3"}});
}

TEST_CASE("the default tolerance fails a softmax with its small values zeroed") {
  std::vector<double> softmax = normal_values(128256, 1);
  for (double& value : softmax) value = std::exp(value);
  const double sum = std::accumulate(softmax.begin(), softmax.end(), 0.0);
  std::vector<double> broken;
  broken.reserve(softmax.size());
  for (double& value : softmax) broken.push_back((value /= sum) < 1e-5 ? 0 : value);
  const Scratch scratch;
  write_pair(scratch, "x", DType::f32, softmax, broken);
  expect(scratch, "diff", {{"x_?.npy", 1}, {"x_?.npy --tolerance torch", 0}});
}

TEST_CASE("the default tolerance passes a correct f32 product of inner size 4096") {
  constexpr int kInner = 4096;
  constexpr int kSide = 48;
  const std::vector<double> left = rounded(DType::f32, normal_values(kSide * kInner, 2));
  const std::vector<double> right = rounded(DType::f32, normal_values(kSide * kInner, 3));
  std::vector<double> exact;
  std::vector<double> single;
  for (int cell = 0; cell < kSide * kSide; ++cell) {
    const double* const row = &left[cell / kSide * kInner];
    const double* const column = &right[cell % kSide * kInner];
    float sum = 0;
    for (int k = 0; k < kInner; ++k) sum += static_cast<float>(row[k] * column[k]);
    single.push_back(sum);
    exact.push_back(std::inner_product(row, row + kInner, column, 0.0));
  }
  const Scratch scratch;
  scratch.write_npy("g.npy", DType::f64, {kSide, kSide}, exact);
  scratch.write_npy("t.npy", DType::f32, {kSide, kSide}, single);
  expect(scratch, "diff", {{"g.npy t.npy", 0}, {"g.npy t.npy --tolerance torch", 1}});
}

TEST_CASE("a mask does not inflate the tolerance") {
  std::vector<double> scores = normal_values(4096, 4);
  std::vector<double> unscaled = scores;
  for (std::size_t i = 0; i < scores.size(); ++i) unscaled[i] *= 8;
  for (std::size_t i = 0; i < scores.size(); i += 2) scores[i] = unscaled[i] = -1e9;
  const Scratch scratch;
  write_pair(scratch, "x", DType::bf16, scores, unscaled);
  expect(scratch, "diff", {{"x_?.npy --dtype bf16", 1}});
}

TEST_CASE("gates only add checks, unless they are a budget or stand alone") {
  const std::vector<double> ones(1'000'000, 1);
  std::vector<double> holed = ones;
  holed[777'777] = 0;
  const Scratch scratch;
  write_pair(scratch, "x", DType::f32, ones, holed);
  expect(scratch, "diff",
         {{"x_?.npy --max rel_l2=0.01", 1, tensor_with(R"("worst": [{"index": [777777]}])")},
          {"x_?.npy --max rel_l2=0.01 --gates-only", 0, metrics_with(R"("rel_l2": 0.001)")},
          {"x_?.npy --max rel_l2=0.0009 --gates-only", 1},
          {"x_?.npy --max mismatches=1", 0},
          {"x_?.npy --max mismatches=1 --max max_abs=0.5", 1},
          {"x_?.npy --max mismatch_percent=0.00009", 1},
          {"x_?.npy --atol 1 --min max_abs=1 --max max_abs=1", 0},
          {"x_?.npy --atol 1 --min cosine=1", 1},
          {"x_?.npy --exact --atol 1", 1},
          {"x_?.npy --gates-only", 2, "--min or --max"},
          {"x_?.npy --max psnr=1", 2, "does not compute"},
          {"x_?.npy --max kl_mean=1", 2, "--logits"},
          {"x_?.npy --max rel_12=1", 2, "did you mean rel_l2"},
          {"x_?.npy --max rel_l2=nan", 2, "--max"}});
}

TEST_CASE("integers are not read as tiny floats, but identical bytes pass") {
  const Scratch scratch;
  scratch.write_raw("g.bin", DType::i32, {1, 2, 3});
  scratch.write_raw("t.bin", DType::i32, {900, 5, 77777});
  scratch.write_raw("negative.bin", DType::i32, {-2, -3, -4});
  scratch.write_raw("odd.bin", DType::u8, {1, 2, 200});
  scratch.write_raw("other.bin", DType::u8, {1, 2, 201});
  std::vector<double> sparse(100'000);
  scratch.write_raw("zeros.bin", DType::i32, sparse);
  sparse[999] = 1;
  scratch.write_raw("sparse.bin", DType::i32, sparse);
  expect(scratch, "diff",
         {{"g.bin t.bin", 2, "--dtype"},
          {"g.bin t.bin --dtype i32", 1},
          {"g.bin g.bin", 0},
          {"g.bin g.bin --test-scale 2", 2, "--dtype"},
          {"g.bin g.bin --shape 5", 2, "12 bytes"},
          {"negative.bin negative.bin", 0},
          {"odd.bin odd.bin", 0},
          {"odd.bin other.bin", 2, "--dtype"},
          {"zeros.bin sparse.bin", 2, "--dtype"}});
}

TEST_CASE("a tolerance that exceeds the signal is pointed out") {
  const Scratch scratch;
  write_pair(scratch, "x", DType::f32, std::vector(1024, 0x1p-10), std::vector(1024, 0.0));
  const std::string loose = R"("findings": [{"kind": "loose_tolerance"}])";
  expect(scratch, "diff",
         {{"x_?.npy --atol 0.01", 0, tensor_with(R"("metrics": {"rel_l2": 1}, )" + loose)},
          {"x_g.npy x_g.npy --gates-only --max max_abs=0.01", 0, tensor_with(loose)},
          {"x_g.npy x_g.npy --atol 0.01 --max rel_l2=0.1", 0, tensor_with(R"("findings": [])")},
          {"x_t.npy x_t.npy", 0, tensor_with(R"("findings": [])")}});
}

TEST_CASE("extreme scales and narrow types keep their metrics") {
  const Scratch scratch;
  write_pair(scratch, "huge", DType::f32, {0x3p70, 0x4p70}, {0x4p70, 0x3p70});
  write_pair(scratch, "tiny", DType::f32, {0x3p-40, 0x4p-40}, {0x4p-40, 0x3p-40});
  write_pair(scratch, "fused", DType::f64, {3}, {4});
  write_pair(scratch, "apart", DType::f64, {-1.5e308}, {1.5e308});
  scratch.write("g.bin", "\x38\x40");
  scratch.write("t.bin", "\x39\x40");
  expect(scratch, "diff",
         {{"huge_?.npy", 1, metrics_with(R"("cosine": 0.96)")},
          {"tiny_?.npy", 1, metrics_with(R"("cosine": 0.96)")},
          {"fused_?.npy --atol 0.1 --rtol 0.3", 1},
          {"apart_?.npy", 1, metrics_with(R"("rel_l2": 2.0, "max_rel": 2.0, "cosine": -1.0)")},
          {"g.bin t.bin --dtype f8e4m3 --format raw", 0,
           metrics_with(R"("max_abs": 0.125, "max_ulp": 1)")}});
}

TEST_CASE("Fortran order is the same tensor") {
  const Scratch scratch;
  scratch.write_npy("c.npy", DType::f32, {2, 3}, counting_values(6));
  scratch.write(
      "f.npy", npy_header(DType::f32, {2, 3}, true) + stored_bytes(DType::f32, {0, 3, 1, 4, 2, 5}));
  expect(scratch, "diff", {{"c.npy f.npy --exact", 0}, {"f.npy c.npy --exact", 0}});
}

TEST_CASE("TensorFlow Lite's report has its rows") {
  const Scratch scratch;
  const auto row = [&](const std::string& golden, const std::string& test, const char* options) {
    scratch.write("g.txt", golden);
    scratch.write("t.txt", test);
    const Outcome outcome =
        scratch.run(std::string("diff --base=g.txt --test=t.txt --output r.csv ") + options);
    const std::string report = scratch.read("r.csv");
    CHECK(report.starts_with("Normalized L2 Error,Normalized Max Diff\n"));
    return report.substr(report.find('\n') + 1) + "exit " + std::to_string(outcome.exit_code);
  };
  CHECK(row("1,2,3,4", "1,2,3,5", "") == "0.125,0.25\nexit 1");
  CHECK(row("1e20", "2e20", "") == "1,1\nexit 1");
  CHECK(row("1\n2\n", "1\n2\n", "") == "0,0\n0,0\nexit 0");
  CHECK(row("a:1,2\nb:4\n", "b:5\na:1,2,3\n", "") == "a:nan,nan\nb:0.25,0.25\nexit 1");
  CHECK(row("-1,-2", "-1,-3", "--normalize abs") == "0.353553,0.5\nexit 1");
  CHECK(row("-1,-2", "-1,-3", "") == "707107,1e+06\nexit 1");
  expect(scratch, "diff",
         {{"g.txt t.txt --no-explain", 1,
           tensor_with(R"("findings": [{"kind": "negative_golden"}])")}});
}

}  // namespace
}  // namespace tensoreval::testing
