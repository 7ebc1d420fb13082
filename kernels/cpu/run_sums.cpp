#include "kernels/cpu/run_sums.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/cpu/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/run_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/run_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensoreval::cpu::HWY_NAMESPACE {

/// Returns how many runs it has done.
template <std::int64_t kRun>
std::int64_t sum_whole_vectors(const float* golden, const float* test, std::int64_t count,
                               const RunRequest& out) {
  const std::int64_t runs = suits_lanes(out) ? count / (kRun * kFloatLanes) * kFloatLanes : 0;
  std::array<RunLanes, 64> batch;
  for (std::int64_t first = 0; first < runs; first += std::ssize(batch)) {
    const std::int64_t taken = std::min(std::ssize(batch), runs - first);
    for (std::int64_t i = 0; i < taken; ++i, golden += kRun, test += kRun) {
      RunLanes run = {};
#pragma GCC unroll 8
      for (std::int64_t at = 0; at < kRun; at += kFloatLanes)
        run.add(hn::LoadU(kFloats, golden + at), hn::LoadU(kFloats, test + at), at == 0);
      batch[i] = run;
    }
    join_runs(batch.data(), taken, out.from(first * kRun));
  }
  return runs;
}

void sum_each_run(const float* golden, const float* test, std::int64_t count,
                  const RunRequest& out) {
  const std::int64_t run = out.length;
  const float unit = out.unit;
  std::int64_t index = 0;
  if (run == 32) index = sum_whole_vectors<32>(golden, test, count, out);
  if (run == 16) index = sum_whole_vectors<16>(golden, test, count, out);
  for (; index * run < count; ++index) {
    float peak = 0;
    float squares = 0;
    float errors = 0;
    for (std::int64_t i = index * run; i < std::min(count, (index + 1) * run); ++i) {
      const float value = golden[i] * unit;
      const float error = (golden[i] - test[i]) * unit;
      peak = std::max(peak, std::fabs(value));
      squares += value * value;
      errors += error * error;
    }
    if (out.peaks != nullptr) out.peaks[index] = peak;
    if (out.squares != nullptr) out.squares[index] = squares;
    out.errors[index] = errors;
  }
}

}  // namespace tensoreval::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensoreval::cpu {

void sum_runs(const float* golden, const float* test, std::int64_t count, const RunRequest& runs) {
  TENSOREVAL_DISPATCH(sum_each_run)(golden, test, count, runs);
}

}  // namespace tensoreval::cpu
#endif
