#include "lib/metrics/steps.h"

#include <cmath>

#include "kernels/cpu/kernels.h"
#include "kernels/cpu/run_sums.h"
#include "lib/metrics/diff.h"
#include "tests/support/backends.h"
#include "tests/support/catch.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {
namespace {

struct ReferenceSteps {
  long double error = 0;
  long double expected = 0;
  long double worst = 0;
  Shape worst_index;
};

/// For plain blocks that are each one run, in rows that hold whole ones.
ReferenceSteps reference_steps(const std::vector<double>& golden, const std::vector<double>& test,
                               std::int64_t width, const StepModel& model) {
  const auto square = [](long double value) { return value * value; };
  ReferenceSteps found;
  for (std::int64_t row = 0; row < std::ssize(golden) / width; ++row) {
    std::vector<long double> errors(width / model.block);
    std::vector<long double> expected(errors.size());
    long double mean = 0;
    for (std::size_t run = 0; run < errors.size(); ++run) {
      const std::int64_t first = row * width + static_cast<std::int64_t>(run) * model.block;
      double peak = 0;
      for (std::int64_t i = first; i < first + model.block; ++i) {
        peak = std::max(peak, std::fabs(golden[i]));
        errors[run] += square(test[i] - golden[i]);
        expected[run] += square(model.rms_share * golden[i]);
      }
      expected[run] += square(model.peak_share * peak) * model.block;
      found.error += errors[run];
      found.expected += expected[run];
      mean += expected[run] / errors.size();
    }
    for (std::size_t run = 0; run < errors.size(); ++run) {
      const long double ratio = errors[run] / std::max(expected[run], mean);
      if (ratio <= found.worst) continue;
      found.worst = ratio;
      found.worst_index = {row, static_cast<std::int64_t>(run) * model.block};
    }
  }
  return found;
}

std::vector<double> on_grid(std::vector<double> values, double step) {
  for (double& value : values) value = std::round(value / step) * step;
  return values;
}

TEST_CASE("errors in steps agree with the reference, in a pass of their own or in that of diff") {
  const DType dtype = GENERATE(DType::bf16, DType::f32);
  const std::int64_t width = GENERATE(96, 4128);
  const auto [block, peak_share, rms_share, scale] =
      GENERATE(std::tuple(32, 0.04, 0.0, 1.0), std::tuple(16, 0.03, 0.02, 0x1p-8),
               std::tuple(32, 0.03, 0.02, 0x1p-8), std::tuple(32, 0.0, 0.08, 0x1p-70));
  CAPTURE(name_of(dtype), width, block, scale);
  const Shape shape = {140'000 / width, width};
  const std::vector<double> golden =
      rounded(dtype, normal_values(element_count(shape), width, scale));
  const std::vector<double> test = on_grid(golden, scale / 4);
  const StepModel model = {
      .block = block, .peak_share = peak_share, .rms_share = rms_share, .unit = 1 / scale};
  const ReferenceSteps wanted = reference_steps(golden, test, width, model);

  const Tensor g = make_tensor(dtype, shape, golden);
  const Tensor t = make_tensor(DType::f32, shape, test);
  on_every_backend([&](Engine& engine) {
    const DiffPass pass = {.rows = RowPass(measure_scale(engine, {g}), shape, 0), .steps = model};
    for (const StepTotals& found :
         {measure_steps(engine, g, t, model, {}), compare_tensors(engine, g, t, pass).steps}) {
      CHECK(std::fabs(found.error.value() / wanted.error - 1) < 1e-6);
      CHECK(std::fabs(found.expected.value() / wanted.expected - 1) < 1e-6);
      CHECK(std::fabs(found.block.square / wanted.worst - 1) < 1e-5);
      CHECK(found.block.index == wanted.worst_index);
    }
  });
}

// Which of the two does a block depends on what other threads have found so far.
TEST_CASE("diff sums runs to the same bits as the pass for them alone") {
  constexpr std::int64_t kRun = 32;
  constexpr std::int64_t kRuns = 64 * 20 + 5;
  constexpr std::int64_t kCount = kRun * kRuns;
  const double rtol = GENERATE(0.0, 0.1);
  const std::vector<double> values = rounded(DType::f32, normal_values(kCount, 7));
  const std::vector<double> coarse = on_grid(values, 0.3);
  const std::vector<float> golden(values.begin(), values.end());
  const std::vector<float> test(coarse.begin(), coarse.end());
  const auto request_in = [](std::vector<float>& sums) {
    return RunRequest{kRun, 4, sums.data(), &sums[kRuns], &sums[2 * kRuns]};
  };
  on_every_backend([&](Engine& /*engine*/) {
    std::vector<float> alone(3 * kRuns);
    std::vector<float> in_passing(3 * kRuns);
    cpu::sum_runs(golden.data(), test.data(), kCount, request_in(alone));
    RunRequest runs = request_in(in_passing);
    const RowErrorRequest rows = {.params = {.width = kCount}, .runs = &runs};
    cpu::diff({golden.data(), DType::f32, {}}, {test.data(), DType::f32, {}}, kCount,
              {.rtol = rtol, .ulp_floor = 0x1p-126, .ulp_steps = 0x1p23}, &rows);
    CHECK(in_passing == alone);
  });
}

}  // namespace
}  // namespace tensoreval::testing
