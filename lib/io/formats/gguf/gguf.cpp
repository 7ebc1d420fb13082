#include "lib/io/formats/gguf/gguf.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "lib/base/fail.h"
#include "lib/io/files/companion.h"
#include "lib/io/formats/cursor.h"
#include "lib/io/formats/declared.h"
#include "lib/io/formats/derived_source.h"
#include "lib/io/formats/element_type.h"
#include "lib/io/formats/gguf/types.h"
#include "lib/io/quantised/fields.h"

namespace tensoreval::gguf {
namespace {

struct Record {
  std::string name;
  Shape shape;
  std::uint32_t type = 0;
  std::uint64_t offset = 0;
};

struct Header {
  bool big_endian = false;
  std::vector<Record> records;
  std::int64_t data_start = 0;
  std::string architecture;
  std::map<std::string, std::int64_t> counts;

  /// Of a model that is split into several files.
  [[nodiscard]] std::int64_t part() const { return count("split.no"); }
  [[nodiscard]] std::int64_t parts() const { return count("split.count"); }
  [[nodiscard]] std::int64_t count(const std::string& key) const {
    return counts.contains(key) ? counts.at(key) : 0;
  }
};

class HeaderParser {
 public:
  explicit HeaderParser(const InputFile& file) : cursor_(file) {}

  Header parse() {
    read_version();
    const std::uint64_t tensors = u64();
    check_tensor_count(path(), tensors);
    Header header = {.big_endian = big_endian_};
    for (std::uint64_t left = u64(); left > 0; --left) read_metadata_entry(header);
    while (header.records.size() < tensors) header.records.push_back(read_record());
    header.data_start = (cursor_.position() + alignment_ - 1) / alignment_ * alignment_;
    return header;
  }

 private:
  static constexpr std::uint32_t kU16 = 2;
  static constexpr std::uint32_t kU32 = 4;
  static constexpr std::uint32_t kI32 = 5;
  static constexpr std::uint32_t kString = 8;
  static constexpr std::uint32_t kArray = 9;
  static constexpr std::uint32_t kU64 = 10;
  static constexpr std::uint32_t kI64 = 11;

  [[nodiscard]] const std::string& path() const { return cursor_.path(); }
  std::uint32_t u32() { return cursor_.number<std::uint32_t>(big_endian_); }
  std::uint64_t u64() { return cursor_.number<std::uint64_t>(big_endian_); }

  std::string name() {
    check_header_size(path(), cursor_.position());
    const std::uint64_t length = u64();
    check_name_size(path(), length);
    return std::string(cursor_.take(length));
  }

  void read_version() {
    if (cursor_.peek(4) != "GGUF") fail("{}: this is not a GGUF file: it lacks the magic", path());
    cursor_.skip(4);
    big_endian_ = cursor_.peek(2) == std::string_view("\0\0", 2);
    const std::uint32_t version = u32();
    if (version != 2 && version != 3) {
      fail("{}: GGUF version {} cannot be read, only 2 and 3", path(), version);
    }
  }

  void read_metadata_entry(Header& header) {
    const std::string key = name();
    const std::uint32_t type = u32();
    check_tensor_count(path(), header.counts.size());
    if (key == "general.alignment") {
      alignment_ = type == kU32 ? u32() : 0;
      if (std::has_single_bit(static_cast<std::uint64_t>(alignment_))) return;
      fail("{}: the file is damaged: general.alignment is not a u32 power of two", path());
    }
    if (key == "general.architecture" && type == kString) {
      header.architecture = name();
    } else if (type == kU16 || type == kU32 || type == kI32) {
      header.counts[key] = type == kU16 ? cursor_.number<std::uint16_t>(big_endian_) : u32();
    } else if (type == kU64 || type == kI64) {
      header.counts[key] = static_cast<std::int64_t>(std::min<std::uint64_t>(u64(), UINT32_MAX));
    } else if (type == kArray) {
      const std::uint32_t item_type = u32();
      const std::uint64_t length = u64();
      skip_values(item_type, length, 1);
      header.counts[key + ".length"] = static_cast<std::int64_t>(length);
    } else {
      skip_values(type, 1, 0);
    }
  }

  void skip_values(std::uint32_t type, std::uint64_t count, int depth) {
    constexpr std::array<std::uint64_t, 13> kSizes = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};
    if (type >= kSizes.size()) fail("{}: the file is damaged: metadata of type {}", path(), type);
    check_nesting(path(), depth);
    check_header_size(path(), count);
    cursor_.skip(count * kSizes[type]);
    for (std::uint64_t index = 0; index < count && (type == kString || type == kArray); ++index) {
      if (type == kString) {
        cursor_.skip(u64());
      } else {
        const std::uint32_t item_type = u32();
        skip_values(item_type, u64(), depth + 1);
      }
      check_header_size(path(), cursor_.position());
    }
  }

  Record read_record() {
    Record record{name()};
    const std::uint32_t rank = u32();
    check_rank(path(), rank);
    record.shape.resize(rank);
    std::generate(record.shape.rbegin(), record.shape.rend(),
                  [this] { return static_cast<std::int64_t>(u64()); });
    record.type = u32();
    record.offset = u64();
    return record;
  }

  Cursor cursor_;
  bool big_endian_ = false;
  std::int64_t alignment_ = 32;
};

SourcePtr with_factors_swapped(SourcePtr blocks, const Type& type) {
  const auto swap = [&type](const std::uint8_t* stored, std::int64_t count, std::byte* out) {
    std::memcpy(out, stored, count * type.block_bytes);
    for (std::int64_t block = 0; block < count; ++block) {
      std::byte* half = out + block * type.block_bytes + type.factors->start;
      for (int i = 0; i < type.factors->count; ++i, half += 2) std::swap(half[0], half[1]);
    }
  };
  return decoded_source(std::move(blocks), {type.block_bytes, type.block_bytes, swap});
}

Quantisation quantisation_of(const Type& type, const Tensor& decoded) {
  // An f16 factor is a multiple of 2^-24, so blocks of very small values are coarse.
  const double floor = type.largest_code * 0x1p-25;
  return {.name = std::string(type.name),
          .bits_per_weight = 8.0 * type.block_bytes / type.block_values,
          .row = decoded.shape.back(),
          .block = type.block_values,
          .peak_share = type.peak_share,
          .floor = [floor] { return floor; },
          .values = decoded.source,
          .noise = share_of_peaks(decoded.source, type.block_values, type.peak_share)};
}

StoredTensor dequantised_tensor(Record record, const Type& type, SourcePtr blocks, bool big_endian,
                                bool has_importance) {
  if (big_endian && !type.factors) {
    return unreadable_tensor(std::move(record.name), std::move(record.shape),
                             fmt::format("big-endian type {} cannot be decoded", type.name));
  }
  if (big_endian) blocks = with_factors_swapped(std::move(blocks), type);
  const BlockCode code{type.block_bytes, type.block_values * size_of(DType::f32), type.dequantise};
  StoredTensor stored;
  stored.name = std::move(record.name);
  stored.tensor = dense_tensor(decoded_source(std::move(blocks), code), DType::f32, record.shape);
  Quantisation quantisation = quantisation_of(type, stored.tensor);
  quantisation.may_sacrifice = has_importance;
  stored.quantisation = std::make_shared<const Quantisation>(std::move(quantisation));
  return stored;
}

StoredTensor tensor_of(const InputFile& file, const Header& header, Record record,
                       bool has_importance) {
  const std::int64_t count = declared_count(file.path, record.name, record.shape);
  const Type* const type = find_type(record.type);
  if (type == nullptr) {
    return unreadable_tensor(std::move(record.name), std::move(record.shape),
                             fmt::format("GGUF type {} is not known", record.type));
  }
  if ((record.shape.empty() ? 1 : record.shape.back()) % type->block_values != 0) {
    fail("{}: the file is damaged: the rows of tensor '{}' are not whole {} blocks", file.path,
         record.name, type->name);
  }
  const std::int64_t bytes = count / type->block_values * type->block_bytes;
  const std::int64_t room = std::max<std::int64_t>(file.source->size() - header.data_start, 0);
  if (bytes > room || record.offset > static_cast<std::uint64_t>(room - bytes)) {
    fail("{}: the file is cut short or damaged: tensor '{}' lies outside it", file.path,
         record.name);
  }
  const std::int64_t start = bytes == 0 ? 0 : header.data_start + std::int64_t(record.offset);
  if (type->plain.empty()) {
    return dequantised_tensor(std::move(record), *type, window(file.source, start, bytes),
                              header.big_endian, has_importance);
  }
  StoredTensor stored =
      stored_elements(file.path, std::move(record.name), *find_element_type(type->plain),
                      std::move(record.shape), file.source, start);
  stored.tensor.big_endian = header.big_endian;
  return stored;
}

void add_tensors(const InputFile& file, Header header, Contents& contents) {
  const auto path = std::make_shared<const std::string>(file.path);
  if (header.part() == 0) {
    contents.architecture = std::move(header.architecture);
    contents.counts = std::move(header.counts);
  }
  const bool has_importance = contents.counts.contains("quantize.imatrix.entries_count");
  for (Record& record : header.records) {
    contents.tensors.push_back(tensor_of(file, header, std::move(record), has_importance));
    contents.tensors.back().path = path;
  }
  check_tensor_count(file.path, contents.tensors.size());
}

std::string part_suffix(std::int64_t part, std::int64_t parts) {
  return fmt::format("-{:05}-of-{:05}.gguf", part + 1, parts);
}

/// Any one part stands for the whole model.
void add_all_parts(const InputFile& file, const Header& own, Contents& contents) {
  const std::string suffix = part_suffix(own.part(), own.parts());
  if (!file.path.ends_with(suffix) || own.part() >= own.parts()) {
    fail("{}: is part {} of {}, but its name does not end in {}, so the others cannot be found",
         file.path, own.part() + 1, own.parts(), suffix);
  }
  const std::size_t start = file.path.rfind('/') + 1;
  const std::string stem = file.path.substr(start, file.path.size() - suffix.size() - start);
  for (std::int64_t part = 0; part < own.parts(); ++part) {
    const InputFile other = open_companion(file, stem + part_suffix(part, own.parts()));
    Header header = HeaderParser(other).parse();
    if (header.part() != part || header.parts() != own.parts()) {
      fail("{}: it needs {} to be part {} of {}", file.path, other.path, part + 1, own.parts());
    }
    add_tensors(other, std::move(header), contents);
    if (part != own.part()) contents.parts.push_back(other.path);
  }
}

}  // namespace
}  // namespace tensoreval::gguf

namespace tensoreval {

bool recognises_gguf(std::string_view head, std::int64_t /*size*/) {
  using namespace std::string_view_literals;
  const std::array starts = {"GGUF\2\0\0\0"sv, "GGUF\3\0\0\0"sv, "GGUF\0\0\0\3"sv};
  return std::find(starts.begin(), starts.end(), head.substr(0, 8)) != starts.end();
}

Contents read_gguf(const InputFile& file, const FormatOptions& /*options*/) {
  gguf::Header header = gguf::HeaderParser(file).parse();
  Contents contents;
  contents.is_set = true;
  if (header.parts() > 1) {
    gguf::add_all_parts(file, header, contents);
  } else {
    gguf::add_tensors(file, std::move(header), contents);
  }
  return contents;
}

}  // namespace tensoreval
