#include "kernels/cuda/device.h"
#include "kernels/cuda/resident.h"
#include "lib/base/fail.h"

namespace tensoreval::cuda {
namespace {

[[noreturn]] void fail_without_cuda() {
  fail("this build has no CUDA; use --device cpu, or build again where nvcc is on the PATH");
}

}  // namespace

bool is_built_in() {
  return false;
}

std::string device_name(int /*ordinal*/) {
  fail_without_cuda();
}

std::unique_ptr<Backend> make_backend(int /*ordinal*/) {
  fail_without_cuda();
}

std::unique_ptr<Resident> make_resident(CUstream_st* /*stream*/) {
  fail_without_cuda();
}

}  // namespace tensoreval::cuda
