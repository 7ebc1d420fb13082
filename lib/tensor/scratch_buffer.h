#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace tensoreval {

/// Memory for the length of a scope, reused within the thread so that it stays in cache and costs
/// no page faults. Scopes may nest.
class ScratchBuffer {
 public:
  explicit ScratchBuffer(std::int64_t bytes) : level_(depth()) {
    if (stack().size() == level_) stack().emplace_back();
    std::vector<std::byte>& memory = stack()[level_];
    if (std::ssize(memory) < bytes) memory = std::vector<std::byte>(bytes);
    data_ = memory.data();
    depth() = level_ + 1;
  }
  ~ScratchBuffer() { depth() = level_; }
  ScratchBuffer(const ScratchBuffer&) = delete;
  ScratchBuffer& operator=(const ScratchBuffer&) = delete;

  [[nodiscard]] std::byte* data() const { return data_; }

 private:
  static std::vector<std::vector<std::byte>>& stack() {
    thread_local std::vector<std::vector<std::byte>> buffers;
    return buffers;
  }
  static std::size_t& depth() {
    thread_local std::size_t in_use = 0;
    return in_use;
  }

  std::size_t level_;
  std::byte* data_ = nullptr;
};

}  // namespace tensoreval
