#include "lib/io/files/input.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <deque>
#include <filesystem>
#include <map>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "lib/base/fail.h"
#include "lib/io/files/descriptor.h"
#include "lib/io/files/spool.h"

namespace tensoreval {

/// Identifies a file, and detects whether it has been modified.
struct FileVersion {
  dev_t device;
  ino_t inode;
  std::int64_t size;
  std::uint64_t modified;

  static FileVersion of(const struct stat& status) {
    return {status.st_dev, status.st_ino, status.st_size,
            static_cast<std::uint64_t>(status.st_mtim.tv_sec) * 1'000'000'000U +
                static_cast<std::uint64_t>(status.st_mtim.tv_nsec)};
  }
  bool operator==(const FileVersion&) const = default;
};

struct FileVersionHash {
  std::size_t operator()(const FileVersion& version) const { return version.inode; }
};

/// Keeps the latest few files open. Readers own a descriptor only during a read, so any number of
/// them may exist, and a container's tensors share one however they come and go.
class RecentFiles {
 public:
  Descriptor open(const std::string& path) {
    // O_NONBLOCK avoids hanging if the file has been replaced by a FIFO.
    constexpr int kFlags = O_RDONLY | O_NONBLOCK;
    Descriptor opened = Descriptor::open(path, kFlags);
    if (!opened.is_open() && (errno == EMFILE || errno == ENFILE)) {
      keep_at_most(0);
      opened = Descriptor::open(path, kFlags);
    }
    if (!opened.is_open()) fail_with_errno(path, "open it");
    return opened;
  }

  std::shared_ptr<const Descriptor> keep(Descriptor opened) {
    keep_at_most(capacity_ - 1);
    const std::lock_guard lock(mutex_);
    return files_.emplace_back(std::make_shared<const Descriptor>(std::move(opened)));
  }

 private:
  static std::size_t affordable() {
    rlimit limit{};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    // Stay well below 64 descriptors. Beyond that the kernel grows its table, which takes
    // milliseconds in a multithreaded process.
    return std::clamp<rlim_t>(limit.rlim_cur / 8, 2, 32);
  }

  void keep_at_most(std::size_t count) {
    const std::lock_guard lock(mutex_);
    while (files_.size() > count) files_.pop_front();
  }

  std::mutex mutex_;
  std::deque<std::shared_ptr<const Descriptor>> files_;
  std::size_t capacity_ = affordable();
};

namespace {

std::uint64_t scrambled(std::uint64_t bits) {
  for (int round = 0; round < 2; ++round) bits = (bits ^ (bits >> 31U)) * 0x9e3779b97f4a7c15U;
  return bits ^ (bits >> 31U);
}

FileVersion version_of(const Descriptor& file, const std::string& path) {
  struct stat status {};
  if (::fstat(file.number(), &status) != 0) fail_with_errno(path, "read it");
  return FileVersion::of(status);
}

void read_exactly(const Descriptor& file, const std::string& path, std::int64_t offset,
                  std::span<std::byte> out) {
  const std::int64_t count = file.read_at(offset, out);
  if (count < 0) fail_with_errno(path, "read it");
  if (count < std::ssize(out)) fail("{}: the file shrank while it was being read", path);
}

class FileReader final : public Reader {
 public:
  FileReader(std::string path, const FileVersion& version, Descriptor file,
             std::shared_ptr<RecentFiles> recent)
      : path_(std::move(path)),
        version_(version),
        recent_(std::move(recent)),
        file_(recent_->keep(std::move(file))) {}

  void read(std::int64_t offset, std::span<std::byte> out) const override {
    if (offset < 0 || offset > version_.size - std::ssize(out)) {
      fail("{}: is cut short: it has {} bytes, but {} are needed at offset {}", path_,
           version_.size, out.size(), offset);
    }
    const std::shared_ptr<const Descriptor> file = descriptor();
    read_exactly(*file, path_, offset, out);
    // The run checks all files at its end. This also catches one that is gone by then.
    if (offset + std::ssize(out) == version_.size) require_unchanged(*file);
  }

 private:
  std::shared_ptr<const Descriptor> descriptor() const {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<const Descriptor> file = file_.lock();
    if (!file) {
      file = recent_->keep(recent_->open(path_));
      require_unchanged(*file);
      file_ = file;
    }
    return file;
  }

  void require_unchanged(const Descriptor& file) const {
    const FileVersion now = version_of(file, path_);
    if (now == version_) return;
    fail("{}: the file {} while it was being read", path_,
         now.inode != version_.inode ? "was replaced"
         : now.size < version_.size  ? "shrank"
                                     : "changed");
  }

  std::string path_;
  FileVersion version_;
  std::shared_ptr<RecentFiles> recent_;
  mutable std::mutex mutex_;
  mutable std::weak_ptr<const Descriptor> file_;
};

SourcePtr spooled(const Descriptor& stream, const std::string& name, uLong& crc) {
  Spool spool;
  std::vector<std::byte> block(std::size_t{1} << 18U);
  while (true) {
    const std::int64_t count = stream.read(block);
    if (count < 0) fail_with_errno(name, "read it");
    spool.append(std::span(block).first(count));
    crc = crc32_z(crc, reinterpret_cast<const Bytef*>(block.data()), count);
    if (count < std::ssize(block)) return spool.finish();
  }
}

/// Whether a file on standard input can be read in place, with nothing of it consumed yet.
bool can_reopen_stdin() {
  return ::lseek(STDIN_FILENO, 0, SEEK_CUR) == 0 && ::access("/dev/stdin", R_OK) == 0;
}

bool is_null_device(const struct stat& status) {
  struct stat null {};
  return ::stat("/dev/null", &null) == 0 && null.st_rdev == status.st_rdev;
}

SourcePtr spooled_stream(const std::string& path, const std::string& name,
                         const struct stat& status, uLong& crc) {
  const Descriptor stream =
      path == "-" ? Descriptor::duplicate(STDIN_FILENO) : Descriptor::open(path, O_RDONLY);
  if (!stream.is_open()) fail_with_errno(name, "open it");
  if (S_ISCHR(status.st_mode) && !is_null_device(status) && ::isatty(stream.number()) == 0) {
    fail("{}: is a device that may never end; pipe what you need of it through head -c", name);
  }
  return spooled(stream, name, crc);
}

bool names_stdin(std::string_view path) {
  return path == "-" || path == "/dev/stdin";
}

}  // namespace

struct InputFiles::State {
  /// `path` is empty for the standard input.
  void add(const FileVersion& version, const std::string& path) {
    const std::lock_guard lock(mutex);
    if (!opened.try_emplace(version, path).second) return;
    // Devices and inodes are left out, since they differ between the machines of a cluster.
    fingerprint += scrambled(scrambled(version.size) + version.modified);
  }

  /// Tiny files are kept in memory, since reopening them would cost more.
  bool is_worth_keeping(std::int64_t size) { return size <= 2048 && (memory_left -= size) >= 0; }

  std::shared_ptr<RecentFiles> recent = std::make_shared<RecentFiles>();
  std::atomic<std::int64_t> memory_left = std::int64_t{32} << 20;

  std::mutex mutex;
  std::unordered_map<FileVersion, std::string, FileVersionHash> opened;
  std::unordered_set<FileVersion, FileVersionHash> read_elsewhere;
  std::map<std::pair<dev_t, ino_t>, SourcePtr> streams;
  std::uint64_t fingerprint = 0;
};

InputFiles::InputFiles() : state_(std::make_unique<State>()) {}
InputFiles::~InputFiles() = default;

SourcePtr InputFiles::open(const std::string& path) {
  const bool is_stdin = path == "-";
  const std::string name = is_stdin ? "stdin" : path;
  struct stat status {};
  if ((is_stdin ? ::fstat(STDIN_FILENO, &status) : ::stat(path.c_str(), &status)) != 0) {
    if (errno == ENOENT) fail("{}: no such file or directory", name);
    fail_with_errno(name, "open it");
  }
  if (S_ISDIR(status.st_mode)) fail("{}: is a directory, but a file is needed here", name);
  if (S_ISREG(status.st_mode)) {
    if (!is_stdin) return open_regular(path);
    state_->add(FileVersion::of(status), "");
    if (can_reopen_stdin()) return open_regular("/dev/stdin");
  }
  const std::lock_guard lock(state_->mutex);
  SourcePtr& source = state_->streams[{status.st_dev, status.st_ino}];
  if (source) return source;
  uLong crc = 0;
  source = spooled_stream(path, name, status, crc);
  if (!S_ISREG(status.st_mode)) state_->fingerprint += scrambled(scrambled(source->size()) + crc);
  return source;
}

SourcePtr InputFiles::open_regular(const std::string& path) {
  Descriptor file = state_->recent->open(path);
  const FileVersion version = version_of(file, path);
  state_->add(version, path);
  if (!state_->is_worth_keeping(version.size)) {
    return reader_source(
        std::make_shared<FileReader>(path, version, std::move(file), state_->recent), version.size);
  }
  std::vector<std::byte> bytes(version.size);
  read_exactly(file, path, 0, bytes);
  return memory_source(std::move(bytes));
}

void InputFiles::protect(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return;
  const std::lock_guard lock(state_->mutex);
  state_->read_elsewhere.insert(FileVersion::of(status));
}

bool InputFiles::contains(const std::string& path) const {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return false;
  const FileVersion version = FileVersion::of(status);
  const std::lock_guard lock(state_->mutex);
  return state_->opened.contains(version) || state_->read_elsewhere.contains(version);
}

std::uint64_t InputFiles::fingerprint() const {
  const std::lock_guard lock(state_->mutex);
  return state_->fingerprint;
}

std::vector<FileStamp> InputFiles::stamps() const {
  const std::lock_guard lock(state_->mutex);
  std::vector<FileStamp> stamps;
  for (const auto& [version, path] : state_->opened) {
    if (path.empty() || names_descriptor(path)) continue;
    stamps.push_back({std::filesystem::absolute(path), version.size, version.modified});
  }
  std::sort(stamps.begin(), stamps.end(),
            [](const FileStamp& left, const FileStamp& right) { return left.path < right.path; });
  return stamps;
}

void InputFiles::require_unchanged() const {
  const std::lock_guard lock(state_->mutex);
  for (const auto& [version, path] : state_->opened) {
    struct stat status {};
    if ((path.empty() ? ::fstat(STDIN_FILENO, &status) : ::stat(path.c_str(), &status)) != 0)
      continue;
    if (FileVersion::of(status) == version) continue;
    fail("{}: the file changed while it was being read", path.empty() ? "stdin" : path);
  }
}

FileStamp::State FileStamp::state() const {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return State::gone;
  const FileVersion now = FileVersion::of(status);
  return now.size == size && now.modified == modified ? State::same : State::changed;
}

bool names_descriptor(std::string_view path) {
  return names_stdin(path) || path.starts_with("/dev/fd/");
}

bool are_one_stream(const std::string& first, const std::string& second) {
  const auto find = [](const std::string& path, struct stat& status) {
    const bool is_stdin = names_stdin(path);
    return (is_stdin ? ::fstat(STDIN_FILENO, &status) : ::stat(path.c_str(), &status)) == 0 &&
           (is_stdin || S_ISFIFO(status.st_mode));
  };
  struct stat left {};
  struct stat right {};
  return find(first, left) && find(second, right) && is_same_file(left, right);
}

std::string read_bytes(const Source& source, std::int64_t offset, std::int64_t count) {
  std::string bytes(std::max<std::int64_t>(0, std::min(count, source.size() - offset)), '\0');
  if (!bytes.empty()) source.open()->read(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

}  // namespace tensoreval
