#include "lib/diagnose/direct/nearby.h"

#include <algorithm>

#include "tensoreval/error.h"

namespace tensoreval::diagnosis {
namespace {

const Shape& whole_test_shape(const Suspect& suspect) {
  return suspect.totals != nullptr ? suspect.whole_shape : suspect.pair.test.shape;
}

/// What a glimpse depends on: an entry's index, which comes first, and the part that is looked at.
Shape glimpse_key(const Suspect& suspect) {
  Shape key = {0};
  for (const Shape* part :
       {&whole_test_shape(suspect), &suspect.origin, &suspect.pair.test.shape}) {
    key.push_back(std::ssize(*part));
    key.insert(key.end(), part->begin(), part->end());
  }
  return key;
}

void add_if_alike(const Suspect& suspect, std::int64_t index, Shape& key,
                  std::vector<Nearby>& into) {
  if (index < 0 || index >= suspect.neighbours.count) return;
  key.front() = index;
  const std::vector<double>& golden = suspect.neighbours.glimpses->of(key, [&] {
    try {
      const std::optional<OtherTensor> other = open_nearby(suspect, index);
      return other ? glimpse_of(other->golden) : std::vector<double>();
    } catch (const Error&) {
      // A damaged tensor that TEST lacks was never read, and must not end the run now.
      return std::vector<double>();
    }
  });
  if (!golden.empty()) into.push_back({index, &golden});
}

}  // namespace

std::vector<Nearby> nearby_tensors(const Suspect& suspect, std::int64_t reach) {
  Shape key = glimpse_key(suspect);
  std::vector<Nearby> found;
  for (std::int64_t away = 1; away <= std::min(reach, suspect.neighbours.count); ++away) {
    add_if_alike(suspect, suspect.neighbours.own - away, key, found);
    add_if_alike(suspect, suspect.neighbours.own + away, key, found);
  }
  return found;
}

std::vector<Nearby> earlier_tensors(const Suspect& suspect, std::size_t most) {
  /// More than the modules of any one block.
  constexpr std::int64_t kReach = 64;
  const Neighbours& neighbours = suspect.neighbours;
  Shape key = glimpse_key(suspect);
  std::vector<Nearby> found;
  for (std::int64_t away = 1; neighbours.is_trace && away <= kReach && found.size() < most;
       ++away) {
    add_if_alike(suspect, neighbours.own - away, key, found);
    if (!neighbours.is_in_run_order) add_if_alike(suspect, neighbours.own + away, key, found);
  }
  return found;
}

std::optional<OtherTensor> open_nearby(const Suspect& suspect, std::int64_t index) {
  std::optional<OtherTensor> other = suspect.neighbours.open(index);
  if (!other || other->golden.shape != whole_test_shape(suspect)) return std::nullopt;
  if (suspect.totals == nullptr) return other;
  const Box region = {suspect.origin, suspect.pair.golden.shape};
  other->golden = cropped(other->golden, region);
  if (other->test) other->test = cropped(*other->test, region);
  return other;
}

}  // namespace tensoreval::diagnosis
