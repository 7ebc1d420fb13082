#include "lib/diagnose/common_causes.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "lib/base/parse.h"

namespace tensoreval {
namespace {

constexpr std::size_t kFewestAlike = 3;

bool is_explanation(const Finding& finding) {
  return finding.field("rel_l2") != nullptr;
}

bool still_fails(const Finding& finding) {
  const Finding::Field* const status = finding.field("with_fix");
  return status != nullptr && *status == Finding::Field("fail");
}

/// An item's explanation without what is its own: the error that remains, and ranges of amounts.
std::string cause_of(const Item& item) {
  std::vector<std::string> sentences;
  for (const Finding& finding : item.findings) {
    if (!is_explanation(finding)) continue;
    std::string text = finding.message;
    if (const std::size_t result = text.rfind(", rel_l2 is "); result != std::string::npos) {
      text.erase(text.rfind(". ", result) + 1);
    }
    if (const std::size_t range = text.find(" (from "); range != std::string::npos) {
      text.erase(range, text.find(')', range) + 1 - range);
    }
    sentences.push_back(std::move(text));
  }
  return join(sentences, " ");
}

/// "layers.*norm.weight", or the first name and "others" if the names share little.
std::string names_phrase(const std::vector<const Item*>& items) {
  std::string head = items.front()->name;
  for (const Item* item : items) {
    head.erase(std::mismatch(head.begin(), head.end(), item->name.begin(), item->name.end()).first,
               head.end());
  }
  std::string tail = items.front()->name.substr(head.size());
  for (const Item* item : items) {
    const std::string rest = item->name.substr(head.size());
    tail.erase(tail.begin(),
               std::mismatch(tail.rbegin(), tail.rend(), rest.rbegin(), rest.rend()).first.base());
  }
  constexpr std::size_t kTelling = 4;
  if (head.size() + tail.size() < kTelling) return items.front()->name + " and others";
  return head + "*" + tail;
}

/// The first item's leading explanation, with the fields and the fix that all of them share.
Finding shared_finding(const std::vector<const Item*>& items, bool are_all_items) {
  const auto leading = [](const Item* item) -> const Finding& {
    return *std::find_if(item->findings.begin(), item->findings.end(), is_explanation);
  };
  Finding shared = leading(items.front());
  for (const Item* item : items) {
    const Finding& own = leading(item);
    std::erase_if(shared.fields, [&](const auto& field) {
      const Finding::Field* const value = own.field(field.first);
      return field.first == "rel_l2" || value == nullptr || !(*value == field.second);
    });
    // Options apply to every tensor, so they would spoil any that does not have the cause.
    if (!are_all_items || own.fix != shared.fix || still_fails(own)) shared.fix.clear();
  }
  if (shared.fix.empty()) {
    std::erase_if(shared.fields, [](const auto& field) { return field.first == "with_fix"; });
  }
  shared.fields.emplace_back("tensors", Number(std::ssize(items)));
  return shared;
}

}  // namespace

void add_common_causes(Result& result) {
  std::map<std::string, std::vector<const Item*>> by_cause;
  std::size_t failures = 0;
  for (const Item& item : result.items) {
    if (!item.fails_run) continue;
    ++failures;
    if (const std::string cause = cause_of(item); !cause.empty()) by_cause[cause].push_back(&item);
  }
  std::vector<std::pair<std::string, std::vector<const Item*>>> groups(by_cause.begin(),
                                                                       by_cause.end());
  std::stable_sort(groups.begin(), groups.end(),
                   [](const auto& a, const auto& b) { return a.second.size() > b.second.size(); });
  for (const auto& [cause, items] : groups) {
    if (items.size() < kFewestAlike) break;
    Finding finding = shared_finding(items, items.size() == result.items.size());
    const std::string count = count_text(std::ssize(items));
    finding.message = fmt::format("{} failing tensors ({}) have one cause: {}",
                                  items.size() == failures ? "All " + count : count + " of the",
                                  names_phrase(items), cause);
    result.findings.push_back(std::move(finding));
  }
}

}  // namespace tensoreval
