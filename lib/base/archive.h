// The byte encoding of states in partial files.
//
// A type takes part by listing its members once, for both directions:
//   template <class Archive> void fields(Archive& archive) { archive(count, sum); }
// or, for a public type, in a function fields(archive, value) beside it. That list is a stored
// format: changing it needs a new partial version.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "lib/base/limits.h"
#include "lib/base/portable.h"
#include "tensoreval/error.h"
#include "tensoreval/options.h"

namespace tensoreval {

static_assert(std::endian::native == std::endian::little, "files are read as little-endian");

/// Version 1 is what release 1.0.0 wrote.
inline constexpr std::uint32_t kArchiveVersion = 3;

template <class T>
concept PlainValue = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, Int128> ||
    std::is_same_v<T, UInt128> || std::is_same_v<T, Number>;

template <class Archive, class T>
requires requires(Archive& archive, T& value) {
  value.fields(archive);
}
void fields(Archive& archive, T& value) {
  value.fields(archive);
}

template <class Archive>
void fields(Archive& archive, Option& option) {
  archive(option.name, option.value);
}

class ArchiveWriter {
 public:
  static constexpr bool kReads = false;
  static constexpr std::uint32_t version() { return kArchiveVersion; }

  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }
  [[nodiscard]] const std::string& bytes() const { return bytes_; }

  static void require_counts(auto... /*counts*/) {}

 private:
  template <class T>
  void put(const T& value) {
    if constexpr (PlainValue<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      fields(*this, const_cast<T&>(value));  // Only reads: one member list serves both directions.
    }
  }
  void put(const std::string& text) {
    put(std::uint64_t{text.size()});
    bytes_ += text;
  }
  template <class T>
  void put(const std::vector<T>& items) {
    put(std::uint64_t{items.size()});
    for (const T& item : items) put(item);
  }
  template <class Key, class Value>
  void put(const std::map<Key, Value>& items) {
    put(std::uint64_t{items.size()});
    for (const auto& [key, value] : items) (*this)(key, value);
  }
  template <class First, class Second>
  void put(const std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }

  std::string bytes_;
};

/// Throws Error when the bytes end early or hold a value that its type cannot. An enum takes part
/// by having a function `bool is_known(Enum)` beside it.
class ArchiveReader {
 public:
  static constexpr bool kReads = true;

  explicit ArchiveReader(std::string_view bytes, std::uint32_t version = kArchiveVersion)
      : rest_(bytes), version_(version) {}

  /// That of the bytes. Members that were added later are read only if it has them.
  [[nodiscard]] std::uint32_t version() const { return version_; }

  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }
  template <class T>
  T read() {
    T value{};
    get(value);
    return value;
  }
  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  static void require(bool sound) {
    if (!sound) throw Error("the saved state is damaged");
  }
  /// Bounds what will be added to the counts of other shards.
  static void require_counts(auto... counts) {
    require(((counts >= 0 && counts <= limits::kElements) && ...));
  }

 private:
  static bool is_sum_of_elements(Int128 value) {
    constexpr Int128 kLargest = Int128{limits::kElements} << 64;
    return value >= -kLargest && value <= kLargest;
  }

  std::string_view take(std::uint64_t count) {
    require(count <= rest_.size());
    const std::string_view bytes = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return bytes;
  }

  template <class T>
  void get(T& value) {
    if constexpr (PlainValue<T>) {
      std::memcpy(&value, take(sizeof value).data(), sizeof value);
      if constexpr (std::is_enum_v<T>) require(is_known(value));
      if constexpr (std::is_same_v<T, Int128>) require(is_sum_of_elements(value));
      if constexpr (std::is_same_v<T, Number>)
        require(!value.is_integer() || is_sum_of_elements(value.integer()));
    } else {
      fields(*this, value);
    }
  }
  void get(bool& flag) { flag = read<std::uint8_t>() != 0; }
  void get(std::string& text) { text = take(read<std::uint64_t>()); }
  template <class T>
  void get(std::vector<T>& items) {
    items.clear();
    for (auto left = read<std::uint64_t>(); left > 0; --left) get(items.emplace_back());
  }
  template <class Key, class Value>
  void get(std::map<Key, Value>& items) {
    items.clear();
    for (auto left = read<std::uint64_t>(); left > 0; --left) get(items[read<Key>()]);
  }
  template <class First, class Second>
  void get(std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }
  template <class T>
  void get(std::optional<T>& value) {
    value.reset();
    if (read<bool>()) get(value.emplace());
  }

  std::string_view rest_;
  std::uint32_t version_;
};

}  // namespace tensoreval
