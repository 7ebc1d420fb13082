// Vectors of f64. Compiled once for each target, hence Highway's toggling include guard.
#if defined(TENSOREVAL_DOUBLES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSOREVAL_DOUBLES_INL_H
#undef TENSOREVAL_DOUBLES_INL_H
#else
#define TENSOREVAL_DOUBLES_INL_H
#endif

#include <hwy/highway.h>

#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace tensoreval::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using DoubleTag = hn::ScalableTag<double>;
using Doubles = hn::Vec<DoubleTag>;
constexpr DoubleTag kDoubles;
constexpr auto kDoubleLanes = static_cast<std::int64_t>(hn::MaxLanes(kDoubles));

HWY_INLINE Doubles load_doubles(const double* values) {
  return hn::LoadU(kDoubles, values);
}

HWY_INLINE Doubles load_doubles(const float* values) {
  return hn::PromoteTo(kDoubles, hn::LoadU(hn::Rebind<float, DoubleTag>(), values));
}

HWY_INLINE double sum_of(Doubles lanes) {
  return hn::GetLane(hn::SumOfLanes(kDoubles, lanes));
}

HWY_INLINE double max_of(Doubles lanes) {
  return hn::GetLane(hn::MaxOfLanes(kDoubles, lanes));
}

}  // namespace tensoreval::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
