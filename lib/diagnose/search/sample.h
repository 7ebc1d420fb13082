// The few elements on which candidate explanations are tried.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "lib/tensor/tensor_reader.h"

namespace tensoreval::diagnosis {

/// Random access by flat index. A small tensor is loaded whole; a large one is read per element.
class Elements {
 public:
  /// Values come multiplied by `unit`. A tensor that is `seldom_read` is never loaded.
  Elements(Tensor tensor, double unit, bool seldom_read = false);

  [[nodiscard]] const Tensor& tensor() const { return reader_.tensor(); }
  [[nodiscard]] bool is_held() const { return held_.data != nullptr; }
  [[nodiscard]] double at(std::int64_t flat) const {
    return unit_ * (held_.data != nullptr ? value_at(held_, flat) : read_one(flat));
  }
  [[nodiscard]] std::vector<double> run(std::int64_t first, std::int64_t count) const;

 private:
  [[nodiscard]] double read_one(std::int64_t flat) const;

  TensorReader reader_;
  double unit_;
  std::shared_ptr<void> bytes_;
  Values held_;
};

/// Positions in a tensor, each stored as both a flat and a multi-dimensional index.
struct Points {
  Shape shape;
  Shape flat;
  Shape indices;  ///< A [point, axis] array in C order.

  static Points at(Shape shape, Shape flat);
  [[nodiscard]] int size() const { return static_cast<int>(flat.size()); }
  [[nodiscard]] const std::int64_t* index(int point) const {
    return indices.data() + point * shape.size();
  }
};

/// Finite elements of GOLDEN: all of a small tensor's, else a fixed, scattered choice.
struct Sample {
  Points points;
  /// A power of two by which all sampled values are multiplied, to keep their squares in range.
  double unit = 1;
  std::vector<double> golden;
};

Sample draw_sample(const Tensor& golden);

/// The values at a few places that depend only on the tensor's size.
std::vector<double> glimpse_of(const Tensor& tensor);

/// The points of a sample at which some reading of TEST gives a finite value.
struct SampledValues {
  SampledValues(const Sample& from, const std::vector<double>& test_values);

  [[nodiscard]] int size() const { return static_cast<int>(points.size()); }
  /// Converts a sum of squared errors to a rel_l2.
  [[nodiscard]] double relative(double squares) const;

  const Sample* sample;
  std::vector<int> points;
  std::vector<double> golden;
  std::vector<double> test;
  double mean = 0;     ///< Of `golden`.
  double energy = 0;   ///< The sum of g^2.
  double scatter = 0;  ///< The sum of (g - mean)^2.
  double error = 0;    ///< The sum of d^2.
};

}  // namespace tensoreval::diagnosis
