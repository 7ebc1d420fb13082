// Two i8 or two u8 operands, kept four to a word. Memory delivers bytes faster than a GPU can take
// them apart.
#pragma once

#include "kernels/cuda/operands.cuh"

namespace tensoreval::cuda {

inline constexpr std::uint32_t kEachByte = 0x01010101U;

/// Signed bytes are stored plus 128, so that they order as unsigned ones do. Bytes that hold no
/// element hold a pair of zeros.
template <int kWords>
struct ByteWords {
  std::uint32_t golden[kWords];
  std::uint32_t test[kWords];
  /// The stored form of 0, in each byte.
  std::uint32_t zero;

  [[nodiscard]] __device__ __forceinline__ std::uint32_t distance(int word) const {
    return __vabsdiffu4(golden[word], test[word]);
  }
  [[nodiscard]] __device__ __forceinline__ std::uint32_t abs_golden(int word) const {
    return __vabsdiffu4(golden[word], zero);
  }
  [[nodiscard]] __device__ __forceinline__ std::uint32_t abs_test(int word) const {
    return __vabsdiffu4(test[word], zero);
  }
  __device__ __forceinline__ Both<float> operator[](int lane) const {
    const auto value = [&](std::uint32_t word) {
      return static_cast<float>(word >> lane % 4 * 8 & 0xffU) - static_cast<float>(zero & 0xffU);
    };
    return {value(golden[lane / 4]), value(test[lane / 4])};
  }
};

class BytePair {
 public:
  static constexpr int kLanes = kLoadBytes;
  static constexpr int kWords = kLanes / 4;
  using Side = float;
  using Value = Both<float>;

  struct Pack {
    std::uint32_t golden[kWords];
    std::uint32_t test[kWords];
  };

  static bool reads(const Values& golden, const Values& test) {
    return golden.dtype == test.dtype && (test.dtype == DType::i8 || test.dtype == DType::u8) &&
           golden.affine.is_identity() && test.affine.is_identity();
  }

  BytePair(const Values& golden, const Values& test)
      : golden_(static_cast<const std::uint8_t*>(golden.data)),
        test_(static_cast<const std::uint8_t*>(test.data)),
        zero_(test.dtype == DType::i8 ? 128 * kEachByte : 0) {}

  [[nodiscard]] __host__ __device__ std::uint32_t zero() const { return zero_; }

  [[nodiscard]] __device__ __forceinline__ int lead_in(std::int64_t index) const {
    return max(bytes_to_align(golden_ + index, kLanes), bytes_to_align(test_ + index, kLanes));
  }
  [[nodiscard]] __device__ __forceinline__ Pack load(std::int64_t index) const {
    Pack pack;
    load_words(golden_ + index, pack.golden);
    load_words(test_ + index, pack.test);
    return pack;
  }
  [[nodiscard]] __device__ __forceinline__ ByteWords<kWords> decode(const Pack& pack) const {
    ByteWords<kWords> words;
    words.zero = zero_;
#pragma unroll
    for (int word = 0; word < kWords; ++word) {
      words.golden[word] = pack.golden[word] ^ zero_;
      words.test[word] = pack.test[word] ^ zero_;
    }
    return words;
  }
  [[nodiscard]] __device__ __forceinline__ ByteWords<1> single(std::int64_t index) const {
    return {{__ldg(golden_ + index) ^ zero_}, {__ldg(test_ + index) ^ zero_}, zero_};
  }
  __device__ __forceinline__ Value operator[](std::int64_t index) const {
    return single(index)[0];
  }

 private:
  const std::uint8_t* golden_;
  const std::uint8_t* test_;
  std::uint32_t zero_;
};

}  // namespace tensoreval::cuda
