#include "lib/inputs/blocked_operand.h"

#include "lib/base/fail.h"
#include "lib/base/parse.h"
#include "lib/tensor/channel_blocks.h"

namespace tensoreval {

Operand read_blocked(const StoredTensor& stored, const ReadingOptions& options,
                     const std::string& role) {
  const std::int64_t block = options.channel_block;
  const Shape given = options.shape.value_or(stored.tensor.shape);
  const bool is_nchw = given.size() == 4;
  ReadingOptions plain = options;
  plain.layout.reset();
  if (is_nchw) plain.shape = blocked_shape(given, block);
  Operand operand = as_stored(stored, plain, role);
  if (operand.problem || !operand.unreadable.empty()) return operand;
  const Shape blocks = operand.tensor.shape;
  if (blocks.size() != 5 || blocks.back() != block) {
    operand.problem = fmt::format(
        "{}: the layout {} needs the shape N,C,H,W or N,C/{},H,W,{}, but it is {}; give {}",
        operand.label, blocked_layout_name(block), block, block, shape_text(blocks),
        option_names("shape", role));
    return operand;
  }
  const std::int64_t channels = is_nchw && given[1] >= 0 ? given[1] : blocks[1] * block;
  operand.stored = operand.tensor = unblocked(operand.tensor, channels);
  operand.layout = Layout::nchw;
  operand.layout_is_guessed = false;
  return operand;
}

void borrow_for_blocks(PairSide& side, const PairSide& other) {
  if (!side.options.is_blocked()) return;
  const Operand lender = as_stored(other.stored, other.options, other.role);
  if (lender.problem || lender.tensor.rank() != 4) return;
  const Shape wanted =
      as_nchw(lender.tensor, lender.layout_is_guessed ? Layout::nchw : lender.layout).shape;
  const Shape own = side.options.shape.value_or(side.stored.tensor.shape);
  if (own.size() != 1 && own != blocked_shape(wanted, side.options.channel_block)) return;
  side.options.shape = wanted;
  side.assumed.push_back(fmt::format("shape as {}'s", upper_case(other.role)));
}

}  // namespace tensoreval
