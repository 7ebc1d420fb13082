#pragma once

#include "kernels/common/row_error.h"

namespace tensoreval::cuda {

struct MergeRowErrors {
  __device__ void operator()(RowError& into, const RowError& from) const {
    into.sum_gg += from.sum_gg;
    into.sum_dd += from.sum_dd;
    into.sizeable_goldens += from.sizeable_goldens;
    into.nonzero_tests += from.nonzero_tests;
  }
};

}  // namespace tensoreval::cuda
