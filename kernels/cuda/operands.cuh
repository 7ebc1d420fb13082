// How threads read their operands. Types that fit in f32 come in packs of several elements, by wide
// loads; every other type, and scaled values, come an element at a time through value_at().
//
// An operand has `Value operator[](index)` and kLanes. If that is above 1 it also has:
//
//   int lead_in(index)   the elements from `index` to the start of the next pack
//   Pack load(index)     issues the loads, and does nothing that would wait for them
//   decode(Pack)         the pack's values, as lanes
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <type_traits>

#include "lib/tensor/values.h"

namespace tensoreval::cuda {

inline constexpr int kLoadBytes = 16;

template <int kCount>
struct Floats {
  float lanes[kCount];

  __device__ __forceinline__ float operator[](int lane) const { return lanes[lane]; }
};

__device__ __forceinline__ void load_words(const void* address, std::uint32_t* words) {
  const uint4 loaded = __ldg(static_cast<const uint4*>(address));
  words[0] = loaded.x;
  words[1] = loaded.y;
  words[2] = loaded.z;
  words[3] = loaded.w;
}

/// The bytes from an address to the next multiple of `alignment`, a power of two.
__device__ __forceinline__ int bytes_to_align(const void* address, int alignment) {
  return static_cast<int>((0 - reinterpret_cast<std::uintptr_t>(address)) & (alignment - 1));
}

/// Hides from the compiler that it has tested this value before. It would else copy all the code
/// between two tests for each outcome.
template <class T>
__device__ __forceinline__ T afresh(T value) {
  auto number = static_cast<int>(value);
  asm volatile("" : "+r"(number));
  return static_cast<T>(number);
}

/// For Narrow: the size of an element is known only when the kernel runs.
inline constexpr int kAnySize = 0;

/// Unscaled values of any type that fits in f32. The type is looked at once for a pack, which costs
/// little, and so a few kernels serve every pair of types.
template <int kSize>
class Narrow {
 public:
  static constexpr int kLanes = 8;
  using Value = float;

  struct Pack {
    std::uint32_t words[kSize == kAnySize ? 8 : 2 * kSize];
  };

  explicit Narrow(const Values& values)
      : data_(static_cast<const char*>(values.data)),
        dtype_(values.dtype),
        size_(size_of(values.dtype)) {}

  [[nodiscard]] __device__ __forceinline__ int lead_in(std::int64_t index) const {
    // Sizes are 1, 2 and 4, so half of one is its logarithm.
    return bytes_to_align(address(index), size() == 1 ? kLanes : kLoadBytes) >> size() / 2;
  }

  [[nodiscard]] __device__ __forceinline__ Pack load(std::int64_t index) const {
    Pack pack = {};
    if (size() == 1) {
      const uint2 loaded = __ldg(reinterpret_cast<const uint2*>(address(index)));
      pack.words[0] = loaded.x;
      pack.words[1] = loaded.y;
    } else if constexpr (kSize != 1) {
      load_words(address(index), pack.words);
      if constexpr (kSize != 2) {
        if (size() == 4) load_words(address(index) + kLoadBytes, pack.words + 4);
      }
    }
    return pack;
  }

  template <int kCount = kLanes>
  [[nodiscard]] __device__ __forceinline__ Floats<kCount> decode(const Pack& pack) const {
    Floats<kCount> floats;
    const auto fill = [&](auto decode_lane) {
#pragma unroll
      for (int lane = 0; lane < kCount; ++lane) floats.lanes[lane] = decode_lane(lane);
    };
    // Of the largest size, so that the branches for other sizes compile.
    std::uint32_t words[kLanes] = {};
    memcpy(words, pack.words, sizeof pack.words);
    const DType dtype = afresh(dtype_);
    const int bytes = kSize == kAnySize ? afresh(size_) : kSize;
    if (bytes == 4) {
      fill([&](int lane) { return bits_as<float>(words[lane]); });
    } else if (bytes == 2) {
      if (dtype == DType::bf16) {
        fill([&](int lane) { return brain_float(words[lane / 2], lane % 2); });
      } else if (dtype == DType::f16) {
        fill([&](int lane) { return half_float(words[lane / 2], lane % 2); });
      } else {
        fill([&](int lane) { return integer<2>(words[lane / 2], lane % 2); });
      }
    } else if (dtype == DType::f8e4m3) {
      fill([&](int lane) { return 256 * half_float(e4m3_halves(widened(words, lane)), lane % 2); });
    } else if (dtype == DType::f8e5m2) {
      fill([&](int lane) { return half_float(widened(words, lane), lane % 2); });
    } else {
      const float highest = dtype_ == DType::boolean ? 1 : 255;
      fill([&](int lane) { return fminf(integer<1>(words[lane / 4], lane % 4), highest); });
    }
    return floats;
  }

  __device__ __forceinline__ float operator[](std::int64_t index) const {
    Pack pack = {};
    if (size() == 4) {
      pack.words[0] = __ldg(reinterpret_cast<const std::uint32_t*>(address(index)));
    } else if (size() == 2) {
      pack.words[0] = __ldg(reinterpret_cast<const std::uint16_t*>(address(index)));
    } else {
      pack.words[0] = __ldg(reinterpret_cast<const std::uint8_t*>(address(index)));
    }
    return decode<1>(pack)[0];
  }

 private:
  [[nodiscard]] __device__ __forceinline__ int size() const {
    return kSize == kAnySize ? size_ : kSize;
  }
  [[nodiscard]] __device__ __forceinline__ const char* address(std::int64_t index) const {
    return data_ + index * size();
  }

  static __device__ __forceinline__ float brain_float(std::uint32_t word, int half) {
    return bits_as<float>(half == 0 ? word << 16U : word & 0xffff0000U);
  }
  static __device__ __forceinline__ float half_float(std::uint32_t word, int half) {
    return __half2float(__ushort_as_half(static_cast<std::uint16_t>(word >> 16 * half)));
  }
  /// A lane's byte and its neighbour, each at the top of a half word.
  static __device__ __forceinline__ std::uint32_t widened(const std::uint32_t* words, int lane) {
    return __byte_perm(words[lane / 4], 0, lane % 4 < 2 ? 0x1404 : 0x3424);
  }
  /// As f16, at 1/256 of their values. The largest magnitude carries into the top bit of the
  /// exponent, which makes it the NaN that it stands for.
  static __device__ __forceinline__ std::uint32_t e4m3_halves(std::uint32_t bytes) {
    const std::uint32_t magnitudes = bytes >> 1U & 0x3f803f80U;
    return (bytes & 0x80008000U) | magnitudes | ((magnitudes + 0x00800080U) & 0x40004000U);
  }
  /// Puts the integer in the mantissa of 2^23, which is far quicker than a conversion.
  template <int kBytes>
  [[nodiscard]] __device__ __forceinline__ float integer(std::uint32_t word, int field) const {
    constexpr std::uint32_t kSigns = kBytes == 1 ? 0x80808080U : 0x80008000U;
    constexpr std::uint32_t kTwoTo23 = 0x4b000000U;
    const std::uint32_t flip = dtype_ == (kBytes == 1 ? DType::i8 : DType::i16) ? kSigns : 0;
    const unsigned selector = kBytes == 1 ? 0x7440 + field : 0x7410 + 0x22 * field;
    return bits_as<float>(__byte_perm(word ^ flip, kTwoTo23, selector)) -
           bits_as<float>(__byte_perm(flip, kTwoTo23, kBytes == 1 ? 0x7440 : 0x7410));
  }

  const char* data_;
  DType dtype_;
  int size_;
};

/// Reads any dtype, one element at a time.
struct Unpacked {
  static constexpr int kLanes = 1;
  using Value = double;

  Values values;

  __device__ __forceinline__ double operator[](std::int64_t index) const {
    return value_at(values, index);
  }
};

/// Reads any integer dtype exactly, one element at a time.
struct WholeNumbers {
  static constexpr int kLanes = 1;
  using Value = Int128;

  Values values;

  __device__ __forceinline__ Int128 operator[](std::int64_t index) const {
    return stored_integer(values, index);
  }
};

template <class T>
struct Both {
  T golden;
  T test;
};

template <int kCount>
struct FloatPairs {
  Floats<kCount> golden;
  Floats<kCount> test;

  __device__ __forceinline__ Both<float> operator[](int lane) const {
    return {golden[lane], test[lane]};
  }
};

/// Two operands without packs, read in lockstep.
template <class Operand>
struct Paired {
  static constexpr int kLanes = 1;
  using Side = typename Operand::Value;
  using Value = Both<Side>;

  Operand golden;
  Operand test;

  __device__ __forceinline__ Value operator[](std::int64_t index) const {
    return {golden[index], test[index]};
  }
};

template <int kSize>
struct NarrowPair {
  static constexpr int kLanes = Narrow<kSize>::kLanes;
  using Side = float;
  using Value = Both<float>;
  using Pack = Both<typename Narrow<kSize>::Pack>;

  NarrowPair(const Values& golden_values, const Values& test_values)
      : golden(golden_values), test(test_values) {}

  /// If the two can be aligned at once, the longer lead does it.
  [[nodiscard]] __device__ __forceinline__ int lead_in(std::int64_t index) const {
    return max(golden.lead_in(index), test.lead_in(index));
  }
  [[nodiscard]] __device__ __forceinline__ Pack load(std::int64_t index) const {
    return {golden.load(index), test.load(index)};
  }
  [[nodiscard]] __device__ __forceinline__ FloatPairs<kLanes> decode(const Pack& pack) const {
    return {golden.decode(pack.golden), test.decode(pack.test)};
  }
  /// One element, as lanes.
  [[nodiscard]] __device__ __forceinline__ FloatPairs<1> single(std::int64_t index) const {
    return {{{golden[index]}}, {{test[index]}}};
  }
  __device__ __forceinline__ Value operator[](std::int64_t index) const { return single(index)[0]; }

  Narrow<kSize> golden;
  Narrow<kSize> test;
};

/// Calls use(operand) with the quickest reader of the values.
template <class Use>
void with_operand(const Values& values, Use use) {
  if (!values.is_narrow()) return use(Unpacked{values});
  if (size_of(values.dtype) == 4) return use(Narrow<4>(values));
  if (size_of(values.dtype) == 2) return use(Narrow<2>(values));
  use(Narrow<1>(values));
}

/// The same for two operands that are both narrow.
template <class Use>
void with_narrow_pair(const Values& golden, const Values& test, Use use) {
  const int size = size_of(golden.dtype) == size_of(test.dtype) ? size_of(test.dtype) : kAnySize;
  if (size == 4) return use(NarrowPair<4>(golden, test));
  if (size == 2) return use(NarrowPair<2>(golden, test));
  use(NarrowPair<kAnySize>(golden, test));
}

/// For the Value of any operand.
template <class Value>
__device__ __forceinline__ bool is_nan(Value value) {
  if constexpr (!std::is_floating_point_v<Value>) {
    return false;
  } else {
    return !(fabs(value) <= static_cast<Value>(INFINITY));
  }
}

template <class Value>
__device__ __forceinline__ bool is_finite_value(Value value) {
  if constexpr (!std::is_floating_point_v<Value>) {
    return true;
  } else {
    return fabs(value) < static_cast<Value>(INFINITY);
  }
}

/// The cheapest float type for a Value: fmax is one instruction in f32 and three in f64.
template <class Value>
using RealOf = std::conditional_t<sizeof(Value) == sizeof(float), float, double>;

}  // namespace tensoreval::cuda
