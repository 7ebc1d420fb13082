#include <algorithm>
#include <cmath>
#include <limits>

#include "tests/support/backends.h"
#include "tests/support/catch.h"
#include "tests/support/reference_images.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Stored elements, and what they mean.
struct Pixels {
  Pixels(DType type, const std::vector<double>& numbers, Affine map = {})
      : dtype(type), affine(map), bytes(stored_bytes(type, numbers)) {
    exact = stored_values(type, bytes);
    for (long double& value : exact) value = (value - map.zero_point) * map.scale;
  }
  [[nodiscard]] Values values() const { return {bytes.data(), dtype, affine}; }
  [[nodiscard]] std::int64_t count() const { return static_cast<std::int64_t>(exact.size()); }

  DType dtype;
  Affine affine;
  std::string bytes;
  std::vector<long double> exact;
};

SquaredErrorState error_on(Engine& engine, const Pixels& golden, const Pixels& test) {
  return engine.backend().squared_errors(golden.values(), test.values(), {1, golden.count()}, 1)[0];
}

void check_squared_error(const Pixels& golden, const Pixels& test) {
  CAPTURE(name_of(golden.dtype), name_of(test.dtype), golden.count());
  const auto expected = static_cast<double>(
      reference_squared_error(golden.exact.data(), test.exact.data(), golden.count()));
  long double largest = 0;
  for (const long double value : golden.exact) largest = std::max(largest, std::abs(value));
  const bool needs_largest = size_of(golden.dtype) > 1 || !golden.values().is_plain_integer();

  on_every_backend([&](Engine& engine) {
    const SquaredErrorState state = error_on(engine, golden, test);
    // A few thousand roundings of positive terms.
    CHECK(std::abs(state.sum_dd - expected) <= 1e-12 * expected);
    CHECK(state.nonfinite_pairs == 0);
    if (needs_largest) CHECK(state.max_abs_golden == static_cast<double>(largest));
  });
}

void check_ssim(const Pixels& golden, const Pixels& test, const SsimTile& tile) {
  CAPTURE(name_of(golden.dtype), name_of(test.dtype), tile.height, tile.width);
  const auto expected = static_cast<double>(
      reference_ssim(golden.exact.data(), test.exact.data(), tile.height, tile.width, tile.peak));
  const auto windows = static_cast<double>((tile.height - 10) * (tile.width - 10));
  on_every_backend([&](Engine& engine) {
    // Far inside the promised 1e-6, so that one wrong window among hundreds shows.
    CHECK(engine.backend().ssim_sums(golden.values(), test.values(), tile, 1)[0] / windows ==
          Approx(expected).epsilon(0).margin(1e-10));
  });
}

std::vector<double> with_noise(std::vector<double> values, double sigma) {
  const auto noise = normal_values(static_cast<std::int64_t>(values.size()), 99, sigma);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] += noise[i];
  return values;
}

}  // namespace

TEST_CASE("Squared errors agree with long double for every type and awkward length") {
  for (const DType dtype : kAllDTypes) {
    for (const std::int64_t count : awkward_lengths()) {
      check_squared_error({dtype, typical_values(dtype, count, 1)},
                          {dtype, typical_values(dtype, count, 2)});
    }
  }
}

TEST_CASE("Squared errors agree with long double for mixed and scaled types") {
  for (const DType golden : kAllDTypes) {
    for (const DType test : {DType::u8, DType::i8, DType::f16, DType::f64, DType::i64}) {
      check_squared_error({golden, typical_values(golden, 1099, 1)},
                          {test, typical_values(test, 1099, 2)});
    }
  }
  check_squared_error({DType::u8, typical_values(DType::u8, 77, 1), {128, 0.25}},
                      {DType::u8, typical_values(DType::u8, 77, 2)});
}

TEST_CASE("The largest differences of small integers sum exactly") {
  constexpr std::int64_t kCount = 100'003;
  for (const DType dtype : {DType::u8, DType::i8, DType::u16, DType::i16}) {
    const Pixels lowest(dtype, std::vector<double>(kCount, -1e6));
    const Pixels highest(dtype, std::vector<double>(kCount, 1e6));
    const double range = size_of(dtype) == 1 ? 255 : 65535;
    on_every_backend([&](Engine& engine) {
      CHECK(error_on(engine, lowest, highest).sum_dd == kCount * range * range);
      CHECK(error_on(engine, highest, lowest).sum_dd == kCount * range * range);
    });
  }
}

TEST_CASE("64-bit integers that f64 cannot tell apart have a squared error") {
  const std::int64_t golden = std::int64_t{1} << 53;
  const std::int64_t test = golden + 1;
  on_every_backend([&](Engine& engine) {
    CHECK(engine.backend()
              .squared_errors({&golden, DType::i64}, {&test, DType::i64}, {1, 1}, 1)[0]
              .sum_dd == 1);
  });
}

TEST_CASE("A NaN or infinity anywhere is counted and left out of the squared error") {
  constexpr std::int64_t kCount = 1061;
  for (const DType dtype : {DType::f64, DType::f32, DType::f16, DType::bf16, DType::f8e5m2}) {
    const Pixels ones(dtype, std::vector<double>(kCount, 1));
    for (const std::int64_t at : {0, 5, 1023, 1024, 1060}) {
      std::vector<double> threes(kCount, 3);
      threes[at] = at % 2 == 0 ? kNan : -kInfinity;
      const Pixels broken(dtype, threes);
      CAPTURE(name_of(dtype), at);
      on_every_backend([&](Engine& engine) {
        const SquaredErrorState state = error_on(engine, broken, ones);
        CHECK((state.nonfinite_pairs == 1 && state.sum_dd == 4 * (kCount - 1)));
        CHECK((state.max_abs == 2 && state.max_abs_golden == 3));
        CHECK(error_on(engine, ones, broken).nonfinite_pairs == 1);
        CHECK(error_on(engine, broken, broken).nonfinite_pairs == 1);
      });
    }
  }
}

TEST_CASE("SSIM agrees with long double for every type") {
  const std::vector<double> golden = normal_values(13 * 19, 1, 20, 50);
  for (const DType dtype : kAllDTypes) {
    check_ssim({dtype, golden}, {dtype, with_noise(golden, 10)}, {13, 19, 255});
  }
  check_ssim({DType::u8, golden, {10, 0.125}}, {DType::f32, normal_values(13 * 19, 2)},
             {13, 19, 8});
}

TEST_CASE("SSIM agrees with long double at awkward sizes") {
  const std::vector<SsimTile> tiles = {{11, 11},  {11, 12},  {12, 18},  {45, 11},  {24, 43},
                                       {11, 127}, {12, 128}, {12, 129}, {11, 246}, {13, 251}};
  for (const SsimTile& tile : tiles) {
    const std::vector<double> golden = normal_values(tile.height * tile.width, 3, 40, 128);
    check_ssim({DType::u8, golden}, {DType::u8, with_noise(golden, 25)}, tile);
  }
}

TEST_CASE("SSIM keeps the variance of flat, bright images") {
  const std::vector<double> golden = normal_values(20 * 30, 4, 2, 65500);
  check_ssim({DType::u16, golden}, {DType::u16, with_noise(golden, 2)}, {20, 30, 65535});
}

TEST_CASE("SSIM is not finite when any pixel is not") {
  const SsimTile tile = {12, 131, 1};
  const Pixels clean(DType::f32, normal_values(tile.height * tile.width, 5));
  for (const std::int64_t at : {0, 127, 130, 11 * 131, 12 * 131 - 1}) {
    std::vector<double> values = normal_values(clean.count(), 5);
    values[at] = at % 2 == 0 ? kNan : kInfinity;
    const Pixels broken(DType::f32, values);
    on_every_backend([&](Engine& engine) {
      CHECK_FALSE(
          std::isfinite(engine.backend().ssim_sums(clean.values(), broken.values(), tile, 1)[0]));
    });
  }
}

}  // namespace tensoreval::testing
