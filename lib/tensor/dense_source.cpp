#include "lib/tensor/dense_source.h"

#include <algorithm>
#include <utility>

#include "lib/tensor/encode.h"
#include "lib/tensor/scratch_buffer.h"
#include "lib/tensor/tensor_reader.h"

namespace tensoreval {
namespace {

class DenseReader final : public Reader {
 public:
  DenseReader(const Tensor& tensor, DType dtype) : reader_(tensor), dtype_(dtype) {}

  void read(std::int64_t offset, std::span<std::byte> out) const override {
    constexpr std::int64_t kPieceElements = 1 << 16;
    const int size = size_of(dtype_);
    while (!out.empty()) {
      const std::int64_t skipped = offset % size;
      const std::int64_t count =
          std::min(kPieceElements, (skipped + std::ssize(out) + size - 1) / size);
      const ScratchBuffer stored(count * size_of(reader_.tensor().dtype));
      const ScratchBuffer encoded(count * size);
      encode(reader_.read_flat(offset / size, count, stored.data()), count, dtype_, encoded.data());
      const std::int64_t taken = std::min(count * size - skipped, std::ssize(out));
      std::copy_n(encoded.data() + skipped, taken, out.begin());
      out = out.subspan(taken);
      offset += taken;
    }
  }

 private:
  TensorReader reader_;
  DType dtype_;
};

class DenseSource final : public Source {
 public:
  DenseSource(Tensor tensor, DType dtype) : tensor_(std::move(tensor)), dtype_(dtype) {}
  [[nodiscard]] std::int64_t size() const override { return tensor_.count() * size_of(dtype_); }

 private:
  [[nodiscard]] std::shared_ptr<const Reader> make_reader() const override {
    return std::make_shared<DenseReader>(tensor_, dtype_);
  }

  Tensor tensor_;
  DType dtype_;
};

}  // namespace

SourcePtr dense_source(Tensor tensor, DType dtype) {
  return std::make_shared<DenseSource>(std::move(tensor), dtype);
}

}  // namespace tensoreval
