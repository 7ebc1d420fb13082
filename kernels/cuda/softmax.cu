// The softmax's sums and KL divergence, in one reading of the row.
#include <cfloat>

#include "kernels/cuda/launch.h"
#include "kernels/cuda/operands.cuh"
#include "kernels/cuda/softmax_sums.cuh"
#include "kernels/cuda/visit.cuh"

namespace tensoreval::cuda {
namespace {

/// Merging two states takes several exponentials, so a thread gets many elements.
constexpr int kSoftmaxShare = 512;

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

template <class Operand, class Exps>
struct SoftmaxScan {
  Operand scores;
  double inverse_temperature;

  __device__ SoftmaxState operator()(const Worker& worker) const {
    using Real = typename Operand::Value;
    Extremes<Real> extremes;
    AnchoredSum sum;
    Exps exps;
    const auto argument = [&](Real value) { return (value - sum.anchor) * inverse_temperature; };
    const auto try_pack = [&](std::int64_t column, const auto& lanes) {
      const Span<float> span = span_of(lanes);
      if (!span.is_finite) return false;
      if (inverse_temperature != 0 && !exps.try_add(sum, lanes, span, inverse_temperature))
        return false;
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
    exps.finish(sum, inverse_temperature);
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

template <class Pair, class Exps>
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
      if (!Exps::try_add(sums, lanes, spans)) return false;
      golden.add_span(column, spans.golden);
      test.add_span(column, spans.test);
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
    // Rounding may leave a sum just below 1. Raising all three alike keeps the divergence.
    const double least = has_gap ? fmin(fmin(sums.golden.sum_exp, sums.test.sum_exp), 1.0) : 1;
    return {golden.state(logits.golden, worker, sums.golden.sum_exp / least),
            test.state(logits.test, worker, sums.test.sum_exp / least),
            has_gap ? sums.weighted_gap / least : 0, lost_support};
  }
};

struct MergeKl {
  __device__ void operator()(KlState& into, const KlState& from) const { merge(into, from); }
};

}  // namespace

void launch_softmax_rows(const Queue& queue, const Values& scores, RowBlock block,
                         double inverse_temperature, SoftmaxState* states) {
  const auto sum = [&]<class Operand, class Exps>(const Operand& operand, Exps /*exps*/) {
    reduce_rows(queue, SoftmaxScan<Operand, Exps>{operand, inverse_temperature},
                MergeSoftmax{inverse_temperature}, plan_grid(block, kSoftmaxShare), states);
  };
  if (!queue.gpu.has_fast_f64 && scores.is_narrow() && NarrowExps::serves(inverse_temperature))
    return sum(Narrow<kAnySize>(scores), NarrowExps());
  with_operand(scores, [&](auto operand) { sum(operand, WideExps()); });
}

void launch_kl_rows(const Queue& queue, const Values& golden, const Values& test, RowBlock block,
                    KlState* states) {
  const auto sum = [&]<class Pair, class Exps>(const Pair& pair, Exps /*exps*/) {
    reduce_rows(queue, KlScan<Pair, Exps>{pair}, MergeKl{}, plan_grid(block, kSoftmaxShare),
                states);
  };
  if (!golden.is_narrow() || !test.is_narrow())
    return sum(Paired<Unpacked>{{golden}, {test}}, WideExps());
  // The exponentials set the pace, so one kernel serves all narrow types.
  const NarrowPair<kAnySize> pair(golden, test);
  queue.gpu.has_fast_f64 ? sum(pair, WideExps()) : sum(pair, NarrowExps());
}

}  // namespace tensoreval::cuda
