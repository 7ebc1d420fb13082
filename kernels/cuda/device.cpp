#include "kernels/cuda/device.h"

#include "kernels/cuda/runtime.h"
#include "lib/base/fail.h"

namespace tensoreval::cuda {
namespace {

int usable_device_count() {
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

}  // namespace

bool is_built_in() {
  return true;
}

std::string device_name(int ordinal) {
  const int count = usable_device_count();
  if (ordinal < 0 || ordinal >= count) {
    fail("there is no GPU cuda:{}; CUDA finds {}, numbered from 0", ordinal, count);
  }
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal), "describe the GPU");
  return properties.name;
}

}  // namespace tensoreval::cuda
