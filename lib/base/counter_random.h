// Random numbers that depend only on a seed and an index, so that any thread can make any of them.
#pragma once

#include <cstdint>

namespace tensoreval {

class CounterRandom {
 public:
  explicit CounterRandom(std::uint64_t seed) : key_(mixed(seed + kIncrement)) {}

  /// SplitMix64's output at this index.
  [[nodiscard]] std::uint64_t bits(std::uint64_t index) const {
    return mixed(key_ + index * kIncrement);
  }
  /// Fills `out` with the standard normal values of the indices from `first` on.
  void normals(std::uint64_t first, std::int64_t count, double* out) const;

 private:
  static constexpr std::uint64_t kIncrement = 0x9e3779b97f4a7c15;

  static std::uint64_t mixed(std::uint64_t word) {
    word = (word ^ (word >> 30U)) * 0xbf58476d1ce4e5b9;
    word = (word ^ (word >> 27U)) * 0x94d049bb133111eb;
    return word ^ (word >> 31U);
  }

  std::uint64_t key_;
};

}  // namespace tensoreval
