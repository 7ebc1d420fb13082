// The value axis of a chart.
#pragma once

#include <string>
#include <vector>

namespace tensoreval {

struct Tick {
  double share = 0;  ///< Its place on the axis, from 0 to 1.
  std::string label;
};

/// Runs from one round value to another, in at most five equal steps.
class Scale {
 public:
  /// These cover the values that they can show, with room for a bar under the lowest.
  static Scale logarithmic(const std::vector<double>& values);
  static Scale decibels(const std::vector<double>& values);
  /// From 0.
  static Scale counts(double largest);
  static Scale logarithmic_counts(double largest);

  /// From 0 to 1, or NaN for NaN.
  [[nodiscard]] double share_of(double value) const;
  /// Evenly spaced, from one end to the other.
  [[nodiscard]] std::vector<Tick> ticks() const;

 private:
  enum class Kind : char { logarithmic, decibels, counts, logarithmic_counts };

  /// The bounds are powers of ten on a logarithmic scale.
  Scale(Kind kind, double lowest, double highest);
  [[nodiscard]] bool is_in_powers() const {
    return kind_ == Kind::logarithmic || kind_ == Kind::logarithmic_counts;
  }

  Kind kind_;
  double step_ = 1;
  double low_ = 0;
  int steps_ = 1;
};

}  // namespace tensoreval
