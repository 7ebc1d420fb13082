// A fact about the data that says why it differs, or that a verdict deserves a second look.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tensoreval/export.h"
#include "tensoreval/number.h"
#include "tensoreval/options.h"

namespace tensoreval {

/// Also used for strides, indices and lists of axes.
using Shape = std::vector<std::int64_t>;

// The manual's page on findings describes each kind and its fields.
// clang-format off
#define TENSOREVAL_FINDING_KINDS(KIND) \
  KIND(permuted) KIND(flipped) KIND(shifted) KIND(scaled) KIND(offset) KIND(rounded) \
  KIND(wrong_dtype) KIND(byte_swapped) KIND(unwritten) KIND(localized) KIND(nonfinite) \
  KIND(first_divergence) KIND(loose_tolerance) KIND(negative_golden) KIND(peak) KIND(label_offset) \
  KIND(biased) KIND(accumulated_rounding) KIND(follows) KIND(unknown_order) KIND(fraction) \
  KIND(padded) KIND(reordered) KIND(swapped) KIND(clipped) KIND(wrapped) KIND(flushed) \
  KIND(one_step) KIND(function) KIND(residual) KIND(region) KIND(by_position) KIND(precision) \
  KIND(unrelated) KIND(label_shift)
// clang-format on

enum class FindingKind : std::uint8_t {
#define TENSOREVAL_FINDING_NAME(name) name,
  TENSOREVAL_FINDING_KINDS(TENSOREVAL_FINDING_NAME)
#undef TENSOREVAL_FINDING_NAME
};

/// As in JSON.
TENSOREVAL_API std::string_view name_of(FindingKind kind);

struct TENSOREVAL_API Finding {
  using Field = std::variant<Number, std::string, Shape>;

  FindingKind kind = {};
  /// One or two whole sentences, without the fix.
  std::string message = {};
  std::vector<std::pair<std::string, Field>> fields = {};
  /// Options that, added to those of the run, undo the cause.
  Options fix = {};

  /// Null if it has no such field.
  [[nodiscard]] const Field* field(std::string_view name) const;
};

}  // namespace tensoreval
