// `rounded`: TEST is GOLDEN rounded or truncated to a narrower float type; `flushed`, if its values
// are too small for that type.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "lib/diagnose/causes/causes.h"
#include "lib/diagnose/pass.h"
#include "lib/tensor/encode.h"

namespace tensoreval::diagnosis {
namespace {

struct NarrowFloat {
  const char* name;
  DType precision;  ///< Supplies the mantissa width.
  DType range;      ///< Supplies the exponent range.
};

constexpr NarrowFloat kTf32 = {"tf32", DType::f16, DType::f32};
constexpr std::array<NarrowFloat, 5> kNarrowFloats = {{{"bf16", DType::bf16, DType::bf16},
                                                       {"f16", DType::f16, DType::f16},
                                                       kTf32,
                                                       {"f8e4m3", DType::f8e4m3, DType::f8e4m3},
                                                       {"f8e5m2", DType::f8e5m2, DType::f8e5m2}}};

cpu::ValueModel rounding_model(const NarrowFloat& type, bool truncates, double unit) {
  const FloatFormat range = float_format(type.range);
  return {.lowest = -range.largest * unit,
          .highest = range.largest * unit,
          .mantissa_bits = float_format(type.precision).mantissa_bits,
          .smallest_normal = std::ldexp(unit, range.min_exponent),
          .truncates = truncates};
}

Finding rounded_to(const NarrowFloat& type, bool truncates) {
  return {FindingKind::rounded,
          fmt::format("{} to {}", truncates ? "truncated" : "rounded", type.name),
          {{"dtype", std::string(type.name)}},
          {}};
}

Finding underflow_in(const NarrowFloat& type) {
  return {FindingKind::flushed,
          fmt::format("stored in {}, where values this small lose their digits or become zero",
                      type.name),
          {{"below", Number(std::ldexp(1.0, float_format(type.range).min_exponent))},
           {"dtype", std::string(type.name)}}};
}

/// f16 and tf32 differ only outside f16's normal range. A sample misses such rare values, so try
/// both on the full data.
double measure_rounding(Engine& engine, const std::vector<TensorPair>& regions,
                        const NarrowFloat& type, bool truncates, double unit,
                        std::vector<Finding>& findings) {
  const double left = rel_l2_under(engine, regions, rounding_model(type, truncates, 1), unit);
  if (left == 0 || type.range != DType::f16 || regions[0].test.dtype == DType::f16 ||
      regions[0].test.count() > kCheapElements) {
    return left;
  }
  const double as_tf32 = rel_l2_under(engine, regions, rounding_model(kTf32, truncates, 1), unit);
  if (!(as_tf32 < left)) return left;
  findings = {rounded_to(kTf32, truncates)};
  return as_tf32;
}

}  // namespace

bool looks_rounded_to(DType dtype, const std::vector<double>& values, double unit) {
  const auto fits = [&](double value) { return round_to(dtype, value / unit) == value / unit; };
  const auto is_whole = [&](double value) { return std::trunc(value / unit) == value / unit; };
  return std::all_of(values.begin(), values.end(), fits) &&
         !std::all_of(values.begin(), values.end(), is_whole);
}

void fit_rounded(const SampledValues& pairs, const Circumstances& known,
                 std::vector<Relation>& into) {
  if (!known.is_as_compared || is_integer(known.test_dtype)) return;
  constexpr int kFewestChanged = 24;
  const auto nonzero = pairs.size() - std::count(pairs.test.begin(), pairs.test.end(), 0.0);
  int changed = 0;
  for (int i = 0; i < pairs.size(); ++i) changed += pairs.golden[i] != pairs.test[i] ? 1 : 0;
  const double unit = pairs.sample->unit;
  double cost = 0.9 * kCauseCost;
  for (const NarrowFloat& type : kNarrowFloats) {
    // Rounding moves a value by less than a step. More error is an underflow, if the type accounts
    // for it, and else an overflow or another fault.
    const double step = std::ldexp(1.0, -float_format(type.precision).mantissa_bits);
    const bool underflows = pairs.relative(pairs.error) >= step && nonzero >= kFewestChanged;
    if ((known.largest_error >= step && !underflows) ||
        known.largest_golden > float_format(type.range).largest * (1 + step / 2)) {
      continue;
    }
    for (const bool truncates : {false, true}) {
      const cpu::ValueModel model = rounding_model(type, truncates, unit);
      cpu::PairSums sums;
      cpu::add_model_sums({pairs.golden.data(), DType::f64}, {pairs.test.data(), DType::f64},
                          pairs.size(), model, 1, sums);
      const double left = pairs.relative(sums.dd);
      // Require enough changed values, since a few low-precision ones can match by chance.
      const bool is_telling =
          left == 0 ? changed * model.mantissa_bits >= 16 : changed >= kFewestChanged;
      cost *= 1.005;
      if (!(left <= known.most_left / (underflows ? kCut : 1)) || !is_telling) continue;
      const auto measure = [=](Engine& engine, const auto& regions, auto& findings) {
        return measure_rounding(engine, regions, type, truncates, unit, findings);
      };
      into.push_back({.findings = {underflows ? underflow_in(type) : rounded_to(type, truncates)},
                      .cost = cost,
                      .left = left,
                      .is_vetted = true,
                      .measure = measure});
    }
  }
}

std::optional<DType> rounding_that_leaves(double left, const SampledValues& pairs) {
  const double unit = pairs.sample->unit;
  for (const DType dtype : {DType::bf16, DType::f16}) {
    // One rounding gives a rel_l2 of about a fifth of an ULP; a chain of layers, a few times that.
    const double step = std::ldexp(1.0, -float_format(dtype).mantissa_bits);
    if (left > step / 16 && left < 1.5 * step &&
        (looks_rounded_to(dtype, pairs.test, unit) ||
         looks_rounded_to(dtype, pairs.golden, unit))) {
      return dtype;
    }
  }
  return std::nullopt;
}

}  // namespace tensoreval::diagnosis
