#include "lib/diagnose/search/explanation.h"

#include <fmt/core.h>

#include <utility>

#include "lib/base/parse.h"

namespace tensoreval::diagnosis {
namespace {

/// Also takes over the command's own rel_l2, whose last digits depend on the order of its sums.
bool passes(const Suspect& suspect, const Fix& fix, double& left) {
  const FixVerdict verdict = suspect.judge_with(fix);
  if (verdict.is_whole) left = verdict.rel_l2.value_or(left);
  // The start of a pair speaks for the rest only if that is no worse.
  return verdict.passes && (verdict.is_whole || left <= 1.1 * verdict.rel_l2.value_or(0));
}

/// Completes the fix so that the run passes, if it can. Returns whether the run does.
bool make_passing(const Suspect& suspect, Remainder& remainder) {
  Fix& fix = remainder.fix;
  if (suspect.has_baseline) {
    fix.baseline.shape = fix.golden.shape;
    fix.baseline.slice = fix.golden.slice;
  }
  if (passes(suspect, fix, remainder.left)) return true;
  // Values that were computed in a narrow type may have been saved in a wide one.
  Fix lenient = fix;
  lenient.tolerance = remainder.rounding;
  if (!remainder.rounding || !passes(suspect, lenient, remainder.left)) return false;
  fix = lenient;
  return true;
}

std::string result_sentence(const Remainder& remainder, bool still_fails) {
  std::string opening = remainder.fix.is_empty() ? "Allowing for that" : "Read that way";
  if (remainder.overlap < 1) opening = "Where they overlap";
  if (still_fails) opening = "With " + flags_text(remainder.fix);
  std::string sentence = fmt::format("{}, rel_l2 is {:.2g}", opening, remainder.left);
  if (remainder.rounding) sentence += fmt::format(" ({} rounding)", name_of(*remainder.rounding));
  if (still_fails) return sentence + ", which still fails.";
  if (remainder.partial_fix.is_empty()) return sentence + ".";
  return fmt::format("{}; {} does a part of it.", sentence, flags_text(remainder.partial_fix));
}

}  // namespace

std::string flags_text(const Fix& fix) {
  return join(as_words(fix.options()), " ");
}

Explanation conclude(const Suspect& suspect, std::vector<Finding> findings, Remainder remainder) {
  const bool is_judged = suspect.judge_with && !remainder.fix.is_empty();
  const bool still_fails = is_judged && !make_passing(suspect, remainder);
  for (Finding& finding : findings) {
    finding.fields.emplace_back("rel_l2", Number(remainder.left));
    if (is_judged) finding.fields.emplace_back("with_fix", still_fails ? "fail" : "pass");
    finding.fix = remainder.fix.options();
  }
  findings.back().message += " " + result_sentence(remainder, still_fails);
  return {.findings = std::move(findings), .left = remainder.left, .overlap = remainder.overlap};
}

}  // namespace tensoreval::diagnosis
