#include "lib/base/natural_order.h"

#include <algorithm>

namespace tensoreval {
namespace {

bool is_decimal_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

/// Removes a leading run of digits, and returns it without its leading zeros.
std::string_view take_number(std::string_view& text) {
  while (text.starts_with('0')) text.remove_prefix(1);
  const std::string_view digits(text.begin(),
                                std::find_if_not(text.begin(), text.end(), is_decimal_digit));
  text.remove_prefix(digits.size());
  return digits;
}

}  // namespace

bool natural_less(std::string_view left, std::string_view right) {
  // Names often share a long prefix: skip it, but back up to the start of any number it ends in.
  std::size_t same =
      std::mismatch(left.begin(), left.end(), right.begin(), right.end()).first - left.begin();
  while (same > 0 && is_decimal_digit(left[same - 1])) --same;
  std::string_view a = left.substr(same);
  std::string_view b = right.substr(same);
  while (!a.empty() && !b.empty()) {
    if (is_decimal_digit(a.front()) && is_decimal_digit(b.front())) {
      const std::string_view first = take_number(a);
      const std::string_view second = take_number(b);
      if (first.size() != second.size()) return first.size() < second.size();
      if (first != second) return first < second;
    } else if (a.front() != b.front()) {
      return a < b;
    } else {
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a.empty() && b.empty() ? left < right : a.empty();
}

}  // namespace tensoreval
