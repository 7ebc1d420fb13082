#include <algorithm>
#include <cmath>

#include "tests/support/catch.h"
#include "tests/support/scratch.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {
namespace {

std::vector<long double> filled(const std::string& arguments, DType dtype) {
  const Scratch scratch;
  const Outcome outcome =
      scratch.run("fill t.bin --dtype " + std::string(name_of(dtype)) + " " + arguments);
  REQUIRE(outcome.exit_code == 0);
  return stored_values(dtype, scratch.read("t.bin"));
}

TEST_CASE("fill writes its fixed patterns") {
  using List = std::vector<long double>;
  CHECK(filled("--shape 2x2 --pattern iota", DType::bf16) == List{1, 2, 3, 4});
  CHECK(filled("--shape 5 --pattern ones-twos", DType::i16) == List{1, 1, 2, 2, 2});
  CHECK(filled("--shape 3 --value -1.5", DType::f8e4m3) == List{-1.5, -1.5, -1.5});
  CHECK(filled("--shape 1 --value 18446744073709551615", DType::u64) == List{0x1p64L - 1});
  CHECK(filled("--shape 1 --value -9007199254740993", DType::i64) == List{-0x1p53L - 1});
  CHECK(std::isnan(filled("--shape 1 --value nan", DType::f16).at(0)));
  CHECK(filled("--shape 0,3 --value 1", DType::f32).empty());

  const std::vector<double> counted = counting_values(1'200'003, 1);
  CHECK((filled("--shape 3,400001 --pattern iota", DType::i32) ==
         List(counted.begin(), counted.end())));
}

TEST_CASE("fill says how many values its type could not hold") {
  const Json result =
      Scratch().run("fill t.npy --shape 300 --dtype u8 --pattern iota --json").json();
  CHECK(result["metrics"]["clipped"] == 45);
}

TEST_CASE("Random values depend on the seed, and not on the threads or the shape") {
  const std::string normal = "--pattern normal --seed 3 ";
  const auto values = filled(normal + "--shape 300000 --threads 1", DType::f32);
  CHECK((values == filled(normal + "--shape 3,100000 --threads 7", DType::f32)));
  CHECK((values != filled("--pattern normal --seed 4 --shape 300000", DType::f32)));
}

TEST_CASE("Random values follow their distributions") {
  constexpr long double kCount = 400'000;
  const auto share_below = [&](const std::vector<long double>& values, long double bound) {
    return std::count_if(values.begin(), values.end(), [&](auto x) { return x < bound; }) / kCount;
  };
  // Five standard deviations of a binomial share.
  const auto is_near = [&](long double share, long double expected) {
    return std::fabs(share - expected) <= 5 * std::sqrt(expected * (1 - expected) / kCount);
  };
  const auto normal = filled("--shape 400000 --pattern normal", DType::f64);
  for (const long double x : {-3.7L, -3.0L, -2.0L, -1.0L, -0.1L, 0.0L, 0.5L, 1.5L, 2.5L, 3.7L}) {
    CAPTURE(x);
    CHECK(is_near(share_below(normal, x), std::erfc(-x / std::sqrt(2.0L)) / 2));
  }
  for (const DType dtype : {DType::f64, DType::f32, DType::bf16, DType::f8e5m2}) {
    const auto uniform = filled("--shape 400000 --pattern uniform", dtype);
    for (const long double x : {0.0L, 0.25L, 0.75L, 1.0L})
      CHECK(is_near(share_below(uniform, x), x));
  }
  CHECK(is_near(share_below(filled("--shape 400000 --pattern uniform", DType::i8), -64), 0.25));
}

TEST_CASE("fill refuses an incomplete request and writes nothing") {
  const Scratch scratch;
  CHECK(scratch.run("fill t.npy --value 1").refused("--shape"));
  CHECK(scratch.run("fill t.npy --shape 2,-1 --value 1").refused("--shape"));
  CHECK(scratch.run("fill t.npy --shape 2").refused("--pattern"));
  CHECK(scratch.run("fill t.npy --shape 2 --value 1 --pattern iota").refused("either"));
  CHECK(scratch.run("fill t.npy --shape 2 --pattern noise").refused("ones-twos"));
  CHECK(scratch.run("fill t.h5 --shape 2 --value 1").refused(".safetensors"));
  CHECK_FALSE(scratch.exists("t.npy"));
}

}  // namespace
}  // namespace tensoreval::testing
