// The binary loss of each row, once its softmax is known.
#include "kernels/cuda/launch.h"
#include "kernels/cuda/operands.cuh"
#include "kernels/cuda/reduce.cuh"

namespace tensoreval::cuda {
namespace {

struct BinaryLossScan {
  Unpacked scores;
  const BinaryQuery* queries;
  double inverse_temperature;

  __device__ double operator()(const Worker& worker) const {
    const BinaryQuery query = queries[worker.row];
    BinaryLoss loss;
#pragma unroll 1
    for (std::int64_t column = worker.index; column < worker.width; column += worker.count) {
      loss.add(query.probability_of(scores[worker.first + column], inverse_temperature),
               column == query.column);
    }
    return loss.sum();
  }
};

struct AddLosses {
  __device__ void operator()(double& into, double from) const { into += from; }
};

}  // namespace

void launch_binary_losses(const Queue& queue, const Values& scores, RowBlock block,
                          const BinaryQuery* queries, double inverse_temperature, double* losses) {
  reduce_rows(queue, BinaryLossScan{{scores}, queries, inverse_temperature}, AddLosses{},
              plan_grid(block), losses);
}

}  // namespace tensoreval::cuda
