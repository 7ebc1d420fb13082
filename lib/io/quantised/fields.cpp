#include "lib/io/quantised/fields.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <map>
#include <mutex>
#include <numeric>
#include <thread>
#include <utility>

#include "lib/base/fail.h"
#include "lib/io/formats/derived_source.h"
#include "lib/tensor/dense_source.h"
#include "lib/tensor/scratch_buffer.h"
#include "lib/tensor/tensor_reader.h"

namespace tensoreval {
namespace {

class FloatReader final : public Reader {
 public:
  explicit FloatReader(FillFloats fill) : fill_(std::move(fill)) {}

  void read(std::int64_t offset, std::span<std::byte> out) const override {
    constexpr std::int64_t kSize = sizeof(float);
    const std::int64_t skipped = offset % kSize;
    const std::int64_t count = (skipped + std::ssize(out) + kSize - 1) / kSize;
    if (skipped == 0 && out.size() % kSize == 0 && bits_as<std::uintptr_t>(out.data()) % kSize == 0)
      return fill_(offset / kSize, count, reinterpret_cast<float*>(out.data()));
    const ScratchBuffer whole(count * kSize);
    fill_(offset / kSize, count, reinterpret_cast<float*>(whole.data()));
    std::copy_n(whole.data() + skipped, out.size(), out.begin());
  }

 private:
  FillFloats fill_;
};

class BandReader final : public Reader {
 public:
  explicit BandReader(const Tensor& matrix)
      : reader_(matrix),
        direct_(dense_source(matrix, matrix.dtype)->open()),
        row_bytes_(matrix.shape[1] * size_of(matrix.dtype)) {}

  void read(std::int64_t offset, std::span<std::byte> out) const override {
    Band& band = own_band();
    while (!out.empty()) {
      if (offset < band.offset || offset >= band.offset + std::ssize(band.bytes)) {
        // A sample should not load a band for each of its values.
        if (std::ssize(out) < std::min<std::int64_t>(row_bytes_, 1024))
          return direct_->read(offset, out);
        load(offset / row_bytes_, band);
      }
      const auto held = std::span(band.bytes).subspan(offset - band.offset);
      const std::size_t count = std::min(held.size(), out.size());
      std::copy_n(held.begin(), count, out.begin());
      out = out.subspan(count);
      offset += static_cast<std::int64_t>(count);
    }
  }

 private:
  struct Band {
    std::int64_t offset = 0;
    std::vector<std::byte> bytes;
  };

  Band& own_band() const {
    const std::lock_guard lock(mutex_);
    return bands_[std::this_thread::get_id()];
  }

  void load(std::int64_t row, Band& band) const {
    constexpr std::int64_t kBandBytes = 2 << 20;
    const Shape& shape = reader_.tensor().shape;
    const std::int64_t height = std::max<std::int64_t>(kBandBytes / row_bytes_, 1);
    const std::int64_t first = row / height * height;
    const std::int64_t rows = std::min(height, shape[0] - first);
    std::vector<std::byte> bytes = std::exchange(band.bytes, {});
    bytes.resize(rows * row_bytes_);
    reader_.read({{first, 0}, {rows, shape[1]}}, bytes.data());
    band = {first * row_bytes_, std::move(bytes)};
  }

  TensorReader reader_;
  std::shared_ptr<const Reader> direct_;
  std::int64_t row_bytes_;
  mutable std::mutex mutex_;
  mutable std::map<std::thread::id, Band> bands_;
};

/// A block is the fewest fields that fill whole bytes.
template <int kBits>
BlockCode unpacking_code() {
  constexpr int kBytes = kBits / std::gcd(kBits, 8);
  constexpr int kFields = 8 * kBytes / kBits;
  using Word = std::conditional_t<kBytes == 1, std::uint8_t, std::uint64_t>;
  const auto unpack = [](const std::uint8_t* stored, std::int64_t blocks, std::byte* out) {
    for (std::int64_t block = 0; block < blocks; ++block) {
      Word word = 0;
      std::memcpy(&word, stored + block * kBytes, kBytes);
      for (int field = 0; field < kFields; ++field) {
        out[block * kFields + field] = std::byte(word >> field * kBits & ((1U << kBits) - 1));
      }
    }
  };
  return {kBytes, kFields, unpack};
}

}  // namespace

SourcePtr float_source(std::int64_t count, std::function<FillFloats()> open) {
  return lazy_source(count * size_of(DType::f32),
                     [open = std::move(open)] { return std::make_shared<FloatReader>(open()); });
}

Tensor as_matrix(const Tensor& tensor) {
  const std::int64_t columns = tensor.shape.empty() ? 1 : tensor.shape.back();
  if (columns == 0) fail("it holds no values");
  return reshaped(tensor, {tensor.count() / columns, columns});
}

Tensor constant_tensor(float value, const Shape& shape) {
  const auto bytes = std::as_bytes(std::span(&value, 1));
  return {memory_source({bytes.begin(), bytes.end()}), DType::f32, false, shape,
          Shape(shape.size(), 0)};
}

Tensor transposed_in_bands(const Tensor& matrix) {
  const Tensor view = permuted(matrix, {1, 0});
  return dense_tensor(
      lazy_source(view.byte_count(), [view] { return std::make_shared<BandReader>(view); }),
      view.dtype, view.shape);
}

Tensor unpacked(const Tensor& words, int bits) {
  constexpr std::array kCodes = {unpacking_code<1>, unpacking_code<2>, unpacking_code<3>,
                                 unpacking_code<4>, unpacking_code<5>, unpacking_code<6>,
                                 unpacking_code<7>};
  const Tensor matrix = as_matrix(words);
  const std::int64_t row_bits = 8 * matrix.shape[1] * size_of(words.dtype);
  if (bits < 1 || bits > 8 || row_bits % bits != 0) {
    fail("a packed row of {} bits does not hold whole codes of {}", row_bits, bits);
  }
  SourcePtr bytes = words.is_dense() && !words.big_endian
                        ? window(words.source, words.offset, words.byte_count())
                        : dense_source(words, words.dtype);
  if (bits < 8) bytes = decoded_source(std::move(bytes), kCodes.at(bits - 1)());
  return dense_tensor(std::move(bytes), DType::u8, {matrix.shape[0], row_bits / bits});
}

Tensor with_runs_rearranged(const Tensor& matrix, int axis, const Shape& split,
                            const std::function<Tensor(Tensor)>& rearrange) {
  Shape shape = {axis == 0 ? matrix.shape[0] / element_count(split) : -1};
  shape.insert(shape.end(), split.begin(), split.end());
  shape.push_back(axis == 0 ? matrix.shape[1] : 1);
  return reshaped(rearrange(reshaped(matrix, shape)), matrix.shape);
}

SourcePtr share_of_peaks(const SourcePtr& values, std::int64_t block, double share) {
  const std::int64_t bytes = block * size_of(DType::f32);
  const auto spread = [=](const std::uint8_t* stored, std::int64_t blocks, std::byte* out) {
    std::vector<float> own(block);
    for (std::int64_t i = 0; i < blocks; ++i) {
      std::memcpy(own.data(), stored + i * bytes, bytes);
      float peak = 0;
      for (const float value : own) peak = std::max(peak, std::fabs(value));
      std::fill(own.begin(), own.end(), static_cast<float>(share * peak));
      std::memcpy(out + i * bytes, own.data(), bytes);
    }
  };
  return decoded_source(values, {bytes, bytes, spread});
}

}  // namespace tensoreval
