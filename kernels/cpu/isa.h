// Which instruction set the CPU kernels run on.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace tensoreval::cpu {

/// `baseline` is what the compiler may assume: scalar code on x86-64, NEON on AArch64.
enum class Isa : std::uint8_t { baseline, sse4, avx2, avx512 };

std::string_view name_of(Isa isa);

/// What this CPU offers, best last.
std::vector<Isa> supported_isas();

/// The best one, unless the environment variable TENSOREVAL_ISA or use_isa() names another.
/// Throws Error when that variable names one that this CPU lacks.
Isa active_isa();
void use_isa(Isa isa);

}  // namespace tensoreval::cpu
