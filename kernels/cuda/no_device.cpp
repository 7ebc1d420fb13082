#include "kernels/cuda/device.h"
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

int device_count() {
  fail_without_cuda();
}

std::string device_name(int /*ordinal*/) {
  fail_without_cuda();
}

int current_device() {
  fail_without_cuda();
}

std::unique_ptr<GpuBackend> make_backend(int /*ordinal*/) {
  fail_without_cuda();
}

Visit::Visit(int ordinal, CUstream_st* /*stream*/)
    : ordinal_(ordinal), earlier_(current_device()) {}

Visit::~Visit() = default;

Whereabouts whereabouts(const void* /*address*/, int /*ordinal*/) {
  fail_without_cuda();
}

void copy_back(int /*ordinal*/, const std::byte* /*on_gpu*/, std::span<std::byte> /*out*/) {
  fail_without_cuda();
}

}  // namespace tensoreval::cuda
