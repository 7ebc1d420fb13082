#include "lib/inputs/rules.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/base/limits.h"
#include "lib/base/nearest.h"
#include "lib/base/parse.h"
#include "lib/inputs/toml.h"

namespace tensoreval {
namespace {

/// A value as it would be typed after its option.
std::string toml_value_text(const toml::node& node, const std::string& place) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* real = node.as_floating_point()) return Number(real->get()).text();
  const toml::array* const list = node.as_array();
  if (list == nullptr) fail("{}: a value must be text, a number, true, false or a list", place);
  std::vector<std::string> parts;
  for (const toml::node& item : *list) parts.push_back(toml_value_text(item, place));
  return join(parts, ",");
}

/// The uses of an option: one per key of a table, or per item of a list that is not of numbers.
std::vector<std::string> toml_uses(const toml::node& node, const std::string& place) {
  std::vector<std::string> uses;
  const toml::array* const list = node.as_array();
  if (const toml::table* table = node.as_table()) {
    for (const auto& [key, value] : *table) {
      uses.push_back(fmt::format("{}={}", key.str(), toml_value_text(value, place)));
    }
  } else if (list != nullptr && !list->empty() && !list->front().is_number()) {
    for (const toml::node& item : *list) uses.push_back(toml_value_text(item, place));
  } else {
    uses.push_back(toml_value_text(node, place));
  }
  return uses;
}

Rule rule_from(const toml::table& table, const std::string& path) {
  Rule rule;
  rule.origin = fmt::format("{}, line {}", path, table.source().begin.line);
  std::vector<std::pair<std::string, const toml::node*>> entries;
  for (const auto& [key, value] : table) entries.emplace_back(key.str(), &value);
  std::stable_sort(entries.begin(), entries.end(), [](const auto& left, const auto& right) {
    return left.second->source().begin < right.second->source().begin;
  });
  for (auto& [name, value] : entries) {
    std::replace(name.begin(), name.end(), '_', '-');
    for (std::string& use : toml_uses(*value, rule.origin)) {
      if (name == "match") {
        rule.match.push_back(std::move(use));
      } else {
        rule.options.emplace_back(name, std::move(use));
      }
    }
  }
  return rule;
}

/// toml++ bounds the nesting of values, but follows the dots of a key by recursion.
void check_key_depth(std::string_view text, const std::string& path) {
  constexpr std::int64_t kDotsOnALine = 16 * limits::kNesting;
  for (const std::string_view line : split(text, '\n')) {
    if (std::count(line.begin(), line.end(), '.') > kDotsOnALine) {
      fail("{}: a line has more than {} dots; break it up", path, kDotsOnALine);
    }
  }
}

}  // namespace

void take_renames(std::vector<Rule>& rules, SetOptions& selection) {
  const auto is_rename = [](const Option& option) { return option.name.ends_with("rename"); };
  SetOptions own;
  OptionTable table;
  std::erase_if(rules, [&](const Rule& rule) {
    if (std::none_of(rule.options.begin(), rule.options.end(), is_rename)) return false;
    if (!rule.match.empty() || !std::all_of(rule.options.begin(), rule.options.end(), is_rename))
      fail("{}: a rename holds for all tensors; put it above the first [[rule]]", rule.origin);
    if (table.options().empty()) declare_set_options(table, own, true);
    table.apply(rule.options);
    return true;
  });
  selection.renames.insert(selection.renames.begin(), own.renames.begin(), own.renames.end());
  selection.golden_renames.insert(selection.golden_renames.begin(), own.golden_renames.begin(),
                                  own.golden_renames.end());
}

bool gives_scales(const std::vector<Rule>& rules) {
  return std::any_of(rules.begin(), rules.end(), [](const Rule& rule) {
    return std::any_of(rule.options.begin(), rule.options.end(), [](const Option& option) {
      return option.name.ends_with("scale") || option.name.ends_with("zero-point");
    });
  });
}

void apply_rule(const Rule& rule, const OptionTable& table) {
  const std::string& place = rule.origin;
  if (rule.match.empty()) fail("{}: the rule needs a pattern, as in match = \"conv*\"", place);
  for (const auto& [name, value] : rule.options) {
    const OptionSpec* const option = table.find(name);
    if (option == nullptr) {
      const std::optional<std::string> nearest = nearest_name(name, table.names());
      fail("{}: '{}' is not an option that a rule can hold{}", place, name,
           nearest ? fmt::format("; did you mean {}?", *nearest) : "");
    }
    if (name.ends_with("format") || name.ends_with("header") || name.ends_with("column") ||
        name.ends_with("dequantize") || name == "size" || name.ends_with("-size")) {
      fail("{}: '{}' is needed before any tensor has a name; give --{}", place, name, name);
    }
    if (option->clear) option->clear();
  }
  try {
    table.apply(rule.options);
  } catch (const Error& error) {
    fail("{}: {}", place, error.what());
  }
}

std::vector<Rule> parse_rules(std::string_view toml, const std::string& path) {
  check_key_depth(toml, path);
  toml::table file;
  try {
    file = toml::parse(toml);
  } catch (const toml::parse_error& error) {
    fail("{}, line {}: this is not TOML: {}", path, error.source().begin.line, error.description());
  }
  std::vector<Rule> rules;
  for (const auto& [key, value] : file) {
    if (key.str().ends_with("rename")) {
      rules.push_back(rule_from(toml::table{{key, value}}, path));
      rules.back().origin = fmt::format("{}, line {}", path, value.source().begin.line);
      continue;
    }
    if (key.str() != "rule" || !value.is_array_of_tables()) {
      fail("{}, line {}: '{}' must stand under a [[rule]] heading", path, value.source().begin.line,
           key.str());
    }
    for (const toml::node& table : *value.as_array()) {
      rules.push_back(rule_from(*table.as_table(), path));
    }
  }
  return rules;
}

}  // namespace tensoreval
