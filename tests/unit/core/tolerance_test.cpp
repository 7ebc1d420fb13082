#include "lib/metrics/tolerance.h"

#include <cmath>

#include "lib/metrics/scale.h"
#include "tests/support/catch.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {
namespace {

TEST_CASE("the tolerance follows the types, the options and GOLDEN's scale") {
  struct Row {
    ToleranceOptions options;
    StoredType golden;
    StoredType test;
    double rms;
    double atol;
    double rtol;
  };
  const StoredType f32 = {DType::f32};
  const StoredType tenths = {DType::i8, {0, 0.1}};
  const std::vector<Row> rows = {{{}, {DType::f64}, {DType::f64}, 2, 2e-7, 1e-7},
                                 {{}, {DType::f64}, f32, 2, 2e-5, 1e-5},
                                 {{}, {DType::f16}, f32, 2, 2e-2, 1e-3},
                                 {{}, {DType::f16}, {DType::bf16}, 2, 0.1, 1.6e-2},
                                 {{}, f32, {DType::f8e4m3}, 2, 0.25, 0.125},
                                 {{}, {DType::f8e4m3}, {DType::f8e5m2}, 2, 0.5, 0.25},
                                 {{}, f32, {DType::f16}, 0, 0x1p-24, 1e-3},
                                 {{}, {DType::f64, {}, true}, {DType::f64}, 2, 2e-5, 1e-5},
                                 {{}, {DType::u8}, {DType::i64}, 2, 0, 0},
                                 {{}, f32, tenths, 2, 0.05002, 1e-5},
                                 {{}, tenths, tenths, 2, 0, 0},
                                 {{}, tenths, {DType::u8, {128, 0.5}}, 2, 0.3, 0},
                                 {{.atol = 3}, f32, tenths, 2, 3, 1e-5},
                                 {{.rtol = 3}, f32, f32, 2, 2e-5, 3},
                                 {{.exact = true}, f32, tenths, 2, 0, 0},
                                 {{.computed_as = DType::bf16}, f32, f32, 2, 0.1, 1.6e-2},
                                 {{.torch = true}, f32, f32, 2, 1e-5, 1.3e-6},
                                 {{.torch = true}, {DType::f64}, {DType::bf16}, 2, 1e-5, 1.6e-2}};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Row& row = rows[i];
    const DiffParams params = choose_tolerance(row.options, row.golden, row.test, row.rms).params;
    CAPTURE(i);
    CHECK(params.atol == Approx(row.atol).epsilon(1e-12));
    CHECK(params.rtol == row.rtol);
  }
}

TEST_CASE("the RMS leaves out masks and values that are not finite") {
  Engine engine;
  const auto rms = [&](const std::vector<double>& values) {
    return measure_scale(engine, {make_tensor(DType::f64, {std::ssize(values)}, values)}).rms;
  };
  CHECK(rms({3, -1e9, NAN, -3, HUGE_VAL, 3, -5001, 3, 3, 3}) == 3);
  CHECK(rms({-5000, 5000}) == 5000);
  CHECK(rms(std::vector(20, 1e-300)) == Approx(1e-300));
  CHECK(rms(std::vector(20, 1e300)) == Approx(1e300));
  CHECK(rms({NAN}) == 0);
}

TEST_CASE("the sample of a large tensor is spread evenly, and not in step with its rows") {
  constexpr std::int64_t kCount = 1 << 20;
  const std::vector<double> ramp = counting_values(kCount);
  Engine engine;
  CHECK(measure_scale(engine, {make_tensor(DType::f32, {kCount}, ramp)}).rms ==
        Approx(kCount / std::sqrt(3)).epsilon(0.01));
  std::vector<double> striped(kCount);
  for (std::int64_t i = 0; i < kCount; ++i) striped[i] = i % 16384 < 8192 ? 0 : 2;
  CHECK(measure_scale(engine, {make_tensor(DType::f32, {kCount}, striped)}).rms ==
        Approx(std::sqrt(2)).epsilon(0.03));
}

}  // namespace
}  // namespace tensoreval::testing
