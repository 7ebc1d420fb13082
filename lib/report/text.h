// Users' text, measured and made safe to show.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tensoreval {

/// Where prose and help wrap, and the width of a report that does not go to a terminal.
inline constexpr int kLineColumns = 80;

struct Character {
  char32_t code = 0;     ///< The byte itself when it is broken.
  std::size_t size = 1;  ///< In bytes.
  bool broken = false;   ///< Not UTF-8.
};

/// The first character of a text that is not empty.
Character first_character(std::string_view text);

/// Whether the character is invisible or affects the display: controls, line breaks, bidi marks.
bool is_hidden(char32_t code);

/// The text with control characters and broken UTF-8 spelled out, safe to send to a terminal.
std::string printable(std::string_view text);

/// Escapes what the log of a CI job would obey: a leading `::`, `##[`, `##vso[` and `##teamcity[`.
std::string without_ci_commands(std::string_view line);

/// The columns that printable text takes in a terminal.
int display_width(std::string_view text);

/// Printable text cut to `width` columns in the middle, since names differ most at their ends.
std::string shortened(std::string_view text, int width);

/// Printable text broken at spaces into lines of `width` columns. A longer word stays whole, and an
/// option stays on one line with the word after it.
std::vector<std::string> wrapped(std::string_view text, int width);

/// The text with each of these bytes replaced.
std::string replaced(std::string_view text,
                     std::initializer_list<std::pair<char, std::string_view>> replacements);

/// Printable text as it stands in XML or HTML, in an element or in double quotes.
std::string xml_escaped(std::string_view text);

/// The arguments as one printable line that a POSIX shell reads back as the same arguments.
std::string shell_words(const std::vector<std::string>& arguments);

}  // namespace tensoreval
