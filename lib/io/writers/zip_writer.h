#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "lib/base/sink.h"

namespace tensoreval {

/// Writes a zip archive of stored members, with zip64 records where they are needed. Checksums
/// follow the data, because a sink cannot seek back.
class ZipWriter {
 public:
  explicit ZipWriter(Sink& out) : out_(out) {}

  /// `write` must give exactly `size` bytes. The name is UTF-8, and under 64 KiB.
  void add(const std::string& name, std::int64_t size, const std::function<void(Sink&)>& write);
  void finish();

 private:
  void put(const std::string& bytes);

  Sink& out_;
  std::string directory_;
  std::uint64_t members_ = 0;
  std::uint64_t position_ = 0;
};

}  // namespace tensoreval
