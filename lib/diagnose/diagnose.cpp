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

bool leads(FindingKind kind, const std::vector<Finding>& findings) {
  return !findings.empty() && findings.front().kind == kind;
}

/// Whether there is a NaN or an infinity that the explanation does not account for.
bool leaves_nonfinite(const Suspect& suspect, const std::optional<Explanation>& explanation) {
  const DiffState& state = suspect.totals->state;
  if (state.nonfinite_mismatches == 0) return false;
  if (!explanation) return true;
  // After an overflow the first place is still worth a pass, unless that is a long one.
  const bool is_overflow = leads(FindingKind::clipped, explanation->findings);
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

/// What is still to be looked for once the causes have been tried.
struct Agenda {
  /// `unwritten` and `localized`; the findings of find_patterns(), even without those; `nonfinite`.
  bool places = false;
  bool patterns = false;
  bool nonfinite = false;
};

/// Confirming an explanation has already cost a pass, so a large pair gets no places beside one.
Agenda agenda_after(const Suspect& suspect, const std::optional<Explanation>& explanation) {
  Agenda agenda = {.nonfinite = leaves_nonfinite(suspect, explanation)};
  // Rounding cannot explain a NaN.
  agenda.patterns =
      !explanation || (agenda.nonfinite && leads(FindingKind::rounded, explanation->findings));
  agenda.places = agenda.patterns || (explanation->is_only_along_axis &&
                                      suspect.pair.golden.count() <= kCheapElements);
  return agenda;
}

void add_nonfinite(const Suspect& suspect, const Survey& found, Diagnosis& into) {
  if (std::optional<Finding> first = find_nonfinite(suspect, found)) {
    // List this before `rounded`, but after other causes, which may explain it.
    const bool goes_first = leads(FindingKind::rounded, into.findings);
    into.findings.insert(goes_first ? into.findings.begin() : into.findings.end(),
                         std::move(*first));
  } else if (!suspect.equal_nan && only_shares_nan(suspect.totals->state, found)) {
    into.notes.emplace_back("both have NaN in the same places; --equal-nan lets them match");
  }
}

/// The findings that need no survey. Clears what they make needless from the agenda.
std::vector<Finding> quick_places(const Trial& trial, const Suspect& suspect, Agenda& agenda) {
  if (!agenda.places) return {};
  const Tensor& golden = suspect.pair.golden;
  std::optional<Finding> finding = find_unwritten(trial.engine, suspect);
  if (finding) {
    agenda.places = golden.count() <= kCheapElements;
  } else if (selection_step(golden) > 1 && !may_be_uneven(trial)) {
    agenda.places = false;
    finding = find_one_step(trial);
    if (!finding) finding = find_unrelated(trial);
  }
  return finding ? std::vector{*finding} : std::vector<Finding>();
}

/// Adds the findings that locate or describe the error, and the pictures.
void add_places(const Trial& trial, Agenda agenda, int map_side, Diagnosis& into) {
  Engine& engine = trial.engine;
  Suspect suspect = trial.suspect;
  suspect.pair = with_an_axis(suspect.pair);
  const TensorPair& pair = suspect.pair;
  const DiffState& state = suspect.totals->state;
  const Shape& shape = pair.golden.shape;
  const int side = std::max(map_side, 1);

  std::vector<Finding> places = quick_places(trial, suspect, agenda);
  if (agenda.places || agenda.nonfinite) {
    const auto survey_for = [&](std::optional<int> axis) {
      return survey(engine, pair, state, suspect.equal_nan,
                    choose_grid(shape, suspect.layout, side, axis));
    };
    Survey found = survey_for(std::nullopt);
    const std::vector<Finding> localized =
        agenda.places ? find_localized(engine, suspect, found) : std::vector<Finding>();
    places.insert(places.end(), localized.begin(), localized.end());
    if (agenda.places && (agenda.patterns || !localized.empty())) {
      const std::vector<Finding> patterns = find_patterns(trial, suspect, found, places);
      places.insert(places.begin(), patterns.begin(), patterns.end());
    }
    if (agenda.nonfinite) add_nonfinite(suspect, found, into);
    if (map_side > 0 && pair.golden.count() <= kCheapElements && !localized.empty()) {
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
  if (suspect.totals == nullptr) return result;
  diagnosis::add_places(trial, diagnosis::agenda_after(suspect, explanation), map_side, result);
  return result;
}

}  // namespace tensoreval
