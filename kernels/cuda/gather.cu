// Strided GPU memory to dense. Writes are coalesced; reads are as scattered as the strides are.
#include "kernels/cuda/launch.h"
#include "kernels/cuda/reduce.cuh"

namespace tensoreval::cuda {
namespace {

/// Counts in 32 bits, where division is cheap; offsets are 64 bits.
template <class Element>
__global__ void __launch_bounds__(kBlockThreads)
    gather_kernel(Strided from, std::uint32_t count, Element* dense) {
  for (std::uint32_t index = blockIdx.x * blockDim.x + threadIdx.x; index < count;
       index += gridDim.x * blockDim.x) {
    std::uint32_t rest = index;
    std::int64_t offset = 0;
#pragma unroll 1
    for (int axis = from.rank - 1; axis >= 0; --axis) {
      const auto extent = static_cast<std::uint32_t>(from.extents[axis]);
      offset += rest % extent * from.strides[axis];
      rest /= extent;
    }
    dense[index] = static_cast<const Element*>(from.data)[offset];
  }
}

template <class Element>
void gather_as(const Queue& queue, const Strided& from, void* dense) {
  std::int64_t count = 1;
  for (int axis = 0; axis < from.rank; ++axis) count *= from.extents[axis];
  launch(queue, gather_kernel<Element>, count, from, static_cast<std::uint32_t>(count),
         static_cast<Element*>(dense));
}

}  // namespace

void launch_gather(const Queue& queue, const Strided& from, void* dense) {
  switch (size_of(from.dtype)) {
    case 1: return gather_as<std::uint8_t>(queue, from, dense);
    case 2: return gather_as<std::uint16_t>(queue, from, dense);
    case 4: return gather_as<std::uint32_t>(queue, from, dense);
    default: return gather_as<std::uint64_t>(queue, from, dense);
  }
}

}  // namespace tensoreval::cuda
