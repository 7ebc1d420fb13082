#include "lib/io/formats/zip_member.h"

#include <zlib.h>

#include <mutex>
#include <new>
#include <utility>

#include "lib/base/fail.h"
#include "lib/io/files/input.h"
#include "lib/io/files/spool.h"
#include "lib/io/formats/cursor.h"
#include "lib/io/formats/derived_source.h"

namespace tensoreval {
namespace {

class MemberInflater {
 public:
  explicit MemberInflater(const InputFile& deflated) : cursor_(deflated) {
    if (inflateInit2(&stream_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  ~MemberInflater() { inflateEnd(&stream_); }
  MemberInflater(const MemberInflater&) = delete;
  MemberInflater& operator=(const MemberInflater&) = delete;

  /// Fills `out`, or less of it where the stream ends, and returns the part filled.
  std::span<std::byte> next(std::span<std::byte> out) {
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = static_cast<uInt>(out.size());
    while (stream_.avail_out > 0 && !has_ended_) {
      if (stream_.avail_in == 0) {
        const std::string_view input = cursor_.take(std::min(std::ssize(out), cursor_.remaining()));
        stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
        stream_.avail_in = static_cast<uInt>(input.size());
      }
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status == Z_MEM_ERROR) throw std::bad_alloc();
      has_ended_ = status == Z_STREAM_END;
      if (status != Z_OK && !has_ended_) fail("{}: the compressed data is damaged", cursor_.path());
    }
    return out.first(out.size() - stream_.avail_out);
  }

 private:
  Cursor cursor_;
  z_stream stream_{};
  bool has_ended_ = false;
};

/// Inflates only the first few KiB until more is read, so that listing an archive stays cheap.
class DeflatedMemberReader final : public Reader {
 public:
  DeflatedMemberReader(InputFile deflated, std::int64_t size, std::uint32_t crc)
      : deflated_(std::move(deflated)), size_(size), crc_(crc) {}

  void read(std::int64_t offset, std::span<std::byte> out) const override {
    covering(offset + std::ssize(out)).read(offset, out);
  }

 private:
  static constexpr std::int64_t kPieceBytes = std::int64_t{256} << 10;

  const Reader& covering(std::int64_t end) const {
    const std::lock_guard lock(mutex_);
    if (!whole_ && end <= kHeadBytes && size_ > kHeadBytes) {
      if (!head_) head_ = inflate_head();
      return *head_;
    }
    if (!whole_) whole_ = inflate_whole();
    return *whole_;
  }

  std::shared_ptr<const Reader> inflate_head() const {
    std::vector<std::byte> head(kHeadBytes);
    if (MemberInflater(deflated_).next(head).size() != head.size()) refuse("size");
    return memory_reader(std::move(head));
  }

  std::shared_ptr<const Reader> inflate_whole() const {
    MemberInflater inflater(deflated_);
    Spool spool;
    std::vector<std::byte> buffer(std::min(size_ + 1, kPieceBytes));
    uLong crc = 0;
    for (auto piece = inflater.next(buffer); !piece.empty(); piece = inflater.next(buffer)) {
      if (std::ssize(piece) > size_ - spool.size()) refuse("size");
      crc = crc32_z(crc, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
      spool.append(piece);
    }
    if (spool.size() != size_) refuse("size");
    if (crc != crc_) refuse("checksum");
    return spool.finish()->open();
  }

  [[noreturn]] void refuse(std::string_view property) const {
    fail("{}: the compressed data is damaged: its {} is not the one that the archive records",
         deflated_.path, property);
  }

  InputFile deflated_;
  std::int64_t size_;
  std::uint32_t crc_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Reader> head_;
  mutable std::shared_ptr<const Reader> whole_;
};

/// Outlives the readers of a member, so that its CRC is worked out only once.
class MemberChecksum {
 public:
  MemberChecksum(InputFile stored, std::uint32_t crc) : stored_(std::move(stored)), crc_(crc) {}

  [[nodiscard]] const Source& source() const { return *stored_.source; }

  void check() {
    const std::lock_guard lock(mutex_);
    if (is_checked_) return;
    uLong crc = 0;
    for (Cursor cursor(stored_); cursor.remaining() > 0;) {
      const std::string_view piece =
          cursor.take(std::min<std::int64_t>(cursor.remaining(), 1 << 18));
      crc = crc32_z(crc, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
    }
    if (crc != crc_)
      fail("{}: is damaged: its checksum is not the one that the archive records", stored_.path);
    is_checked_ = true;
  }

 private:
  InputFile stored_;
  std::uint32_t crc_;
  std::mutex mutex_;
  bool is_checked_ = false;
};

/// Checks the CRC when the values are first read, so that listing an archive stays cheap.
class CheckedMemberReader final : public Reader {
 public:
  explicit CheckedMemberReader(std::shared_ptr<MemberChecksum> checksum)
      : checksum_(std::move(checksum)), reader_(checksum_->source().open()) {}

  void read(std::int64_t offset, std::span<std::byte> out) const override {
    if (offset > 0 || std::ssize(out) > kHeadBytes || std::ssize(out) == checksum_->source().size())
      checksum_->check();
    reader_->read(offset, out);
  }

 private:
  std::shared_ptr<MemberChecksum> checksum_;
  std::shared_ptr<const Reader> reader_;
};

}  // namespace

SourcePtr checked_member(const InputFile& stored, std::uint32_t crc) {
  return lazy_source(stored.source->size(),
                     [checksum = std::make_shared<MemberChecksum>(stored, crc)] {
                       return std::make_shared<CheckedMemberReader>(checksum);
                     });
}

SourcePtr inflated_member(InputFile deflated, std::int64_t size, std::uint32_t crc) {
  return lazy_source(size, [deflated = std::move(deflated), size, crc] {
    return std::make_shared<DeflatedMemberReader>(deflated, size, crc);
  });
}

}  // namespace tensoreval
