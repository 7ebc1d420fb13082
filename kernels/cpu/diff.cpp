// The element-wise comparison, a block at a time. Finite values take a vectorised path; the rest
// fall back to the scalar reference code in diff_state.h.
#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <type_traits>

#include "kernels/cpu/byte_diff.h"
#include "kernels/cpu/decode.h"
#include "kernels/cpu/dispatch.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/run_sums.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/diff.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/diff_screen-inl.h"
#include "kernels/cpu/diff_sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensoreval::cpu::HWY_NAMESPACE {

/// Sized so that both decoded blocks and their source data fit in the L1 cache.
template <class T>
constexpr std::int64_t kBlock = DiffScreen::kLongestBlock * sizeof(float) / sizeof(T);

/// Adds the mismatch count and the maxima. The values and their squares must be finite.
template <class T>
HWY_INLINE void add_extremes(DiffState& state, const DiffParams& params, const T* golden,
                             const T* test, std::int64_t count) {
  const DoubleTag tag;
  const hn::RebindToSigned<DoubleTag> bits;
  const Doubles zero = hn::Zero(tag);
  const Doubles atol = hn::Set(tag, params.atol);
  const Doubles rtol = hn::Set(tag, params.rtol);
  const Doubles ulp_floor = hn::Set(tag, params.ulp_floor);
  const auto exponent_mask = hn::Set(bits, 0x7ff0000000000000);
  const auto twice_the_bias = hn::Set(bits, 0x7fe0000000000000);
  auto mismatches = hn::Zero(bits);
  Doubles max_abs = zero;
  Doubles max_rel = zero;
  Doubles max_steps = zero;
  Doubles needed = zero;
  Doubles max_golden = zero;
  Doubles max_abs_golden = zero;
  Doubles max_abs_test = zero;
  for (std::int64_t i = 0; i < count; i += hn::Lanes(tag)) {
    const Doubles g = load_doubles(golden + i);
    const Doubles t = load_doubles(test + i);
    const Doubles d = hn::Abs(hn::Sub(t, g));
    const Doubles abs_g = hn::Abs(g);
    const Doubles abs_t = hn::Abs(t);
    const Doubles relative_part = hn::Mul(rtol, abs_g);
    const auto is_mismatch = hn::Gt(d, hn::Add(atol, relative_part));
    mismatches = hn::Sub(mismatches, hn::BitCast(bits, hn::VecFromMask(tag, is_mismatch)));
    max_abs = hn::Max(max_abs, d);
    needed = hn::Max(needed, hn::Sub(d, relative_part));
    max_rel = hn::Max(max_rel, hn::IfThenZeroElse(hn::Eq(d, zero), hn::Div(d, abs_g)));
    const auto magnitude = hn::BitCast(bits, hn::Max(hn::Max(abs_g, abs_t), ulp_floor));
    const auto inverse_binade = hn::Sub(twice_the_bias, hn::And(magnitude, exponent_mask));
    max_steps = hn::Max(max_steps, hn::Mul(d, hn::BitCast(tag, inverse_binade)));
    max_golden = hn::Max(max_golden, g);
    max_abs_golden = hn::Max(max_abs_golden, abs_g);
    max_abs_test = hn::Max(max_abs_test, abs_t);
  }
  state.mismatches += hn::GetLane(hn::SumOfLanes(bits, mismatches));
  raise_to(state.max_abs, max_of(max_abs));
  raise_to(state.max_rel, max_of(max_rel));
  raise_to(state.max_ulp,
           params.ulp_steps == 0 ? state.max_abs : max_of(max_steps) * params.ulp_steps);
  raise_to(state.atol_needed, max_of(needed));
  raise_to(state.max_golden, max_of(max_golden));
  raise_to(state.max_abs_golden, max_of(max_abs_golden));
  raise_to(state.max_abs_test, max_of(max_abs_test));
}

/// Returns false if the block has a value that is not finite; only `rows` has taken it then.
template <class T>
bool add_finite_block(DiffState& state, const DiffParams& params, const T* golden, const T* test,
                      std::int64_t count, RowWalker& rows, DiffScreen* screen = nullptr) {
  if (golden == test) return add_identical(state, golden, count, rows);
  const std::optional<double> max_abs = add_sums(state, golden, test, count, rows);
  if (!max_abs) return false;
  if (screen == nullptr || !screen->add(state, *max_abs))
    add_extremes(state, params, golden, test, count);
  return true;
}

/// Handles a block that is short or has non-finite values. Padding and non-finite pairs become
/// zeros, which do not affect the sums or maxima.
template <class T>
void add_uneven_block(DiffState& state, const DiffParams& params, const T* golden, const T* test,
                      std::int64_t count) {
  alignas(64) std::array<T, kBlock<T>> g;
  alignas(64) std::array<T, kBlock<T>> t;
  for (std::int64_t i = 0; i < count; ++i) {
    const bool finite = is_finite(golden[i]) && is_finite(test[i]);
    if (!finite) add_nonfinite_pair(state, params, golden[i], test[i]);
    g[i] = finite ? golden[i] : 0;
    t[i] = finite ? test[i] : 0;
  }
  const std::int64_t padded = (count + kWidestVector - 1) / kWidestVector * kWidestVector;
  std::fill(g.begin() + count, g.begin() + padded, 0);
  std::fill(t.begin() + count, t.begin() + padded, 0);
  RowWalker no_rows(nullptr);
  if (add_finite_block(state, params, g.data(), t.data(), padded, no_rows)) return;
  for (std::int64_t i = 0; i < count; ++i) {
    add_finite_pair(state, params, g[i], t[i], fabs(static_cast<double>(t[i]) - g[i]));
  }
}

/// Hands out the blocks of a chunk, decoded.
template <class T>
class BlockDecoder {
 public:
  struct Block {
    /// The same pointer if both sides have the same bytes.
    const T* golden;
    const T* test;
    /// Set if it has scanned the block.
    DiffScreen* screen = nullptr;
  };

  BlockDecoder(const Values& golden, const Values& test, const DiffParams& params,
               const RunRequest* runs)
      : golden_(golden),
        test_(test),
        are_stored_alike_(golden.dtype == test.dtype && golden.affine == test.affine),
        screen_(params, golden.dtype, test.dtype, runs) {}

  HWY_INLINE Block decode(const DiffState& state, std::int64_t first, std::int64_t length) {
    const Values golden = golden_.from(first);
    const Values test = test_.from(first);
    if (are_stored_alike_ &&
        std::memcmp(golden.data, test.data, length * size_of(golden.dtype)) == 0) {
      const T* const both = as_reals(golden, length, golden_scratch_.data());
      return {both, both};
    }
    if constexpr (std::is_same_v<T, float>) {
      if (screen_.takes(length)) {
        const auto [g, t] = screen_.scan(state, golden, test, length,
                                         {golden_scratch_.data(), test_scratch_.data()});
        return {g, t, &screen_};
      }
    }
    return {as_reals(golden, length, golden_scratch_.data()),
            as_reals(test, length, test_scratch_.data())};
  }

 private:
  static const T* as_reals(const Values& values, std::int64_t count, T* scratch) {
    if constexpr (std::is_same_v<T, float>) {
      return as_floats(values, count, scratch);
    } else {
      return as_doubles(values, count, scratch);
    }
  }

  alignas(64) std::array<T, kBlock<T>> golden_scratch_;
  alignas(64) std::array<T, kBlock<T>> test_scratch_;
  const Values& golden_;
  const Values& test_;
  bool are_stored_alike_;
  DiffScreen screen_;
};

template <class T>
DiffState diff_blocks(const Values& golden, const Values& test, std::int64_t count,
                      const DiffParams& params, const RowErrorRequest* rows) {
  DiffState state;
  state.max_rel = params.known_rel;
  state.max_ulp = params.known_ulp;
  state.atol_needed = params.known_atol_needed;
  RunRequest* const runs = rows != nullptr ? rows->runs : nullptr;
  BlockDecoder<T> decoder(golden, test, params, runs);
  RowWalker walker(rows);
  RowWalker no_rows(nullptr);
  if (runs != nullptr) runs->is_met = std::is_same_v<T, float> && kBlock<T> % runs->length == 0;
  for (std::int64_t first = 0; first < count; first += kBlock<T>) {
    const std::int64_t length = std::min(kBlock<T>, count - first);
    const auto [g, t, screen] = decoder.decode(state, first, length);
    std::int64_t done = length / kWidestVector * kWidestVector;
    const std::int64_t walked = walker.cuts_evenly(done, kWidestVector) ? done : 0;
    if (done > 0 &&
        !add_finite_block(state, params, g, t, done, walked > 0 ? walker : no_rows, screen))
      done = 0;
    if (done < length) add_uneven_block(state, params, g + done, t + done, length - done);
    if (rows != nullptr) add_rows(g + walked, t + walked, length - walked, walker);
    if constexpr (std::is_same_v<T, float>) {
      if (runs == nullptr || !runs->is_met) continue;
      const RunRequest own = runs->from(first);
      if (screen == nullptr || !screen->fill(own)) sum_runs(g, t, length, own);
    }
  }
  walker.end_row();
  return state;
}

DiffState diff_vectors(const Values& golden, const Values& test, std::int64_t count,
                       const DiffParams& params, const RowErrorRequest* rows) {
  if (golden.is_narrow() && test.is_narrow())
    return diff_blocks<float>(golden, test, count, params, rows);
  return diff_blocks<double>(golden, test, count, params, rows);
}

}  // namespace tensoreval::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensoreval::cpu {

DiffState diff(const Values& golden, const Values& test, std::int64_t count,
               const DiffParams& params, const RowErrorRequest* rows) {
  if (suits_byte_diff(golden, test, params)) return byte_diff(golden, test, count, params, rows);
  const bool is_wide = is_wide_integer_pair(golden, test);
  const bool is_plain = !params.is_rescaled() && (!is_wide || golden.affine.is_identity());
  if (is_plain || rows != nullptr) {
    DiffState state = TENSOREVAL_DISPATCH(diff_vectors)(golden, test, count, params, rows);
    // Below this, 64-bit integers and their differences are exact as doubles.
    const bool is_exact = std::max(state.max_abs_golden, state.max_abs_test) < 0x1p52;
    if (is_plain && is_wide && is_exact)
      state.max_abs_integer = static_cast<std::uint64_t>(state.max_abs);
    if (is_plain && (is_exact || !(is_long_integer(golden) || is_long_integer(test)))) return state;
  }
  DiffState state;
  for (std::int64_t i = 0; i < count; ++i) add_element(state, params, golden, test, i);
  return state;
}

}  // namespace tensoreval::cpu
#endif
