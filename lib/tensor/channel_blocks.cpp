#include "lib/tensor/channel_blocks.h"

#include <fmt/core.h>

#include "lib/base/parse.h"

namespace tensoreval {

std::int64_t channel_block_in(std::string_view layout) {
  constexpr std::int64_t kLargestBlock = 1024;
  const std::string name = lower_case(trim(layout));
  const std::size_t first = name.find_first_of("123456789");
  if (first == std::string::npos) return 0;
  const std::string digits =
      name.substr(first, name.find_first_not_of("0123456789", first) - first);
  const std::int64_t block = to_integer(digits).value_or(0);
  const bool is_blocked =
      name == blocked_layout_name(block) || name == fmt::format("nc{0}hw{0}", block);
  return is_blocked && block <= kLargestBlock ? block : 0;
}

std::string blocked_layout_name(std::int64_t block) {
  return fmt::format("nchw{}c", block);
}

Shape blocked_shape(const Shape& nchw, std::int64_t block) {
  const std::int64_t blocks = nchw[1] < 0 ? nchw[1] : (nchw[1] + block - 1) / block;
  return {nchw[0], blocks, nchw[2], nchw[3], block};
}

Tensor unblocked(const Tensor& blocks, std::int64_t channels) {
  const Shape& stored = blocks.shape;
  const Tensor padded = reshaped(permuted(blocks, {0, 1, 4, 2, 3}),
                                 {stored[0], stored[1] * stored[4], stored[2], stored[3]});
  return cropped(padded, Box::whole({stored[0], channels, stored[2], stored[3]}));
}

}  // namespace tensoreval
