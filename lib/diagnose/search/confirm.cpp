// Turns a candidate into findings: builds its fix, checks it on all the data, and words the result.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "lib/base/parse.h"
#include "lib/diagnose/pass.h"
#include "lib/diagnose/search/quantiser.h"
#include "lib/diagnose/search/search.h"
#include "lib/diagnose/wording.h"

namespace tensoreval::diagnosis {
namespace {

/// TEST's scale and zero point, composed with the inverse of the relation.
Affine undoing(const Affine& given, const Relation& relation) {
  return {given.zero_point + relation.value / given.scale, given.scale / relation.factor};
}

/// The numbers are rounded as they will be printed, so the fix is confirmed as the user will type
/// it.
Fix fix_for_relation(const Affine& given, const Relation& relation) {
  const Affine affine = undoing(given, relation);
  Fix fix;
  if (relation.value != 0) {
    fix.test.zero_point = to_real(fmt::format("{:.{}g}", affine.zero_point, kSpelledDigits));
  }
  if (relation.factor != 1) fix.test.scale = parse_real(ratio_text(affine.scale, kSpelledDigits));
  return fix;
}

/// Spot-checks that `pair` lines up the same GOLDEN and TEST values as the candidate did.
bool pairs_as_sampled(const TensorPair& pair, const SampledValues& pairs) {
  constexpr int kLooks = 96;
  const Sample& sample = *pairs.sample;
  if (pair.golden.count() != element_count(sample.points.shape)) return false;
  const bool seldom_read = pair.golden.count() > 1 << 14;
  const Elements golden(pair.golden, sample.unit, seldom_read);
  const Elements test(pair.test, sample.unit, seldom_read);
  for (int i = 0; i < pairs.size(); i += pairs.size() / kLooks + 1) {
    const std::int64_t flat = sample.points.flat[pairs.points[i]];
    if (golden.at(flat) != pairs.golden[i] || test.at(flat) != pairs.test[i]) return false;
  }
  return true;
}

/// A fix for TEST can have side effects: a raw GOLDEN borrows TEST's new shape, or a layout
/// reorders TEST again. So try adding options that pin shape, dtype and layout until the elements
/// line up as in the sample.
std::optional<Fix> working_fix(const Suspect& suspect, const Candidate& candidate) {
  if (!candidate.arrangement->fix) return std::nullopt;
  const Fix fix = candidate.arrangement->fix->with(candidate.reading->fix);
  if (fix.is_empty() && suspect.totals != nullptr) return fix;

  const Fix shape = {.golden = {.shape = suspect.golden_stored_shape}};
  const Fix dtype = {.golden = {.dtype = suspect.pair.golden.dtype}};
  const Fix test_layout = {.test = {.layout = suspect.layout}};
  const Fix layouts = {test_layout.test, test_layout.test};
  for (const Fix& more :
       {Fix(), shape, dtype, shape.with(dtype), test_layout, layouts, layouts.with(shape)}) {
    const Fix attempt = fix.with(more);
    const std::optional<TensorPair> pair = suspect.pair_with(attempt);
    if (pair && pairs_as_sampled(*pair, *candidate.pairs)) return attempt;
  }
  return std::nullopt;
}

/// All regions with the candidate's reading and arrangement undone; empty if any cannot be.
std::vector<TensorPair> undone_regions(const Suspect& suspect, const Candidate& candidate,
                                       const std::optional<Fix>& fix) {
  std::vector<TensorPair> regions = suspect.other_regions;
  if (regions.empty() && fix && !fix->is_empty()) {
    const std::optional<TensorPair> pair = suspect.pair_with(*fix);
    if (pair && pair->golden.shape == suspect.pair.golden.shape) return {*pair};
  }
  const bool reinterprets = !candidate.reading->findings.empty();
  if (!candidate.arrangement->undo || (reinterprets && !regions.empty())) return {};
  regions.push_back({suspect.pair.golden, candidate.reading->test.tensor()});
  const bool has_shape = candidate.relation.measure != nullptr;
  for (TensorPair& region : regions) {
    const std::optional<TensorPair> undone = candidate.arrangement->undo(region);
    if (!undone) return {};
    region = {has_shape ? region.golden : undone->golden,
              has_shape ? reshaped(undone->test, region.golden.shape) : undone->test};
  }
  return regions;
}

struct Outcome {
  /// The rel_l2 of all the data under the explanation.
  std::optional<double> left;
  /// The options that reproduce `left`; empty if there are none.
  Fix fix;
  /// Options that undo only the reading and the arrangement, when none can undo the relation.
  Fix partial_fix;
};

double rel_l2_of(Engine& engine, const std::vector<TensorPair>& regions) {
  DiffTotals totals;
  for (const TensorPair& region : regions) totals.merge(sums_of(engine, region));
  return rel_l2(totals);
}

std::optional<double> rel_l2_with_fix(Engine& engine, const Suspect& suspect, const Fix& fix,
                                      double unit) {
  std::vector<TensorPair> regions = suspect.regions_with(fix);
  if (regions.empty()) return std::nullopt;
  if (suspect.pair.golden.count() <= kCheapElements || regions.size() > 1) {
    return rel_l2_of(engine, regions);
  }
  // For a large pair use a faster kernel, which computes only sums and applies TEST's scale itself.
  const Affine affine = std::exchange(regions.front().test.affine, {});
  const cpu::ValueModel model = {1 / affine.scale, affine.zero_point};
  // Reading a transposed tensor is slow. A selection will do if the totals show that the rest has
  // no other fault: moving elements leaves their energy as it was.
  const std::int64_t step = selection_step(suspect.pair.golden);
  if (step > 1 && suspect.totals != nullptr && suspect.totals->state.nonfinite_pairs == 0) {
    const double left = rel_l2_under(engine, regions, model, unit, step);
    const auto energy =
        static_cast<double>(suspect.totals->sum_tt.value() / suspect.totals->sum_gg.value());
    const double change =
        std::abs(energy * std::pow(affine.scale / suspect.pair.test.affine.scale, 2) - 1);
    if (change <= 3 * left * left + 1e-2 * left + 1e-9) return left;
  }
  return rel_l2_under(engine, regions, model, unit);
}

/// Integer codes pass only within half a step of GOLDEN, which takes more digits of the scale than
/// a sample gives.
void refine_quantiser(Engine& engine, const Suspect& suspect, const Fix& reading_fix,
                      Relation& relation) {
  const Affine& given = suspect.pair.test.affine;
  const std::optional<TensorPair> pair =
      suspect.judge_with && relation.factor != 1 ? suspect.pair_with(reading_fix) : std::nullopt;
  if (!pair || !is_integer(pair->test.dtype) || pair->test.count() > 16 * kCheapElements ||
      suspect.judge_with(reading_fix.with(fix_for_relation(given, relation))).passes) {
    return;
  }
  const std::optional<Affine> exact = exact_quantiser(engine, *pair, undoing(given, relation));
  if (!exact) return;
  relation.factor = given.scale / exact->scale;
  relation.value = (exact->zero_point - given.zero_point) * given.scale;
  relation.findings = findings_of_line(relation.factor, relation.value);
}

Outcome compare_in_full(Engine& engine, const Suspect& suspect, Candidate& candidate) {
  Relation& relation = candidate.relation;
  const std::optional<Fix> reading_fix = working_fix(suspect, candidate);
  if (reading_fix && !relation.measure) {
    refine_quantiser(engine, suspect, *reading_fix, relation);
    const Fix fix = reading_fix->with(fix_for_relation(suspect.pair.test.affine, relation));
    if (!std::isnormal(fix.test.scale.value_or(1)) || std::isinf(fix.test.zero_point.value_or(0))) {
      return {};
    }
    return {rel_l2_with_fix(engine, suspect, fix, candidate.pairs->sample->unit), fix};
  }
  std::vector<TensorPair> regions = undone_regions(suspect, candidate, reading_fix);
  if (regions.empty()) return {};
  if (relation.measure) {
    return {relation.measure(engine, regions, relation.findings), {}, reading_fix.value_or(Fix())};
  }
  for (TensorPair& region : regions) region.test.affine = undoing(region.test.affine, relation);
  return {rel_l2_of(engine, regions)};
}

std::vector<Finding> worded_findings(const Candidate& candidate) {
  std::vector<Finding> findings = candidate.reading->findings;
  const std::size_t whole_sentences = findings.size();
  for (const auto* more : {&candidate.arrangement->findings, &candidate.relation.findings}) {
    findings.insert(findings.end(), more->begin(), more->end());
  }
  for (std::size_t i = whole_sentences; i < findings.size(); ++i) {
    findings[i].message = cause_sentence(findings[i].message, i == 0);
  }
  return findings;
}

}  // namespace

std::optional<Explanation> confirm(Engine& engine, const Suspect& suspect, Candidate candidate) {
  const Outcome outcome = compare_in_full(engine, suspect, candidate);
  if (!outcome.left || !(*outcome.left * kCut <= suspect.rel_l2) || suspect.rel_l2 == 0) {
    return std::nullopt;
  }
  const double left = *outcome.left;
  if (fits_only_trend(suspect.pair.golden, left)) return std::nullopt;
  std::vector<Finding> findings = worded_findings(candidate);
  if (findings.empty()) {
    const std::string how = outcome.fix.is_empty() ? "so read" : "with " + flags_text(outcome.fix);
    return Explanation{
        .note = fmt::format("TEST holds GOLDEN's values in the same order: {}, rel_l2 is {:.2g}",
                            how, left),
        .left = left};
  }
  const bool is_rounded = findings.back().kind == FindingKind::rounded;
  Explanation explanation =
      conclude(suspect, std::move(findings),
               {left, candidate.arrangement->overlap, outcome.fix, outcome.partial_fix,
                is_rounded ? std::nullopt : rounding_that_leaves(left, *candidate.pairs)});
  explanation.covers_nonfinite = !candidate.reading->findings.empty();
  const Finding& first = explanation.findings.front();
  explanation.is_only_along_axis =
      first.kind != FindingKind::flipped && first.field("axis") != nullptr;
  return explanation;
}

}  // namespace tensoreval::diagnosis
