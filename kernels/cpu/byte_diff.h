// `diff` of two tensors of i8, or of u8, in integer arithmetic.
#pragma once

#include "kernels/common/row_error.h"

namespace tensoreval::cpu {

bool suits_byte_diff(const Values& golden, const Values& test, const DiffParams& params);

DiffState byte_diff(const Values& golden, const Values& test, std::int64_t count,
                    const DiffParams& params, const RowErrorRequest* rows);

}  // namespace tensoreval::cpu
