#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace tensoreval {

/// The unit of buffers, since a vector that straddles two lines is twice as slow to load or store.
struct alignas(64) CacheLine {
  std::array<std::byte, 64> bytes;
};

/// Memory for the length of a scope, reused within the thread so that it stays in cache and costs
/// no page faults. Scopes may nest.
class ScratchBuffer {
 public:
  explicit ScratchBuffer(std::int64_t bytes) : level_(depth()) {
    if (stack().size() == level_) stack().emplace_back();
    std::vector<CacheLine>& memory = stack()[level_];
    const std::size_t needed = static_cast<std::size_t>(bytes) / sizeof(CacheLine) + 1;
    if (memory.size() < needed) memory = std::vector<CacheLine>(needed);
    data_ = reinterpret_cast<std::byte*>(memory.data());
    depth() = level_ + 1;
  }
  ~ScratchBuffer() { depth() = level_; }
  ScratchBuffer(const ScratchBuffer&) = delete;
  ScratchBuffer& operator=(const ScratchBuffer&) = delete;

  [[nodiscard]] std::byte* data() const { return data_; }

 private:
  static std::vector<std::vector<CacheLine>>& stack() {
    thread_local std::vector<std::vector<CacheLine>> buffers;
    return buffers;
  }
  static std::size_t& depth() {
    thread_local std::size_t in_use = 0;
    return in_use;
  }

  std::size_t level_;
  std::byte* data_ = nullptr;
};

/// The same for `count` numbers.
template <class Number>
class ScratchOf {
 public:
  explicit ScratchOf(std::int64_t count) : bytes_(count * std::int64_t{sizeof(Number)}) {}
  [[nodiscard]] Number* data() const { return reinterpret_cast<Number*>(bytes_.data()); }

 private:
  ScratchBuffer bytes_;
};

}  // namespace tensoreval
