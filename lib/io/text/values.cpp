#include "lib/io/text/values.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include "lib/base/parse.h"
#include "lib/io/files/spool.h"

namespace tensoreval {
namespace {

constexpr std::int64_t kPendingValues = std::int64_t{1} << 15;
constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63U;

/// The result for a number that from_chars() reports as out of range: infinity or zero.
double beyond_range(std::string_view digits) {
  const std::size_t e = std::min(digits.find_first_of("eE"), digits.size());
  const double exponent = e < digits.size() ? to_real(digits.substr(e + 1)).value_or(0) : 0;
  const auto point = static_cast<double>(std::min(digits.find('.'), e));
  const auto first_digit = static_cast<double>(digits.find_first_of("123456789"));
  return exponent + point - first_digit > 0 ? std::numeric_limits<double>::infinity() : 0;
}

}  // namespace

std::size_t TextValues::add_leading(std::string_view text, char separator) {
  const char* const end = text.data() + text.size();
  const auto ends_cell = [&](const char* at) { return at == end || *at == separator; };
  const bool is_negative = text.starts_with('-');
  const char* const digits = text.data() + (is_negative || text.starts_with('+') ? 1 : 0);
  if (digits == end || *digits == '-') return 0;

  std::uint64_t magnitude = 0;
  const auto integer = std::from_chars(digits, end, magnitude);
  if (integer.ec == std::errc{} && ends_cell(integer.ptr)) {
    add_integer(magnitude, is_negative);
    return integer.ptr - text.data();
  }
  double value = 0;
  const auto real = std::from_chars(digits, end, value);
  if (real.ec == std::errc::invalid_argument || !ends_cell(real.ptr)) return 0;
  if (real.ec != std::errc{}) value = beyond_range({digits, real.ptr});
  if ((decimals_ != 0 || !has_long_real()) && std::isfinite(value))
    note_decimals({digits, real.ptr});
  add_real(std::copysign(value, is_negative ? -1.0 : 1.0));
  return real.ptr - text.data();
}

void TextValues::add_integer(std::uint64_t magnitude, bool is_negative) {
  ++integer_count_;
  const bool is_below_zero = is_negative && magnitude != 0;
  const bool needs_u64 = !is_negative && magnitude >= kSignBit;
  const bool fits =
      is_below_zero ? !needs_u64_ && magnitude <= kSignBit : !(needs_u64 && has_negative_);
  if (are_reals_ || !fits) {
    add_real(std::copysign(static_cast<double>(magnitude), is_negative ? -1.0 : 1.0));
    return;
  }
  if (is_negative && magnitude == 0) {
    negative_zeros_.resize(count_);
    negative_zeros_.push_back(true);
  }
  has_negative_ |= is_below_zero;
  needs_u64_ |= needs_u64;
  add_bits(is_negative ? 0 - magnitude : magnitude);
}

void TextValues::note_decimals(std::string_view number) {
  std::string_view digits = number;
  const auto last_mark = [&] {
    std::size_t at = digits.size() - 1;
    while (at > 0 && digits[at] >= '0' && digits[at] <= '9') --at;
    return at;
  };
  std::size_t point = last_mark();
  const bool has_exponent = point > 0 && digits[point] != '.';
  if (has_exponent) {
    digits = digits.substr(0, digits.find_first_of("eE"));
    point = last_mark();
  }
  const std::size_t decimals = digits[point] == '.' ? digits.size() - 1 - point : 0;
  const bool agrees = !decimals_ || (decimals_ == decimals && has_exponents_ == has_exponent);
  decimals_ = agrees ? decimals : 0;
  has_exponents_ = has_exponent;
  if (has_padding_zero_) return;
  has_padding_zero_ = decimals > 0 && digits.back() == '0';
  digits.remove_prefix(std::min(digits.find_first_not_of("0."), digits.size()));
  has_many_digits_ = has_many_digits_ || digits.size() > 7;
}

HalfDigit TextValues::half_digit() const {
  // Shortest forms such as 0.5, 1.0 and 0.25 agree in their decimals by chance, but never pad.
  const std::size_t decimals = decimals_.value_or(0);
  if (decimals < 2 || (!has_padding_zero_ && decimals < 4)) return {};
  const double half = 0.5 * std::pow(10.0, -static_cast<double>(decimals));
  return has_exponents_ ? HalfDigit{.relative = half} : HalfDigit{.absolute = half};
}

void TextValues::add_real(double value) {
  if (!are_reals_) convert_to_reals();
  add_bits(std::bit_cast<std::uint64_t>(value));
}

void TextValues::add_bits(std::uint64_t bits) {
  pending_.push_back(bits);
  ++count_;
  if (std::ssize(pending_) == kPendingValues) flush();
}

void TextValues::flush() {
  spool_->append(std::as_bytes(std::span(pending_)));
  pending_.clear();
}

void TextValues::convert_to_reals() {
  are_reals_ = true;
  flush();
  const std::shared_ptr<const Reader> integers = spool_->finish()->open();
  spool_ = std::make_unique<Spool>();
  for (std::int64_t done = 0; done < count_; done += kPendingValues) {
    pending_.resize(std::min(kPendingValues, count_ - done));
    integers->read(done * 8, std::as_writable_bytes(std::span(pending_)));
    std::int64_t index = done;
    for (std::uint64_t& bits : pending_) {
      bits = std::bit_cast<std::uint64_t>(
          needs_u64_ ? static_cast<double>(bits)
                     : static_cast<double>(static_cast<std::int64_t>(bits)));
      if (index < std::ssize(negative_zeros_) && negative_zeros_[index]) bits = kSignBit;
      ++index;
    }
    flush();
  }
}

Tensor TextValues::finish() {
  flush();
  const DType dtype = are_reals_ ? DType::f64 : needs_u64_ ? DType::u64 : DType::i64;
  return dense_tensor(spool_->finish(), dtype, {count_});
}

}  // namespace tensoreval
