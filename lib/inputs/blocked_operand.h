// Operands whose channels are stored in blocks, as --layout nchw16c says.
#pragma once

#include "lib/inputs/borrow.h"

namespace tensoreval {

/// as_stored() for a blocked layout. The shape is either the five stored axes or N,C,H,W. The
/// operand is NCHW, and keeps its padding only in the first case.
Operand read_blocked(const StoredTensor& stored, const ReadingOptions& options,
                     const std::string& role);

/// Gives a blocked side its counterpart's N,C,H,W, if it is flat or stored in the blocks of that.
void borrow_for_blocks(PairSide& side, const PairSide& other);

}  // namespace tensoreval
