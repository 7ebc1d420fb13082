#include "kernels/cuda/device.h"

#include <dlfcn.h>

#include "kernels/cuda/launch.h"
#include "kernels/cuda/runtime.h"
#include "lib/base/fail.h"

namespace tensoreval::cuda {
namespace {

/// The runtime says GPU 0 of a thread that has none, and only the driver knows better.
bool thread_has_gpu() {
  static const auto current_context = reinterpret_cast<int (*)(void**)>(
      dlsym(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), "cuCtxGetCurrent"));
  void* context = nullptr;
  return current_context != nullptr && current_context(&context) == 0 && context != nullptr;
}

}  // namespace

bool is_built_in() {
  return true;
}

int device_count() {
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "ask for the driver's version");
  if (driver == 0) fail("no NVIDIA driver is installed, so CUDA cannot run; use --device cpu");

  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    fail("the NVIDIA driver supports CUDA {}.{} and this build needs {}; update it, or use {}",
         driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000, "--device cpu");
  }
  if (status == cudaErrorNoDevice) {
    fail("CUDA finds no GPU; check CUDA_VISIBLE_DEVICES, or use --device cpu");
  }
  check(status, "count the GPUs");
  return count;
}

std::string device_name(int ordinal) {
  const int count = device_count();
  if (ordinal < 0 || ordinal >= count) {
    fail("there is no GPU cuda:{}; CUDA finds {}, numbered from 0", ordinal, count);
  }
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal), "describe the GPU");
  const int oldest = oldest_architecture();
  if (10 * properties.major + properties.minor < oldest) {
    fail("cuda:{}, {}, has compute capability {}.{}, and this build needs {}.{}; use --device cpu",
         ordinal, std::string(properties.name), properties.major, properties.minor, oldest / 10,
         oldest % 10);
  }
  return properties.name;
}

int current_device() {
  device_count();
  int ordinal = 0;
  check(cudaGetDevice(&ordinal), "find the current GPU");
  return ordinal;
}

Visit::Visit(int ordinal, CUstream_st* stream) : ordinal_(ordinal), earlier_(current_device()) {
  // Going back to a GPU that was never used would make a context there, of some 500 MiB.
  if (earlier_ != ordinal_ && !thread_has_gpu()) earlier_ = ordinal_;
  select_device(ordinal_);
  const cudaError_t status = cudaStreamSynchronize(stream);
  if (status != cudaSuccess) static_cast<void>(cudaSetDevice(earlier_));
  check(status, "finish the work on the caller's stream");
}

Visit::~Visit() {
  if (earlier_ != ordinal_) static_cast<void>(cudaSetDevice(earlier_));
}

Whereabouts whereabouts(const void* address, int ordinal) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, address), "look up an address");
  if (attributes.type == cudaMemoryTypeDevice) {
    return attributes.device == ordinal ? Whereabouts::this_gpu : Whereabouts::other_gpu;
  }
  const bool is_mapped =
      attributes.type != cudaMemoryTypeUnregistered && attributes.devicePointer == address;
  return is_mapped ? Whereabouts::this_gpu : Whereabouts::host;
}

void copy_back(int ordinal, const std::byte* on_gpu, std::span<std::byte> out) {
  select_device(ordinal);
  copy_to_host(out.data(), on_gpu, std::ssize(out), cudaStreamPerThread);
  wait_for(cudaStreamPerThread);
}

}  // namespace tensoreval::cuda
