// Sentences shared by the human-readable reports. All returned text is printable().
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tensoreval/result.h"

namespace tensoreval {

enum class Tone : std::uint8_t { plain, good, bad, warning, strong, faint };

struct Phrase {
  std::string text;
  Tone tone = Tone::plain;
};

/// "PASS", "FAIL" or "not checked".
Phrase verdict_of(const Result& result);

/// What follows the verdict: "7 of 12 tensors fail; look first at conv2".
std::string headline_of(const Result& result);

/// "a.npy against b.npy"
std::string operands_text(const Result& result);

/// "tensoreval diff: a.npy against b.npy"
std::string title_of(const Result& result);

/// "tensor" or "image"
std::string_view item_noun(const Result& result);

std::string_view histogram_title(const Result& result);

/// "pass", "FAIL", "missing", ...; in capitals where it fails the run.
Phrase status_of(const Item& item);

/// The kind of its first relevant finding; empty if it has none.
std::string leading_finding_of(const Item& item);
/// "f32 [8,3] against bf16"
std::string description_of(const Item& item);

/// "12 of 192 elements are outside the tolerance (6.25%)"
std::string outcome_of(const Item& item);

/// "|test - golden| <= 1e-05 + 0.001 |golden|"; empty for an item without a tolerance.
std::string tolerance_text(const Item& item);

/// The arguments that undo a finding, quoted for a shell; empty if there are none. In a set they
/// pick out `item`, which is null for a finding of the whole run.
std::string fix_text(const Result& result, const Item* item, const Finding& finding);

}  // namespace tensoreval
