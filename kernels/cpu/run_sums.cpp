#include "kernels/cpu/run_sums.h"

#include <algorithm>
#include <cmath>

#include "kernels/cpu/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/run_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tensoreval::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET != HWY_SCALAR
constexpr hn::ScalableTag<float> kFloats;
constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(kFloats));
using Floats = hn::Vec<hn::ScalableTag<float>>;

/// Joins the lanes of each of `kCount` vectors, term(first) on, and packs the results in order.
/// For a whole vector of results that takes two shuffles each, where joining one alone takes four.
template <std::int64_t kCount, class Term, class Join>
HWY_INLINE Floats joined_lanes(const Term& term, const Join& join, std::int64_t first) {
  if constexpr (kCount == 1) {
    return term(first);
  } else {
    const Floats low = joined_lanes<kCount / 2>(term, join, first);
    const Floats high = joined_lanes<kCount / 2>(term, join, first + kCount / 2);
    return join(hn::ConcatEven(kFloats, high, low), hn::ConcatOdd(kFloats, high, low));
  }
}

struct Adding {
  HWY_INLINE Floats operator()(Floats left, Floats right) const { return hn::Add(left, right); }
};

struct Maximising {
  HWY_INLINE Floats operator()(Floats left, Floats right) const { return hn::Max(left, right); }
};

enum class Sum : std::uint8_t { peak, square, error };

/// One run's sum, still spread over the lanes.
template <std::int64_t kRun, Sum kSum>
struct RunTerm {
  const float* golden;
  const float* test;
  float unit;

  HWY_INLINE Floats operator()(std::int64_t run) const {
    Floats sum = hn::Zero(kFloats);
#pragma GCC unroll 8
    for (std::int64_t offset = 0; offset < kRun; offset += kLanes) {
      const std::int64_t i = run * kRun + offset;
      Floats value = hn::LoadU(kFloats, golden + i);
      if constexpr (kSum == Sum::error) value = hn::Sub(value, hn::LoadU(kFloats, test + i));
      value = hn::Mul(value, hn::Set(kFloats, unit));
      sum = kSum == Sum::peak ? hn::Max(sum, hn::Abs(value)) : hn::MulAdd(value, value, sum);
    }
    return sum;
  }
};

/// Returns how many runs it has done.
template <std::int64_t kRun>
std::int64_t sum_whole_vectors(const float* golden, const float* test, std::int64_t count,
                               float unit, const RunSums& out) {
  std::int64_t run = 0;
  for (; (run + kLanes) * kRun <= count; run += kLanes) {
    if (out.peaks != nullptr) {
      const RunTerm<kRun, Sum::peak> term = {golden, test, unit};
      hn::StoreU(joined_lanes<kLanes>(term, Maximising(), run), kFloats, out.peaks + run);
    }
    if (out.squares != nullptr) {
      const RunTerm<kRun, Sum::square> term = {golden, test, unit};
      hn::StoreU(joined_lanes<kLanes>(term, Adding(), run), kFloats, out.squares + run);
    }
    if (out.errors != nullptr) {
      const RunTerm<kRun, Sum::error> term = {golden, test, unit};
      hn::StoreU(joined_lanes<kLanes>(term, Adding(), run), kFloats, out.errors + run);
    }
  }
  return run;
}
#endif

void sum_each_run(const float* golden, const float* test, std::int64_t count, std::int64_t run,
                  float unit, const RunSums& out) {
  std::int64_t index = 0;
#if HWY_TARGET != HWY_SCALAR
  if (run == 32) index = sum_whole_vectors<32>(golden, test, count, unit, out);
  if (run == 16) index = sum_whole_vectors<16>(golden, test, count, unit, out);
#endif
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
    if (out.errors != nullptr) out.errors[index] = errors;
  }
}

}  // namespace tensoreval::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensoreval::cpu {

void sum_runs(const float* golden, const float* test, std::int64_t count, std::int64_t run,
              float unit, const RunSums& out) {
  TENSOREVAL_DISPATCH(sum_each_run)(golden, test, count, run, unit, out);
}

}  // namespace tensoreval::cpu
#endif
