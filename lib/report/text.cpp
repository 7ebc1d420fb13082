#include "lib/report/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "lib/base/parse.h"

namespace tensoreval {
namespace {

struct CodeRange {
  char32_t first;
  char32_t last;
};

constexpr auto kHiddenCodes = std::to_array<CodeRange>({{0x0, 0x1f},
                                                        {0x7f, 0x9f},
                                                        {0x61c, 0x61c},
                                                        {0x200b, 0x200b},
                                                        {0x200e, 0x200f},
                                                        {0x2028, 0x202e},
                                                        {0x2060, 0x206f},
                                                        {0xfeff, 0xfeff},
                                                        {0xfff9, 0xfffb},
                                                        {0xfffe, 0xffff},
                                                        {0xe0000, 0xe007f}});

// wcwidth() depends on the locale, which CI jobs often lack. These tables hold the main Unicode
// blocks of combining marks and East Asian Wide characters.
constexpr auto kCombiningCodes = std::to_array<CodeRange>({{0x300, 0x36f},
                                                           {0x483, 0x489},
                                                           {0x591, 0x5bd},
                                                           {0x64b, 0x65f},
                                                           {0x1160, 0x11ff},
                                                           {0x1ab0, 0x1aff},
                                                           {0x1dc0, 0x1dff},
                                                           {0x200c, 0x200d},
                                                           {0x20d0, 0x20ff},
                                                           {0x3099, 0x309a},
                                                           {0xfe00, 0xfe0f},
                                                           {0xfe20, 0xfe2f}});
constexpr auto kWideCodes = std::to_array<CodeRange>({{0x1100, 0x115f},
                                                      {0x2705, 0x2705},
                                                      {0x274c, 0x274c},
                                                      {0x2e80, 0xa4cf},
                                                      {0xac00, 0xd7a3},
                                                      {0xf900, 0xfaff},
                                                      {0xfe30, 0xfe6f},
                                                      {0xff01, 0xff60},
                                                      {0xffe0, 0xffe6},
                                                      {0x1f300, 0x1f64f},
                                                      {0x1f680, 0x1faff},
                                                      {0x20000, 0x3fffd}});

bool is_among(char32_t code, std::span<const CodeRange> ranges) {
  return std::any_of(ranges.begin(), ranges.end(),
                     [&](CodeRange range) { return range.first <= code && code <= range.last; });
}

bool is_plain_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](char c) { return c >= ' ' && c <= '~'; });
}

int columns_of(char32_t code) {
  if (is_among(code, kCombiningCodes)) return 0;
  return is_among(code, kWideCodes) ? 2 : 1;
}

std::string spelled_out(Character character) {
  const auto code = static_cast<unsigned>(character.code);
  if (code == '\n') return "\\n";
  if (code == '\r') return "\\r";
  if (code == '\t') return "\\t";
  if (character.broken || code < 0x80) return fmt::format("\\x{:02x}", code);
  return code <= 0xffff ? fmt::format("\\u{:04x}", code) : fmt::format("\\U{:08x}", code);
}

/// The length in bytes of the longest prefix that fits in `width` columns.
std::size_t bytes_within(std::string_view text, int width) {
  std::size_t bytes = 0;
  while (bytes < text.size()) {
    const Character character = first_character(text.substr(bytes));
    width -= columns_of(character.code);
    if (width < 0) break;
    bytes += character.size;
  }
  return bytes;
}

std::string shell_word(const std::string& argument) {
  constexpr std::string_view kSafe =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=,.:/@%";
  if (!argument.empty() && argument.find_first_not_of(kSafe) == std::string::npos) return argument;
  return '\'' + replaced(printable(argument), {{'\'', R"('\'')"}}) + '\'';
}

}  // namespace

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1, false};
  const Character broken = {lead, 1, true};
  const std::size_t size = lead >= 0xf0 ? 4 : (lead >= 0xe0 ? 3 : 2);
  if (lead < 0xc2 || lead > 0xf4 || text.size() < size) return broken;
  char32_t code = lead & (0x7fU >> size);
  for (const char byte : text.substr(1, size - 1)) {
    if ((byte & 0xc0) != 0x80) return broken;
    code = code << 6 | (byte & 0x3f);
  }
  constexpr std::array<char32_t, 5> kSmallest = {0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  if (code < kSmallest[size] || code > 0x10ffff || is_surrogate) return broken;
  return {code, size, false};
}

bool is_hidden(char32_t code) {
  return is_among(code, kHiddenCodes);
}

std::string printable(std::string_view text) {
  if (is_plain_ascii(text)) return std::string(text);
  std::string shown;
  while (!text.empty()) {
    const Character character = first_character(text);
    if (character.broken || is_hidden(character.code)) {
      shown += spelled_out(character);
    } else {
      shown += text.substr(0, character.size);
    }
    text.remove_prefix(character.size);
  }
  return shown;
}

std::string without_ci_commands(std::string_view line) {
  std::string safe(line);
  for (const std::string_view command : {"##[", "##vso[", "##teamcity["}) {
    for (auto at = safe.find(command); at != std::string::npos; at = safe.find(command, at)) {
      safe.replace(at + 1, 1, "\\x23");
    }
  }
  const std::size_t first = safe.find_first_not_of(' ');
  if (first != std::string::npos && safe.compare(first, 2, "::") == 0)
    safe.replace(first, 1, "\\x3a");
  return safe;
}

int display_width(std::string_view text) {
  if (is_plain_ascii(text)) return static_cast<int>(text.size());
  int width = 0;
  while (!text.empty()) {
    const Character character = first_character(text);
    width += columns_of(character.code);
    text.remove_prefix(character.size);
  }
  return width;
}

std::string shortened(std::string_view text, int width) {
  constexpr std::string_view kGap = "...";
  const int whole = display_width(text);
  if (whole <= width) return std::string(text);
  const int kept = std::max(2, width - static_cast<int>(kGap.size()));
  const int head = kept * 2 / 5;
  std::string_view tail = text.substr(bytes_within(text, whole - (kept - head)));
  // A wide character may straddle the cut.
  if (display_width(tail) > kept - head) tail.remove_prefix(first_character(tail).size);
  return fmt::format("{}{}{}", text.substr(0, bytes_within(text, head)), kGap, tail);
}

std::vector<std::string> wrapped(std::string_view text, int width) {
  std::vector<std::string> lines;
  int used = 0;
  const std::vector<std::string_view> words = split(text, ' ');
  for (std::size_t i = 0; i < words.size(); ++i) {
    const int needed = display_width(words[i]);
    const bool has_value = words[i].starts_with("--") && i + 1 < words.size();
    const int together = has_value ? needed + 1 + display_width(words[i + 1]) : needed;
    if (lines.empty() || used + 1 + (together <= width ? together : needed) > width) {
      lines.emplace_back(words[i]);
      used = needed;
    } else {
      lines.back().append(" ").append(words[i]);
      used += 1 + needed;
    }
  }
  return lines;
}

std::string replaced(std::string_view text,
                     std::initializer_list<std::pair<char, std::string_view>> replacements) {
  std::string result;
  result.reserve(text.size());
  for (const char c : text) {
    const auto* match = std::find_if(replacements.begin(), replacements.end(),
                                     [c](const auto& entry) { return entry.first == c; });
    match == replacements.end() ? result += c : result += match->second;
  }
  return result;
}

std::string xml_escaped(std::string_view text) {
  return replaced(text, {{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}});
}

std::string shell_words(const std::vector<std::string>& arguments) {
  std::vector<std::string> words(arguments.size());
  std::transform(arguments.begin(), arguments.end(), words.begin(), shell_word);
  return join(words, " ");
}

}  // namespace tensoreval
