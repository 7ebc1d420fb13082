// Faults that people report, planted by plain loops. The schema's test runs them too.
#pragma once

#include <cstdint>

#include "tests/cli/findings/kind_case.h"

namespace tensoreval::testing {

std::vector<KindCase> padding_cases();
std::vector<KindCase> reordering_cases();
std::vector<KindCase> range_cases();
std::vector<KindCase> function_cases();
std::vector<KindCase> place_cases();
std::vector<KindCase> symptom_cases();
/// Each of these once got an explanation that was not its cause.
std::vector<KindCase> misleading_cases();

enum class BlockBug : std::uint8_t { exchanged, activation, no_residual, attention_twice };

/// Writes two traces of a transformer's block, TEST's with bf16's noise. Returns the command that
/// compares them and prints JSON.
std::string write_block(const Scratch& scratch, BlockBug bug);

/// Writes scores [4, 50, 20] that predict each next label, and those labels unshifted. Returns the
/// command likewise.
std::string write_next_token_scores(const Scratch& scratch);

}  // namespace tensoreval::testing
