// Options by name. One declaration serves the command line, rules files, help, the manual page and
// shell completion.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tensoreval/options.h"

namespace tensoreval {

struct OptionSpec {
  /// Without dashes. In capitals for a positional argument, as in "GOLDEN".
  std::string name;
  /// What help calls the value ("FILE", "yes|no"); empty for a flag.
  std::string value_name;
  std::string help;
  /// Called for each use, in order, so the last use wins unless this collects them. A flag gets
  /// "true", or "false" from a rule. It throws Error about the value; the caller names the option.
  std::function<void(std::string_view)> apply;
  std::string group;
  char letter = '\0';
  bool is_positional = false;
  bool is_required = false;
  /// For a positional: takes all that remain.
  bool is_variadic = false;
  /// Not listed in help.
  bool is_hidden = false;
  /// Called before a rules file sets this option, to reset the earlier settings that it overrides.
  std::function<void()> clear = nullptr;
};

/// Targets and whatever `apply` refers to must outlive the table. A returned OptionSpec reference
/// is valid until the next option is added.
class OptionTable {
 public:
  /// Sets the help heading for the options added after this call.
  void group(std::string heading) { group_ = std::move(heading); }

  OptionSpec& positional(std::string name, std::string help, std::string& target);
  OptionSpec& flag(const std::string& name, const std::string& help, bool& target);
  OptionSpec& action(std::string name, std::string value_name, std::string help,
                     std::function<void(std::string_view)> apply);

  /// target = parse(value)
  template <class Target, class Parse>
  OptionSpec& value(const std::string& name, const std::string& value_name, const std::string& help,
                    Target& target, Parse parse) {
    return action(name, value_name, help,
                  [&target, parse](std::string_view text) { target = parse(text); });
  }
  OptionSpec& text(const std::string& name, const std::string& value_name, const std::string& help,
                   std::optional<std::string>& target);
  /// A repeatable option: each use appends its value to `target`.
  OptionSpec& list(std::string name, std::string value_name, std::string help,
                   std::vector<std::string>& target);

  /// Calls `declare`, which adds many options that few runs use, unless defer_rare() came first.
  void rare(std::function<void()> declare);
  /// For a table that serves one short run, where declaring every option would take most of it.
  void defer_rare() { defers_rare_ = true; }
  /// Adds the deferred options, if the table lacks one of these.
  void complete_for(const Options& arguments);

  [[nodiscard]] const std::vector<OptionSpec>& options() const { return options_; }
  [[nodiscard]] const OptionSpec* find(std::string_view name) const;
  /// The option must exist.
  OptionSpec& at(std::string_view name) { return options_.at(find(name) - options_.data()); }
  [[nodiscard]] std::vector<std::string> names() const;

  /// Throws an Error that names the option, for a bad value or a name that the table lacks.
  void apply(const Options& arguments) const;

 private:
  std::vector<OptionSpec> options_;
  std::string group_ = "Options";
  bool defers_rare_ = false;
  std::vector<std::function<void()>> deferred_;
};

/// The options as command-line arguments, such as {"--atol", "1"}.
std::vector<std::string> as_words(const Options& options);

/// Parsers for value(), each of which throws Error.
double parse_positive(std::string_view text);      ///< Finite.
double parse_non_negative(std::string_view text);  ///< Finite.
std::int64_t parse_count(std::string_view text);   ///< 0 or more.
/// True for `yes`, false for `no`, the two words of an option such as --ties first|last.
bool parse_either(std::string_view text, std::string_view yes, std::string_view no);

}  // namespace tensoreval
