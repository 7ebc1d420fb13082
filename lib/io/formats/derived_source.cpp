#include "lib/io/formats/derived_source.h"

#include <algorithm>
#include <utility>

#include "lib/tensor/scratch_buffer.h"

namespace tensoreval {
namespace {

class LazySource final : public Source {
 public:
  LazySource(std::int64_t size, std::function<std::shared_ptr<const Reader>()> open)
      : size_(size), open_(std::move(open)) {}
  [[nodiscard]] std::int64_t size() const override { return size_; }

 private:
  [[nodiscard]] std::shared_ptr<const Reader> make_reader() const override { return open_(); }

  std::int64_t size_;
  std::function<std::shared_ptr<const Reader>()> open_;
};

class BlockReader final : public Reader {
 public:
  BlockReader(std::shared_ptr<const Reader> stored, BlockCode code)
      : stored_(std::move(stored)), code_(std::move(code)) {}

  void read(std::int64_t offset, std::span<std::byte> out) const override {
    while (!out.empty()) {
      const bool has_whole_block =
          offset % code_.decoded_bytes == 0 && std::ssize(out) >= code_.decoded_bytes;
      const std::int64_t done = has_whole_block ? read_blocks(offset, out) : read_part(offset, out);
      offset += done;
      out = out.subspan(done);
    }
  }

 private:
  static constexpr std::int64_t kBatchBytes = std::int64_t{128} << 10;

  /// These return how many bytes of `out` they filled.
  [[nodiscard]] std::int64_t read_blocks(std::int64_t offset, std::span<std::byte> out) const {
    const std::int64_t blocks =
        std::min(std::ssize(out) / code_.decoded_bytes, kBatchBytes / code_.stored_bytes);
    const ScratchBuffer batch(blocks * code_.stored_bytes);
    stored_->read(offset / code_.decoded_bytes * code_.stored_bytes,
                  std::span(batch.data(), blocks * code_.stored_bytes));
    code_.decode(reinterpret_cast<const std::uint8_t*>(batch.data()), blocks, out.data());
    return blocks * code_.decoded_bytes;
  }

  [[nodiscard]] std::int64_t read_part(std::int64_t offset, std::span<std::byte> out) const {
    std::vector<std::byte> block(code_.decoded_bytes);
    const std::int64_t start = offset % code_.decoded_bytes;
    const std::int64_t count =
        std::min(read_blocks(offset - start, block) - start, std::ssize(out));
    std::copy_n(block.begin() + start, count, out.begin());
    return count;
  }

  std::shared_ptr<const Reader> stored_;
  BlockCode code_;
};

}  // namespace

SourcePtr lazy_source(std::int64_t size, std::function<std::shared_ptr<const Reader>()> open) {
  return std::make_shared<LazySource>(size, std::move(open));
}

SourcePtr decoded_source(SourcePtr stored, BlockCode code) {
  const std::int64_t size = stored->size() / code.stored_bytes * code.decoded_bytes;
  return lazy_source(size, [stored = std::move(stored), code = std::move(code)] {
    return std::make_shared<BlockReader>(stored->open(), code);
  });
}

}  // namespace tensoreval
