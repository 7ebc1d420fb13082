#include "lib/metrics/statistics.h"

#include <limits>

#include "lib/base/archive.h"
#include "lib/metrics/value_histogram.h"
#include "tests/support/backends.h"
#include "tests/support/catch.h"
#include "tests/support/reference_statistics.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {
namespace {

constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

/// 1e-9 is the promised bound on sums; the smallest subnormal allows for the result's own rounding.
void check_statistics(const Metrics& found, const std::vector<long double>& values) {
  const ReferenceStatistics expected = reference_statistics(values);
  const auto near = [&](Metric metric, long double value, long double scale) {
    return found.real(metric) == static_cast<double>(value) ||
           std::fabs(found.real(metric) - value) <= 1e-9L * scale + 0x1p-1074L;
  };
  CHECK(found.real(Metric::elements) == values.size());
  CHECK(found.real(Metric::nan) == expected.nan);
  CHECK(found.real(Metric::inf) == expected.inf);
  CHECK(found.real(Metric::zeros) == expected.zeros);
  CHECK(near(Metric::sum, expected.sum, expected.magnitudes));
  if (expected.nan + expected.inf == std::ssize(values)) {
    CHECK(std::isnan(found.real(Metric::mean)));
    return;
  }
  CHECK(near(Metric::min, expected.min, 0));
  CHECK(near(Metric::max, expected.max, 0));
  CHECK(near(Metric::mean, expected.mean, expected.magnitudes / values.size()));
  CHECK(near(Metric::stddev, expected.stddev, expected.stddev));
}

void check_as(Engine& engine, DType dtype, const std::vector<double>& values) {
  const std::string bytes = stored_bytes(dtype, values);
  const Tensor tensor = dense_tensor(source_of(bytes), dtype, {std::ssize(values)});
  check_statistics(measure_moments(engine, tensor).metrics(), stored_values(dtype, bytes));
}

template <class Integer>
Metrics integer_metrics(Engine& engine, DType dtype, const std::vector<Integer>& values) {
  const Tensor tensor = dense_tensor(source_of(bytes_of(values)), dtype, {std::ssize(values)});
  return measure_moments(engine, tensor).metrics();
}

std::string bits_of_metrics(const Metrics& metrics) {
  ArchiveWriter bits;
  for (const Metrics::Entry& entry : metrics) bits(entry.value);
  return bits.bytes();
}

TEST_CASE("Statistics match the reference for every dtype and awkward length") {
  on_every_backend([](Engine& engine) {
    for (const DType dtype : kAllDTypes) {
      for (const std::int64_t length : awkward_lengths()) {
        CAPTURE(name_of(dtype), length);
        std::vector<double> values = typical_values(dtype, length, length);
        for (std::int64_t i = 2; i < length; i += 7) values[i] = 0;
        check_as(engine, dtype, values);
      }
    }
  });
}

TEST_CASE("A NaN or an infinity anywhere is counted and left out of the rest") {
  constexpr std::int64_t kLength = 4096 + 67;
  on_every_backend([](Engine& engine) {
    for (const DType dtype : {DType::f64, DType::f32, DType::f16, DType::bf16, DType::f8e5m2}) {
      for (const std::int64_t place : {0, 1, 7, 31, 4095, 4096, 4159, 4162}) {
        for (const double special : {kNotANumber, HUGE_VAL, -HUGE_VAL}) {
          CAPTURE(name_of(dtype), place, special);
          std::vector<double> values = counting_values(kLength, 1);
          values[place] = special;
          check_as(engine, dtype, values);
        }
      }
      check_as(engine, dtype, {HUGE_VAL, kNotANumber, -HUGE_VAL});
    }
  });
}

TEST_CASE("The deviation survives a large mean, and squares neither overflow nor underflow") {
  struct Case {
    DType dtype;
    double sigma;
    double mean;
  };
  const std::vector<Case> cases = {
      {DType::f64, 1, 1e12},      {DType::f32, 1, -1e6},      {DType::i32, 2, 2e9},
      {DType::u16, 1, 65000},     {DType::i64, 3, -1e13},     {DType::f64, 1e307, 0},
      {DType::f64, 1e297, 1e308}, {DType::f64, 1e-300, 0},    {DType::f64, 1e-200, 1e-190},
      {DType::f64, 1e-320, 0},    {DType::f32, 1e37, 0},      {DType::f32, 1e-42, 0},
      {DType::f64, 0, 0.125},     {DType::f64, 0, -0x1p1023},
  };
  on_every_backend([&](Engine& engine) {
    for (const Case& entry : cases) {
      CAPTURE(name_of(entry.dtype), entry.sigma, entry.mean);
      std::vector<double> values(40'000);
      const std::vector<double> noise = normal_values(std::ssize(values), 5);
      for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = entry.mean + entry.sigma * noise[i];
      check_as(engine, entry.dtype, values);
    }
  });
}

TEST_CASE("Sums, extrema and the deviation of 64-bit integers are exact") {
  constexpr std::uint64_t kTop = std::numeric_limits<std::uint64_t>::max();
  constexpr std::int64_t kBottom = std::numeric_limits<std::int64_t>::min();
  on_every_backend([&](Engine& engine) {
    const Metrics high = integer_metrics<std::uint64_t>(engine, DType::u64, {kTop, kTop - 2});
    CHECK(high.find(Metric::sum)->text() == "36893488147419103228");
    CHECK(high.find(Metric::min)->text() == "18446744073709551613");
    CHECK(high.real(Metric::stddev) == 1);
    const Metrics low = integer_metrics<std::int64_t>(engine, DType::i64, {kBottom, kBottom + 1});
    CHECK(low.find(Metric::sum)->text() == "-18446744073709551615");
    CHECK(low.find(Metric::max)->text() == "-9223372036854775807");
    CHECK(low.real(Metric::stddev) == 0.5);
  });
}

TEST_CASE("Statistics are of the values after the zero point and the scale") {
  Tensor tensor = make_tensor(DType::u8, {4}, {128, 0, 255, 130});
  tensor.affine = {128, -0.5};
  on_every_backend([&](Engine& engine) {
    check_statistics(measure_moments(engine, tensor).metrics(), {0, 64, -63.5, -1});
  });
}

TEST_CASE("Each channel is measured apart, planar or interleaved") {
  const Tensor stored = make_tensor(DType::f32, {3, 130, 110}, normal_values(3 * 130 * 110, 3));
  const Tensor interleaved = permuted(reshaped(stored, {130, 110, 3}), {2, 0, 1});
  on_every_backend([&](Engine& engine) {
    for (const Tensor& pixels : {stored, interleaved}) {
      const std::vector<double> values = values_of(pixels);
      const ChannelMoments image = measure_channels(engine, pixels);
      REQUIRE(image.channels.size() == 3);
      for (std::int64_t channel = 0; channel < 3; ++channel) {
        const auto first = values.begin() + channel * 130 * 110;
        check_statistics(image.channels[channel].metrics(), {first, first + 130 * 110});
      }
      check_statistics(image.total().metrics(), {values.begin(), values.end()});
    }
  });
}

TEST_CASE("Statistics are the same to the bit on any number of threads and shares") {
  const Tensor tensor = make_tensor(DType::f64, {200'000}, normal_values(200'000, 9, 1, 50));
  Engine one({.threads = 1});
  Engine several({.threads = 5});
  Moments merged;
  for (const std::int64_t part : {3, 0, 2, 1}) {
    merged.merge(measure_moments(several, tensor, {part, part + 1, 4}));
  }
  CHECK(bits_of_metrics(merged.metrics()) ==
        bits_of_metrics(measure_moments(one, tensor).metrics()));
}

TEST_CASE("A histogram counts every finite value of a small tensor, integers in whole bins") {
  const std::vector<Tensor> parts = {make_tensor(DType::i8, {3}, {-1, 2, 2}),
                                     make_tensor(DType::i8, {2}, {0, 2})};
  const Histogram integers = value_histogram(parts, -1, 2);
  CHECK(integers.edges == std::vector<double>{-1, 0, 1, 2, 3});
  CHECK(integers.counts == std::vector<std::int64_t>{1, 1, 0, 3});

  const std::vector<Tensor> wide = {make_tensor(DType::f64, {3}, {-1e308, kNotANumber, 1e308})};
  std::vector<std::int64_t> ends(32);
  ends.front() = ends.back() = 1;
  CHECK(value_histogram(wide, -1e308, 1e308).counts == ends);
}

TEST_CASE("The sample of a large tensor's histogram is not in step with its rows") {
  std::vector<double> values(512 * 1024);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = i % 1024 < 512 ? 0 : 1;
  const std::vector<Tensor> views = {make_tensor(DType::u8, {512, 1024}, values)};
  const Histogram histogram = value_histogram(views, 0, 1);
  CHECK(histogram.counts[0] + histogram.counts[1] == kHistogramSample);
  // Four standard deviations of 512 draws.
  CHECK(histogram.counts[0] == Approx(kHistogramSample / 2).epsilon(0.18));
}

}  // namespace
}  // namespace tensoreval::testing
