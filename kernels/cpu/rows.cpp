// Kernels on rows of scores: the rank of a label, the softmax's sums, and KL divergence.
#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>

#include "kernels/cpu/decode.h"
#include "kernels/cpu/dispatch.h"
#include "kernels/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/close_kl-inl.h"
#include "kernels/cpu/exp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensoreval::cpu::HWY_NAMESPACE {
namespace {

/// Rows are decoded in pieces of at most this many elements.
constexpr std::int64_t kPiece = 1024;

template <class Real>
constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(hn::ScalableTag<Real>()));

template <class Real>
struct Piece {
  const Real* data;
  std::int64_t length;
  /// How many elements may safely be loaded. Exceeds `length` when later rows follow in the buffer.
  std::int64_t readable;

  /// The vector at `index`, with `fill` in the lanes past the end.
  template <class Tag = hn::ScalableTag<Real>>
  [[nodiscard]] HWY_INLINE hn::Vec<Tag> load(std::int64_t index, Real fill) const {
    const Tag d;
    constexpr auto kCount = static_cast<std::int64_t>(hn::MaxLanes(Tag()));
    if (HWY_LIKELY(index + kCount <= length)) return hn::LoadU(d, data + index);
    if (HWY_LIKELY(index + kCount <= readable)) {
      return hn::IfThenElse(hn::FirstN(d, length - index), hn::LoadU(d, data + index),
                            hn::Set(d, fill));
    }
    std::array<Real, kCount> padded;
    padded.fill(fill);
    std::copy(data + index, data + length, padded.begin());
    return hn::LoadU(d, padded.data());
  }

  [[nodiscard]] HWY_INLINE Doubles load_as_doubles(std::int64_t index, Real fill) const {
    if constexpr (std::is_same_v<Real, double>) {
      return load(index, fill);
    } else {
      return hn::PromoteTo(kDoubles, load<hn::Rebind<Real, DoubleTag>>(index, fill));
    }
  }
};

/// Decodes a block's rows as they are asked for; short rows several at a time.
template <class Real>
class RowDecoder {
 public:
  RowDecoder(const Values& values, RowBlock block)
      : values_(values),
        block_(block),
        window_(block.width < kPiece ? kPiece - kPiece % std::max<std::int64_t>(block.width, 1)
                                     : kPiece) {}

  HWY_INLINE Piece<Real> piece(std::int64_t row, std::int64_t column) {
    const std::int64_t first = row * block_.width + column;
    const std::int64_t length = std::min(kPiece, block_.width - column);
    if (first < begin_ || first + length > end_) decode(first, length);
    const bool is_in_place = decoded_ != scratch_.data();
    return {decoded_ + (first - begin_), length,
            (is_in_place ? block_.rows * block_.width : end_) - first};
  }

 private:
  void decode(std::int64_t first, std::int64_t length) {
    const std::int64_t count =
        block_.width < kPiece ? std::min(window_, block_.rows * block_.width - first) : length;
    if constexpr (std::is_same_v<Real, float>) {
      decoded_ = as_floats(values_.from(first), count, scratch_.data());
    } else {
      decoded_ = as_doubles(values_.from(first), count, scratch_.data());
    }
    begin_ = first;
    end_ = first + count;
  }

  alignas(64) std::array<Real, kPiece> scratch_;
  Values values_;
  RowBlock block_;
  std::int64_t window_;
  const Real* decoded_ = nullptr;
  std::int64_t begin_ = 0;
  std::int64_t end_ = 0;
};

/// The number of elements for which `holds` sets the lane.
template <class Real, class Holds>
HWY_INLINE std::int64_t count_if(const Piece<Real>& piece, Real fill, Holds holds) {
  std::size_t count = 0;
  for (std::int64_t i = 0; i < piece.length; i += kLanes<Real>) {
    count += hn::CountTrue(hn::ScalableTag<Real>(), holds(piece.load(i, fill)));
  }
  return static_cast<std::int64_t>(count);
}

template <class Real>
HWY_NOINLINE void add_ties(Piece<Real> piece, std::int64_t column, Real score, RankState& state) {
  const hn::ScalableTag<Real> d;
  const auto count_equal = [&](std::int64_t begin, std::int64_t end) HWY_ATTR {
    return count_if<Real>({piece.data + begin, end - begin, piece.readable - begin}, NAN,
                          [&](auto x) HWY_ATTR { return hn::Eq(x, hn::Set(d, score)); });
  };
  state.equal_before += count_equal(0, std::clamp<std::int64_t>(column, 0, piece.length));
  state.equal_after +=
      count_equal(std::clamp<std::int64_t>(column + 1, 0, piece.length), piece.length);
  if (count_if<Real>(piece, 0, [](auto x) HWY_ATTR { return hn::IsNaN(x); }) > 0) {
    state.has_nan = true;
  }
}

/// The numbers of elements above and below the score, in the upper and the lower 16 bits.
template <class Real>
HWY_INLINE std::int64_t count_unequal(const Piece<Real>& piece, Real score) {
  const hn::ScalableTag<Real> d;
  const hn::RebindToUnsigned<decltype(d)> du;
  constexpr std::int64_t kStep = kLanes<Real>;
  const auto scores = hn::Set(d, score);
  // A mask is -1 in each lane where it holds.
  const auto above = [&](auto x) HWY_ATTR {
    return hn::BitCast(du, hn::VecFromMask(d, hn::Gt(x, scores)));
  };
  const auto below = [&](auto x) HWY_ATTR {
    return hn::BitCast(du, hn::VecFromMask(d, hn::Lt(x, scores)));
  };
  auto higher = hn::Zero(du);
  auto lower = hn::Zero(du);
  const auto add = [&](auto x, auto y) HWY_ATTR {
    higher = hn::Sub(higher, hn::Add(above(x), above(y)));
    lower = hn::Sub(lower, hn::Add(below(x), below(y)));
  };
  std::int64_t i = 0;
  for (; i + 2 * kStep <= piece.length; i += 2 * kStep) {
    add(hn::LoadU(d, piece.data + i), hn::LoadU(d, piece.data + i + kStep));
  }
  if (i < piece.length) {
    add(piece.load(i, NAN), i + kStep < piece.length ? piece.load(i + kStep, NAN) : scores);
  }
  return hn::GetLane(hn::SumOfLanes(du, hn::Add(hn::ShiftLeft<16>(higher), lower)));
}

/// Only ties and NaN are neither above nor below the score, so the two counts show whether the
/// slower search for them is needed.
template <class Real>
HWY_INLINE void add_ranks(const Piece<Real>& piece, std::int64_t column, Real score,
                          RankState& state) {
  const std::int64_t unequal = count_unequal(piece, score);
  state.greater += unequal >> 16;
  const bool holds_label = column >= 0 && column < piece.length && piece.data[column] == score;
  if (HWY_UNLIKELY(piece.length - (unequal >> 16) - (unequal & 0xffff) > (holds_label ? 1 : 0))) {
    add_ties(piece, column, score, state);
  }
}

template <class Real>
void rank_reals(const Values& scores, RowBlock block, const RankQuery* queries, RankState* states) {
  RowDecoder<Real> decoder(scores, block);
  std::fill_n(states, block.rows, RankState());
  const auto add = [&](const Piece<Real>& piece, std::int64_t row, std::int64_t column) HWY_ATTR {
    add_ranks(piece, queries[row].column - column, static_cast<Real>(queries[row].score),
              states[row]);
  };
  for (std::int64_t row = 0; row < block.rows && block.width > 0;) {
    if (block.width > kPiece) {
      for (std::int64_t column = 0; column < block.width; column += kPiece) {
        add(decoder.piece(row, column), row, column);
      }
      ++row;
      continue;
    }
    // Go through all the short rows that were decoded in one batch.
    for (Piece<Real> rest = decoder.piece(row, 0); rest.readable >= block.width; ++row) {
      add(rest, row, 0);
      rest.data += block.width;
      rest.readable -= block.width;
    }
  }
}

template <class Integer>
void rank_integers(const Values& scores, RowBlock block, const RankQuery* queries,
                   RankState* states) {
  for (std::int64_t row = 0; row < block.rows; ++row) {
    const auto* const x = static_cast<const Integer*>(scores.data) + row * block.width;
    const auto score = static_cast<Integer>(queries[row].integer_score);
    const std::int64_t column = queries[row].column;
    RankState state;
    for (std::int64_t i = 0; i < block.width; ++i) {
      state.greater += x[i] > score ? 1 : 0;
      state.equal_before += x[i] == score && i < column ? 1 : 0;
      state.equal_after += x[i] == score && i > column ? 1 : 0;
    }
    states[row] = state;
  }
}

void rank_block(const Values& scores, RowBlock block, const RankQuery* queries, RankState* states) {
  if (scores.is_narrow()) return rank_reals<float>(scores, block, queries, states);
  if (scores.is_plain_integer() && scores.dtype == DType::i64) {
    return rank_integers<std::int64_t>(scores, block, queries, states);
  }
  if (scores.is_plain_integer() && scores.dtype == DType::u64) {
    return rank_integers<std::uint64_t>(scores, block, queries, states);
  }
  rank_reals<double>(scores, block, queries, states);
}

/// Falls back to a scalar loop only for vectors that reach the running maximum or hold a NaN.
template <class Real>
HWY_INLINE void add_extremes(const Piece<Real>& piece, std::int64_t column, SoftmaxState& state) {
  const hn::ScalableTag<Real> d;
  auto max = static_cast<Real>(state.max);
  auto min = hn::Set(d, static_cast<Real>(state.min));
  for (std::int64_t i = 0; i < piece.length; i += kLanes<Real>) {
    const auto x = piece.load(i, INFINITY);
    min = hn::Min(min, x);
    if (HWY_LIKELY(hn::AllTrue(d, hn::Lt(x, hn::Set(d, max))))) continue;
    for (std::int64_t j = i; j < std::min(i + kLanes<Real>, piece.length); ++j) {
      const Real value = piece.data[j];
      state.first_max = value > max ? column + j : state.first_max;
      state.last_max = value >= max ? column + j : state.last_max;
      state.has_nan |= std::isnan(value);
      max = std::max(max, value);
    }
  }
  state.max = max;
  state.min = hn::GetLane(hn::MinOfLanes(d, min));
}

/// Calls found(row, state) with the extremes of each row in turn.
template <class Found>
void find_extremes(const Values& scores, RowBlock block, Found found) {
  const auto scan = [&](auto&& decoder) HWY_ATTR {
    for (std::int64_t row = 0; row < block.rows; ++row) {
      SoftmaxState state;
      for (std::int64_t column = 0; column < block.width; column += kPiece) {
        add_extremes(decoder.piece(row, column), column, state);
      }
      found(row, state);
    }
  };
  scores.is_narrow() ? scan(RowDecoder<float>(scores, block))
                     : scan(RowDecoder<double>(scores, block));
}

/// Sums are computed unconditionally, and discarded here for a row whose maximum is not finite.
HWY_INLINE double total_if(bool is_defined, Doubles sums) {
  return is_defined ? hn::GetLane(hn::SumOfLanes(kDoubles, sums)) : 0;
}

void softmax_block(const Values& scores, RowBlock block, double inverse_temperature,
                   SoftmaxState* states) {
  find_extremes(scores, block,
                [&](std::int64_t row, const SoftmaxState& state) { states[row] = state; });
  if (inverse_temperature == 0) return;
  RowDecoder<double> decoder(scores, block);
  const Doubles factor = hn::Set(kDoubles, inverse_temperature);
  for (std::int64_t row = 0; row < block.rows; ++row) {
    const Doubles max = hn::Set(kDoubles, states[row].max);
    Doubles sums = hn::Zero(kDoubles);
    for (std::int64_t column = 0; column < block.width; column += kPiece) {
      const Piece<double> piece = decoder.piece(row, column);
      for (std::int64_t i = 0; i < piece.length; i += kLanes<double>) {
        const Doubles x = piece.load(i, -HUGE_VAL);
        sums = hn::Add(sums, exp_nonpositive(hn::Mul(hn::Sub(x, max), factor)));
      }
    }
    states[row].sum_exp = total_if(std::isfinite(states[row].max), sums);
  }
}

template <class Real>
bool loses_support(const Piece<Real>& golden, const Piece<Real>& test) {
  const hn::ScalableTag<Real> d;
  for (std::int64_t i = 0; i < golden.length; i += kLanes<Real>) {
    const auto lost = hn::And(hn::IsFinite(golden.load(i, -INFINITY)),
                              hn::Eq(test.load(i, 0), hn::Set(d, -INFINITY)));
    if (!hn::AllFalse(d, lost)) return true;
  }
  return false;
}

/// `state` must already hold the row's minima and maxima.
template <class Real>
HWY_INLINE void sum_kl_row(RowDecoder<Real>& golden, RowDecoder<Real>& test, std::int64_t row,
                           std::int64_t width, KlState& state) {
  const Doubles golden_max = hn::Set(kDoubles, state.golden.max);
  const Doubles test_max = hn::Set(kDoubles, state.test.max);
  // Most rows have neither masks nor exponentials that vanish, and are spared the checks.
  const bool is_in_range = state.golden.min - state.golden.max > kLeastExponent &&
                           state.test.min - state.test.max > kLeastExponent;
  Doubles golden_sums = hn::Zero(kDoubles);
  Doubles test_sums = hn::Zero(kDoubles);
  Doubles gaps = hn::Zero(kDoubles);
  for (std::int64_t column = 0; column < width; column += kPiece) {
    const Piece<Real> golden_piece = golden.piece(row, column);
    const Piece<Real> test_piece = test.piece(row, column);
    std::int64_t i = 0;
    for (; is_in_range && i + kDoubleLanes <= golden_piece.length; i += kDoubleLanes) {
      const Doubles g = hn::Sub(load_doubles(golden_piece.data + i), golden_max);
      const Doubles t = hn::Sub(load_doubles(test_piece.data + i), test_max);
      const Doubles weight = exp_in_range(g);
      golden_sums = hn::Add(golden_sums, weight);
      test_sums = hn::Add(test_sums, exp_in_range(t));
      gaps = hn::MulAdd(weight, hn::Sub(g, t), gaps);
    }
    for (; i < golden_piece.length; i += kDoubleLanes) {
      const Doubles test_value = test_piece.load_as_doubles(i, -INFINITY);
      const Doubles g = hn::Sub(golden_piece.load_as_doubles(i, -INFINITY), golden_max);
      const Doubles t = hn::Sub(test_value, test_max);
      const Doubles weight = exp_nonpositive(g);
      golden_sums = hn::Add(golden_sums, weight);
      test_sums = hn::Add(test_sums, exp_nonpositive(t));
      const auto counts = hn::And(hn::Gt(weight, hn::Zero(kDoubles)),
                                  hn::Gt(test_value, hn::Set(kDoubles, -HUGE_VAL)));
      gaps = hn::MulAdd(weight, hn::IfThenElseZero(counts, hn::Sub(g, t)), gaps);
    }
    if (state.test.min == -HUGE_VAL && loses_support(golden_piece, test_piece)) {
      state.lost_support = true;
    }
  }
  state.golden.sum_exp = total_if(std::isfinite(state.golden.max), golden_sums);
  state.test.sum_exp = total_if(std::isfinite(state.test.max), test_sums);
  state.weighted_gap = total_if(state.golden.sum_exp > 0 && state.test.sum_exp > 0, gaps);
}

/// The same in f32, which is over twice as fast. Returns false if the row needs f64 after all.
bool sum_close_row(RowDecoder<float>& golden, RowDecoder<float>& test, std::int64_t row,
                   std::int64_t width, KlState& state) {
  // A vocabulary is far wider. Shorter rows have little to gain, and keep all their digits.
  constexpr std::int64_t kNarrowest = 4096;
  if (width < kNarrowest || !CloseKlSums::suits(state)) return false;
  CloseKlSums sums(state);
  for (std::int64_t column = 0; column < width; column += kPiece) {
    const Piece<float> piece = golden.piece(row, column);
    sums.add(piece.data, test.piece(row, column).data, piece.length);
  }
  return sums.finish(state);
}

template <class Real>
void sum_kl_rows(const Values& golden, const Values& test, RowBlock block, KlState* states) {
  RowDecoder<Real> golden_decoder(golden, block);
  RowDecoder<Real> test_decoder(test, block);
  for (std::int64_t row = 0; row < block.rows; ++row) {
    if constexpr (std::is_same_v<Real, float>) {
      if (sum_close_row(golden_decoder, test_decoder, row, block.width, states[row])) continue;
    }
    sum_kl_row(golden_decoder, test_decoder, row, block.width, states[row]);
  }
}

void kl_block(const Values& golden, const Values& test, RowBlock block, KlState* states) {
  find_extremes(golden, block,
                [&](std::int64_t row, const SoftmaxState& state) { states[row] = {state}; });
  find_extremes(test, block,
                [&](std::int64_t row, const SoftmaxState& state) { states[row].test = state; });
  golden.is_narrow() && test.is_narrow() ? sum_kl_rows<float>(golden, test, block, states)
                                         : sum_kl_rows<double>(golden, test, block, states);
}

}  // namespace
}  // namespace tensoreval::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensoreval::cpu {

void rank_rows(const Values& scores, RowBlock block, const RankQuery* queries, RankState* states) {
  TENSOREVAL_DISPATCH(rank_block)(scores, block, queries, states);
}

void softmax_rows(const Values& scores, RowBlock block, double inverse_temperature,
                  SoftmaxState* states) {
  TENSOREVAL_DISPATCH(softmax_block)(scores, block, inverse_temperature, states);
}

void kl_rows(const Values& golden, const Values& test, RowBlock block, KlState* states) {
  TENSOREVAL_DISPATCH(kl_block)(golden, test, block, states);
}

}  // namespace tensoreval::cpu
#endif
