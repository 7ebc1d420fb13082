// The screens and the sums of `diff` on the GPU, against the definition, on data that is made to
// sit on their edges.
#include <cmath>
#include <random>

#include "kernels/cpu/kernels.h"
#include "tests/support/catch.h"
#include "tests/support/tensors.h"
#include "tests/unit/cuda/gpu.h"

namespace tensoreval::testing {
namespace diff_screen {

/// Three lines, each of two whole rows and a short one.
constexpr RowBlock kLines = {3, 700};
constexpr std::int64_t kCount = kLines.rows * kLines.width;
constexpr RowErrorParams kRows = {
    .width = 264, .line = kLines.width, .unit = 0.5, .mask_level = -1e4, .typical = 3};

struct Stored {
  DType dtype;
  std::string bytes;

  Stored(DType type, const std::vector<double>& values)
      : dtype(type), bytes(stored_bytes(type, values)) {}
  [[nodiscard]] Values values() const { return {bytes.data(), dtype}; }
};

DiffAndRows by_definition(const Stored& golden, const Stored& test, const DiffParams& params,
                          double& sum_abs_gt) {
  DiffAndRows expected;
  RowError row;
  for (std::int64_t i = 0; i < kCount; ++i) {
    add_element(expected.state, params, golden.values(), test.values(), i);
    const double g = value_at(golden.values(), i);
    const double t = value_at(test.values(), i);
    if (std::isfinite(g * t)) sum_abs_gt += std::abs(g * t);
    add_to_row(row, kRows, g, t);
    if ((i + 1) % kLines.width % kRows.width == 0) expected.rows.add(std::exchange(row, {}), kRows);
  }
  return expected;
}

auto exact_part(const DiffAndRows& result) {
  const DiffState& s = result.state;
  return std::vector<double>{s.max_abs,    s.max_rel,        s.max_ulp,     s.atol_needed,
                             s.max_golden, s.max_abs_golden, s.max_abs_test};
}

auto counts(const DiffAndRows& result) {
  const DiffState& s = result.state;
  return std::vector{s.mismatches, s.nonfinite_pairs, s.nonfinite_mismatches,
                     s.golden_nan, s.test_nan,        s.golden_inf,
                     s.test_inf,   result.rows.rows,  result.rows.blank_rows};
}

/// With the sums of GPUs whose f64 is fast, and with those of the others.
void require_definition(const Stored& golden, const Stored& test, double atol, double rtol) {
  DiffParams params = {.atol = atol, .rtol = rtol};
  if (const auto type = less_precise_float(golden.dtype, test.dtype)) {
    params.ulp_floor = std::ldexp(1.0, float_format(*type).min_exponent);
    params.ulp_steps = std::ldexp(1.0, float_format(*type).mantissa_bits);
  }
  double sum_abs_gt = 0;
  const DiffAndRows expected = by_definition(golden, test, params, sum_abs_gt);
  Gpu gpu;
  const Values g = {gpu.upload(golden.bytes), golden.dtype};
  const Values t = {gpu.upload(test.bytes), test.dtype};
  for (const bool has_fast_f64 : {true, false}) {
    CAPTURE(name_of(golden.dtype), name_of(test.dtype), atol, rtol, has_fast_f64);
    cuda::Queue queue = gpu.queue();
    queue.gpu.has_fast_f64 = has_fast_f64;
    const DiffAndRows found = gpu.states<DiffAndRows>(1, [&](DiffAndRows* result) {
      cuda::launch_diff(queue, g, t, kCount, params, kRows, result);
    })[0];
    REQUIRE(counts(found) == counts(expected));
    REQUIRE(exact_part(found) == exact_part(expected));
    // A hundredth of the promised 1e-9, and far below what plain f32 would give.
    constexpr double kShare = 1e-11;
    for (const auto sum :
         {&DiffState::sum_abs, &DiffState::sum_dd, &DiffState::sum_gg, &DiffState::sum_tt}) {
      REQUIRE(std::abs(found.state.*sum - expected.state.*sum) <= kShare * expected.state.*sum);
    }
    REQUIRE(std::abs(found.state.sum_gt - expected.state.sum_gt) <= kShare * sum_abs_gt);
    for (const auto sum : {&RowSummary::squares, &RowSummary::worst_square}) {
      REQUIRE(std::abs(found.rows.*sum - expected.rows.*sum) <= kShare * expected.rows.*sum);
    }
  }
}

std::vector<double> plus(std::vector<double> values, const std::vector<double>& noise) {
  for (std::size_t i = 0; i < values.size(); ++i) values[i] += noise[i];
  return values;
}

/// Moves an element to the next bit pattern, up or down.
void step_element(Stored& stored, std::int64_t index, int step) {
  std::uint32_t bits = 0;
  char* const element = &stored.bytes[index * size_of(stored.dtype)];
  std::memcpy(&bits, element, size_of(stored.dtype));
  bits += step;
  std::memcpy(element, &bits, size_of(stored.dtype));
}

constexpr DType kSomeNarrowTypes[] = {DType::f32,    DType::bf16, DType::f16,
                                      DType::f8e4m3, DType::i8,   DType::u8};

TEST_CASE("on the GPU, every pair of narrow types is decoded as on the host, in any bit pattern") {
  std::mt19937 random(1);
  const auto any_bits = [&](DType dtype) {
    Stored stored(dtype, std::vector<double>(kCount));
    for (char& byte : stored.bytes) byte = static_cast<char>(random());
    return stored;
  };
  for (const DType golden : kAllDTypes) {
    for (const DType test : kAllDTypes) {
      if (!fits_f32(golden) || !fits_f32(test)) continue;
      require_definition(any_bits(golden), any_bits(test), 20, golden == test ? 0 : 0.5);
    }
  }
}

TEST_CASE("on the GPU, a record that beats a tie by one bit is found") {
  std::mt19937 random(2);
  for (const DType dtype : kSomeNarrowTypes) {
    for (int trial = 0; trial < 24; ++trial) {
      // A few pairs over and over, so that the sample holds all records but the planted one.
      const double spread = is_integer(dtype) ? 30 : std::ldexp(1.0, trial % 6 - 3);
      const auto goldens = normal_values(7, random(), spread, dtype == DType::u8 ? 128 : 0);
      const auto tests = plus(goldens, normal_values(7, random(), spread / (1 + trial % 4 * 5)));
      std::vector<double> g(kCount);
      std::vector<double> t(kCount);
      for (std::int64_t i = 0; i < kCount; ++i) {
        g[i] = goldens[i % 7];
        t[i] = tests[i % 7];
      }
      Stored golden(dtype, g);
      Stored test(dtype, t);
      for (std::int64_t pair = 0; pair < 7; ++pair) {
        step_element(trial % 2 == 0 ? golden : test, 1000 + 43 * pair, trial % 3 == 0 ? -1 : 1);
      }
      CAPTURE(trial);
      require_definition(golden, test, spread / 10, trial % 4 < 2 ? 0 : 0.03);
    }
  }
}

TEST_CASE("on the GPU, a difference on the tolerance matches, and one just over it does not") {
  for (const DType dtype : kSomeNarrowTypes) {
    std::vector<double> g(kCount, 16);
    std::vector<double> t(kCount, 20);
    // In the sample, and beyond all records of the rest.
    g[0] = 0;
    t[0] = 100;
    const Stored golden(dtype, g);
    const Stored test(dtype, t);
    const double under = 1 - 0x1p-50;
    for (const double share : {1.0, under, 1 / under}) {
      require_definition(golden, test, 4 * share, 0);
      require_definition(golden, test, 0, 0.25 * share);
      require_definition(golden, test, 2.4 * share, 0.1 * share);
    }
  }
}

TEST_CASE("on the GPU, a difference that f32 would round to the record or the tolerance is exact") {
  std::vector<double> golden(kCount, 0);
  const std::vector<double> test(kCount, 1);
  golden[1234] = -0x1p-40;
  golden[1500] = 0x1p-40;
  require_definition({DType::f32, golden}, {DType::f32, test}, 1, 0);
  golden[0] = -5;
  require_definition({DType::bf16, golden}, {DType::bf16, test}, 1, 0);
}

TEST_CASE("on the GPU, sums keep their accuracy at any scale, and when the scales differ") {
  for (const double scale : {1e-42, 1e-25, 1e-13, 1e-11, 1.0, 1e12, 1e14, 1e25, 5e37}) {
    CAPTURE(scale);
    const std::vector<double> golden = normal_values(kCount, 3, scale);
    const Stored stored(DType::f32, golden);
    require_definition(stored, {DType::f32, plus(golden, normal_values(kCount, 4, scale / 1e5))},
                       scale / 1e5, 1e-5);
    require_definition(stored, {DType::f32, normal_values(kCount, 5, scale)}, scale, 0.1);
    require_definition(stored, {DType::bf16, normal_values(kCount, 6)}, 1e300, 1e300);
  }
}

TEST_CASE("on the GPU, masks stay out of the rows' errors, and blank rows are counted") {
  for (const DType dtype : {DType::f32, DType::f16, DType::i8}) {
    std::vector<double> golden = normal_values(kCount, 7, 20);
    std::vector<double> test = plus(golden, normal_values(kCount, 8));
    std::fill_n(test.begin() + 264, 264, 0);
    std::fill_n(test.begin() + 700, 263, 0);
    std::fill(test.end() - 172, test.end(), 0);
    for (std::int64_t i = 1400; i < 1900; i += 3) {
      golden[i] = i % 2 == 0 ? -HUGE_VAL : -6e4;
      test[i] = i % 2 == 0 ? -HUGE_VAL : -5e4;
    }
    require_definition({dtype, golden}, {dtype, test}, 1, 0);
  }
}

TEST_CASE("the CPU cuts lines into the same rows") {
  const Stored golden(DType::f32, normal_values(kCount, 9));
  const Stored test(DType::f32, normal_values(kCount, 10));
  double unused = 0;
  const RowSummary expected = by_definition(golden, test, {}, unused).rows;
  RowSummary found;
  const RowErrorRequest request = {kRows, &found};
  cpu::diff(golden.values(), test.values(), kCount, {}, &request);
  CHECK(found.rows == 9);
  CHECK(found.squares == Approx(expected.squares).epsilon(1e-6));
}

}  // namespace diff_screen
}  // namespace tensoreval::testing
