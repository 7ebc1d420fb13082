// One tensor, as a view of host memory and as a view of a GPU's.
#pragma once

#include <deque>
#include <string>

#include "tensoreval/evaluate.h"
#include "tensoreval/tensoreval.h"
#include "tests/support/tensors.h"
#include "tests/unit/cuda/gpu.h"

namespace tensoreval::testing {

struct TwinView {
  View host;
  View device;
};

/// A GPU, an evaluator on its stream, and one on the CPU.
class TwinEvaluators {
 public:
  /// `layout` has no data yet; its first element is to be values[first].
  TwinView place(const View& layout, const std::vector<double>& values, std::int64_t first = 0) {
    std::string& bytes = bytes_.emplace_back(stored_bytes(layout.dtype, values));
    bytes.reserve(64);  // Off the string's own small buffer, whose alignment is unknown.
    const std::int64_t offset = first * size_of(layout.dtype);
    TwinView twin = {layout, layout};
    twin.host.data = bytes.data() + offset;
    twin.device.data = static_cast<const char*>(gpu.upload(bytes)) + offset;
    return twin;
  }

  [[nodiscard]] Input on_device(Input input) const {
    input.gpu = {0, gpu.queue().stream};
    return input;
  }

  Gpu gpu;
  Evaluator on_cpu = Evaluator::on_cpu(1);
  Evaluator on_gpu = Evaluator::on_gpu(gpu.queue().stream);

 private:
  std::deque<std::string> bytes_;
};

}  // namespace tensoreval::testing
