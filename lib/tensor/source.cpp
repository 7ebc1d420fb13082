#include "lib/tensor/source.h"

#include <algorithm>
#include <utility>

#include "lib/base/fail.h"

namespace tensoreval {
namespace {

class MemoryReader final : public Reader {
 public:
  explicit MemoryReader(std::vector<std::byte> owned) : owned_(std::move(owned)), bytes_(owned_) {}
  explicit MemoryReader(std::span<const std::byte> borrowed) : bytes_(borrowed) {}

  void read(std::int64_t offset, std::span<std::byte> out) const override {
    if (offset < 0 || offset > std::ssize(bytes_) - std::ssize(out)) {
      fail("a read of {} bytes at {} lies outside {} bytes", out.size(), offset, bytes_.size());
    }
    std::copy_n(bytes_.begin() + offset, out.size(), out.begin());
  }

 private:
  std::vector<std::byte> owned_;
  std::span<const std::byte> bytes_;
};

class ReadySource final : public Source {
 public:
  ReadySource(std::shared_ptr<const Reader> bytes, std::int64_t size)
      : bytes_(std::move(bytes)), size_(size) {}
  [[nodiscard]] std::int64_t size() const override { return size_; }

 private:
  [[nodiscard]] std::shared_ptr<const Reader> make_reader() const override { return bytes_; }

  std::shared_ptr<const Reader> bytes_;
  std::int64_t size_;
};

class WindowReader final : public Reader {
 public:
  WindowReader(std::shared_ptr<const Reader> whole, std::int64_t start)
      : whole_(std::move(whole)), start_(start) {}
  void read(std::int64_t offset, std::span<std::byte> out) const override {
    whole_->read(start_ + offset, out);
  }

 private:
  std::shared_ptr<const Reader> whole_;
  std::int64_t start_;
};

class WindowSource final : public Source {
 public:
  WindowSource(SourcePtr whole, std::int64_t start, std::int64_t size)
      : whole_(std::move(whole)), start_(start), size_(size) {}
  [[nodiscard]] std::int64_t size() const override { return size_; }

 private:
  [[nodiscard]] std::shared_ptr<const Reader> make_reader() const override {
    return std::make_shared<WindowReader>(whole_->open(), start_);
  }

  SourcePtr whole_;
  std::int64_t start_;
  std::int64_t size_;
};

}  // namespace

std::shared_ptr<const Reader> Source::open() const {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<const Reader> reader = reader_.lock();
  if (!reader) {
    reader = make_reader();
    reader_ = reader;
  }
  return reader;
}

std::shared_ptr<const Reader> memory_reader(std::vector<std::byte> bytes) {
  return std::make_shared<MemoryReader>(std::move(bytes));
}

SourcePtr memory_source(std::vector<std::byte> bytes) {
  const std::int64_t size = std::ssize(bytes);
  return std::make_shared<ReadySource>(memory_reader(std::move(bytes)), size);
}

SourcePtr reader_source(std::shared_ptr<const Reader> reader, std::int64_t size) {
  return std::make_shared<ReadySource>(std::move(reader), size);
}

SourcePtr borrowed_source(std::span<const std::byte> bytes) {
  return std::make_shared<ReadySource>(std::make_shared<MemoryReader>(bytes), std::ssize(bytes));
}

SourcePtr window(SourcePtr whole, std::int64_t offset, std::int64_t size) {
  return std::make_shared<WindowSource>(std::move(whole), offset, size);
}

}  // namespace tensoreval
