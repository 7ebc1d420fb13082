// Three ways to take the five sums of `diff` over finite lanes, each within 1e-9 of exact.
#pragma once

#include "kernels/cuda/byte_pair.cuh"
#include "kernels/cuda/operands.cuh"
#include "kernels/cuda/split_float.cuh"

namespace tensoreval::cuda {

/// In f64, where no square of an f32 can overflow. For GPUs whose f64 is fast.
struct WideSums {
  double abs = 0;
  double dd = 0;
  double gg = 0;
  double tt = 0;
  double gt = 0;

  template <int kCount>
  __device__ __forceinline__ void add(const FloatPairs<kCount>& pairs) {
#pragma unroll
    for (int lane = 0; lane < kCount; ++lane) {
      const double g = pairs.golden[lane];
      const double t = pairs.test[lane];
      const double d = t - g;
      abs += fabs(d);
      dd = fma(d, d, dd);
      gg = fma(g, g, gg);
      tt = fma(t, t, tt);
      gt = fma(g, t, gt);
    }
  }

  __device__ __forceinline__ WideSums operator+(const WideSums& other) const {
    return {abs + other.abs, dd + other.dd, gg + other.gg, tt + other.tt, gt + other.gt};
  }

  /// Whether add() can take these lanes. It can always take a single one.
  template <class Lanes>
  static __device__ __forceinline__ bool takes(const Lanes& /*lanes*/) {
    return true;
  }
  [[nodiscard]] __device__ __forceinline__ WideSums widened() const {
    return *this;
  }
};

/// In pairs of f32, for GPUs whose f64 runs at a 32nd of f32's rate or less.
class SplitSums {
 public:
  /// Products must neither overflow nor lose their low halves to underflow.
  template <int kCount>
  static __device__ __forceinline__ bool takes(const FloatPairs<kCount>& pairs) {
    float golden = 0;
    float test = 0;
    float distance = 0;
#pragma unroll
    for (int lane = 0; lane < kCount; ++lane) {
      golden += fabsf(pairs.golden[lane]);
      test += fabsf(pairs.test[lane]);
      distance += fabsf(pairs.test[lane] - pairs.golden[lane]);
    }
    const auto is_usual = [](float size) {
      return size == 0 || (size > 0x1p-44F && size < 0x1p44F);
    };
    return is_usual(golden) && is_usual(test) && is_usual(distance);
  }

  template <int kCount>
  __device__ __forceinline__ void add(const FloatPairs<kCount>& pairs) {
    if constexpr (kCount == 1) {
      singles_.add(pairs);
    } else {
      Floats<kCount> distances;
      Floats<kCount> ones;
      float lost = 0;
      float lost_times_distance = 0;
#pragma unroll
      for (int lane = 0; lane < kCount; ++lane) {
        const auto [g, t] = pairs[lane];
        const SplitFloat distance = SplitFloat::sum(fmaxf(g, t), -fminf(g, t));
        distances.lanes[lane] = distance.high;
        ones.lanes[lane] = 1;
        lost += distance.low;
        lost_times_distance = fmaf(distance.low, distance.high, lost_times_distance);
      }
      abs_.add(dot(distances, ones, lost));
      dd_.add(dot(distances, distances, 2 * lost_times_distance));
      gg_.add(dot(pairs.golden, pairs.golden));
      tt_.add(dot(pairs.test, pairs.test));
      gt_.add(dot(pairs.golden, pairs.test));
    }
  }

  [[nodiscard]] __device__ __forceinline__ WideSums widened() const {
    return singles_ + WideSums{abs_.value(), dd_.value(), gg_.value(), tt_.value(), gt_.value()};
  }

 private:
  /// The sum starts from an anchor that dwarfs it. So each step moves it by an amount that f32
  /// holds exactly, and a second multiply-add finds what the step dropped.
  template <int kCount>
  static __device__ __forceinline__ SplitFloat dot(const Floats<kCount>& left,
                                                   const Floats<kCount>& right, float low = 0) {
    float bound = 0;
#pragma unroll
    for (int lane = 0; lane < kCount; ++lane) {
      bound = fmaf(fabsf(left[lane]), fabsf(right[lane]), bound);
    }
    const float anchor = 4 * bound;
    float high = anchor;
#pragma unroll
    for (int lane = 0; lane < kCount; ++lane) {
      const float next = fmaf(left[lane], right[lane], high);
      low += fmaf(left[lane], right[lane], high - next);
      high = next;
    }
    return {high - anchor, low};
  }

  SplitFloat abs_;
  SplitFloat dd_;
  SplitFloat gg_;
  SplitFloat tt_;
  SplitFloat gt_;
  WideSums singles_;
};

/// In integers, which are exact.
class ByteSums {
 public:
  template <class Lanes>
  static __device__ __forceinline__ bool takes(const Lanes& /*lanes*/) {
    return true;
  }

  template <int kWords>
  __device__ __forceinline__ void add(const ByteWords<kWords>& words) {
    std::uint32_t abs = 0;
    std::uint32_t dd = 0;
    std::uint32_t gg = 0;
    std::uint32_t tt = 0;
#pragma unroll
    for (int word = 0; word < kWords; ++word) {
      abs = __dp4a(words.distance(word), kEachByte, abs);
      dd = __dp4a(words.distance(word), words.distance(word), dd);
      gg = __dp4a(words.abs_golden(word), words.abs_golden(word), gg);
      tt = __dp4a(words.abs_test(word), words.abs_test(word), tt);
    }
    abs_ += abs;
    dd_ += dd;
    gg_ += gg;
    tt_ += tt;
  }

  [[nodiscard]] __device__ __forceinline__ WideSums widened() const {
    const auto real = [](std::int64_t sum) { return static_cast<double>(sum); };
    return {real(abs_), real(dd_), real(gg_), real(tt_), real(gg_ + tt_ - dd_) / 2};
  }

 private:
  std::int64_t abs_ = 0;
  std::int64_t dd_ = 0;
  std::int64_t gg_ = 0;
  std::int64_t tt_ = 0;
};

}  // namespace tensoreval::cuda
