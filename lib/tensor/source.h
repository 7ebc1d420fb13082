// Where a tensor's bytes come from. A file, a zip member, a decoded image and dequantised blocks
// all look alike: bytes that any thread can read at any offset.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tensoreval {

/// An open source. It holds whatever is costly: a descriptor, a spool, decoded pixels.
class Reader {
 public:
  Reader() = default;
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  virtual ~Reader() = default;

  /// Fills all of `out` or throws Error. Safe from many threads at once.
  virtual void read(std::int64_t offset, std::span<std::byte> out) const = 0;
};

struct GpuAddress {
  int ordinal = 0;
  const std::byte* bytes = nullptr;
};

/// A closed source costs next to nothing, so a set may hold a million.
class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  [[nodiscard]] virtual std::int64_t size() const = 0;

  /// Set if the bytes lie on a GPU, whose kernels can read them in place. A reader copies them
  /// back.
  [[nodiscard]] virtual std::optional<GpuAddress> on_gpu() const { return std::nullopt; }

  /// Callers share one reader, which closes when the last of them drops it. Keep it while the bytes
  /// may be needed again, since reopening may have to inflate or decode them again.
  [[nodiscard]] std::shared_ptr<const Reader> open() const;

 private:
  [[nodiscard]] virtual std::shared_ptr<const Reader> make_reader() const = 0;

  mutable std::mutex mutex_;
  mutable std::weak_ptr<const Reader> reader_;
};

using SourcePtr = std::shared_ptr<const Source>;

std::shared_ptr<const Reader> memory_reader(std::vector<std::byte> bytes);
SourcePtr memory_source(std::vector<std::byte> bytes);

/// Wraps a reader that is cheap enough to keep open for the life of the source.
SourcePtr reader_source(std::shared_ptr<const Reader> reader, std::int64_t size);

/// Memory of the caller's, which must outlive every use.
SourcePtr borrowed_source(std::span<const std::byte> bytes);

/// `size` bytes of `whole` from `offset` on. The caller has checked the bounds.
SourcePtr window(SourcePtr whole, std::int64_t offset, std::int64_t size);

}  // namespace tensoreval
