// cuDNN's tensors as operands. The header is optional and self-contained: a program that includes
// it links cuDNN itself, and the library does not.
#pragma once

#include <cudnn.h>

#include <string>

#include "tensoreval/error.h"
#include "tensoreval/view.h"

namespace tensoreval {

/// Throws Error for the vectorised types, such as CUDNN_DATA_INT8x4, and others that have no DType.
inline DType dtype_of(cudnnDataType_t type) {
  // Older headers lack the name.
  constexpr int kUint32 = 19;
  if (static_cast<int>(type) == kUint32) return DType::u32;
  switch (type) {
    case CUDNN_DATA_DOUBLE: return DType::f64;
    case CUDNN_DATA_FLOAT: return DType::f32;
    case CUDNN_DATA_HALF: return DType::f16;
    case CUDNN_DATA_BFLOAT16: return DType::bf16;
    case CUDNN_DATA_FP8_E4M3: return DType::f8e4m3;
    case CUDNN_DATA_FP8_E5M2: return DType::f8e5m2;
    case CUDNN_DATA_INT8: return DType::i8;
    case CUDNN_DATA_UINT8: return DType::u8;
    case CUDNN_DATA_INT32: return DType::i32;
    case CUDNN_DATA_INT64: return DType::i64;
    default:
      throw Error("cuDNN's data type " + std::to_string(type) +
                  " has no counterpart in tensoreval; describe the tensor with a plain type");
  }
}

/// The view has cuDNN's order of axes, N, C, H, W, whatever the order in memory: NHWC shows in its
/// strides. So tensors of different formats compare as they are.
inline View view_of(cudnnTensorDescriptor_t descriptor, const void* data) {
  cudnnDataType_t type{};
  int rank = 0;
  int extents[CUDNN_DIM_MAX] = {};
  int strides[CUDNN_DIM_MAX] = {};
  const cudnnStatus_t status =
      cudnnGetTensorNdDescriptor(descriptor, CUDNN_DIM_MAX, &type, &rank, extents, strides);
  if (status != CUDNN_STATUS_SUCCESS) {
    throw Error(std::string("cuDNN could not read the descriptor: ") + cudnnGetErrorString(status));
  }
  if (rank == 0) throw Error("the cuDNN descriptor is empty; set it first");
  return {data, dtype_of(type), {extents, extents + rank}, {strides, strides + rank}};
}

}  // namespace tensoreval
