// Test data. Its encoding of numbers is written apart from the product's, and as plainly as can be.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "lib/tensor/tensor.h"

namespace tensoreval::testing {

inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// The value of a small float's bit pattern, from the definition of the format.
double small_float_value(DType dtype, unsigned bits);

/// The little-endian bytes of the nearest values of `dtype`; integers saturate.
std::string stored_bytes(DType dtype, const std::vector<double>& values);
/// What those bytes mean.
std::vector<long double> stored_values(DType dtype, std::string_view bytes);
/// The values after a trip through `dtype`.
std::vector<double> rounded(DType dtype, const std::vector<double>& values);

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// bf16 and the f8 types are V2 and V1, as ml_dtypes saves them.
std::string npy_header(DType dtype, const Shape& shape, bool fortran_order = false);

SourcePtr source_of(std::string_view bytes);
Tensor make_tensor(DType dtype, const Shape& shape, const std::vector<double>& values);
/// All values, in C order.
std::vector<double> values_of(const Tensor& tensor);

std::vector<double> normal_values(std::int64_t count, std::uint64_t seed, double sigma = 1,
                                  double mean = 0);
/// first, first + 1, ...
std::vector<double> counting_values(std::int64_t count, double first = 0);
/// Random values that use much of the type's range and that it holds exactly.
std::vector<double> typical_values(DType dtype, std::int64_t count, std::uint64_t seed);

/// Lengths around every vector width and block size.
std::vector<std::int64_t> awkward_lengths();

}  // namespace tensoreval::testing
