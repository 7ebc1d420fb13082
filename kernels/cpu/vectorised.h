// Wider vectors for plain loops that the compiler vectorises by itself.
#pragma once

#include "kernels/cpu/isa.h"

namespace tensoreval::cpu {

#ifdef __x86_64__
template <class Work>
[[gnu::target("avx2"), gnu::flatten]] void with_avx2(const Work& work) {
  work();
}
#endif

/// Calls work(), compiled with all that it calls for AVX2 if that is active. The results are the
/// same.
template <class Work>
void vectorised(const Work& work) {
#ifdef __x86_64__
  if (active_isa() >= Isa::avx2) return with_avx2(work);
#endif
  work();
}

}  // namespace tensoreval::cpu
