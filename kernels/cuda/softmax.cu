// The softmax's sums and KL divergence, in f64 and in one reading of the row.
//
// The row's maximum is not known until its end, so a thread sums relative to an anchor: one of
// its own values, which it moves only when the exponentials grow large. Moving it at every new
// maximum would keep some lane of each warp in that branch most of the time.
#include <cfloat>

#include "kernels/cuda/launch.h"
#include "kernels/cuda/operands.cuh"
#include "kernels/cuda/visit.cuh"

namespace tensoreval::cuda {
namespace {

/// The anchor is moved when the argument of exp() would exceed this.
constexpr double kAnchorReach = 32;
/// Merging two states takes several exponentials, so a thread gets many elements.
constexpr int kSoftmaxShare = 512;

struct AnchoredSum {
  double anchor = -DBL_MAX;
  double sum_exp = 0;

  [[nodiscard]] __device__ SoftmaxState as_state() const {
    SoftmaxState state;
    state.max = anchor;
    state.sum_exp = sum_exp;
    return state;
  }
};

struct AnchoredKl {
  AnchoredSum golden;
  AnchoredSum test;
  double weighted_gap = 0;
};

__device__ __forceinline__ AnchoredSum moved_anchor(AnchoredSum sum, double anchor,
                                                    double inverse_temperature) {
  return {anchor, sum_exp_below(sum.as_state(), anchor, inverse_temperature)};
}

__device__ __forceinline__ AnchoredKl moved_anchors(AnchoredKl sums, double golden, double test) {
  const KlState before{sums.golden.as_state(), sums.test.as_state(), sums.weighted_gap};
  KlState after;
  after.golden.max = golden;
  after.test.max = test;
  return {moved_anchor(sums.golden, golden, 1), moved_anchor(sums.test, test, 1),
          gap_below(before, after)};
}

/// Below this, an exponential is near the end of f64's range.
constexpr double kLowestArgument = -700;

/// exp() to 3e-13, for arguments from kLowestArgument to kAnchorReach. Without the library's tests
/// for all others, it takes a third of the instructions.
__device__ __forceinline__ double exp_in_range(double x) {
  // Adding this leaves the nearest whole number in the low bits.
  constexpr double kRounder = 0x1.8p52;
  constexpr double kLn2 = 0.6931471805599453;
  constexpr int kDegree = 10;
  constexpr double kInverseFactorials[kDegree + 1] = {
      1,         1,          1.0 / 2,     1.0 / 6,      1.0 / 24,     1.0 / 120,
      1.0 / 720, 1.0 / 5040, 1.0 / 40320, 1.0 / 362880, 1.0 / 3628800};
  const double twos = fma(x, 1 / kLn2, kRounder);
  const double rest = fma(twos - kRounder, -kLn2, x);
  double power = kInverseFactorials[kDegree];
#pragma unroll
  for (int term = kDegree - 1; term >= 0; --term)
    power = fma(power, rest, kInverseFactorials[term]);
  return __hiloint2double(__double2hiint(power) + __double2loint(twos) * (1 << 20),
                          __double2loint(power));
}

/// The least and the greatest of some neighbouring values.
template <class Real>
struct Span {
  Real low;
  Real high;
  int length;
  bool is_finite;
};

template <int kCount>
__device__ __forceinline__ Span<float> span_of(const Floats<kCount>& values) {
  Span<float> span = {values[0], values[0], kCount, true};
  float sum = values[0];
#pragma unroll
  for (int lane = 1; lane < kCount; ++lane) {
    span.low = fminf(span.low, values[lane]);
    span.high = fmaxf(span.high, values[lane]);
    sum += values[lane];
  }
  span.is_finite = is_finite_value(sum);
  return span;
}

/// Whether exp_in_range() can take the span. The first one that a sum meets gives it its anchor.
__device__ __forceinline__ bool is_in_reach(AnchoredSum& sum, const Span<float>& span,
                                            double inverse_temperature) {
  if (sum.anchor == -DBL_MAX) sum.anchor = span.high;
  return (span.high - sum.anchor) * inverse_temperature <= kAnchorReach &&
         (span.low - sum.anchor) * inverse_temperature >= kLowestArgument;
}

template <class Real>
class Extremes {
 public:
  template <class SpanReal>
  __device__ __forceinline__ void add_span(std::int64_t column, const Span<SpanReal>& span) {
    const std::int64_t last = column + span.length - 1;
    const bool is_above = span.high > max_;
    const bool is_level = span.high == max_;
    if (is_above || (is_level && column < first_max_)) first_max_ = column;
    if (is_above || (is_level && last > last_max_)) last_max_ = last;
    max_ = fmax(max_, span.high);
    min_ = fmin(min_, span.low);
  }

  __device__ __forceinline__ void add(std::int64_t column, Real value) {
    has_nan_ = has_nan_ || is_nan(value);
    add_span(column, Span<Real>{value, value, 1, true});
  }

  [[nodiscard]] __device__ double max() const { return max_; }
  /// An anchor at the maximum, but never -infinity.
  [[nodiscard]] __device__ double anchor() const { return fmax(max(), -DBL_MAX); }

  /// `sum_exp` is relative to the maximum, so it is at least 1; fmax undoes rounding below that.
  template <class Operand>
  [[nodiscard]] __device__ SoftmaxState state(const Operand& row, const Worker& worker,
                                              double sum_exp) {
    if (Operand::kLanes > 1 && max_ > -INFINITY) {
      // So far only the spans that hold the maximum are known.
      while (first_max_ < last_max_ && row[worker.first + first_max_] != max_) ++first_max_;
      while (last_max_ > first_max_ && row[worker.first + last_max_] != max_) --last_max_;
    }
    const bool has_sum = sum_exp > 0 && is_finite_value(max_);
    return {max_, min_, first_max_, last_max_, has_sum ? fmax(sum_exp, 1.0) : 0, has_nan_};
  }

 private:
  Real max_ = -INFINITY;
  Real min_ = INFINITY;
  std::int64_t first_max_ = 0;
  std::int64_t last_max_ = 0;
  bool has_nan_ = false;
};

template <class Operand>
struct SoftmaxScan {
  Operand scores;
  double inverse_temperature;

  __device__ SoftmaxState operator()(const Worker& worker) const {
    using Real = typename Operand::Value;
    Extremes<Real> extremes;
    AnchoredSum sum;
    const auto argument = [&](Real value) { return (value - sum.anchor) * inverse_temperature; };
    const auto try_pack = [&](std::int64_t column, const auto& lanes) {
      const Span<float> span = span_of(lanes);
      if (!span.is_finite) return false;
      if (inverse_temperature != 0) {
        if (!is_in_reach(sum, span, inverse_temperature)) return false;
#pragma unroll
        for (int lane = 0; lane < Operand::kLanes; ++lane) {
          sum.sum_exp += exp_in_range(argument(lanes[lane]));
        }
      }
      extremes.add_span(column, span);
      return true;
    };
    visit(scores, worker, try_pack, [&](std::int64_t column) {
      const Real value = scores[worker.first + column];
      extremes.add(column, value);
      if (inverse_temperature == 0) return;
      if (argument(value) > kAnchorReach) sum = moved_anchor(sum, value, inverse_temperature);
      sum.sum_exp += exp(argument(value));
    });
    return extremes.state(scores, worker,
                          moved_anchor(sum, extremes.anchor(), inverse_temperature).sum_exp);
  }
};

struct MergeSoftmax {
  double inverse_temperature;

  __device__ void operator()(SoftmaxState& into, const SoftmaxState& from) const {
    merge(into, from, inverse_temperature);
  }
};

template <class Pair>
struct KlScan {
  Pair logits;

  __device__ KlState operator()(const Worker& worker) const {
    using Real = typename Pair::Side;
    Extremes<Real> golden;
    Extremes<Real> test;
    AnchoredKl sums;
    bool lost_support = false;
    const auto try_pack = [&](std::int64_t column, const auto& lanes) {
      const Both<Span<float>> spans = {span_of(lanes.golden), span_of(lanes.test)};
      if (!spans.golden.is_finite || !spans.test.is_finite) return false;
      if (!is_in_reach(sums.golden, spans.golden, 1) || !is_in_reach(sums.test, spans.test, 1)) {
        return false;
      }
      golden.add_span(column, spans.golden);
      test.add_span(column, spans.test);
#pragma unroll
      for (int lane = 0; lane < Pair::kLanes; ++lane) {
        const double g = lanes.golden[lane] - sums.golden.anchor;
        const double t = lanes.test[lane] - sums.test.anchor;
        const double weight = exp_in_range(g);
        sums.golden.sum_exp += weight;
        sums.test.sum_exp += exp_in_range(t);
        sums.weighted_gap = fma(weight, g - t, sums.weighted_gap);
      }
      return true;
    };
    visit<1>(logits, worker, try_pack, [&](std::int64_t column) {
      const auto value = logits[worker.first + column];
      if (value.golden - sums.golden.anchor > kAnchorReach ||
          value.test - sums.test.anchor > kAnchorReach) {
        sums = moved_anchors(sums, fmax(sums.golden.anchor, static_cast<double>(value.golden)),
                             fmax(sums.test.anchor, static_cast<double>(value.test)));
      }
      golden.add(column, value.golden);
      test.add(column, value.test);
      const double g = value.golden - sums.golden.anchor;
      const double t = value.test - sums.test.anchor;
      const double weight = exp(g);
      sums.golden.sum_exp += weight;
      sums.test.sum_exp += exp(t);
      if (value.test == -INFINITY) {
        lost_support = lost_support || is_finite_value(value.golden);
      } else if (weight > 0) {
        sums.weighted_gap = fma(weight, g - t, sums.weighted_gap);
      }
    });
    sums = moved_anchors(sums, golden.anchor(), test.anchor());
    const bool has_gap = is_finite(golden.max()) && is_finite(test.max()) && !lost_support;
    return {golden.state(logits.golden, worker, sums.golden.sum_exp),
            test.state(logits.test, worker, sums.test.sum_exp), has_gap ? sums.weighted_gap : 0,
            lost_support};
  }
};

struct MergeKl {
  __device__ void operator()(KlState& into, const KlState& from) const { merge(into, from); }
};

}  // namespace

void launch_softmax_rows(const Queue& queue, const Values& scores, RowBlock block,
                         double inverse_temperature, SoftmaxState* states) {
  with_operand(scores, [&](auto operand) {
    reduce_rows(queue, SoftmaxScan<decltype(operand)>{operand, inverse_temperature},
                MergeSoftmax{inverse_temperature}, plan_grid(block, kSoftmaxShare), states);
  });
}

void launch_kl_rows(const Queue& queue, const Values& golden, const Values& test, RowBlock block,
                    KlState* states) {
  const auto sum = [&](auto pair) {
    reduce_rows(queue, KlScan<decltype(pair)>{pair}, MergeKl{}, plan_grid(block, kSoftmaxShare),
                states);
  };
  // The exponentials set the pace, so one kernel serves all narrow types.
  if (golden.is_narrow() && test.is_narrow()) return sum(NarrowPair<kAnySize>(golden, test));
  sum(Paired<Unpacked>{{golden}, {test}});
}

}  // namespace tensoreval::cuda
