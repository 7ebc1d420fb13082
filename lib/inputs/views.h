// The caller's views as tensors.
#pragma once

#include <optional>
#include <string_view>

#include "lib/tensor/tensor.h"
#include "tensoreval/view.h"

namespace tensoreval {

/// Throws an Error that starts with `name`, for a view that makes no sense. With a `gpu`, the view
/// may lie there or on the host.
Tensor tensor_of(const View& view, std::string_view name, std::optional<int> gpu = std::nullopt);

}  // namespace tensoreval
