// The simulation's stand-in for CUDA's header of this name.
#pragma once

#include "lib/tensor/values.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.
struct __half {
  std::uint16_t bits;
};

inline __half __ushort_as_half(std::uint16_t bits) {
  return {bits};
}

inline float __half2float(__half half) {
  return tensoreval::decode_f16(half.bits);
}
// NOLINTEND(bugprone-reserved-identifier)
