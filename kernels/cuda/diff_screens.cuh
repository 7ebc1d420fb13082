// Cheap proofs that some lanes need no exact step: that they are finite, that none raises a maximum
// of the errors ("sets a record"), and that each plainly matches or plainly does not. A screen has:
//
//   void learn(DiffState)   takes the records so far
//   bool try_add(lanes)     counts the lanes if it can prove all that, and else changes nothing
//   void finish(DiffState&) adds what it has counted
//
// It may be in doubt for no reason, but is never sure of what add_finite_pair() would deny.
#pragma once

#include "kernels/common/diff_state.h"
#include "kernels/cuda/byte_pair.cuh"
#include "kernels/cuda/operands.cuh"

namespace tensoreval::cuda {

/// Works in f32, rounding errors up and limits down. Where nothing was rounded, a tie with a record
/// or with the tolerance is decided, and such ties abound in types of few bits.
class FloatScreen {
 public:
  struct Settings {
    explicit Settings(const DiffParams& params)
        : tight_atol(float_at_most(params.atol)),
          tight_rtol(float_at_most(params.rtol)),
          loose_atol(float_at_least(params.atol * kLoosening)),
          loose_rtol(float_at_least(params.rtol * kLoosening)),
          ulp_floor(float_at_most(params.ulp_floor)),
          binades_per_ulp(params.ulp_steps == 0 ? 0 : 1 / params.ulp_steps) {}

    /// More than rounding a distance up can add to it.
    static constexpr double kLoosening = 1 + 0x1p-22;

    float tight_atol;
    float tight_rtol;
    float loose_atol;
    float loose_rtol;
    float ulp_floor;
    /// 0 for integers, whose max_ulp is their max_abs.
    double binades_per_ulp;
  };

  explicit __device__ FloatScreen(const Settings& settings) : settings_(settings) {}

  __device__ __forceinline__ void learn(const DiffState& state) {
    abs_record_ = float_at_most(state.max_abs);
    rel_record_ = float_at_most(state.max_rel);
    needed_record_ = float_at_most(state.atol_needed);
    binades_record_ = settings_.binades_per_ulp == 0
                          ? INFINITY
                          : float_at_most(state.max_ulp * settings_.binades_per_ulp);
  }

  template <int kCount>
  __device__ __forceinline__ bool try_add(const FloatPairs<kCount>& pairs) {
    float distances[kCount];
    bool is_within_abs = true;
    float most_needed = 0;
    // The sign of a fused multiply-add is right even if it underflows.
    std::int32_t signs = 0;
#pragma unroll
    for (int lane = 0; lane < kCount; ++lane) {
      const auto [g, t] = pairs[lane];
      const float d = distances[lane] = fmaxf(__fsub_ru(t, g), __fsub_ru(g, t));
      is_within_abs &= d <= abs_record_;  // Never, with a NaN or an infinity.
      most_needed = fmaxf(most_needed, atol_needed(d, g));
      signs |= bits_as<std::int32_t>(fmaf(rel_record_, fabsf(g), -d)) |
               bits_as<std::int32_t>(fmaf(binades_record_, binade(g, t), -d));
    }
    if (!is_within_abs || most_needed > needed_record_ || signs < 0) return false;

    if (most_needed > settings_.tight_atol) {
      std::uint32_t possible = 0;
      std::uint32_t certain = 0;
#pragma unroll
      for (int lane = 0; lane < kCount; ++lane) {
        const float d = distances[lane];
        const float g = pairs.golden[lane];
        if (atol_needed(d, g) > settings_.tight_atol) ++possible;
        if (d > __fmaf_ru(settings_.loose_rtol, fabsf(g), settings_.loose_atol)) ++certain;
      }
      if (possible != certain) return false;
      mismatches_ += certain;
    }

#pragma unroll
    for (int lane = 0; lane < kCount; ++lane) {
      max_golden_ = fmaxf(max_golden_, pairs.golden[lane]);
      max_abs_golden_ = fmaxf(max_abs_golden_, fabsf(pairs.golden[lane]));
      max_abs_test_ = fmaxf(max_abs_test_, fabsf(pairs.test[lane]));
    }
    return true;
  }

  __device__ void finish(DiffState& state) const {
    state.mismatches += mismatches_;
    raise_to(state.max_golden, max_golden_);
    raise_to(state.max_abs_golden, max_abs_golden_);
    raise_to(state.max_abs_test, max_abs_test_);
  }

 private:
  [[nodiscard]] __device__ __forceinline__ float atol_needed(float distance, float golden) const {
    return __fmaf_ru(-settings_.tight_rtol, fabsf(golden), distance);
  }
  [[nodiscard]] __device__ __forceinline__ float binade(float golden, float test) const {
    const float magnitude = fmaxf(fmaxf(fabsf(golden), fabsf(test)), settings_.ulp_floor);
    return bits_as<float>(bits_as<std::uint32_t>(magnitude) & 0x7f800000U);
  }

  const Settings& settings_;
  float abs_record_ = 0;
  float rel_record_ = 0;
  float needed_record_ = 0;
  float binades_record_ = 0;
  /// 32 bits suffice: a large tensor is split over thousands of threads.
  std::uint32_t mismatches_ = 0;
  float max_golden_ = 0;
  float max_abs_golden_ = 0;
  float max_abs_test_ = 0;
};

/// Works on four bytes at once, by sums of absolute differences. Without an rtol, atol_needed and
/// max_ulp are max_abs. The largest values are records too, since bytes soon reach them.
class ByteScreen {
 public:
  struct Settings {
    Settings(const DiffParams& params, const BytePair& pair)
        : atol(static_cast<std::uint32_t>(params.atol) * kEachByte),
          zero(static_cast<int>(pair.zero() & 0xffU)) {}

    /// In each byte.
    std::uint32_t atol;
    int zero;
  };

  static bool serves(const DiffParams& params) {
    return params.rtol == 0 && params.ulp_steps == 0 && params.atol < 255;
  }

  explicit __device__ ByteScreen(const Settings& settings) : settings_(settings) {}

  __device__ __forceinline__ void learn(const DiffState& state) {
    const auto around_zero = [&](double below, double above) {
      return Range{max(settings_.zero - static_cast<int>(below), 0) * kEachByte,
                   min(settings_.zero + static_cast<int>(above), 255) * kEachByte};
    };
    distances_ = {0, static_cast<std::uint32_t>(state.max_abs) * kEachByte};
    goldens_ = around_zero(state.max_abs_golden, state.max_golden);
    tests_ = around_zero(state.max_abs_test, state.max_abs_test);
    // Two ratios of bytes differ by more than 2^-16, so rounding up lets ties pass and no more.
    watches_rel_ = state.max_rel < HUGE_VAL;
    rel_record_ = watches_rel_ ? static_cast<std::uint32_t>(ceil(state.max_rel * 0x1p16)) : 0;
  }

  template <int kWords>
  __device__ __forceinline__ bool try_add(const ByteWords<kWords>& words) {
    std::uint32_t detours = 0;
    // Each byte adds 1 if it is further from the tolerance than from the number after it, else -1.
    std::uint32_t balance = 4 * kWords;
#pragma unroll
    for (int word = 0; word < kWords; ++word) {
      const std::uint32_t distance = words.distance(word);
      detours += distances_.detour(distance) + goldens_.detour(words.golden[word]) +
                 tests_.detour(words.test[word]);
      balance +=
          __vsadu4(distance, settings_.atol) - __vsadu4(distance, settings_.atol + kEachByte);
    }
    if (detours != 0 || (watches_rel_ && sets_rel_record(words))) return false;
    mismatches_ += balance / 2;
    return true;
  }

  __device__ void finish(DiffState& state) const {
    state.mismatches += mismatches_;
  }

 private:
  /// Its ends stand in each byte.
  struct Range {
    std::uint32_t low = 0;
    std::uint32_t high = 0;

    /// How much longer the way from end to end is through the bytes: 0 if all lie within.
    [[nodiscard]] __device__ __forceinline__ std::uint32_t detour(std::uint32_t bytes) const {
      return __vsadu4(low, bytes) + __vsadu4(bytes, high) - 4 * ((high - low) & 0xffU);
    }
  };

  template <int kWords>
  [[nodiscard]] __device__ __forceinline__ bool sets_rel_record(
      const ByteWords<kWords>& words) const {
    bool is_within = true;
#pragma unroll
    for (int lane = 0; lane < 4 * kWords; ++lane) {
      const unsigned byte = lane % 4;
      // A dot product picks the one byte, and leaves the pipe of the permutation to the other.
      const std::uint32_t golden = __dp4a(words.abs_golden(lane / 4), 1U << 8 * byte, 0U);
      const std::uint32_t scaled = __byte_perm(words.distance(lane / 4), 0, 0x4044 + (byte << 8U));
      is_within &= scaled <= rel_record_ * golden;
    }
    return !is_within;
  }

  const Settings& settings_;
  Range distances_;
  Range goldens_;
  Range tests_;
  bool watches_rel_ = true;
  std::uint32_t rel_record_ = 0;
  std::uint32_t mismatches_ = 0;
};

}  // namespace tensoreval::cuda
