// Strided GPU memory to dense. Writes are coalesced; reads are as scattered as the strides are.
#include "kernels/cuda/launch.h"
#include "kernels/cuda/reduce.cuh"

namespace tensoreval::cuda {
namespace {

/// The offset of the element with this C-order index. Templated because 32-bit division is much
/// cheaper than 64-bit.
template <class Index>
__device__ std::int64_t offset_of(const Strided& tensor, Index index) {
  std::int64_t offset = 0;
#pragma unroll 1
  for (int axis = tensor.rank - 1; axis >= 0; --axis) {
    const auto extent = static_cast<Index>(tensor.extents[axis]);
    offset += index % extent * tensor.strides[axis];
    index /= extent;
  }
  return offset;
}

template <class Element>
__global__ void __launch_bounds__(kBlockThreads)
    gather_kernel(Strided from, Runs runs, Element* dense) {
  const auto* const elements = static_cast<const Element*>(from.values.data);
  const auto length = static_cast<std::uint32_t>(runs.length);
  for (std::uint32_t index = blockIdx.x * blockDim.x + threadIdx.x; index < runs.count * length;
       index += gridDim.x * blockDim.x) {
    dense[index] = elements[runs.starts == nullptr
                                ? offset_of(from, index)
                                : offset_of(from, runs.starts[index / length] + index % length)];
  }
}

}  // namespace

int oldest_architecture() {
  return std::min({__CUDA_ARCH_LIST__}) / 10;
}

void launch_gather(const Queue& queue, const Strided& from, const Runs& runs, void* dense) {
  const auto gather = [&](auto element) {
    using Element = decltype(element);
    launch(queue, gather_kernel<Element>, runs.count * runs.length, from, runs,
           static_cast<Element*>(dense));
  };
  switch (size_of(from.values.dtype)) {
    case 1: return gather(std::uint8_t{});
    case 2: return gather(std::uint16_t{});
    case 4: return gather(std::uint32_t{});
    default: return gather(std::uint64_t{});
  }
}

}  // namespace tensoreval::cuda
