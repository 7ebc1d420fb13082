// libhdf5 is not thread-safe, and damaged files crash and hang it, so it only runs in children.
#include "lib/io/formats/hdf5/hdf5.h"

#include <filesystem>

#include "lib/base/archive.h"
#include "lib/base/fail.h"
#include "lib/base/limits.h"
#include "lib/io/files/spool.h"
#include "lib/io/formats/declared.h"
#include "lib/io/formats/derived_source.h"
#include "lib/io/formats/element_type.h"
#include "lib/io/formats/hdf5/datasets.h"

namespace tensoreval::hdf5 {
namespace {

struct OpenFile {
  std::string path;
  SourcePtr source;
  Location location;

  /// `bytes` is how much the work is known to have to get through.
  void ask(std::int64_t bytes, const std::function<void(const SendBytes&)>& work,
           const SendBytes& receive) const {
    constexpr double kLeastSeconds = 0.7;
    constexpr double kSlowestBytesPerSecond = 20e6;
    try {
      const double seconds = kLeastSeconds + static_cast<double>(bytes) / kSlowestBytesPerSecond;
      if (run_isolated({work, receive, seconds})) return;
    } catch (const Error& error) {
      fail("{}: {}", path, error.what());
    }
    fail("{}: the HDF5 file is damaged: it makes the HDF5 library crash or hang", path);
  }
};

SourcePtr extracted(const std::shared_ptr<const OpenFile>& file, const std::string& name,
                    std::int64_t bytes) {
  return lazy_source(bytes, [file, name, bytes] {
    Spool spool;
    const auto keep = [&](std::string_view piece) {
      spool.append(std::as_bytes(std::span(piece)));
    };
    if (bytes > 0) {
      file->ask(
          bytes, [&](const SendBytes& send) { send_dataset(file->location, name, send); }, keep);
    }
    if (spool.size() != bytes)
      fail("{}: the dataset '{}' is damaged, or has changed", file->path, name);
    return spool.finish()->open();
  });
}

StoredTensor tensor_of(const std::shared_ptr<const OpenFile>& file, Entry entry) {
  const std::int64_t count = declared_count(file->path, entry.name, entry.shape);
  const ElementType* const type = find_element_type(entry.type);
  if (type == nullptr) return unreadable_tensor(entry.name, entry.shape, entry.reason);
  const std::int64_t bytes = type->bytes_for(count);
  SourcePtr source = file->source;
  if (entry.values) {
    const auto values = std::as_bytes(std::span(*entry.values));
    source = memory_source({values.begin(), values.end()});
  } else if (entry.offset < 0) {
    if (bytes > limits::kUnwrittenBytes && bytes / limits::kExpansion > source->size()) {
      fail("{}: the dataset '{}' declares {} bytes, which is past the limit for a file of {}",
           file->path, entry.name, bytes, source->size());
    }
    source = extracted(file, entry.name, bytes);
  }
  StoredTensor stored =
      stored_elements(file->path, std::move(entry.name), *type, std::move(entry.shape),
                      std::move(source), std::max<std::int64_t>(entry.offset, 0));
  stored.tensor.big_endian = entry.big_endian && size_of(type->dtype) > 1;
  if (entry.is_opaque) stored.described = Described::shape_only;
  return stored;
}

Location location_of(const InputFile& file) {
  // Absolute, since `merge` changes the working directory.
  if (file.is_on_disk) return {.path = std::filesystem::absolute(file.path)};
  return {.image = read_bytes(*file.source, 0, file.source->size())};
}

}  // namespace
}  // namespace tensoreval::hdf5

namespace tensoreval {

bool recognises_hdf5(std::string_view head, std::int64_t /*size*/) {
  // A user block of 512 bytes, or a power of two times that, may come first.
  for (std::size_t at = 0; at < head.size(); at = std::max<std::size_t>(2 * at, 512)) {
    if (head.substr(at).starts_with("\x89HDF\r\n\x1a\n")) return true;
  }
  return false;
}

Contents read_hdf5(const InputFile& file, const FormatOptions& /*options*/) {
  if (const Problem problem = hdf5::load_library()) fail("{}: {}", file.path, *problem);
  const auto open = std::make_shared<const hdf5::OpenFile>(
      hdf5::OpenFile{file.path, file.source, hdf5::location_of(file)});
  std::vector<hdf5::Entry> entries;
  std::uint64_t listed_bytes = 0;
  open->ask(
      std::min(file.source->size(), limits::kHeaderBytes),
      [&](const SendBytes& send) { hdf5::list_entries(open->location, send); },
      [&](std::string_view bytes) {
        entries.push_back(ArchiveReader(bytes).read<hdf5::Entry>());
        check_header_size("its index", listed_bytes += bytes.size());
      });
  Contents contents = {.is_set = true};
  for (hdf5::Entry& entry : entries) {
    if (entry.is_skipped) {
      contents.skipped.push_back(fmt::format("{}:{}: {}", file.path, entry.name, entry.reason));
    } else {
      contents.tensors.push_back(hdf5::tensor_of(open, std::move(entry)));
    }
  }
  return contents;
}

}  // namespace tensoreval
