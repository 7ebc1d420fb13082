// Opening the user's files, and remembering which ones a run has opened.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "lib/tensor/source.h"

namespace tensoreval {

/// What a file was like when it was opened.
struct FileStamp {
  /// Absolute.
  std::string path;
  std::int64_t size = 0;
  /// In nanoseconds.
  std::uint64_t modified = 0;

  enum class State : std::uint8_t { same, changed, gone };
  [[nodiscard]] State state() const;

  template <class Archive>
  void fields(Archive& archive) {
    archive(path, size, modified);
  }
};

/// The files that one run reads. Safe from many threads, and its sources may outlive it.
class InputFiles {
 public:
  InputFiles();
  ~InputFiles();
  InputFiles(const InputFiles&) = delete;
  InputFiles& operator=(const InputFiles&) = delete;

  /// A regular file is read on demand and holds no descriptor of its own; reading fails if it has
  /// been replaced or truncated. `-` or a pipe is spooled at once, and only on its first use.
  SourcePtr open(const std::string& path);
  /// The same, and quicker, for a path that is known to be a regular file.
  SourcePtr open_regular(const std::string& path);

  /// Marks a file that was read some other way as an input, so that no output can overwrite it. It
  /// does not affect the fingerprint.
  void protect(const std::string& path);
  /// Whether `path` is, under any name, one of the inputs.
  [[nodiscard]] bool contains(const std::string& path) const;
  /// A hash of the sizes and modification times of the files opened so far, and of the bytes of
  /// pipes, in any order.
  [[nodiscard]] std::uint64_t fingerprint() const;
  [[nodiscard]] std::vector<FileStamp> stamps() const;
  /// Throws an Error if a file has been written to since it was opened. Call it after the last
  /// read.
  void require_unchanged() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Whether the path stands for a descriptor of this process, as `-` and /dev/fd/3 do, and so means
/// nothing to another.
bool names_descriptor(std::string_view path);

/// Whether both name one pipe or the standard input, which can be read only once.
bool are_one_stream(const std::string& first, const std::string& second);

/// Up to `count` bytes from `offset` on; fewer where the source ends.
std::string read_bytes(const Source& source, std::int64_t offset, std::int64_t count);

/// How much of a file's start tells its format.
inline constexpr std::int64_t kHeadBytes = 4096;

inline std::string read_head(const Source& source) {
  return read_bytes(source, 0, kHeadBytes);
}

}  // namespace tensoreval
