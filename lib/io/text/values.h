#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "lib/io/files/input.h"
#include "lib/io/files/spool.h"
#include "lib/tensor/half_digit.h"
#include "lib/tensor/tensor.h"

namespace tensoreval {

/// Parses numbers into a spool: as i64 or u64 while all are written as integers that fit, and as
/// f64 from then on.
class TextValues {
 public:
  /// Adds the number that the text starts with, if the separator or the text's end follows it.
  /// Returns its length, or 0 when it added nothing.
  std::size_t add_leading(std::string_view text, char separator);

  /// Adds the text if all of it is a number.
  bool add(std::string_view text) { return add_leading(text, '\n') > 0; }

  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] bool are_integers() const { return !are_reals_; }
  /// How many values were written as integers.
  [[nodiscard]] std::int64_t integer_count() const { return integer_count_; }

  /// Whether a real has a needless zero or over six digits, and so was not printed by %g, which
  /// writes whole numbers as integers.
  [[nodiscard]] bool has_long_real() const { return has_padding_zero_ || has_many_digits_; }

  [[nodiscard]] HalfDigit half_digit() const;

  /// All values as a vector. Call it once.
  Tensor finish();

 private:
  void add_integer(std::uint64_t magnitude, bool is_negative);
  void add_real(double value);
  void note_decimals(std::string_view number);
  void add_bits(std::uint64_t bits);
  void flush();
  void convert_to_reals();

  std::unique_ptr<Spool> spool_ = std::make_unique<Spool>();
  std::vector<std::uint64_t> pending_;
  /// Which of the integers so far were written as -0, up to the last such. A real keeps that sign.
  std::vector<bool> negative_zeros_;
  std::int64_t count_ = 0;
  std::int64_t integer_count_ = 0;
  /// Of every real so far; 0 once they differ, or only some have an exponent.
  std::optional<std::size_t> decimals_;
  bool has_exponents_ = false;
  bool has_padding_zero_ = false;
  bool has_many_digits_ = false;
  bool are_reals_ = false;
  bool has_negative_ = false;
  bool needs_u64_ = false;
};

}  // namespace tensoreval
