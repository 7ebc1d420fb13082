#include "tests/gpu/cudnn_softmax.h"

#include <cudnn.h>
#include <dlfcn.h>

#include <memory>
#include <string>

#include "lib/base/fail.h"

namespace tensoreval::gpu_check {
namespace {

/// Never closed: cuDNN keeps state until the process ends.
void* cudnn_library() {
  static const std::string name = "libcudnn.so." + std::to_string(CUDNN_MAJOR);
  static void* const library = dlopen(name.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) fail("this host has no {}", name);
  return library;
}

template <class Function>
Function cudnn_function(const char* name) {
  void* const function = dlsym(cudnn_library(), name);
  if (function == nullptr) fail("cuDNN has no {}", name);
  return reinterpret_cast<Function>(function);
}

#define CUDNN_FUNCTION(name) cudnn_function<decltype(&(name))>(#name)

void check_cudnn(cudnnStatus_t status) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  fail("cuDNN failed with {}", CUDNN_FUNCTION(cudnnGetErrorString)(status));
}

template <class Handle>
auto make_handle(cudnnStatus_t (*create)(Handle**), cudnnStatus_t (*destroy)(Handle*)) {
  Handle* handle = nullptr;
  check_cudnn(create(&handle));
  return std::shared_ptr<Handle>(handle, destroy);
}

}  // namespace

LogSoftmax load_cudnn_log_softmax(CUstream_st* stream) {
  const auto handle = make_handle(CUDNN_FUNCTION(cudnnCreate), CUDNN_FUNCTION(cudnnDestroy));
  const auto rows = make_handle(CUDNN_FUNCTION(cudnnCreateTensorDescriptor),
                                CUDNN_FUNCTION(cudnnDestroyTensorDescriptor));
  check_cudnn(CUDNN_FUNCTION(cudnnSetStream)(handle.get(), stream));
  const auto describe = CUDNN_FUNCTION(cudnnSetTensor4dDescriptor);
  const auto softmax = CUDNN_FUNCTION(cudnnSoftmaxForward);

  return [=](const Values& in, RowBlock block, void* out) {
    const bool is_f64 = in.dtype == DType::f64;
    check_cudnn(describe(rows.get(), CUDNN_TENSOR_NCHW,
                         is_f64 ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT,
                         static_cast<int>(block.rows), static_cast<int>(block.width), 1, 1));
    // out = 1 * result + 0 * out, with factors of the tensors' type.
    const auto run = [&](auto one, auto zero) {
      check_cudnn(softmax(handle.get(), CUDNN_SOFTMAX_LOG, CUDNN_SOFTMAX_MODE_INSTANCE, &one,
                          rows.get(), in.data, &zero, rows.get(), out));
    };
    is_f64 ? run(1.0, 0.0) : run(1.0F, 0.0F);
  };
}

}  // namespace tensoreval::gpu_check
