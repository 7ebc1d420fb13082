#include "lib/io/text/hex_words.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "lib/base/fail.h"
#include "lib/base/parse.h"
#include "lib/io/files/spool.h"
#include "lib/io/text/lists.h"

namespace tensoreval {
namespace {

/// The value of a word, and the number of its digits.
std::pair<std::uint64_t, std::size_t> hex_value(const Tokens& tokens, std::string_view word) {
  std::string digits(word.substr(word.starts_with("0x") || word.starts_with("0X") ? 2 : 0));
  std::erase(digits, '_');
  std::uint64_t value = 0;
  const char* const end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value, 16);
  if (error != std::errc() || stop != end || digits.size() > 16) {
    tokens.refuse(fmt::format("'{:.40}' is not a hexadecimal word of up to 64 bits", word));
  }
  return {value, digits.size()};
}

}  // namespace

bool is_hex_text(std::string_view head) {
  const std::string text = text_of_head(head);
  const auto holds_decimals = [](std::string_view line) {
    return line.find_first_not_of("0123456789+-.eE, \t") == std::string_view::npos &&
           line.find_first_of("-.") != std::string_view::npos &&
           line.find_first_of("0123456789") != std::string_view::npos;
  };
  const std::vector<std::string_view> lines = split(text, '\n');
  return !text.empty() && std::none_of(lines.begin(), lines.end(), holds_decimals);
}

Contents read_hex_words(const InputFile& file, const FormatOptions& /*options*/) {
  Tokens tokens(file);
  if (tokens.current() == ":") {
    fail("{}: is Intel HEX, which is not read; objcopy -O binary makes it raw", file.path);
  }
  Spool spool;
  std::int64_t count = 0;
  std::size_t most_digits = 1;
  std::optional<std::uint64_t> first_address;
  for (; !tokens.current().empty(); tokens.advance()) {
    const std::string_view word = tokens.current();
    if (word == ",") continue;
    if (word.starts_with('@')) {
      const std::uint64_t start = hex_value(tokens, word.substr(1)).first - count;
      if (start != first_address.value_or(count == 0 ? start : 0)) {
        tokens.refuse(fmt::format("the address {:.40} does not follow the words before it", word));
      }
      first_address = start;
      continue;
    }
    const auto [value, digits] = hex_value(tokens, word);
    spool.append(std::as_bytes(std::span(&value, 1)));
    most_digits = std::max(most_digits, digits);
    ++count;
  }
  if (count == 0) fail("{}: holds no words", file.path);
  Contents contents =
      lone_tensor(dense_tensor(spool.finish(), DType::u64, {count}), Described::as_words);
  tokens.report_skipped(contents.skipped);
  if (first_address) {
    contents.tensors[0].signal =
        std::make_shared<Signal>(Signal{fmt::format("words from address {:x}", *first_address)});
  }
  constexpr std::array kByWidth = {DType::u8, DType::u16, DType::u32, DType::u64};
  declare_dtype(contents.tensors[0], kByWidth.at(std::bit_width((most_digits - 1) / 2)));
  return contents;
}

}  // namespace tensoreval
