// Chooses among the places and symptoms, which often tell of the same fault.
#include <algorithm>
#include <cmath>

#include "lib/diagnose/places/places.h"
#include "lib/diagnose/symptoms/symptoms.h"

namespace tensoreval::diagnosis {
namespace {

/// None for stripes.
std::vector<Box> boxes_of(const Finding& region, std::size_t rank) {
  const Shape* const bounds = std::get_if<Shape>(region.field("boxes"));
  std::vector<Box> boxes;
  for (std::size_t i = 0; bounds != nullptr && i < bounds->size(); i += 2) {
    if (i % (2 * rank) == 0) boxes.emplace_back();
    boxes.back().origin.push_back((*bounds)[i]);
    boxes.back().extent.push_back((*bounds)[i + 1] - (*bounds)[i]);
  }
  return boxes;
}

std::int64_t integer_field(const Finding& finding, std::string_view name) {
  return static_cast<std::int64_t>(std::get<Number>(*finding.field(name)).integer());
}

/// A tail may hide a second edge, and a border may have only some of its four sides.
bool adds_to(const Finding& place, const std::vector<Box>& boxes, const Shape& shape) {
  if (place.kind == FindingKind::unwritten) {
    // A box may round the tail's start down to that of its row.
    const std::int64_t row = shape.size() > 1 ? shape.back() : 0;
    return !boxes.empty() &&
           ravel(boxes.front().origin, shape) + row < integer_field(place, "from");
  }
  return place.field("border") == nullptr || (!boxes.empty() && boxes.size() < 4);
}

/// Whether the boxes leave most of each position that they touch right.
bool are_patches(const std::vector<Box>& boxes, const Shape& shape, std::int64_t axis) {
  return std::all_of(boxes.begin(), boxes.end(), [&](const Box& box) {
    return 2 * box.count() / box.extent[axis] <= element_count(shape) / shape[axis];
  });
}

}  // namespace

bool may_be_uneven(const Trial& trial) {
  constexpr std::int64_t kSmall = 1 << 16;
  const DiffTotals& totals = *trial.suspect.totals;
  if (totals.elements <= kSmall || totals.state.nonfinite_mismatches > 0 ||
      totals.rows.blank_rows > 0) {
    return true;
  }
  // An even error leaves one element in forty this exact.
  const auto rmse = static_cast<double>(std::sqrt(totals.sum_dd.value() / totals.elements));
  const ValuePairs& values = trial.sampled;
  std::size_t exact = 0;
  std::size_t telling = 0;
  for (std::size_t i = 0; i < values.golden.size(); ++i) {
    if (values.golden[i] == 0 && values.test[i] == 0) continue;
    ++telling;
    exact += std::abs(values.test[i] - values.golden[i]) < rmse / 32 ? 1 : 0;
  }
  return 12 * exact >= telling || totals.state.max_abs > 10 * rmse;
}

std::vector<Finding> find_patterns(const Trial& trial, const Suspect& surveyed, const Survey& found,
                                   const std::vector<Finding>& known) {
  const Shape& shape = surveyed.whole_shape;
  const std::optional<Finding> region =
      may_be_uneven(trial) ? find_region(surveyed, found) : std::nullopt;
  const std::vector<Box> boxes = region ? boxes_of(*region, shape.size()) : std::vector<Box>();
  const auto is_added_to = [&](const Finding& place) { return adds_to(place, boxes, shape); };
  if (!std::all_of(known.begin(), known.end(), is_added_to)) return {};
  if (region && !(*region->field("holds") == Finding::Field("other"))) return {*region};

  const std::optional<Finding> unrelated = find_unrelated(trial);
  std::optional<Finding> positions = find_by_position(surveyed, found, !unrelated);
  if (positions && region && are_patches(boxes, shape, integer_field(*positions, "axis"))) {
    positions.reset();
  }
  std::vector<Finding> findings;
  for (const std::optional<Finding>& finding :
       {find_one_step(trial), positions, region, unrelated}) {
    if (finding) findings.push_back(*finding);
  }
  return findings;
}

}  // namespace tensoreval::diagnosis
