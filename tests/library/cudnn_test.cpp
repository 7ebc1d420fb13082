// Descriptors need no GPU, and say nothing of where the data lies, so host memory serves.
#include "tensoreval/cudnn.h"

#include <array>
#include <memory>
#include <numeric>

#include "tensoreval/tensoreval.h"
#include "tests/support/catch.h"

namespace tensoreval {
namespace {

using Descriptor = std::shared_ptr<cudnnTensorStruct>;
using Extents = std::vector<std::int64_t>;

Descriptor empty_descriptor() {
  cudnnTensorDescriptor_t descriptor = nullptr;
  REQUIRE(cudnnCreateTensorDescriptor(&descriptor) == CUDNN_STATUS_SUCCESS);
  return {descriptor, cudnnDestroyTensorDescriptor};
}

Descriptor batch_descriptor(cudnnTensorFormat_t format, cudnnDataType_t type) {
  Descriptor descriptor = empty_descriptor();
  REQUIRE(cudnnSetTensor4dDescriptor(descriptor.get(), format, type, 2, 4, 3, 5) ==
          CUDNN_STATUS_SUCCESS);
  return descriptor;
}

}  // namespace

TEST_CASE("an NHWC tensor of cuDNN's equals its NCHW twin, and nothing else") {
  std::array<float, 120> planar{};
  std::array<float, 120> packed{};
  std::iota(planar.begin(), planar.end(), 0.0F);
  for (int i = 0; i < 120; ++i) packed[i / 60 * 60 + i % 15 * 4 + i % 60 / 15] = planar[i];
  const Descriptor nchw = batch_descriptor(CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT);
  const Descriptor nhwc = batch_descriptor(CUDNN_TENSOR_NHWC, CUDNN_DATA_FLOAT);

  Evaluator evaluator = Evaluator::on_cpu(1);
  const View golden = view_of(nchw.get(), planar.data());
  CHECK(view_of(nhwc.get(), packed.data()).strides == Extents{60, 1, 20, 4});
  CHECK(evaluator.diff(golden, view_of(nhwc.get(), packed.data())).pass);
  CHECK_FALSE(evaluator.diff(golden, view_of(nchw.get(), packed.data())).pass);
}

#if CUDNN_VERSION >= 91900
TEST_CASE("cuDNN's unsigned integers have a type") {
  CHECK(dtype_of(CUDNN_DATA_UINT32) == DType::u32);
}
#endif

TEST_CASE("a cuDNN descriptor keeps its rank, padded strides and type") {
  const std::array extents = {2, 3, 4, 5, 6};
  const std::array strides = {1000, 200, 40, 8, 1};
  for (const auto& [type, dtype] : {std::pair{CUDNN_DATA_HALF, DType::f16},
                                    {CUDNN_DATA_BFLOAT16, DType::bf16},
                                    {CUDNN_DATA_DOUBLE, DType::f64},
                                    {CUDNN_DATA_INT8, DType::i8},
                                    {CUDNN_DATA_UINT8, DType::u8},
                                    {CUDNN_DATA_INT32, DType::i32}}) {
    const Descriptor descriptor = empty_descriptor();
    REQUIRE(cudnnSetTensorNdDescriptor(descriptor.get(), type, 5, extents.data(), strides.data()) ==
            CUDNN_STATUS_SUCCESS);
    const View view = view_of(descriptor.get(), nullptr);
    CHECK(view.dtype == dtype);
    CHECK(view.shape == Extents(extents.begin(), extents.end()));
    CHECK(view.strides == Extents(strides.begin(), strides.end()));
  }
}

TEST_CASE("a cuDNN descriptor that is vectorised, unset or null is refused") {
  CHECK_THROWS_AS(
      view_of(batch_descriptor(CUDNN_TENSOR_NCHW_VECT_C, CUDNN_DATA_INT8x4).get(), nullptr), Error);
  CHECK_THROWS_AS(view_of(empty_descriptor().get(), nullptr), Error);
  CHECK_THROWS_AS(view_of(nullptr, nullptr), Error);
}

}  // namespace tensoreval
