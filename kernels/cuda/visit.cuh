// The loop in which a thread goes over its share of a row.
#pragma once

#include <cstdint>

#include "kernels/cuda/reduce.cuh"

namespace tensoreval::cuda {

/// Offers the worker's share of its row to try_pack(column, lanes), a pack at a time and in no
/// particular order. Whatever is rare belongs in on_element(column), which gets each element of a
/// pack that try_pack() declines by returning false. It also gets the unaligned ends of a row, and
/// all of a row whose operands have no packs or cannot both be aligned. A step that is
/// bound by arithmetic may ask for a `kBatch` of few packs, which makes less code.
template <int kBatch = 0, class Operand, class TryPack, class OnElement>
__device__ __forceinline__ void visit(const Operand& operand, const Worker& worker,
                                      TryPack try_pack, OnElement on_element) {
  constexpr int kLanes = Operand::kLanes;
  std::int64_t packs_begin = 0;
  std::int64_t packed = 0;

  if constexpr (kLanes > 1) {
    // With fewer than 32 registers of loads under way, their latency would set the pace.
    constexpr int kFullBatch = sizeof(typename Operand::Pack) > 32 ? 2 : 4;
    constexpr int kPacks = kBatch > 0 ? kBatch : kFullBatch;
    packs_begin = operand.lead_in(worker.first);
    if (packs_begin < worker.width && operand.lead_in(worker.first + packs_begin) == 0) {
      packed = (worker.width - packs_begin) / kLanes * kLanes;
    }
    const std::int64_t packs_end = packs_begin + packed;
    const int stride = worker.count * kLanes;
#pragma unroll 1
    for (std::int64_t column = packs_begin + worker.index * kLanes; column < packs_end;
         column += kPacks * stride) {
      const int left = static_cast<int>(min(packs_end - column, std::int64_t{kPacks} * stride));
      typename Operand::Pack packs[kPacks];
#pragma unroll
      for (int pack = 0; pack < kPacks; ++pack) {
        // Past the end it loads the first pack again, so that no branch parts the loads.
        packs[pack] =
            operand.load(worker.first + column + (pack * stride < left ? pack * stride : 0));
      }
      unsigned declined = 0;
#pragma unroll
      for (int pack = 0; pack < kPacks; ++pack) {
        if (pack * stride < left &&
            !try_pack(column + pack * stride, operand.decode(packs[pack]))) {
          declined |= 1U << pack;
        }
      }
#pragma unroll 1
      for (std::int64_t start = column; declined != 0; declined >>= 1U, start += stride) {
#pragma unroll 1
        for (int lane = 0; (declined & 1U) != 0 && lane < kLanes; ++lane) on_element(start + lane);
      }
    }
  }

#pragma unroll 1
  for (std::int64_t rest = worker.index; rest < worker.width - packed; rest += worker.count) {
    on_element(rest < packs_begin ? rest : rest + packed);
  }
}

/// Calls step(value) for each element of the same share, with a load for each and in little code.
template <class Operand, class Step>
__device__ __forceinline__ void visit_each(const Operand& operand, const Worker& worker,
                                           Step step) {
  visit<1>(
      operand, worker, [](std::int64_t /*column*/, const auto& /*lanes*/) { return false; },
      [&](std::int64_t column) { step(operand[worker.first + column]); });
}

}  // namespace tensoreval::cuda
