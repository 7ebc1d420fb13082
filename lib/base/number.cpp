#include "lib/base/number.h"

#include <fmt/core.h>

#include <cmath>

namespace tensoreval {

std::string Number::text() const {
  if (is_integer()) return fmt::format("{}", integer());
  return std::isnan(real()) ? "nan" : fmt::format("{}", real());
}

std::partial_ordering operator<=>(const Number& left, const Number& right) {
  if (left.is_integer() && right.is_integer()) return left.integer() <=> right.integer();
  const std::partial_ordering rounded = left.real() <=> right.real();
  if (!std::is_eq(rounded) || left.is_integer() == right.is_integer()) return rounded;
  // The real equals a rounded integer, so it is whole and the tie can be settled exactly.
  const auto whole = [](const Number& number) {
    return number.is_integer() ? number.integer() : static_cast<Int128>(number.real());
  };
  return whole(left) <=> whole(right);
}

}  // namespace tensoreval
