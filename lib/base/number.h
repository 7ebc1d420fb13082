#pragma once

#include <bit>
#include <compare>
#include <concepts>
#include <cstdint>
#include <limits>
#include <string>

#include "lib/base/portable.h"

namespace tensoreval {

/// A real number, or an integer that stays exact beyond 2^53.
class Number {
 public:
  Number() = default;
  // NOLINTBEGIN(google-explicit-constructor): a Number stands in for any arithmetic value.
  Number(double real) : low_(std::bit_cast<std::uint64_t>(real)), high_(kReal) {}
  Number(Int128 integer)
      : low_(static_cast<std::uint64_t>(integer)),
        high_(static_cast<std::int64_t>(integer >> 64)) {}
  template <std::integral Integer>
  Number(Integer integer) : Number(static_cast<Int128>(integer)) {}
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] bool is_integer() const { return high_ != kReal; }
  /// Only for an integer.
  [[nodiscard]] Int128 integer() const { return (static_cast<Int128>(high_) << 64) | low_; }
  [[nodiscard]] double real() const {
    return is_integer() ? static_cast<double>(integer()) : std::bit_cast<double>(low_);
  }

  /// All digits of an integer, the shortest text that reads back as the real, or nan, inf, -inf.
  [[nodiscard]] std::string text() const;

  /// Exact, also between an integer and a real. NaN is unordered.
  friend std::partial_ordering operator<=>(const Number& left, const Number& right);
  friend bool operator==(const Number& left, const Number& right) {
    return std::is_eq(left <=> right);
  }

  template <class Archive>
  void fields(Archive& archive) {
    archive(low_, high_);
  }

 private:
  static constexpr std::int64_t kReal = std::numeric_limits<std::int64_t>::min();
  std::uint64_t low_ = 0;
  std::int64_t high_ = 0;
};

}  // namespace tensoreval
