// Layouts such as nchw16c, which store [N, C, H, W] as [N, C / 16, H, W, 16] and pad the last
// block.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lib/tensor/tensor.h"

namespace tensoreval {

/// The channels in a block of "nchw16c" or "nc4hw4"; 0 for any other text.
std::int64_t channel_block_in(std::string_view layout);
std::string blocked_layout_name(std::int64_t block);

/// The five axes in which images of this NCHW shape are stored.
Shape blocked_shape(const Shape& nchw, std::int64_t block);

/// The NCHW images in a tensor of those five axes, without the padding after `channels`.
Tensor unblocked(const Tensor& blocks, std::int64_t channels);

}  // namespace tensoreval
