#include "apps/tensoreval/cli/help.h"

#include <fmt/core.h>

#include <algorithm>

#include "lib/base/parse.h"
#include "lib/report/text.h"
#include "lib/result/metric_info.h"

namespace tensoreval {
namespace {

/// Wrapped, with each line after `start`.
std::string help_lines(std::string_view text, std::string_view start = "") {
  std::string lines;
  for (const std::string& line : wrapped(text, kLineColumns - display_width(start)))
    lines += fmt::format("{}{}\n", start, line);
  return lines;
}

/// A comment or a command, wrapped so that a shell reads it as before. No example has a space
/// inside quotes.
std::string example_lines(std::string_view example) {
  constexpr std::string_view kContinuation = " \\\n      ";
  if (example.starts_with("# ")) return help_lines(example.substr(2), "  # ");
  if (display_width(example) + 2 <= kLineColumns) return fmt::format("  {}\n", example);
  return fmt::format("  {}\n", join(wrapped(example, kLineColumns - 8), kContinuation));
}

/// A term and its description, wrapped beside it.
std::string help_entry(std::string_view term, std::string_view description, int indent) {
  std::string text = fmt::format("  {:<{}}", term, indent - 2);
  if (std::ssize(term) > indent - 4) text = fmt::format("  {}\n{:{}}", term, "", indent);
  return text + join(wrapped(description, kLineColumns - indent), "\n" + std::string(indent, ' ')) +
         "\n";
}

std::string one_operand_remark(const OptionTable& table, const std::string& heading) {
  std::vector<std::string> forms;
  for (const OptionSpec& option : table.options()) {
    if (option.is_hidden && option.group == heading && option.name.ends_with("-dtype")) {
      forms.push_back("--" + option.name);
    }
  }
  if (forms.empty()) return {};
  return fmt::format("For one operand alone: {}, and so on.", join(forms, ", "));
}

}  // namespace

std::string usage_of(const CommandInfo& info, const OptionTable& table) {
  std::string usage(info.name);
  for (const OptionSpec& option : table.options()) {
    if (option.is_positional) usage += " " + spelling_of(option);
  }
  return usage;
}

std::string spelling_of(const OptionSpec& option) {
  if (option.is_positional) return option.name + (option.is_variadic ? "..." : "");
  std::string text = option.letter == '\0' ? "" : fmt::format("-{}, ", option.letter);
  text += "--" + option.name;
  return option.value_name.empty() ? text : text + " " + option.value_name;
}

std::vector<OptionGroup> option_groups(const OptionTable& table) {
  std::vector<OptionGroup> groups;
  for (const OptionSpec& option : table.options()) {
    if (option.is_hidden) continue;
    const std::string heading = option.is_positional ? "Operands" : option.group;
    auto group = std::find_if(groups.begin(), groups.end(),
                              [&](const OptionGroup& known) { return known.heading == heading; });
    if (group == groups.end()) {
      group = groups.insert(groups.end(), {heading, {}, one_operand_remark(table, heading)});
    }
    group->options.push_back(&option);
  }
  return groups;
}

std::string overview_help() {
  std::string text = help_lines(kTagline) + "\nUsage: tensoreval COMMAND [OPTIONS]\n\n";
  for (const CommandInfo& info : commands()) {
    text += help_entry(usage_of(info, DeclaredCommand(info).table), info.summary, 27);
  }
  return text + fmt::format(
                    "\nExamples:\n"
                    "  tensoreval diff golden.npy out.bin\n"
                    "  tensoreval accuracy logits.npy labels.txt --min accuracy=76\n"
                    "  tensoreval psnr originals/ decoded/ --threshold 30 --ssim\n\n"
                    "More: tensoreval COMMAND --help, tensoreval help metrics, tensoreval "
                    "--version\n{}\n",
                    kExitCodes);
}

std::string command_help(const CommandInfo& info) {
  const DeclaredCommand declared(info);
  std::string text = fmt::format("{}\nUsage: tensoreval {} [OPTIONS]\n", help_lines(info.summary),
                                 usage_of(info, declared.table));
  for (const OptionGroup& group : option_groups(declared.table)) {
    text += fmt::format("\n{}\n", group.heading);
    for (const OptionSpec* option : group.options) {
      text += help_entry(spelling_of(*option), option->help, 26);
    }
    if (!group.remark.empty()) text += help_lines(group.remark, "  ");
  }
  text += "\nExamples\n";
  for (const std::string_view line : split(trim(info.examples), '\n')) text += example_lines(line);
  return text + fmt::format("\n{}\n", kExitCodes);
}

std::string metrics_help() {
  std::string text =
      help_lines(
          "Metrics, by their names in reports and gates; a command lists those that it can gate:") +
      '\n';
  for (const MetricInfo& info : all_metrics()) text += help_entry(info.name, info.description, 24);
  return text;
}

}  // namespace tensoreval
