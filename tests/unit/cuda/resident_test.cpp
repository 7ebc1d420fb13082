// The library on memory of the GPU gives what it gives on the host's.
#include <cmath>

#include "tests/support/catch.h"
#include "tests/unit/cuda/twin_views.h"

namespace tensoreval::testing {
namespace {

const Shape kBatch = {3, 2, 13, 37};
/// Enough for the padded layout.
constexpr std::int64_t kBatchRoom = 3 * 1200;

struct Placement {
  const char* name;
  Shape strides;
  std::int64_t first;
};

const std::vector<Placement> kPlacements = {{"dense", {}, 0},
                                            {"unaligned", {}, 1},
                                            {"NHWC", {962, 1, 74, 2}, 0},
                                            {"padded", {1200, 600, 40, 1}, 3},
                                            {"upside down", {962, 481, -37, 1}, 444},
                                            {"one image repeated", {0, 481, 37, 1}, 0}};

void require_same(const MetricValues& gpu, const MetricValues& cpu) {
  REQUIRE(gpu.size() == cpu.size());
  for (const auto& entry : cpu) {
    const std::string& name = entry.first;
    const double found = gpu.at(name);
    INFO(name << " is " << found << " and not " << entry.second);
    // Sums differ in their order of addition.
    const bool is_exact = name.starts_with("max_") || name.starts_with("atol");
    // The CPU sums each row and column in f32.
    const double share = name.ends_with("row_l2") || name.ends_with("column_l2") ? 1e-6 : 1e-9;
    const double bound = is_exact ? 0 : share * (1 + std::abs(entry.second));
    REQUIRE((found == entry.second || std::abs(found - entry.second) <= bound));
  }
}

}  // namespace

TEST_CASE("views of GPU memory score as views of host memory do, in any order") {
  const DType dtype = GENERATE(DType::f32, DType::u8, DType::bf16, DType::f64);
  TwinEvaluators in;
  std::vector<double> classes = counting_values(2 * 78);
  for (double& label : classes) label = std::fmod(label * 7, 37);
  const TwinView labels = in.place({nullptr, DType::i64, {3, 2, 13}, {52, 26, 2}}, classes);

  for (std::size_t index = 0; index < 2 * kPlacements.size(); ++index) {
    const Placement& ours = kPlacements[index / 2];
    const Placement& theirs = index % 2 == 0 ? ours : kPlacements[0];
    INFO(name_of(dtype) << ": " << ours.name << " against " << theirs.name);
    const TwinView g = in.place({nullptr, dtype, kBatch, ours.strides},
                                normal_values(kBatchRoom, 1, 3, 100), ours.first);
    const TwinView t = in.place({nullptr, dtype, kBatch, theirs.strides},
                                normal_values(kBatchRoom, 2, 3, 100), theirs.first);
    require_same(in.on_gpu.diff(g.device, t.device).metrics,
                 in.on_cpu.diff(g.host, t.host).metrics);
    require_same(in.on_gpu.kl(g.device, t.device), in.on_cpu.kl(g.host, t.host));
    require_same(in.on_gpu.accuracy(g.device, labels.device, 9),
                 in.on_cpu.accuracy(g.host, labels.host, 9));
    const ImageScores found = in.on_gpu.psnr(g.device, t.device, {255, true});
    const ImageScores expected = in.on_cpu.psnr(g.host, t.host, {255, true});
    require_same(found.metrics, expected.metrics);
    require_same(found.images.at(2), expected.images.at(2));
  }
}

TEST_CASE("the guards of the default tolerance hold for views of GPU memory") {
  TwinEvaluators in;
  const auto passes = [&](DType golden_type, const std::vector<double>& golden, DType test_type,
                          const std::vector<double>& test, const Shape& shape) {
    const TwinView g = in.place({nullptr, golden_type, shape}, golden);
    const TwinView t = in.place({nullptr, test_type, shape}, test);
    const auto found = in.on_gpu.diff(g.device, t.device);
    require_same(found.metrics, in.on_cpu.diff(g.host, t.host).metrics);
    return found.pass;
  };
  const std::vector<double> values = normal_values(6 * 64, 1);
  std::vector<double> quiet_row = values;
  std::vector<double> quiet_column = values;
  for (std::size_t i = 0; i < 64; ++i) {
    quiet_row[i] /= 1000;
    quiet_column[6 * i] /= 1000;
  }
  std::vector<double> blank_row = quiet_row;
  std::vector<double> blank_column = quiet_column;
  for (std::size_t i = 0; i < 64; ++i) blank_row[i] = blank_column[6 * i] = 0;
  CHECK(passes(DType::f32, quiet_row, DType::bf16, quiet_row, {6, 64}));
  CHECK_FALSE(passes(DType::f32, quiet_row, DType::bf16, blank_row, {6, 64}));
  CHECK(passes(DType::f32, quiet_column, DType::bf16, quiet_column, {64, 6}));
  CHECK_FALSE(passes(DType::f32, quiet_column, DType::bf16, blank_column, {64, 6}));
  CHECK_FALSE(passes(DType::i32, {200'000, 300'000}, DType::f32, {200'001, 300'000}, {2}));
}

TEST_CASE("a large tensor on the GPU gets the host's default tolerance, to the bit") {
  TwinEvaluators in;
  const std::vector<double> values = normal_values(400 * 401, 3);
  for (const Shape& strides : {Shape{}, Shape{1, 400}, Shape{399, 1}}) {
    const TwinView view = in.place({nullptr, DType::f16, {400, 401}, strides}, values);
    const Comparison result = in.on_gpu.diff(view.device, view.device);
    CHECK(result.pass);
    CHECK(result.metrics.at("atol") == in.on_cpu.diff(view.host, view.host).metrics.at("atol"));
  }
}

TEST_CASE("a tensor on the GPU that takes several gathers has each row counted once") {
  // Two rows of over 32 MiB each, which repeat one value; a gather holds 64 MiB.
  constexpr std::int64_t kWidth = (1 << 22) + 1;
  TwinEvaluators in;
  const TwinView golden = in.place({nullptr, DType::f64, {2, kWidth}, {1, 0}}, {1, 2});
  const TwinView test = in.place({nullptr, DType::u8, {2, kWidth}}, [] {
    std::vector<double> values(2 * kWidth, 2);
    std::fill_n(values.begin(), kWidth, 1);
    values.back() = 3;
    return values;
  }());
  const MetricValues metrics = in.on_gpu.diff(golden.device, test.device).metrics;
  CHECK(metrics.at("elements") == 2 * kWidth);
  CHECK(metrics.at("mismatches") == 1);
}

TEST_CASE("on the GPU, vectors and very long rows are cut into the host's runs") {
  TwinEvaluators in;
  for (const Shape& shape : {Shape{5000}, Shape{2, (1 << 18) + 5}, Shape{2, 20'000, 15}}) {
    const std::int64_t count = element_count(shape);
    const TwinView g = in.place({nullptr, DType::bf16, shape}, normal_values(count, 1));
    const TwinView t = in.place({nullptr, DType::bf16, shape}, normal_values(count, 2));
    require_same(in.on_gpu.diff(g.device, t.device).metrics,
                 in.on_cpu.diff(g.host, t.host).metrics);
  }
}

TEST_CASE("a failure on the GPU has its worst elements, its first mismatch and its cause") {
  // Three pieces of 4 MiB.
  constexpr std::int64_t kRows = 1100;
  const std::vector<double> golden = normal_values(kRows * 1000, 1);
  std::vector<double> test = golden;
  test[700'001] += 1;
  test[1'099'999] += 3;
  test[600'000] += 2;
  TwinEvaluators in;
  const TwinView g = in.place({nullptr, DType::f64, {kRows, 1000}}, golden);
  const TwinView t = in.place({nullptr, DType::f64, {kRows, 1000}}, test);
  for (const View& reference : {g.device, g.host}) {
    const Result result =
        diff(in.on_device(reference), in.on_device(t.device), {{"worst", 2}, {"no-explain"}});
    const Item& item = result.items.at(0);
    CHECK(result.device == "cuda:0");
    CHECK(item.metrics.count(Metric::mismatches) == 3);
    CHECK(item.first_mismatch == Shape{600, 0});
    REQUIRE(item.worst.size() == 2);
    CHECK(item.worst[0].index == Shape{1099, 999});
    CHECK(item.worst[1].index == Shape{600, 0});
  }

  const TwinView plain = in.place({nullptr, DType::f32, {40, 40}}, normal_values(1600, 2));
  View transposed = plain.device;
  transposed.strides = {1, 40};
  const Result result = diff(in.on_device(plain.device), in.on_device(transposed));
  CHECK(name_of(result.items.at(0).findings.at(0).kind) == "permuted");
}

TEST_CASE("stats and losses take views of GPU memory") {
  TwinEvaluators in;
  const TwinView values =
      in.place({nullptr, DType::f32, {2, 3}, {1, 2}}, {1, 2, -HUGE_VAL, 4, 0, 3});
  const Metrics found = stats(in.on_device(values.device)).items.at(0).metrics;
  CHECK((found.real(Metric::mean) == 2 && found.count(Metric::inf) == 1));

  const TwinView labels = in.place({nullptr, DType::i64, {2}}, {2, 1});
  const Metrics scores =
      accuracy(in.on_device(values.device), in.on_device(labels.device), {{"loss"}}).metrics;
  CHECK(scores.real(Metric::accuracy) == 50);
  CHECK(scores.real(Metric::cross_entropy_sum) ==
        Approx(std::log(std::exp(1) + 1) + std::log(std::exp(-2) + 1 + std::exp(-1))));
}

TEST_CASE("on the GPU, squares that overflow are summed again, scaled") {
  TwinEvaluators in;
  const TwinView g = in.place({nullptr, DType::f64, {2, 1, 1, 2}}, {1, 2, 3e200, 4e200});
  const TwinView t = in.place({nullptr, DType::f64, {2, 1, 1, 2}}, {1, 3, 4e200, 3e200});
  CHECK(in.on_gpu.diff(g.device, t.device).metrics.at("cosine") == Approx(0.96));
  CHECK(in.on_gpu.psnr(g.device, t.device, {1e201}).images.at(1).at("psnr") == Approx(20));
}

TEST_CASE("on the GPU, host memory and labels that name no class are refused") {
  TwinEvaluators in;
  const TwinView scores = in.place({nullptr, DType::f32, {2, 2}}, {1, 2, 3, 4});
  CHECK_THROWS_AS(in.on_gpu.diff(scores.device, scores.host), Error);
  for (const double label : {-1.0, 2.0, 0.5, 1e30, static_cast<double>(NAN)}) {
    const TwinView labels = in.place({nullptr, DType::f32, {2}}, {1, label});
    CHECK_THROWS_AS(in.on_gpu.accuracy(scores.device, labels.device), Error);
  }
}

}  // namespace tensoreval::testing
