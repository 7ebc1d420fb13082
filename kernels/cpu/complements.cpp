#include "kernels/cpu/complements.h"

#include <array>

#include "kernels/cpu/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/complements.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/exp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensoreval::cpu::HWY_NAMESPACE {

double multiply_complements(const double* scores, std::int64_t count, const SoftmaxState& row,
                            double inverse_temperature, double epsilon) {
  constexpr auto kStep = static_cast<std::int64_t>(hn::MaxLanes(kDoubles));
  Doubles products = hn::Set(kDoubles, 1);
  std::int64_t i = 0;
  for (; i + kStep <= count; i += kStep) {
    const Doubles below = hn::Sub(hn::LoadU(kDoubles, scores + i), hn::Set(kDoubles, row.max));
    const Doubles weight = exp_nonpositive(hn::Mul(below, hn::Set(kDoubles, inverse_temperature)));
    const Doubles q = hn::Div(weight, hn::Set(kDoubles, row.sum_exp));
    const Doubles complement = hn::Sub(hn::Set(kDoubles, 1), q);
    products = hn::Mul(products, hn::Add(complement, hn::Set(kDoubles, epsilon)));
  }
  std::array<double, kStep> lanes;
  hn::StoreU(products, kDoubles, lanes.data());
  double product = 1;
  for (const double lane : lanes) product *= lane;
  for (; i < count; ++i) {
    product *= 1 - std::exp((scores[i] - row.max) * inverse_temperature) / row.sum_exp + epsilon;
  }
  return product;
}

}  // namespace tensoreval::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensoreval::cpu {

double complement_product(const double* scores, std::int64_t count, const SoftmaxState& row,
                          double inverse_temperature, double epsilon) {
  return TENSOREVAL_DISPATCH(multiply_complements)(scores, count, row, inverse_temperature,
                                                   epsilon);
}

}  // namespace tensoreval::cpu
#endif
