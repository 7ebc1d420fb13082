// KL divergence and top-1 agreement of two tensors of logits, by rows of the last axis.
#pragma once

#include <cstdint>
#include <vector>

#include "lib/engine/engine.h"
#include "lib/report/result.h"

namespace tensoreval {

struct LogitTotals {
  void merge(const LogitTotals& other);

  template <class Archive>
  void fields(Archive& /*archive*/) {}
};

/// The tensors have one shape, of rank 1 or more. `origin` is added to the indices of the `worst`
/// rows that are kept; totals of different regions of one tensor merge.
LogitTotals compare_logits(Engine& engine, const Tensor& golden, const Tensor& test,
                           std::int64_t worst, const Shape& origin, Share share);

/// Sets the four logit metrics and the worst rows.
void add_logit_results(LogitTotals totals, Item& item);

}  // namespace tensoreval
