#include "lib/io/formats/zip.h"

#include <minizip/unzip.h>

#include <exception>
#include <memory>
#include <type_traits>
#include <utility>

#include "lib/base/fail.h"
#include "lib/base/limits.h"
#include "lib/io/cursor.h"
#include "lib/io/declared.h"
#include "lib/io/formats/zip_inflate.h"

namespace tensoreval {
namespace {

/// Lets minizip read a source. Exceptions cannot cross its C frames, so they wait here.
class ZipStream {
 public:
  explicit ZipStream(const InputFile& file) : cursor_(file) {}

  zlib_filefunc64_def callbacks() {
    zlib_filefunc64_def table{};
    table.opaque = this;
    table.zopen64_file = [](void* self, const void*, int) { return self; };
    table.zclose_file = [](void*, void*) { return 0; };
    table.zerror_file = [](void* self, void*) { return of(self).failure_ ? 1 : 0; };
    table.ztell64_file = [](void* self, void*) -> ZPOS64_T { return of(self).cursor_.position(); };
    table.zseek64_file = [](void* self, void*, ZPOS64_T offset, int origin) {
      return of(self).seek(offset, origin);
    };
    table.zread_file = [](void* self, void*, void* out, uLong size) {
      return of(self).read(static_cast<char*>(out), size);
    };
    return table;
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  static ZipStream& of(void* self) { return *static_cast<ZipStream*>(self); }

  long seek(ZPOS64_T offset, int origin) {
    if (origin == ZLIB_FILEFUNC_SEEK_CUR) offset += cursor_.position();
    if (origin == ZLIB_FILEFUNC_SEEK_END) offset += cursor_.size();
    if (offset > static_cast<ZPOS64_T>(cursor_.size())) return -1;
    cursor_.seek(offset);
    return 0;
  }

  uLong read(char* out, uLong size) {
    if (failure_) return 0;
    try {
      return cursor_.take(std::min<uLong>(size, cursor_.remaining())).copy(out, size);
    } catch (...) {
      failure_ = std::current_exception();
      return 0;
    }
  }

  Cursor cursor_;
  std::exception_ptr failure_;
};

class ZipDirectory {
 public:
  explicit ZipDirectory(const InputFile& file)
      : file_(file), stream_(file), unclaimed_(file.source->size()) {
    zlib_filefunc64_def callbacks = stream_.callbacks();
    archive_.reset(unzOpen2_64("", &callbacks));
    stream_.rethrow_failure();
    if (!archive_) fail("{}: this is not a zip archive, or it is cut short", file_.path);
  }

  std::vector<ZipMember> members() {
    unz_global_info64 summary{};
    check(unzGetGlobalInfo64(archive_.get(), &summary));
    check_tensor_count(file_.path, summary.number_entry);
    std::vector<ZipMember> members;
    for (ZPOS64_T index = 0; index < summary.number_entry; ++index) {
      check(index == 0 ? unzGoToFirstFile(archive_.get()) : unzGoToNextFile(archive_.get()));
      unz_file_info64 info{};
      std::string name = current_name(info);
      if (name.ends_with('/') && info.uncompressed_size == 0) continue;
      SourcePtr source = current_source(name, info);
      members.push_back({std::move(name), std::move(source)});
    }
    return members;
  }

 private:
  void check(int status) const {
    stream_.rethrow_failure();
    if (status != UNZ_OK) fail("{}: the zip archive's directory is damaged", file_.path);
  }

  std::string current_name(unz_file_info64& info) {
    std::array<char, limits::kNameBytes> name;
    check(unzGetCurrentFileInfo64(archive_.get(), &info, name.data(), name.size(), nullptr, 0,
                                  nullptr, 0));
    check_name_size(file_.path, info.size_filename);
    return {name.data(), info.size_filename};
  }

  /// The member's bytes as they lie in the archive.
  SourcePtr current_data(const std::string& name, ZPOS64_T size) {
    check(unzOpenCurrentFile2(archive_.get(), nullptr, nullptr, /*raw=*/1));
    const ZPOS64_T start = unzGetCurrentFileZStreamPos64(archive_.get());
    check(unzCloseCurrentFile(archive_.get()));
    const auto end = static_cast<ZPOS64_T>(file_.source->size());
    if (start > end || size > end - start) {
      fail("{}: the archive is damaged: '{}' lies outside it", file_.path, name);
    }
    // Members that share bytes could expand without bound.
    if (size > unclaimed_) fail("{}: the archive is damaged: its members overlap", file_.path);
    unclaimed_ -= size;
    return window(file_.source, static_cast<std::int64_t>(start), static_cast<std::int64_t>(size));
  }

  SourcePtr current_source(const std::string& name, const unz_file_info64& info) {
    if ((info.flag & 1U) != 0) fail("{}: '{}' is encrypted", file_.path, name);
    const bool is_stored = info.compression_method == 0;
    if (!is_stored && info.compression_method != Z_DEFLATED) {
      fail("{}: '{}' uses zip method {}; only stored and deflated members can be read", file_.path,
           name, info.compression_method);
    }
    SourcePtr data = current_data(name, info.compressed_size);
    if (is_stored ? info.uncompressed_size != info.compressed_size
                  : info.uncompressed_size / limits::kExpansion > info.compressed_size) {
      fail("{}: the archive is damaged: '{}' cannot expand from {} to {} bytes", file_.path, name,
           info.compressed_size, info.uncompressed_size);
    }
    if (is_stored) return data;
    return inflated_member({file_.path + ":" + name, std::move(data)},
                           static_cast<std::int64_t>(info.uncompressed_size), info.crc);
  }

  const InputFile& file_;
  ZipStream stream_;
  ZPOS64_T unclaimed_;
  std::unique_ptr<std::remove_pointer_t<unzFile>, int (*)(unzFile)> archive_{nullptr, unzClose};
};

}  // namespace

std::string_view first_zip_member(std::string_view head) {
  constexpr std::size_t kNameStart = 30;
  if (!head.starts_with("PK\3\4") || head.size() < kNameStart) return {};
  const auto byte = [head](std::size_t at) { return static_cast<unsigned char>(head[at]); };
  return head.substr(kNameStart, byte(26) + 256 * byte(27));
}

std::vector<ZipMember> read_zip(const InputFile& file) {
  return ZipDirectory(file).members();
}

}  // namespace tensoreval
