// `nonfinite`: the first NaN or infinity that only one side has, TEST's before GOLDEN's.
#include <fmt/core.h>

#include <cmath>

#include "lib/diagnose/places/places.h"
#include "lib/diagnose/wording.h"

namespace tensoreval::diagnosis {
namespace {

/// A sentence that names the slices, if the non-finite mismatches fill whole slices of one axis.
std::string filled_slices(const Suspect& suspect, const Survey& found) {
  const Shape& shape = suspect.pair.golden.shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t slice = element_count(shape) / shape[axis];
    if (slice < 2 || found.bins[axis].width > 1) continue;
    Shape indices;
    for (std::int64_t i = 0; i < shape[axis]; ++i) {
      if (found.nonfinite.along[axis][i] > 0) indices.push_back(i + origin_along(suspect, axis));
    }
    if (std::ssize(indices) < shape[axis] &&
        std::ssize(indices) * slice == suspect.totals->state.nonfinite_mismatches) {
      return fmt::format(" They fill {} of axis {}.", indices_phrase(indices), axis);
    }
  }
  return {};
}

}  // namespace

std::optional<Finding> find_nonfinite(const Suspect& suspect, const Survey& found) {
  const std::optional<std::int64_t> first =
      found.first_nonfinite ? found.first_nonfinite : found.first_only_in_golden;
  if (!first) return std::nullopt;
  const auto value_in = [&](const Tensor& tensor) {
    return TensorReader(tensor).reals_flat(*first, 1).front();
  };
  const auto shown = [](double value) {
    return std::isnan(value) ? "NaN" : fmt::format("{:.6g}", value);
  };
  const double golden = value_in(suspect.pair.golden);
  const Shape index = whole_index(suspect, *first);
  const std::int64_t count = suspect.totals->state.nonfinite_mismatches;
  std::string message =
      fmt::format("TEST has {} at {}, where GOLDEN has {}", shown(value_in(suspect.pair.test)),
                  shape_text(index), shown(golden));
  message += count == 1 ? "."
                        : fmt::format(", the first of {} mismatches that are not finite.{}", count,
                                      filled_slices(suspect, found));
  if (!found.first_nonfinite && golden == -HUGE_VAL) message += " TEST may lack a mask there.";
  return Finding{FindingKind::nonfinite, message, {{"index", index}}, {}};
}

}  // namespace tensoreval::diagnosis
