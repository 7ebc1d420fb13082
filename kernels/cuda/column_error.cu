// The sums of each column of a table in `diff`.
#include "kernels/cuda/operands.cuh"
#include "kernels/cuda/reduce.cuh"
#include "kernels/cuda/row_error.cuh"

namespace tensoreval::cuda {
namespace {

/// For the reduction, each column is a row.
struct ColumnScan {
  Paired<Unpacked> table;
  RowErrorParams params;

  __device__ RowError operator()(const Worker& worker) const {
    RowError sums;
#pragma unroll 1
    for (std::int64_t line = worker.index; line < worker.width; line += worker.count) {
      const auto [golden, test] = table[line * params.width + worker.row];
      add_to_row(sums, params, golden, test);
    }
    return {sums.sum_gg, sums.sum_dd};
  }
};

}  // namespace

void launch_column_errors(const Queue& queue, const Values& golden, const Values& test,
                          std::int64_t count, const RowErrorParams& params, RowError* columns) {
  reduce_rows(queue, ColumnScan{{{golden}, {test}}, params}, MergeRowErrors{},
              plan_grid({params.width, count / params.width}), columns);
}

}  // namespace tensoreval::cuda
