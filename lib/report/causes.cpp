#include "lib/report/causes.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "lib/base/option_table.h"
#include "lib/base/parse.h"
#include "lib/report/selection.h"
#include "lib/report/text.h"
#include "lib/report/wording.h"

namespace tensoreval {
namespace {

/// A finding's message without the figures that differ between items with one cause: the error
/// that remains, and ranges of amounts. It ends in a space, so that "plus 1. " is not in "plus 1.5.
/// ".
std::string gist_of(const Finding& finding) {
  std::string text = finding.message;
  if (const std::size_t remainder = text.rfind(", rel_l2 is "); remainder != std::string::npos) {
    if (const std::size_t stop = text.rfind(". ", remainder); stop != std::string::npos)
      text.erase(stop + 1);
  }
  if (const std::size_t range = text.find(" (from "); range != std::string::npos) {
    if (const std::size_t close = text.find(')', range); close != std::string::npos)
      text.erase(range, close + 1 - range);
  }
  return text + ' ';
}

bool is_said_of_the_run(const Result& result, const std::vector<const Finding*>& findings) {
  return std::any_of(result.findings.begin(), result.findings.end(), [&](const Finding& shared) {
    const std::string said = shared.message + ' ';
    return std::all_of(findings.begin(), findings.end(), [&](const Finding* finding) {
      return said.find(gist_of(*finding)) != std::string::npos;
    });
  });
}

/// Equal for items whose findings read the same and have the same fixes.
std::string likeness_of(const Item& item, const std::vector<const Finding*>& findings) {
  std::string likeness = item.fails_run ? "fails\n" : "passes\n";
  for (const Finding* finding : findings) {
    // However much rounding has accumulated, the cause is the same.
    const bool is_rounding = finding->kind == FindingKind::accumulated_rounding;
    likeness += is_rounding ? std::string(name_of(finding->kind)) : gist_of(*finding);
    likeness += shell_words(as_words(finding->fix)) + '\n';
  }
  return likeness;
}

}  // namespace

std::vector<Cause> causes_of(const Result& result) {
  const Item* const culprit = culprit_of(result);
  std::vector<Cause> causes;
  std::map<std::string, std::size_t> cause_of_likeness;
  for (const Item* item : failures_first(result)) {
    const std::vector<const Finding*> findings = relevant_findings(*item);
    if (findings.empty() || follows(*item)) {
      if (item == culprit) causes.push_back({item});
    } else if (is_said_of_the_run(result, findings)) {
      if (item == culprit) causes.push_back({.item = item, .is_said_of_the_run = true});
    } else {
      const auto [entry, is_new] =
          cause_of_likeness.try_emplace(likeness_of(*item, findings), causes.size());
      if (is_new) {
        causes.push_back({item});
      } else {
        causes[entry->second].alike.push_back(item);
      }
    }
  }
  return causes;
}

std::string summary_of(const Cause& cause) {
  constexpr std::size_t kMostFindings = 3;
  if (cause.is_said_of_the_run) return "";
  std::vector<std::string> messages;
  for (const Finding* finding : relevant_findings(*cause.item)) {
    if (messages.size() < kMostFindings) messages.push_back(printable(finding->message));
  }
  return join(messages, " ");
}

std::string fix_text(const Result& result, const Cause& cause) {
  for (const Finding* finding : relevant_findings(*cause.item)) {
    if (!finding->fix.empty()) return fix_text(result, cause.item, *finding);
  }
  return "";
}

std::string alike_text(const Result& result, const Cause& cause) {
  constexpr std::size_t kMostNames = 3;
  constexpr int kNameColumns = 60;
  if (cause.alike.empty()) return "";
  const std::size_t named = cause.alike.size() > kMostNames ? kMostNames - 1 : cause.alike.size();
  std::vector<std::string> names;
  for (std::size_t i = 0; i < named; ++i)
    names.push_back(shortened(printable(cause.alike[i]->name), kNameColumns));
  if (named < cause.alike.size()) names.push_back(counted(cause.alike.size() - named, "other"));
  // "Likewise 3" would not say that 3 is the name of an image in a batch.
  if (names.front().find_first_not_of("0123456789") == std::string::npos)
    names.front().insert(0, fmt::format("{}{} ", item_noun(result), named > 1 ? "s" : ""));
  const std::string last = std::move(names.back());
  names.pop_back();
  return fmt::format("Likewise {}{}{}.", join(names, ", "), names.empty() ? "" : " and ", last);
}

}  // namespace tensoreval
