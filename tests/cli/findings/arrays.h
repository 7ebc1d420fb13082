// Small arrays in memory, and the plain loops that plant bugs in them.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "lib/tensor/shape.h"
#include "tests/support/scratch.h"

namespace tensoreval::testing {

struct Array {
  Shape shape;
  std::vector<float> values;

  [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
  [[nodiscard]] std::int64_t count() const { return std::ssize(values); }
  [[nodiscard]] double rms() const;

  [[nodiscard]] Array as(Shape other) const { return {std::move(other), values}; }
  /// As numpy.transpose.
  [[nodiscard]] Array transposed(const Shape& axes) const;
  [[nodiscard]] Array reversed(int axis) const;
  [[nodiscard]] Array part(const Box& box) const;
  /// result[i + by] = this[i], and 0 elsewhere.
  [[nodiscard]] Array moved(const Shape& by) const;
  /// Each value becomes change(value, index).
  [[nodiscard]] Array changed(const std::function<double(double, const Shape&)>& change) const;
  [[nodiscard]] Array affine(double factor, double value) const;
  /// Keeps so many bits of each mantissa.
  [[nodiscard]] Array with_mantissa(int bits, bool truncates = false) const;
  /// Symmetric quantisation to 8 bits, and back.
  [[nodiscard]] Array through_int8() const;

  [[nodiscard]] std::string npy() const;
  [[nodiscard]] std::string raw(DType dtype = DType::f32, bool big_endian = false) const;
};

Array normal_array(const Shape& shape, std::uint64_t seed);

/// A tensor of data-samples, such as "images/golden.npy"; `name` chooses from a container.
Array sample_array(const std::string& file, const std::string& name = {});

/// The first finding of a kind, or null.
Json finding_of(const Json& tensor, const std::string& kind);

/// Whether the finding has each of the fields, with that value.
bool has_fields(const Json& finding, const Json& fields);

}  // namespace tensoreval::testing
