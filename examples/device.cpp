// Runs cuDNN's softmax on a batch in NCHW order and in NHWC order, and compares the two outputs
// where they lie, on the stream that computes them.
#include <cuda_runtime.h>
#include <tensoreval/cudnn.h>
#include <tensoreval/tensoreval.h>

#include <cmath>
#include <iostream>
#include <stdexcept>
#include <vector>

namespace {

constexpr int kChannels = 16;
constexpr int kSide = 32;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void check(cudnnStatus_t status) {
  if (status != CUDNN_STATUS_SUCCESS) throw std::runtime_error(cudnnGetErrorString(status));
}

/// The output stays on the GPU until the program ends.
tensoreval::View softmax(cudnnHandle_t cudnn, cudnnTensorFormat_t format) {
  constexpr int kPixels = kSide * kSide;
  constexpr int kCount = kChannels * kPixels;
  float* data = nullptr;
  check(cudaMalloc(&data, sizeof(float) * 2 * kCount));
  std::vector<float> input(kCount);
  for (int i = 0; i < kCount; ++i) {
    const int at = format == CUDNN_TENSOR_NCHW ? i : i % kPixels * kChannels + i / kPixels;
    input[at] = std::sin(static_cast<float>(i));
  }
  check(cudaMemcpy(data, input.data(), sizeof(float) * kCount, cudaMemcpyHostToDevice));

  cudnnTensorDescriptor_t tensor = nullptr;
  check(cudnnCreateTensorDescriptor(&tensor));
  check(cudnnSetTensor4dDescriptor(tensor, format, CUDNN_DATA_FLOAT, 1, kChannels, kSide, kSide));
  const float one = 1;
  const float zero = 0;
  check(cudnnSoftmaxForward(cudnn, CUDNN_SOFTMAX_ACCURATE, CUDNN_SOFTMAX_MODE_CHANNEL, &one, tensor,
                            data, &zero, tensor, data + kCount));
  tensoreval::View output = tensoreval::view_of(tensor, data + kCount);
  check(cudnnDestroyTensorDescriptor(tensor));
  return output;
}

}  // namespace

int main() try {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  cudnnHandle_t cudnn = nullptr;
  check(cudnnCreate(&cudnn));
  check(cudnnSetStream(cudnn, stream));

  auto evaluator = tensoreval::Evaluator::on_gpu(stream);
  const tensoreval::Comparison comparison =
      evaluator.diff(softmax(cudnn, CUDNN_TENSOR_NCHW), softmax(cudnn, CUDNN_TENSOR_NHWC));

  std::cout << (comparison.pass ? "PASS" : "FAIL") << "  max_ulp "
            << comparison.metrics.at("max_ulp") << '\n';
  return comparison.pass ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
