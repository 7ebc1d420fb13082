#include "lib/diagnose/diagnose.h"

#include <algorithm>
#include <utility>

#include "lib/diagnose/direct/causes.h"
#include "lib/diagnose/pass.h"
#include "lib/diagnose/pictures/pictures.h"
#include "lib/diagnose/places/places.h"
#include "lib/diagnose/symptoms/symptoms.h"

namespace tensoreval {
namespace diagnosis {
namespace {

/// Whether there is a NaN or an infinity that the explanation does not account for.
bool leaves_nonfinite(const Suspect& suspect, const std::optional<Explanation>& explanation) {
  const DiffState& state = suspect.totals->state;
  if (state.nonfinite_mismatches == 0) return false;
  if (!explanation) return true;
  // After an overflow the first place is still worth a pass, unless that is a long one.
  const bool is_overflow =
      !explanation->findings.empty() && explanation->findings.front().kind == FindingKind::clipped;
  if (is_overflow && suspect.pair.golden.count() <= kCheapElements) return true;
  return !explanation->covers_nonfinite &&
         (state.test_nan != state.golden_nan || state.test_inf != state.golden_inf);
}

/// Whether the only non-finite mismatches are NaNs that both sides have in the same places.
bool only_shares_nan(const DiffState& state, const Survey& found) {
  return !found.first_nonfinite && state.nonfinite_mismatches == state.test_nan;
}

/// The axis of a `localized` finding, unless it is one of the error map's two axes.
std::optional<int> axis_off_the_map(const Finding& finding, const MapGrid& grid) {
  const Number* const field = std::get_if<Number>(finding.field("axis"));
  if (field == nullptr) return std::nullopt;
  const auto axis = static_cast<int>(field->integer());
  return axis == grid.row_axis || axis == grid.column_axis ? std::nullopt : std::optional(axis);
}

/// Adds the findings that locate the error, and the pictures. If there is an explanation,
/// confirming it has already cost a pass, so a large pair skips the search for places.
void add_places(const Trial& trial, const std::optional<Explanation>& explanation, int map_side,
                Diagnosis& into) {
  Engine& engine = trial.engine;
  Suspect suspect = trial.suspect;
  suspect.pair = with_an_axis(suspect.pair);
  const TensorPair& pair = suspect.pair;
  const DiffState& state = suspect.totals->state;
  const Shape& shape = pair.golden.shape;
  const int side = std::max(map_side, 1);
  const bool is_cheap = pair.golden.count() <= kCheapElements;
  const bool seeks_places = !explanation || (explanation->is_only_along_axis && is_cheap);
  const bool seeks_nonfinite = leaves_nonfinite(suspect, explanation);

  std::vector<Finding> places;
  if (seeks_places) {
    if (std::optional<Finding> tail = find_unwritten(engine, suspect)) places = {std::move(*tail)};
  }
  const bool is_plainly_even =
      seeks_places && selection_step(pair.golden) > 1 && !may_be_uneven(trial);
  if (is_plainly_even) {
    for (const auto& symptom : {find_one_step(trial), find_unrelated(trial)}) {
      if (symptom && places.empty()) places = {*symptom};
    }
  }
  const bool seeks_localized = seeks_places && !is_plainly_even && (places.empty() || is_cheap);
  if (seeks_localized || seeks_nonfinite) {
    const auto survey_for = [&](std::optional<int> axis) {
      return survey(engine, pair, state, suspect.equal_nan,
                    choose_grid(shape, suspect.layout, side, axis));
    };
    Survey found = survey_for(std::nullopt);
    const std::vector<Finding> localized =
        seeks_localized ? find_localized(engine, suspect, found) : std::vector<Finding>();
    places.insert(places.end(), localized.begin(), localized.end());
    if (seeks_localized && (!explanation || !localized.empty())) {
      const std::vector<Finding> patterns = find_patterns(trial, suspect, found, places);
      places.insert(places.begin(), patterns.begin(), patterns.end());
    }
    if (std::optional<Finding> first =
            seeks_nonfinite ? find_nonfinite(suspect, found) : std::nullopt) {
      // List this before `rounded`, which cannot explain a NaN, but after other causes, which may.
      const bool leads = into.findings.empty() || into.findings[0].kind == FindingKind::rounded;
      into.findings.insert(leads ? into.findings.begin() : into.findings.end(), std::move(*first));
    } else if (seeks_nonfinite && !suspect.equal_nan && only_shares_nan(state, found)) {
      into.notes.emplace_back("both have NaN in the same places; --equal-nan lets them match");
    }
    if (map_side > 0 && is_cheap && !localized.empty()) {
      if (const auto axis = axis_off_the_map(localized[0], found.grid)) found = survey_for(axis);
    }
    if (map_side > 0) {
      into.pictures = std::make_shared<Pictures>(pictures_of(found, shape, suspect.layout, side));
    }
  } else if (map_side > 0) {
    into.pictures = std::make_shared<Pictures>(
        sketch_errors(engine, pair, state, suspect.equal_nan, suspect.layout, side));
  }
  into.findings.insert(into.findings.begin(), places.begin(), places.end());
}

}  // namespace
}  // namespace diagnosis

Diagnosis diagnose(Engine& engine, const Suspect& suspect, int map_side) {
  if (suspect.pair.golden.count() == 0 || suspect.pair.test.count() == 0) return {};
  // Keep the sources open, so that each pass below does not reopen, inflate or decode them.
  const auto golden = suspect.pair.golden.source->open();
  const auto test = suspect.pair.test.source->open();

  const diagnosis::Trial trial(engine, suspect);
  Diagnosis result;
  const std::optional<diagnosis::Explanation> explanation = diagnosis::explain(trial);
  if (explanation) {
    result.findings = explanation->findings;
    if (!explanation->note.empty()) result.notes = {explanation->note};
  }
  if (suspect.totals != nullptr) diagnosis::add_places(trial, explanation, map_side, result);
  return result;
}

}  // namespace tensoreval
