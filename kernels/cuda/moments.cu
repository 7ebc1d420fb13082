// Counts, extrema and the first two sums.
#include "kernels/cuda/launch.h"
#include "kernels/cuda/operands.cuh"
#include "kernels/cuda/visit.cuh"

namespace tensoreval::cuda {
namespace {

struct MergeMoments {
  __device__ void operator()(MomentState& into, const MomentState& from) const {
    // The integer extrema of a state without values mean nothing.
    const bool into_empty = into.min > into.max;
    if (from.min <= from.max) {
      if (into_empty || from.integer_min < into.integer_min) into.integer_min = from.integer_min;
      if (into_empty || from.integer_max > into.integer_max) into.integer_max = from.integer_max;
    }
    into.nan += from.nan;
    into.inf += from.inf;
    into.zeros += from.zeros;
    into.sum += from.sum;
    into.sum_squares += from.sum_squares;
    into.min = fmin(into.min, from.min);
    into.max = fmax(into.max, from.max);
    into.integer_sum += from.integer_sum;
  }
};

/// For reals, and for integers so small that a pack of them adds up exactly in f32.
template <class Operand>
struct MomentScan {
  Operand values;
  MomentParams params;
  bool are_integers;

  using Real = typename Operand::Value;

  struct Sums {
    double sum = 0;
    double squares = 0;
    Real low = INFINITY;
    Real high = -INFINITY;
    std::uint32_t zeros = 0;
  };

  __device__ __forceinline__ void add(Real value, Sums& sums) const {
    const double y = fma(static_cast<double>(value), params.factor, -params.pivot);
    sums.sum += y;
    sums.squares = fma(y, y, sums.squares);
    if (value == 0) ++sums.zeros;
    sums.low = fmin(sums.low, value);
    sums.high = fmax(sums.high, value);
  }

  __device__ MomentState operator()(const Worker& worker) const {
    MomentState state;
    Sums sums;
    std::int64_t integer_sum = 0;
    const auto try_pack = [&](std::int64_t /*column*/, const auto& lanes) {
      Real total = 0;
#pragma unroll
      for (int lane = 0; lane < Operand::kLanes; ++lane) total += lanes[lane];
      if (!is_finite_value(total)) return false;
      integer_sum += static_cast<int>(are_integers ? total : 0);
#pragma unroll
      for (int lane = 0; lane < Operand::kLanes; ++lane) add(lanes[lane], sums);
      return true;
    };
    visit(values, worker, try_pack, [&](std::int64_t column) {
      const Real value = values[worker.first + column];
      if (is_finite_value(value)) {
        integer_sum += static_cast<int>(are_integers ? value : 0);
        add(value, sums);
      } else {
        state.nan += is_nan(value) ? 1 : 0;
        state.inf += is_nan(value) ? 0 : 1;
      }
    });
    state.zeros = sums.zeros;
    state.sum = sums.sum;
    state.sum_squares = sums.squares;
    state.min = sums.low;
    state.max = sums.high;
    if (are_integers && sums.low <= sums.high) {
      state.integer_sum = integer_sum;
      state.integer_min = static_cast<int>(sums.low);
      state.integer_max = static_cast<int>(sums.high);
    }
    return state;
  }
};

struct WideIntegerMomentScan {
  WholeNumbers values;
  MomentParams params;

  __device__ MomentState operator()(const Worker& worker) const {
    const auto pivot = static_cast<Int128>(params.pivot);
    MomentState state;
    // Beyond any 64-bit value.
    Int128 low = Int128{1} << 126;
    Int128 high = -low;
    visit_each(values, worker, [&](Int128 value) {
      const auto y = static_cast<double>(value - pivot);
      state.sum += y;
      state.sum_squares = fma(y, y, state.sum_squares);
      state.integer_sum += value;
      state.zeros += value == 0 ? 1 : 0;
      low = value < low ? value : low;
      high = value > high ? value : high;
    });
    if (low > high) return {};
    state.min = static_cast<double>(low);
    state.max = static_cast<double>(high);
    state.integer_min = low;
    state.integer_max = high;
    return state;
  }
};

}  // namespace

void launch_moments(const Queue& queue, const Values& values, std::int64_t count,
                    const MomentParams& params, MomentState* state) {
  const auto sum = [&](const auto& scan) {
    reduce_rows(queue, scan, MergeMoments{}, plan_grid({1, count}), state);
  };
  const bool are_integers = values.is_plain_integer();
  if (are_integers && !values.is_narrow()) return sum(WideIntegerMomentScan{{values}, params});
  with_operand(values, [&](auto operand) {
    sum(MomentScan<decltype(operand)>{operand, params, are_integers});
  });
}

}  // namespace tensoreval::cuda
