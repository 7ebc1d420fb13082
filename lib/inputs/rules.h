// --rules: options for the tensors whose names match a pattern.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lib/base/option_table.h"
#include "lib/inputs/glob_index.h"
#include "lib/inputs/selection.h"

namespace tensoreval {

/// `path` is for messages. Throws Error.
std::vector<Rule> parse_rules(std::string_view toml, const std::string& path);

/// Moves the renames, which hold for all tensors, from the rules to the front of the options'.
void take_renames(std::vector<Rule>& rules, SetOptions& selection);

/// Whether some rule gives a scale or a zero point, and so addresses tensors as they are stored.
bool gives_scales(const std::vector<Rule>& rules);

/// Throws an Error that names the rule, for an option that the table lacks or a bad value.
void apply_rule(const Rule& rule, const OptionTable& table);

/// The settings of each tensor: the run's, then those of each rule that matches its name.
template <class Settings>
class RuleBook {
 public:
  /// Declares the options that a rule may hold.
  using Declare = void (*)(OptionTable&, Settings&);

  /// Throws Error for a rule that could not be applied, whether or not it matches anything.
  RuleBook(const Settings& base, std::vector<Rule> rules, Declare declare)
      : base_(base), rules_(std::move(rules)), globs_(all_globs()), scratch_(base) {
    if (!rules_.empty()) declare(table_, scratch_);
    for (std::size_t rule = 0; rule < rules_.size(); ++rule) under({rule});
  }
  RuleBook(const RuleBook&) = delete;
  RuleBook& operator=(const RuleBook&) = delete;

  /// The result lives as long as the book.
  const Settings& of(const std::string& name) {
    std::vector<std::size_t> matching = globs_.matching(name);
    for (std::size_t& glob : matching) glob = rule_of_glob_[glob];
    matching.erase(std::unique(matching.begin(), matching.end()), matching.end());
    used_.insert(matching.begin(), matching.end());
    return matching.empty() ? base_ : under(matching);
  }

  /// Adds a phrase for each rule that has matched no name so far.
  void list_unused(std::vector<std::string>& skipped) const {
    for (std::size_t rule = 0; rule < rules_.size(); ++rule) {
      if (!used_.contains(rule))
        skipped.push_back(rules_[rule].origin + ": the rule matches no tensor");
    }
  }

 private:
  std::vector<std::string> all_globs() {
    std::vector<std::string> globs;
    for (std::size_t rule = 0; rule < rules_.size(); ++rule) {
      globs.insert(globs.end(), rules_[rule].match.begin(), rules_[rule].match.end());
      rule_of_glob_.resize(globs.size(), rule);
    }
    return globs;
  }

  const Settings& under(const std::vector<std::size_t>& matching) {
    if (const auto known = combined_.find(matching); known != combined_.end()) return known->second;
    // The table points into the options of each role, so those are reset where they are.
    auto by_role = std::move(scratch_.readings.by_role);
    for (auto& [role, options] : by_role) options = base_.readings.own(role);
    scratch_ = base_;
    scratch_.readings.by_role = std::move(by_role);
    for (const std::size_t rule : matching) apply_rule(rules_[rule], table_);
    return combined_.emplace(matching, scratch_).first->second;
  }

  Settings base_;
  std::vector<Rule> rules_;
  std::vector<std::size_t> rule_of_glob_;
  GlobIndex globs_;
  std::set<std::size_t> used_;
  /// Rules are applied to these through the one table, which is costly to build.
  Settings scratch_;
  OptionTable table_;
  std::map<std::vector<std::size_t>, Settings> combined_;
};

}  // namespace tensoreval
