#include "kernels/cpu/isa.h"

#include <array>
#include <atomic>
#include <cstdlib>
#include <string>

#include "lib/base/fail.h"

namespace tensoreval::cpu {
namespace {

Isa initial_isa() {
  const std::vector<Isa> supported = supported_isas();
  const char* const wanted = std::getenv("TENSOREVAL_ISA");
  if (wanted == nullptr || *wanted == '\0') return supported.back();
  std::string names;
  for (const Isa isa : supported) {
    if (name_of(isa) == wanted) return isa;
    names += fmt::format(" {}", name_of(isa));
  }
  fail("TENSOREVAL_ISA is '{}', but this CPU offers only{}", wanted, names);
}

std::atomic<Isa>& chosen_isa() {
  static std::atomic<Isa> isa = initial_isa();
  return isa;
}

}  // namespace

std::string_view name_of(Isa isa) {
  constexpr std::array kNames = {"baseline", "sse4", "avx2", "avx512"};
  return kNames.at(static_cast<std::size_t>(isa));
}

std::vector<Isa> supported_isas() {
  std::vector<Isa> isas = {Isa::baseline};
#ifdef __x86_64__
  // The features that Highway compiles each target with. Every CPU with AVX2 has F16C.
  if (!(__builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("pclmul") &&
        __builtin_cpu_supports("aes"))) {
    return isas;
  }
  isas.push_back(Isa::sse4);
  if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2"))) {
    return isas;
  }
  isas.push_back(Isa::avx2);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw")) {
    isas.push_back(Isa::avx512);
  }
#endif
  return isas;
}

Isa active_isa() {
  return chosen_isa().load(std::memory_order_relaxed);
}

void use_isa(Isa isa) {
  chosen_isa().store(isa, std::memory_order_relaxed);
}

}  // namespace tensoreval::cpu
