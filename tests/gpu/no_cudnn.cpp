#include "lib/base/fail.h"
#include "tests/gpu/cudnn_softmax.h"

namespace tensoreval::gpu_check {

LogSoftmax load_cudnn_log_softmax(CUstream_st* /*stream*/) {
  fail("this build has no cuDNN");
}

}  // namespace tensoreval::gpu_check
