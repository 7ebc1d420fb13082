#include "lib/io/formats/safetensors.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <utility>

#include "lib/base/fail.h"
#include "lib/io/formats/cursor.h"
#include "lib/io/formats/declared.h"
#include "lib/io/formats/element_type.h"
#include "lib/io/formats/json/walker.h"

namespace tensoreval {
namespace {

/// The safetensors types that kDTypes lacks, with their ElementType names.
constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kSafetensorsTypes = {{
    {"C64", "complex64"},
    {"F8_E8M0", "float8_e8m0fnu"},
    {"F6_E2M3", "float6_e2m3fn"},
    {"F6_E3M2", "float6_e3m2fn"},
    {"F4", "float4_e2m1fn"},
}};

const ElementType* safetensors_type(std::string_view code) {
  for (const DTypeInfo& info : kDTypes) {
    if (info.safetensors_name == code) return find_element_type(info.torch_name);
  }
  for (const auto& [known, name] : kSafetensorsTypes) {
    if (known == code) return find_element_type(name);
  }
  return nullptr;
}

struct SafetensorsEntry {
  std::string name;
  std::string dtype;
  std::optional<Shape> shape;
  std::array<std::int64_t, 2> offsets{};
  std::size_t offset_count = 0;
};

class SafetensorsHeader final : public JsonVisitor {
 public:
  explicit SafetensorsHeader(std::string_view path) : path_(path) {}

  void visit(const Keys& keys, const JsonValue& value) override {
    if (keys.empty()) {
      if (value.kind != Kind::object) fail("{}: the safetensors header is not an object", path_);
    } else if (keys[0] == "__metadata__") {
      if (keys.size() == 2 && keys[1] == "tensoreval") is_capture_ = value.text == "capture";
    } else if (keys.size() == 1) {
      check_tensor_count(path_, std::ssize(entries_) + 1);
      check_name_size(path_, keys[0].size());
      entries_.push_back({keys[0]});
      expect(value.kind == Kind::object, "entry");
    } else if (keys[1] == "dtype") {
      expect(value.kind == Kind::text && entries_.back().dtype.empty(), "dtype");
      entries_.back().dtype = value.text;
    } else if (keys[1] == "shape") {
      visit_shape(keys.size(), value);
    } else if (keys[1] == "data_offsets") {
      visit_offsets(keys.size(), value);
    }
  }

  [[nodiscard]] bool is_capture() const { return is_capture_; }

  std::vector<SafetensorsEntry> in_data_order() {
    const auto before = [](const auto& a, const auto& b) { return a.offsets < b.offsets; };
    if (!std::is_sorted(entries_.begin(), entries_.end(), before)) {
      std::stable_sort(entries_.begin(), entries_.end(), before);
    }
    return std::move(entries_);
  }

 private:
  using Kind = JsonValue::Kind;

  void visit_shape(std::size_t depth, const JsonValue& value) {
    std::optional<Shape>& shape = entries_.back().shape;
    if (depth == 2) {
      expect(value.kind == Kind::array && !shape, "shape");
      shape = Shape();
      return;
    }
    expect(value.kind == Kind::count, "shape");
    shape->push_back(value.count);
    check_rank(path_, shape->size());
  }

  void visit_offsets(std::size_t depth, const JsonValue& value) {
    SafetensorsEntry& entry = entries_.back();
    expect(value.kind == (depth == 2 ? Kind::array : Kind::count) && entry.offset_count < 2,
           "data_offsets");
    if (depth > 2) entry.offsets[entry.offset_count++] = value.count;
  }

  void expect(bool holds, std::string_view part) const {
    if (!holds) fail("{}: tensor '{}' has a damaged {}", path_, entries_.back().name, part);
  }

  std::string_view path_;
  std::vector<SafetensorsEntry> entries_;
  bool is_capture_ = false;
};

/// Returns where the data starts.
std::int64_t read_safetensors_header(const InputFile& file, SafetensorsHeader& header) {
  Cursor cursor(file);
  const auto length = cursor.number<std::uint64_t>();
  if (!cursor.peek(1).starts_with('{')) {
    fail("{}: this is not a safetensors file: no JSON header follows its first 8 bytes", file.path);
  }
  check_header_size(file.path, length);
  walk_json(file.path, cursor.take(length), header);
  return cursor.position();
}

/// Checks that the entry is whole and starts at `next`, within `data_size` bytes.
void check_safetensors_range(std::string_view path, const SafetensorsEntry& entry,
                             std::int64_t next, std::int64_t data_size) {
  const auto [begin, end] = entry.offsets;
  if (entry.dtype.empty() || !entry.shape || entry.offset_count != 2 || end < begin) {
    fail("{}: tensor '{}' lacks a valid dtype, shape or data_offsets", path, entry.name);
  }
  if (end > data_size) {
    fail("{}: the file is cut short: tensor '{}' ends at byte {} of the data, which has {}", path,
         entry.name, end, data_size);
  }
  if (begin != next) {
    fail("{}: the file is damaged: tensor '{}' {} the data before it", path, entry.name,
         begin < next ? "overlaps" : "leaves a gap after");
  }
}

StoredTensor safetensors_tensor(const InputFile& file, SafetensorsEntry entry,
                                std::int64_t data_start) {
  const std::int64_t count = declared_count(file.path, entry.name, *entry.shape);
  const ElementType* const type = safetensors_type(entry.dtype);
  if (type == nullptr) {
    return unreadable_tensor(std::move(entry.name), std::move(*entry.shape),
                             fmt::format("type {} cannot be decoded", entry.dtype));
  }
  const auto [begin, end] = entry.offsets;
  if (count * type->bits % 8 != 0 || type->bytes_for(count) != end - begin) {
    fail("{}: tensor '{}' has {} bytes, which does not fit {} {}", file.path, entry.name,
         end - begin, entry.dtype, shape_text(*entry.shape));
  }
  return stored_elements(file.path, std::move(entry.name), *type, std::move(*entry.shape),
                         file.source, data_start + begin);
}

}  // namespace

bool recognises_safetensors(std::string_view head, std::int64_t size) {
  if (head.size() < 10 || head[8] != '{') return false;
  std::uint64_t length = 0;
  std::memcpy(&length, head.data(), sizeof length);
  const auto mentions = [head](std::string_view key) { return head.find(key) != head.npos; };
  return length <= static_cast<std::uint64_t>(size - 8) &&
         (mentions("\"data_offsets\"") || mentions("\"__metadata__\""));
}

Contents read_safetensors(const InputFile& file, const FormatOptions& /*options*/) {
  SafetensorsHeader header(file.path);
  const std::int64_t data_start = read_safetensors_header(file, header);
  std::vector<SafetensorsEntry> entries = header.in_data_order();
  const std::int64_t data_size = file.source->size() - data_start;
  Contents contents;
  contents.is_set = true;
  contents.is_capture = header.is_capture();
  contents.tensors.reserve(entries.size());
  std::int64_t next = 0;
  for (SafetensorsEntry& entry : entries) {
    check_safetensors_range(file.path, entry, next, data_size);
    next = entry.offsets[1];
    contents.tensors.push_back(safetensors_tensor(file, std::move(entry), data_start));
  }
  if (next != data_size) {
    fail("{}: the file is damaged: {} bytes follow its last tensor", file.path, data_size - next);
  }
  return contents;
}

}  // namespace tensoreval
