// The sum of squared differences behind PSNR: in integers for bytes, else in f64.
#include "kernels/cuda/byte_pair.cuh"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/operands.cuh"
#include "kernels/cuda/visit.cuh"

namespace tensoreval::cuda {
namespace {

struct MergeSquaredErrors {
  __device__ void operator()(SquaredErrorState& into, const SquaredErrorState& from) const {
    into.nonfinite_pairs += from.nonfinite_pairs;
    into.sum_dd += from.sum_dd;
    raise_to(into.max_abs, from.max_abs);
    raise_to(into.max_abs_golden, from.max_abs_golden);
  }
};

template <class Pair>
struct SquaredErrorScan {
  Pair images;
  double factor;

  __device__ SquaredErrorState operator()(const Worker& worker) const {
    SquaredErrorState state;
    using Real = RealOf<typename Pair::Side>;
    Real max_abs_golden = 0;
    const auto try_pack = [&](std::int64_t /*column*/, const auto& lanes) {
      SquaredErrorState grown = state;
      Real largest = max_abs_golden;
#pragma unroll
      for (int lane = 0; lane < Pair::kLanes; ++lane) {
        add(lanes[lane].golden, lanes[lane].test, grown);
        largest = fmax(largest, fabs(lanes[lane].golden));
      }
      if (!is_finite(grown.sum_dd)) return false;
      state = grown;
      max_abs_golden = largest;
      return true;
    };
    visit(images, worker, try_pack, [&](std::int64_t column) {
      const auto value = images[worker.first + column];
      const bool golden_is_finite = is_finite_value(value.golden);
      if (golden_is_finite) {
        max_abs_golden = fmax(max_abs_golden, fabs(static_cast<Real>(value.golden)));
      }
      if (golden_is_finite && is_finite_value(value.test)) {
        add(value.golden, value.test, state);
      } else {
        ++state.nonfinite_pairs;
      }
    });
    state.max_abs_golden = max_abs_golden;
    return state;
  }

  template <class Side>
  __device__ __forceinline__ void add(Side golden, Side test, SquaredErrorState& state) const {
    using Wide = std::conditional_t<std::is_same_v<Side, Int128>, Int128, double>;
    const auto difference = static_cast<double>(Wide{test} - Wide{golden});
    double scaled = factor * difference;
    if constexpr (std::is_same_v<Side, double>) {
      if (!is_finite(difference)) scaled = factor * test - factor * golden;
    }
    state.sum_dd = fma(scaled, scaled, state.sum_dd);
    raise_to(state.max_abs, fabs(difference));
  }
};

template <>
struct SquaredErrorScan<BytePair> {
  BytePair images;
  double factor;

  __device__ SquaredErrorState operator()(const Worker& worker) const {
    std::int64_t sum = 0;
    const auto add = [&]<int kWords>(const ByteWords<kWords>& words) {
      std::uint32_t squares = 0;
#pragma unroll
      for (int word = 0; word < kWords; ++word) {
        squares = __dp4a(words.distance(word), words.distance(word), squares);
      }
      sum += squares;
      return true;
    };
    visit(
        images, worker, [&](std::int64_t /*column*/, const auto& words) { return add(words); },
        [&](std::int64_t column) { add(images.single(worker.first + column)); });
    SquaredErrorState state;
    state.sum_dd = static_cast<double>(sum) * factor * factor;
    return state;
  }
};

}  // namespace

void launch_squared_error(const Queue& queue, const Values& golden, const Values& test,
                          RowBlock images, double factor, SquaredErrorState* states) {
  const auto sum = [&](auto pair) {
    reduce_rows(queue, SquaredErrorScan<decltype(pair)>{pair, factor}, MergeSquaredErrors{},
                plan_grid(images, 64), states);
  };
  if (golden.is_plain_integer() && test.is_plain_integer() && is_wide_integer_pair(golden, test)) {
    return sum(Paired<WholeNumbers>{{golden}, {test}});
  }
  if (BytePair::reads(golden, test)) return sum(BytePair(golden, test));
  if (golden.is_narrow() && test.is_narrow()) return with_narrow_pair(golden, test, sum);
  sum(Paired<Unpacked>{{golden}, {test}});
}

}  // namespace tensoreval::cuda
