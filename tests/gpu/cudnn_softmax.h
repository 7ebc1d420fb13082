// cuDNN's log-softmax, as an independent check and as a baseline. The library is loaded when it is
// asked for, so the program also runs on a host without it.
#pragma once

#include <functional>

#include "kernels/common/row_state.h"

struct CUstream_st;

namespace tensoreval::gpu_check {

/// Enqueues the log-softmax of each row of f32 or f64 `in`, in the same type.
using LogSoftmax = std::function<void(const Values& in, RowBlock block, void* out)>;

/// Throws an Error that says why cuDNN cannot be used.
LogSoftmax load_cudnn_log_softmax(CUstream_st* stream);

}  // namespace tensoreval::gpu_check
