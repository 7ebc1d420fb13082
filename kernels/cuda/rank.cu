// The rank of each row's label: a count of the scores before it, with no sort.
#include "kernels/cuda/fold.cuh"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/operands.cuh"
#include "kernels/cuda/visit.cuh"

namespace tensoreval::cuda {
namespace {

template <class Operand, class Value = typename Operand::Value>
__device__ __forceinline__ RankState rank_share(const Operand& scores, const Worker& worker,
                                                std::int64_t label, Value score) {
  RankState state;
  const auto try_pack = [&](std::int64_t column, const auto& lanes) {
    int greater = 0;
    bool is_plain = true;
#pragma unroll
    for (int lane = 0; lane < Operand::kLanes; ++lane) {
      if (lanes[lane] > score) ++greater;
      is_plain &= lanes[lane] > score || lanes[lane] < score;
    }
    state.greater += greater;
    if (is_plain) return true;

    // Bit i stands for lane i.
    unsigned equal = 0;
#pragma unroll
    for (int lane = 0; lane < Operand::kLanes; ++lane) {
      equal |= lanes[lane] == score ? 1U << lane : 0;
      state.has_nan |= is_nan(lanes[lane]);
    }
    const auto lanes_before = [&](std::int64_t end) {
      return (1U << min(max(end - column, std::int64_t{0}), std::int64_t{Operand::kLanes})) - 1;
    };
    state.equal_before += __popc(equal & lanes_before(label));
    state.equal_after += __popc(equal & ~lanes_before(label + 1));
    return true;
  };
  visit(scores, worker, try_pack, [&](std::int64_t column) {
    const Value value = scores[worker.first + column];
    state.greater += value > score ? 1 : 0;
    state.equal_before += value == score && column < label ? 1 : 0;
    state.equal_after += value == score && column > label ? 1 : 0;
    state.has_nan |= is_nan(value);
  });
  return state;
}

struct MergeRanks {
  __device__ void operator()(RankState& into, const RankState& from) const { merge(into, from); }
};

template <class Operand>
struct RankScan {
  Operand scores;
  const RankQuery* queries;

  __device__ RankState operator()(const Worker& worker) const {
    using Value = typename Operand::Value;
    const RankQuery& query = queries[worker.row];
    const Value score = std::is_same_v<Value, Int128> ? static_cast<Value>(query.integer_score)
                                                      : static_cast<Value>(query.score);
    RankState state = rank_share(scores, worker, query.column, score);
    state.has_nan |= is_nan(score);
    return state;
  }
};

template <class Operand>
class TopK {
 public:
  /// A row starts with two loads in turn, of its label and of that score, so many must be in hand.
  static constexpr int kBlocks = 3;
  using Row = RankState;
  using MergeRows = MergeRanks;

  struct MergeTotals {
    __device__ void operator()(RankCounts& into, const RankCounts& from) const { into.merge(from); }
  };

  struct Input {
    Operand scores;
    Values labels;
    std::int64_t classes;
    RankParams params;
  };

  explicit __device__ TopK(const Input& input) : input_(input) {}

  __device__ __forceinline__ RankState scan(const Worker& worker) {
    const double label = value_at(input_.labels, worker.row);
    is_labelled_ = label >= 0 && label < static_cast<double>(worker.width) && label == floor(label);
    if (!is_labelled_) return {};
    const auto column = static_cast<std::int64_t>(label);
    score_ = input_.scores[worker.first + column];
    return rank_share(input_.scores, worker, column, score_);
  }

  __device__ __forceinline__ void add(RankState row) {
    if (!is_labelled_) return;
    mark_if_unscored(row, static_cast<double>(score_), input_.classes);
    counts_.add(row, input_.params);
  }

  [[nodiscard]] __device__ RankCounts finish() const { return counts_; }

 private:
  const Input& input_;
  RankCounts& counts_ = own_shared<RankCounts>();
  /// Of the row that was scanned last.
  bool is_labelled_ = false;
  typename Operand::Value score_ = 0;
};

/// 64-bit integers are compared as they are, since f64 would make ties of them.
template <class Use>
void with_scores(const Values& scores, Use use) {
  if (is_long_integer(scores)) return use(WholeNumbers{scores});
  with_operand(scores, use);
}

}  // namespace

void launch_rank_rows(const Queue& queue, const Values& scores, RowBlock block,
                      const RankQuery* queries, RankState* states) {
  with_scores(scores, [&](auto operand) {
    reduce_rows(queue, RankScan<decltype(operand)>{operand, queries}, MergeRanks{},
                plan_grid(block), states);
  });
}

void launch_top_k(const Queue& queue, const Values& scores, RowBlock block, const Values& labels,
                  const RankParams& params, RankCounts* counts) {
  with_scores(scores, [&](auto operand) {
    fold_rows<TopK<decltype(operand)>>(queue, {operand, labels, block.width, params},
                                       {block.rows, block.width, block.width}, 32, counts);
  });
}

}  // namespace tensoreval::cuda
