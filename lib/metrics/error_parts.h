// What the error of some quantised values is made of, which tells a fault from a method's work.
#pragma once

#include <algorithm>
#include <cstdint>

namespace tensoreval {

class ErrorParts {
 public:
  void add(double golden, double error) {
    ++count_;
    gg_ += golden * golden;
    gd_ += golden * error;
    dd_ += error * error;
    sum_ += error;
  }
  void merge(const ErrorParts& other) {
    count_ += other.count_;
    gg_ += other.gg_;
    gd_ += other.gd_;
    dd_ += other.dd_;
    sum_ += other.sum_;
  }

  /// These are sums of squares.
  [[nodiscard]] double total() const { return dd_; }
  /// The part that follows GOLDEN or is constant. A wrong scale or zero point has no other, and
  /// other values in place of the right ones have half of theirs here. Rounding and GPTQ have
  /// little.
  [[nodiscard]] double systematic() const {
    return std::min(dd_, (gg_ > 0 ? gd_ * gd_ / gg_ : 0) + sum_ * sum_ / count_);
  }
  /// Whether the error is about as large as GOLDEN.
  [[nodiscard]] bool is_lost() const { return dd_ > 0.9 * gg_; }

 private:
  std::int64_t count_ = 0;
  double gg_ = 0;
  double gd_ = 0;
  double dd_ = 0;
  double sum_ = 0;
};

}  // namespace tensoreval
