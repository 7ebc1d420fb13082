#include <cmath>
#include <functional>

#include "lib/metrics/logits.h"
#include "tests/support/backends.h"
#include "tests/support/catch.h"
#include "tests/support/hard_logits.h"
#include "tests/support/reference_rows.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {
namespace row_kernels {

constexpr std::int64_t kRows = 3;

/// Stored rows, and what they mean.
struct Block {
  Block(DType type, std::int64_t columns, const std::vector<double>& numbers, Affine map = {})
      : dtype(type), width(columns), affine(map), bytes(stored_bytes(type, numbers)) {
    reals = stored_values(dtype, bytes);
    for (long double& real : reals) real = (real - affine.zero_point) * affine.scale;
  }

  [[nodiscard]] Values values() const { return {bytes.data(), dtype, affine}; }
  [[nodiscard]] RowBlock shape() const { return {std::ssize(reals) / width, width}; }
  [[nodiscard]] Row row(std::int64_t index) const { return row_of(reals, index, width); }

  DType dtype;
  std::int64_t width;
  Affine affine;
  std::string bytes;
  Row reals;
};

/// Every type at a few widths, f32 at many, and a dequantised type. Small types are full of ties.
std::vector<Block> seeded_blocks(std::uint64_t seed) {
  std::vector<Block> blocks;
  const auto add = [&](DType dtype, std::int64_t width, Affine affine = {}) {
    blocks.emplace_back(dtype, width, normal_values(kRows * width, seed + width, 3, 1), affine);
  };
  for (const DType dtype : kAllDTypes) {
    for (const std::int64_t width : {1, 10, 67, 1025}) add(dtype, width);
  }
  for (std::int64_t width = 2; width <= 34; ++width) add(DType::f32, width);
  for (const std::int64_t width : {511, 600, 1023, 1024, 2051}) add(DType::f16, width);
  add(DType::i8, 37, {3, -0.25});
  add(DType::i64, 37, {3, -0.25});
  return blocks;
}

RankState rank_of_row(Engine& engine, const Block& block, std::int64_t row, std::int64_t label) {
  std::vector<RankQuery> queries;
  for (std::int64_t each = 0; each < block.shape().rows; ++each) {
    const long double score = block.reals[each * block.width + label];
    queries.push_back({label, static_cast<double>(score),
                       block.values().is_plain_integer() ? static_cast<Int128>(score) : 0});
  }
  std::vector<RankState> states(queries.size());
  engine.backend().rank_rows(block.values(), block.shape(), queries.data(), states.data());
  return states[row];
}

std::vector<SoftmaxState> softmax_of(Engine& engine, const Block& block, double factor) {
  std::vector<SoftmaxState> states(block.shape().rows);
  engine.backend().softmax_rows(block.values(), block.shape(), factor, states.data());
  return states;
}

double kl_of(Engine& engine, const Block& golden, const Block& test, std::int64_t row = 0) {
  std::vector<KlState> states(golden.shape().rows);
  engine.backend().kl_rows(golden.values(), test.values(), golden.shape(), states.data());
  return divergence_of(states[row]);
}

TEST_CASE("a label's rank is its place after a stable sort, in either order of ties") {
  for (const Block& block : seeded_blocks(1)) {
    for (std::int64_t row = 0; row < kRows; ++row) {
      const std::int64_t label = row * (block.width - 1) / (kRows - 1);
      const std::int64_t first = reference_place(block.row(row), label);
      const std::int64_t last = reference_place(block.row(row), label, true);
      INFO(name_of(block.dtype) << " width " << block.width << " row " << row);
      on_every_backend([&](Engine& engine) {
        const RankState state = rank_of_row(engine, block, row, label);
        CHECK((!state.has_nan && state.greater + state.equal_before == first &&
               state.greater + state.equal_after == last));
      });
    }
  }
}

TEST_CASE("64-bit scores rank exactly") {
  const std::vector<std::int64_t> scores = {(1LL << 60) + 1, 1LL << 60, (1LL << 60) - 1};
  const RankQuery query = {1, 0x1p60, scores[1]};
  on_every_backend([&](Engine& engine) {
    for (const DType dtype : {DType::i64, DType::u64}) {
      RankState state;
      engine.backend().rank_rows({scores.data(), dtype}, {1, 3}, &query, &state);
      CHECK((state.greater == 1 && state.equal_before == 0 && state.equal_after == 0));
    }
  });
}

TEST_CASE("a NaN in any column marks its own row and no other") {
  on_every_backend([](Engine& engine) {
    for (const DType dtype : {DType::f64, DType::f32, DType::f16, DType::f8e4m3}) {
      for (const std::int64_t width : {1, 19}) {
        for (std::int64_t column = 0; column < width; ++column) {
          std::vector<double> numbers = normal_values(2 * width, 2);
          const Block clean(dtype, width, numbers);
          numbers[width + column] = NAN;
          const Block block(dtype, width, numbers);
          INFO(name_of(dtype) << " column " << column << " of " << width);
          const std::vector<SoftmaxState> states = softmax_of(engine, block, 1);
          CHECK((!states[0].has_nan && states[1].has_nan));
          CHECK((!rank_of_row(engine, block, 0, 0).has_nan &&
                 rank_of_row(engine, block, 1, 0).has_nan));
          CHECK(
              (kl_of(engine, clean, block, 0) == 0 && std::isnan(kl_of(engine, clean, block, 1))));
        }
      }
    }
  });
}

TEST_CASE("a row's extremes are exact and its softmax matches long double") {
  constexpr double kTemperature = 2;
  for (const Block& block : seeded_blocks(3)) {
    for (std::int64_t index = 0; index < kRows; ++index) {
      const Row row = block.row(index);
      const std::int64_t first = std::max_element(row.begin(), row.end()) - row.begin();
      const std::int64_t last = row.rend() - std::max_element(row.rbegin(), row.rend()) - 1;
      const long double min = *std::min_element(row.begin(), row.end());
      const long double log_sum = -reference_log_softmax(row, kTemperature)[first];
      INFO(name_of(block.dtype) << " width " << block.width << " row " << index);
      on_every_backend([&](Engine& engine) {
        const SoftmaxState state = softmax_of(engine, block, 1 / kTemperature)[index];
        CHECK((state.first_max == first && state.last_max == last));
        CHECK((state.max == row[first] && state.min == min));
        CHECK(is_near_loss(std::log(state.sum_exp), log_sum));
      });
    }
  }
}

TEST_CASE("KL divergence matches long double for every type, and is 0 between equal rows") {
  for (const Block& test : seeded_blocks(4)) {
    const Block golden(DType::f32, test.width, normal_values(kRows * test.width, 5, 2));
    const double expected = reference_kl(golden.row(kRows - 1), test.row(kRows - 1));
    INFO(name_of(test.dtype) << " width " << test.width);
    on_every_backend([&](Engine& engine) {
      CHECK(is_near_loss(kl_of(engine, golden, test, kRows - 1), expected));
      CHECK(kl_of(engine, test, test) == 0);
    });
  }
}

TEST_CASE("KL divergence stays accurate when it is tiny or the logits are huge") {
  constexpr std::int64_t kWidth = 3000;
  struct Case {
    double sigma, mean, noise, shift;
  };
  for (const Case& each : {Case{3, 0, 1e-4, 0}, Case{3, 1e9, 1e-2, 0}, Case{3, 0, 1e-3, -1e6},
                           Case{1e4, 0, 1e4, 0}, Case{1e300, 0, 1e300, 0}}) {
    const std::vector<double> logits = normal_values(kWidth, 6, each.sigma, each.mean);
    std::vector<double> noisy = normal_values(kWidth, 7, each.noise, each.shift);
    std::transform(noisy.begin(), noisy.end(), logits.begin(), noisy.begin(), std::plus());
    const Block golden(DType::f64, kWidth, logits);
    const Block test(DType::f64, kWidth, noisy);
    const double expected = reference_kl(golden.reals, test.reals);
    INFO("sigma " << each.sigma << " mean " << each.mean << " noise " << each.noise);
    on_every_backend([&](Engine& engine) {
      CHECK(kl_of(engine, golden, test) == Approx(expected).epsilon(1e-5).scale(0));
    });
  }
}

TEST_CASE("KL divergence and both sums keep their digits in wide rows of f32") {
  for (const HardLogits& row : hard_logits()) {
    const Block golden(DType::f32, std::ssize(row.golden), row.golden);
    const Block test(DType::f32, golden.width, row.test);
    const double expected = reference_kl(golden.reals, test.reals);
    const Row log_p = reference_log_softmax(golden.reals);
    const Row log_q = reference_log_softmax(test.reals);
    on_every_backend([&](Engine& engine) {
      KlState state;
      engine.backend().kl_rows(golden.values(), test.values(), golden.shape(), &state);
      CAPTURE(row.name, divergence_of(state), expected);
      CHECK(is_near_in_f32(divergence_of(state), expected));
      CHECK(std::abs(std::log(state.golden.sum_exp) + log_p.at(state.golden.first_max)) < 2e-6);
      CHECK(std::abs(std::log(state.test.sum_exp) + log_q.at(state.test.first_max)) < 2e-6);
      CHECK(kl_of(engine, test, test) < 1e-14);
    });
  }
}

TEST_CASE("a logit of -inf is a probability of 0") {
  constexpr double kOff = -HUGE_VAL;
  on_every_backend([&](Engine& engine) {
    const auto kl = [&](const std::vector<double>& golden, const std::vector<double>& test) {
      return kl_of(engine, Block(DType::f32, 3, golden), Block(DType::f16, 3, test));
    };
    CHECK(kl({1, kOff, 2}, {1, kOff, 2}) == 0);
    CHECK(kl({0, kOff, kOff}, {0, 0, kOff}) == Approx(std::log(2.0)));
    CHECK(kl({0, -2000, 0}, {0, kOff, 0}) == HUGE_VAL);
    CHECK(kl({kOff, kOff, kOff}, {kOff, kOff, kOff}) == 0);
    CHECK(std::isnan(kl({0, 1, 2}, {kOff, kOff, kOff})));
    CHECK(std::isnan(kl({0, 1, 2}, {0, HUGE_VAL, 2})));
  });
}

}  // namespace row_kernels
}  // namespace tensoreval::testing
