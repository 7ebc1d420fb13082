// sampled_rms() in two steps, for a tensor that the host cannot read.
#pragma once

#include <cstdint>
#include <vector>

#include "lib/tensor/tensor.h"

namespace tensoreval {

/// Runs of `length` elements, by their flat C-order indices in a view of the sampled tensor.
struct RmsSample {
  Tensor tensor;
  std::vector<std::int64_t> starts;
  std::int64_t length = 0;
};

/// The tensor is not empty.
RmsSample plan_rms_sample(const Tensor& tensor);

/// `runs` holds the sample's runs, one after another.
double rms_of_sample(const RmsSample& sample, const Values& runs);

}  // namespace tensoreval
