// The binary loss of each row, once its softmax is known.
#include <algorithm>
#include <array>

#include "kernels/cpu/decode.h"
#include "kernels/cpu/dispatch.h"
#include "kernels/cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/binary_loss.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/exp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensoreval::cpu::HWY_NAMESPACE {

/// Takes scores of which none is the label's.
HWY_INLINE void add_other_classes(const double* scores, std::int64_t count,
                                  const BinaryQuery& query, double inverse_temperature,
                                  BinaryLoss& loss) {
  // A softmax adds up to 1, so these products cannot underflow.
  Doubles products = hn::Set(kDoubles, 1);
  std::int64_t i = 0;
  for (; inverse_temperature != 0 && i + kDoubleLanes <= count; i += kDoubleLanes) {
    const Doubles below = hn::Sub(load_doubles(scores + i), hn::Set(kDoubles, query.max));
    const Doubles weight = exp_nonpositive(hn::Mul(below, hn::Set(kDoubles, inverse_temperature)));
    const Doubles q = hn::Div(weight, hn::Set(kDoubles, query.sum_exp));
    const Doubles complement = hn::Sub(hn::Set(kDoubles, 1), q);
    products = hn::Mul(products, hn::Add(complement, hn::Set(kDoubles, BinaryLoss::kEpsilon)));
  }
  std::array<double, kDoubleLanes> lanes;
  hn::StoreU(products, kDoubles, lanes.data());
  for (const double lane : lanes) loss.multiply(lane);
  for (; i < count; ++i) loss.add(query.probability_of(scores[i], inverse_temperature), false);
}

double binary_loss_of_row(const Values& row, std::int64_t width, const BinaryQuery& query,
                          double inverse_temperature) {
  constexpr std::int64_t kPiece = 1024;
  alignas(64) std::array<double, kPiece> scratch;
  BinaryLoss loss;
  for (std::int64_t first = 0; first < width; first += kPiece) {
    const std::int64_t count = std::min(kPiece, width - first);
    const double* const scores = as_doubles(row.from(first), count, scratch.data());
    const std::int64_t label = query.column - first;
    const std::int64_t before = label >= 0 && label < count ? label : count;
    add_other_classes(scores, before, query, inverse_temperature, loss);
    if (before == count) continue;
    loss.add(query.probability_of(scores[label], inverse_temperature), true);
    add_other_classes(scores + label + 1, count - label - 1, query, inverse_temperature, loss);
  }
  return loss.sum();
}

}  // namespace tensoreval::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensoreval::cpu {

void binary_losses(const Values& scores, RowBlock block, const BinaryQuery* queries,
                   double inverse_temperature, double* losses) {
  const auto loss_of = TENSOREVAL_DISPATCH(binary_loss_of_row);
  for (std::int64_t row = 0; row < block.rows; ++row) {
    losses[row] =
        loss_of(scores.from(row * block.width), block.width, queries[row], inverse_temperature);
  }
}

}  // namespace tensoreval::cpu
#endif
