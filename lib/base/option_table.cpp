#include "lib/base/option_table.h"

#include <algorithm>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/base/nearest.h"
#include "lib/base/parse.h"

namespace tensoreval {

OptionSpec& OptionTable::action(std::string name, std::string value_name, std::string help,
                                std::function<void(std::string_view)> apply) {
  options_.push_back(
      {std::move(name), std::move(value_name), std::move(help), std::move(apply), group_});
  return options_.back();
}

OptionSpec& OptionTable::positional(std::string name, std::string help, std::string& target) {
  OptionSpec& option = action(std::move(name), "FILE", std::move(help),
                              [&target](std::string_view text) { target = text; });
  option.is_positional = true;
  option.is_required = true;
  return option;
}

OptionSpec& OptionTable::flag(const std::string& name, const std::string& help, bool& target) {
  return value(name, "", help, target,
               [](std::string_view text) { return parse_either(text, "true", "false"); });
}

OptionSpec& OptionTable::text(const std::string& name, const std::string& value_name,
                              const std::string& help, std::optional<std::string>& target) {
  return value(name, value_name, help, target,
               [](std::string_view text) { return std::string(text); });
}

OptionSpec& OptionTable::list(std::string name, std::string value_name, std::string help,
                              std::vector<std::string>& target) {
  return action(std::move(name), std::move(value_name), std::move(help),
                [&target](std::string_view text) { target.emplace_back(text); });
}

void OptionTable::rare(std::function<void()> declare) {
  if (!defers_rare_) return declare();
  deferred_.push_back(std::move(declare));
}

void OptionTable::complete_for(const Options& arguments) {
  const auto is_known = [this](const Option& option) { return find(option.name) != nullptr; };
  // A deferred declaration may defer more.
  while (!deferred_.empty() && !std::all_of(arguments.begin(), arguments.end(), is_known)) {
    for (const auto& declare : std::exchange(deferred_, {})) declare();
  }
}

const OptionSpec* OptionTable::find(std::string_view name) const {
  const auto found = std::find_if(options_.begin(), options_.end(),
                                  [&](const OptionSpec& option) { return option.name == name; });
  return found == options_.end() ? nullptr : &*found;
}

std::vector<std::string> OptionTable::names() const {
  std::vector<std::string> all;
  for (const OptionSpec& option : options_) {
    if (!option.is_positional) all.push_back(option.name);
  }
  return all;
}

void OptionTable::apply(const Options& arguments) const {
  for (const auto& [name, value] : arguments) {
    const OptionSpec* const option = find(name);
    if (option == nullptr) {
      const std::optional<std::string> nearest = nearest_name(name, names());
      fail("--{} is not an option of this command{}", name,
           nearest ? fmt::format("; did you mean --{}?", *nearest) : "");
    }
    try {
      option->apply(value);
    } catch (const Error& error) {
      fail("{}{}: {}",
           option->is_positional ? ""
           : name.size() == 1    ? "-"
                                 : "--",
           name, error.what());
    }
  }
}

std::vector<std::string> as_words(const Options& options) {
  std::vector<std::string> words;
  for (const auto& [name, value] : options) {
    words.push_back("--" + name);
    if (value != "true") words.push_back(value);
  }
  return words;
}

double parse_positive(std::string_view text) {
  const double value = parse_real(text);
  if (!(value > 0) || std::isinf(value)) fail("'{}' is not a finite number above 0", text);
  return value;
}

double parse_non_negative(std::string_view text) {
  const double value = parse_real(text);
  if (!(value >= 0) || std::isinf(value)) fail("'{}' is not a finite number of 0 or more", text);
  return value;
}

std::int64_t parse_count(std::string_view text) {
  const std::int64_t value = parse_integer(text);
  if (value < 0) fail("'{}' is not a whole number of 0 or more", text);
  return value;
}

bool parse_either(std::string_view text, std::string_view yes, std::string_view no) {
  const std::string word = lower_case(trim(text));
  if (word != yes && word != no) fail("'{}' is neither {} nor {}", text, yes, no);
  return word == yes;
}

}  // namespace tensoreval
