#include "tests/support/tensors.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

#include "lib/tensor/tensor_reader.h"

namespace tensoreval::testing {
namespace {

bool is_small_float(DType dtype) {
  return is_float(dtype) && size_of(dtype) <= 2;
}

bool has_one_zero(DType dtype) {
  return dtype == DType::f8e4m3fnuz || dtype == DType::f8e5m2fnuz;
}

int mantissa_width(DType dtype) {
  switch (dtype) {
    case DType::f16: return 10;
    case DType::bf16: return 7;
    case DType::f8e4m3:
    case DType::f8e4m3fnuz: return 3;
    default: return 2;
  }
}

/// Positive patterns are in order of value, so the nearest one is found by bisection.
unsigned nearest_small_float(DType dtype, double value) {
  const unsigned sign_bit = 1U << (8 * size_of(dtype) - 1);
  const unsigned sign = std::signbit(value) ? sign_bit : 0;
  unsigned special = dtype == DType::f8e4m3 ? 0x7f : sign_bit - (1U << mantissa_width(dtype));
  if (has_one_zero(dtype)) special = sign_bit;
  if (std::isnan(value)) return has_one_zero(dtype) ? sign_bit : sign_bit - 1;
  if (std::isinf(value)) return sign | special;
  unsigned low = 0;
  unsigned high = special - 1;
  while (high - low > 1) {
    const unsigned middle = (low + high) / 2;
    (small_float_value(dtype, middle) <= std::abs(value) ? low : high) = middle;
  }
  const double below = std::abs(value) - small_float_value(dtype, low);
  const double above = small_float_value(dtype, high) - std::abs(value);
  const unsigned nearest = below < above || (below == above && low % 2 == 0) ? low : high;
  return nearest == 0 && has_one_zero(dtype) ? 0 : sign | nearest;
}

std::uint64_t element_bits(DType dtype, double value) {
  if (dtype == DType::f64) return std::bit_cast<std::uint64_t>(value);
  if (dtype == DType::f32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (is_small_float(dtype)) return nearest_small_float(dtype, value);
  const IntegerRange range = integer_range(dtype);
  const auto whole = static_cast<Int128>(std::nearbyint(std::clamp(value, -1e30, 1e30)));
  return static_cast<std::uint64_t>(std::clamp(whole, range.lowest, range.highest));
}

long double element_value(DType dtype, std::uint64_t bits) {
  if (dtype == DType::f64) return std::bit_cast<double>(bits);
  if (dtype == DType::f32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (is_small_float(dtype)) return small_float_value(dtype, static_cast<unsigned>(bits));
  if (dtype == DType::boolean) return bits != 0 ? 1 : 0;
  const IntegerRange range = integer_range(dtype);
  const Int128 value = bits;
  return static_cast<long double>(value > range.highest ? value + 2 * range.lowest : value);
}

}  // namespace

double small_float_value(DType dtype, unsigned bits) {
  const int mantissa_bits = mantissa_width(dtype);
  const int exponent_bits = 8 * size_of(dtype) - 1 - mantissa_bits;
  const unsigned top_exponent = (1U << exponent_bits) - 1;
  const unsigned mantissa = bits & ((1U << mantissa_bits) - 1);
  const unsigned exponent = (bits >> mantissa_bits) & top_exponent;
  const double sign = (bits >> (mantissa_bits + exponent_bits)) != 0 ? -1 : 1;
  if (has_one_zero(dtype)) {
    if (bits == 0x80) return std::nan("");
  } else if (exponent == top_exponent && dtype != DType::f8e4m3) {
    return mantissa == 0 ? sign * HUGE_VAL : std::nan("");
  } else if (exponent == top_exponent && mantissa == 7) {
    return std::nan("");
  }
  const int bias = static_cast<int>(top_exponent / 2) + (has_one_zero(dtype) ? 1 : 0);
  const unsigned significand = exponent == 0 ? mantissa : mantissa + (1U << mantissa_bits);
  const int power = static_cast<int>(std::max(exponent, 1U)) - bias;
  return sign * std::ldexp(significand, power - mantissa_bits);
}

std::string stored_bytes(DType dtype, const std::vector<double>& values) {
  std::string bytes;
  for (const double value : values) {
    const std::uint64_t bits = element_bits(dtype, value);
    bytes.append(reinterpret_cast<const char*>(&bits), size_of(dtype));
  }
  return bytes;
}

std::vector<long double> stored_values(DType dtype, std::string_view bytes) {
  std::vector<long double> values;
  for (std::size_t at = 0; at < bytes.size(); at += size_of(dtype)) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, bytes.data() + at, size_of(dtype));
    values.push_back(element_value(dtype, bits));
  }
  return values;
}

std::vector<double> rounded(DType dtype, const std::vector<double>& values) {
  const std::vector<long double> stored = stored_values(dtype, stored_bytes(dtype, values));
  return {stored.begin(), stored.end()};
}

std::string npy_header(DType dtype, const Shape& shape, bool fortran_order) {
  constexpr std::array kDescriptors = {"<f8", "<f4", "<f2", "<V2", "<V1", "<V1",
                                       "|i1", "|u1", "<i2", "<u2", "<i4", "<u4",
                                       "<i8", "<u8", "|b1", "<V1", "<V1"};
  std::string extents;
  for (const std::int64_t extent : shape) extents += fmt::format("{},", extent);
  const std::string text = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n",
                                       kDescriptors.at(static_cast<std::size_t>(dtype)),
                                       fortran_order ? "True" : "False", extents);
  return std::string("\x93NUMPY\x01\x00", 8) +
         stored_bytes(DType::u16, {static_cast<double>(text.size())}) + text;
}

SourcePtr source_of(std::string_view bytes) {
  const auto* const first = reinterpret_cast<const std::byte*>(bytes.data());
  return memory_source({first, first + bytes.size()});
}

Tensor make_tensor(DType dtype, const Shape& shape, const std::vector<double>& values) {
  return dense_tensor(source_of(stored_bytes(dtype, values)), dtype, shape);
}

std::vector<double> values_of(const Tensor& tensor) {
  return TensorReader(tensor).reals(Box::whole(tensor.shape));
}

std::vector<double> normal_values(std::int64_t count, std::uint64_t seed, double sigma,
                                  double mean) {
  std::mt19937_64 random(seed);
  std::normal_distribution<double> normal(mean, sigma);
  std::vector<double> values(count);
  for (double& value : values) value = normal(random);
  return values;
}

std::vector<double> counting_values(std::int64_t count, double first) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

std::vector<double> typical_values(DType dtype, std::int64_t count, std::uint64_t seed) {
  if (is_float(dtype)) return rounded(dtype, normal_values(count, seed, 3));
  const auto lowest = static_cast<double>(integer_range(dtype).lowest);
  const auto highest = static_cast<double>(integer_range(dtype).highest);
  return rounded(dtype, normal_values(count, seed, (highest - lowest) / 5, (highest + lowest) / 2));
}

std::vector<std::int64_t> awkward_lengths() {
  return {0,  1,  2,  3,   4,   5,   7,   8,   9,   15,   16,   17,   31,  33,
          63, 64, 65, 127, 129, 255, 511, 512, 513, 1023, 1025, 2049, 4099};
}

}  // namespace tensoreval::testing
