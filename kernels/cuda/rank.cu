// The rank of each row's label: a count of the scores before it, with no sort.
#include "kernels/cuda/launch.h"
#include "kernels/cuda/operands.cuh"
#include "kernels/cuda/reduce.cuh"

namespace tensoreval::cuda {
namespace {

template <class Operand>
struct RankScan {
  Operand scores;
  const RankQuery* queries;

  __device__ RankState operator()(const Worker& worker) const {
    using Value = typename Operand::Value;
    const RankQuery& query = queries[worker.row];
    const std::int64_t label = query.column;
    const Value score = std::is_same_v<Value, Int128> ? static_cast<Value>(query.integer_score)
                                                      : static_cast<Value>(query.score);
    // A block or more shares a long row, so this overflows only beyond 2^40 columns.
    std::uint32_t greater = 0;
    RankState state;
    visit(scores, worker, [&](std::int64_t column, Value value) {
      greater += value > score ? 1 : 0;
      if (value > score || value < score) return;
      state.has_nan = state.has_nan || is_nan(value);
      state.equal_before += column < label ? 1 : 0;
      state.equal_after += column > label ? 1 : 0;
    });
    state.greater = greater;
    return state;
  }
};

struct MergeRanks {
  __device__ void operator()(RankState& into, const RankState& from) const { merge(into, from); }
};

}  // namespace

void launch_rank_rows(const Queue& queue, const Values& scores, RowBlock block,
                      const RankQuery* queries, RankState* states) {
  const auto rank = [&](auto operand) {
    reduce_rows(queue, RankScan<decltype(operand)>{operand, queries}, MergeRanks{},
                plan_grid(block), states);
  };
  if (scores.is_plain_integer() && size_of(scores.dtype) == 8) return rank(WholeNumbers{scores});
  with_operand(scores, rank);
}

}  // namespace tensoreval::cuda
