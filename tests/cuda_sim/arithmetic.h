// The arithmetic intrinsics of CUDA that kernels/cuda uses.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace tensoreval::cuda_sim {

/// The least f32 that is not below the exact sum.
inline float sum_rounded_up(double left, double right) {
  const double sum = left + right;
  const double from_right = sum - left;
  const double lost = (left - (sum - from_right)) + (right - from_right);
  const auto nearest = static_cast<float>(sum);
  const bool is_below = nearest < sum || (nearest == sum && lost > 0);
  return is_below ? std::nextafter(nearest, INFINITY) : nearest;
}

constexpr unsigned byte_of(std::uint64_t word, unsigned index) {
  return word >> 8 * index & 0xffU;
}

}  // namespace tensoreval::cuda_sim

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.
inline float __fsub_ru(float left, float right) {
  return tensoreval::cuda_sim::sum_rounded_up(left, -right);
}

inline float __fmaf_ru(float left, float right, float addend) {
  return tensoreval::cuda_sim::sum_rounded_up(static_cast<double>(left) * right, addend);
}

inline int __double2hiint(double value) {
  return static_cast<int>(std::bit_cast<std::int64_t>(value) >> 32);
}

inline int __double2loint(double value) {
  return static_cast<int>(std::bit_cast<std::int64_t>(value));
}

inline double __hiloint2double(int high, int low) {
  return std::bit_cast<double>(std::uint64_t{static_cast<std::uint32_t>(high)} << 32U |
                               static_cast<std::uint32_t>(low));
}

inline int __popc(unsigned bits) {
  return std::popcount(bits);
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  unsigned result = 0;
  for (unsigned byte = 0; byte < 4; ++byte) {
    const unsigned index = selector >> 4 * byte & 7U;
    result |= tensoreval::cuda_sim::byte_of(std::uint64_t{high} << 32U | low, index) << 8 * byte;
  }
  return result;
}

inline unsigned __dp4a(unsigned left, unsigned right, unsigned sum) {
  using tensoreval::cuda_sim::byte_of;
  for (unsigned byte = 0; byte < 4; ++byte) sum += byte_of(left, byte) * byte_of(right, byte);
  return sum;
}

inline unsigned __vabsdiffu4(unsigned left, unsigned right) {
  using tensoreval::cuda_sim::byte_of;
  unsigned result = 0;
  for (unsigned byte = 0; byte < 4; ++byte) {
    const auto difference = static_cast<int>(byte_of(left, byte) - byte_of(right, byte));
    result |= static_cast<unsigned>(std::abs(difference)) << 8 * byte;
  }
  return result;
}

inline unsigned __vsadu4(unsigned left, unsigned right) {
  return __dp4a(__vabsdiffu4(left, right), 0x01010101U, 0);
}
// NOLINTEND(bugprone-reserved-identifier)
