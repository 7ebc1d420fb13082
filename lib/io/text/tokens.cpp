#include "lib/io/text/tokens.h"

#include <algorithm>
#include <array>

#include "lib/base/fail.h"
#include "lib/base/parse.h"

namespace tensoreval {
namespace {

bool ends_token(char letter) {
  switch (letter) {
    case '[':
    case ']':
    case '{':
    case '}':
    case '(':
    case ')':
    case ',':
    case ';':
    case ':':
    case '=':
    case '\\':
    case '/': return true;
    default: return static_cast<unsigned char>(letter) <= ' ';
  }
}

std::size_t token_length(std::string_view text) {
  if (text[0] != '"' && text[0] != '\'') {
    return ends_token(text[0]) ? 1
                               : std::find_if(text.begin(), text.end(), ends_token) - text.begin();
  }
  std::size_t at = 1;
  while (at < text.size() && text[at] != text[0]) at += text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

}  // namespace

bool Tokens::next_piece() {
  const std::optional<TextLine> line = lines_.next();
  if (!line) return false;
  line_ = *line;
  if (!line_.is_partial) return true;
  const std::size_t last = line_.text.find_last_of(", \t");
  if (last == std::string_view::npos) refuse("it is too long to be a number");
  lines_.put_back(line_.text.size() - last - 1);
  line_.text = line_.text.substr(0, last + 1);
  return true;
}

void Tokens::pass_directive() {
  const std::string_view text = trim(line_.text.substr(1));
  const std::string_view word =
      text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
  if (word == "define") return pass_macro(trim(text.substr(word.size())));
  constexpr std::array<std::string_view, 8> kChoosing = {"if",   "ifdef",   "ifndef",   "else",
                                                         "elif", "elifdef", "elifndef", "include"};
  if (std::find(kChoosing.begin(), kChoosing.end(), word) != kChoosing.end()) {
    follows_directive_ = true;
  } else if (word != "endif" && word != "pragma" && word != "undef") {
    return skip_comment();
  }
  skip_directive();
}

void Tokens::pass_macro(std::string_view macro) {
  std::string_view body =
      trim(macro.substr(std::min(macro.find_first_of(" \t({\\"), macro.size())));
  if (body == "\\") body = trim(lines_.upcoming());
  if (body.starts_with('{')) {
    line_.text = {macro.data(), line_.text.data() + line_.text.size()};
    return;
  }
  if (!body.empty()) macros_.add(line_.number);
  skip_directive();
}

void Tokens::skip_directive() {
  while ((line_.is_partial || line_.text.ends_with('\\')) && next_piece()) continue;
  line_.text = {};
}

/// Unlike a directive it ends with its line, even after a path such as C:\run\.
void Tokens::skip_comment() {
  comments_.add(line_.number);
  while (line_.is_partial && next_piece()) continue;
  line_.text = {};
}

void Tokens::skip_block_comment() {
  const std::int64_t first_line = line_.number;
  comments_.add(first_line);
  line_.text.remove_prefix(2);
  while (line_.text.find("*/") == std::string_view::npos) {
    if (!next_piece()) {
      open_comment_ = first_line;
      line_.text = {};
      return;
    }
  }
  line_.text.remove_prefix(line_.text.find("*/") + 2);
}

void Tokens::advance() {
  current_ = {};
  follows_directive_ = false;
  std::string_view& text = line_.text;
  while (!text.empty() || next_piece()) {
    if (text.empty()) continue;
    if (static_cast<unsigned char>(text[0]) <= ' ' || text[0] == '\\') {
      text.remove_prefix(1);
    } else if (text[0] == '#') {
      pass_directive();
    } else if (text.starts_with("//")) {
      skip_comment();
    } else if (text.starts_with("/*")) {
      skip_block_comment();
    } else {
      current_ = text.substr(0, token_length(text));
      text.remove_prefix(current_.size());
      return;
    }
  }
}

bool Tokens::take(std::string_view token) {
  if (current_ != token) return false;
  advance();
  return true;
}

void Tokens::report_skipped(std::vector<std::string>& skipped) const {
  if (open_comment_ > 0)
    fail("{}: line {}: /* opens a comment that is never closed", path_, open_comment_);
  comments_.report(path_, skipped);
  macros_.report(path_, skipped);
}

void Tokens::refuse(std::string_view cause) const {
  fail("{}: line {}: {}", path_, line_.number, cause);
}

}  // namespace tensoreval
