#include "lib/io/formats/element_type.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "lib/io/formats/declared.h"
#include "lib/io/formats/derived_source.h"

namespace tensoreval {
namespace {

constexpr float kNotANumber = std::numeric_limits<float>::quiet_NaN();

/// Decodes a small float type that has no infinities.
template <int kExponentBits, int kMantissaBits, int kBias>
float finite_float_value(unsigned pattern) {
  const unsigned mantissa = pattern % (1U << kMantissaBits);
  const int exponent = static_cast<int>((pattern >> kMantissaBits) % (1U << kExponentBits));
  const unsigned significand = exponent == 0 ? mantissa : mantissa + (1U << kMantissaBits);
  const float magnitude =
      std::ldexp(static_cast<float>(significand), std::max(exponent, 1) - kBias - kMantissaBits);
  return pattern >> (kExponentBits + kMantissaBits) != 0 ? -magnitude : magnitude;
}

float power_of_two_value(unsigned pattern) {
  return pattern == 0xff ? kNotANumber : std::ldexp(1.0F, static_cast<int>(pattern) - 127);
}

template <int kBits>
float twos_complement_value(unsigned pattern) {
  return static_cast<float>(static_cast<int>(pattern ^ (1U << (kBits - 1))) - (1 << (kBits - 1)));
}

float unsigned_value(unsigned pattern) {
  return static_cast<float>(pattern);
}

constexpr auto kNativeTypes = [] {
  std::array<ElementType, kDTypes.size()> types{};
  for (std::size_t i = 0; i < types.size(); ++i) {
    types[i] = {kDTypes[i].torch_name, 8 * kDTypes[i].size, kDTypes[i].dtype};
  }
  return types;
}();

constexpr std::array<ElementType, 11> kConvertedTypes = {{
    {"complex32", 32, DType::f16},
    {"complex64", 64, DType::f32},
    {"complex128", 128, DType::f64},
    {"float8_e8m0fnu", 8, DType::f32, power_of_two_value},
    {"float6_e2m3fn", 6, DType::f32, finite_float_value<2, 3, 1>},
    {"float6_e3m2fn", 6, DType::f32, finite_float_value<3, 2, 3>},
    {"float4_e2m1fn", 4, DType::f32, finite_float_value<2, 1, 1>},
    {"int4", 4, DType::i8, twos_complement_value<4>},
    {"uint4", 4, DType::u8, unsigned_value},
    {"int2", 2, DType::i8, twos_complement_value<2>},
    {"uint2", 2, DType::u8, unsigned_value},
}};

/// A block is the fewest values that fill whole bytes.
template <class Wide, int kBits>
BlockCode widening_code(float (*value_of)(unsigned)) {
  constexpr int kBytes = kBits == 6 ? 3 : 1;
  constexpr int kValues = 8 * kBytes / kBits;
  std::array<Wide, (1U << kBits)> table{};
  for (unsigned pattern = 0; pattern < table.size(); ++pattern) {
    table[pattern] = static_cast<Wide>(value_of(pattern));
  }
  const auto decode = [table](const std::uint8_t* stored, std::int64_t blocks, std::byte* out) {
    for (std::int64_t block = 0; block < blocks; ++block) {
      std::uint32_t packed = 0;
      std::memcpy(&packed, stored + block * kBytes, kBytes);
      for (int value = 0; value < kValues; ++value, packed >>= kBits, out += sizeof(Wide)) {
        std::memcpy(out, &table[packed % table.size()], sizeof(Wide));
      }
    }
  };
  return {kBytes, kValues * sizeof(Wide), decode};
}

BlockCode widening_code(const ElementType& type) {
  // u8 can share the i8 tables, since small unsigned values have the same bytes in both.
  if (type.bits == 2) return widening_code<std::int8_t, 2>(type.value_of);
  if (is_integer(type.dtype)) return widening_code<std::int8_t, 4>(type.value_of);
  if (type.bits == 4) return widening_code<float, 4>(type.value_of);
  if (type.bits == 6) return widening_code<float, 6>(type.value_of);
  return widening_code<float, 8>(type.value_of);
}

/// Pads with zeros, since a final partial group of 6-bit values may be stored in under 3 bytes.
class ZeroPaddedReader final : public Reader {
 public:
  explicit ZeroPaddedReader(const Source& source) : inner_(source.open()), size_(source.size()) {}

  void read(std::int64_t offset, std::span<std::byte> out) const override {
    const std::int64_t present = std::min(std::ssize(out), size_ - offset);
    inner_->read(offset, out.first(present));
    std::fill(out.begin() + present, out.end(), std::byte{0});
  }

 private:
  std::shared_ptr<const Reader> inner_;
  std::int64_t size_;
};

SourcePtr in_whole_groups(const SourcePtr& packed) {
  return lazy_source((packed->size() + 2) / 3 * 3,
                     [packed] { return std::make_shared<ZeroPaddedReader>(*packed); });
}

/// The lookup table is built when the source is opened, so that a closed source stays small.
SourcePtr widened_source(const ElementType& type, SourcePtr packed, std::int64_t count) {
  if (type.bits == 6) packed = in_whole_groups(packed);
  return lazy_source(count * size_of(type.dtype), [type, packed = std::move(packed)] {
    return decoded_source(packed, widening_code(type))->open();
  });
}

}  // namespace

const ElementType* find_element_type(std::string_view name) {
  for (const ElementType& type : kNativeTypes) {
    if (type.name == name) return &type;
  }
  for (const ElementType& type : kConvertedTypes) {
    if (type.name == name) return &type;
  }
  return nullptr;
}

StoredTensor stored_elements(std::string_view path, std::string name, const ElementType& type,
                             Shape shape, SourcePtr source, std::int64_t offset) {
  StoredTensor stored;
  stored.name = std::move(name);
  if (type.is_complex()) shape.push_back(2);
  const std::int64_t count = declared_count(path, stored.name, shape);
  if (type.value_of != nullptr) {
    source = widened_source(type, window(source, offset, type.bytes_for(count)), count);
    offset = 0;
  }
  if (type.is_complex() || type.value_of != nullptr) stored.stored_type = type.name;
  stored.tensor = dense_tensor(std::move(source), type.dtype, std::move(shape), offset);
  return stored;
}

StoredTensor unreadable_tensor(std::string name, Shape shape, std::string reason) {
  StoredTensor stored;
  stored.name = std::move(name);
  stored.tensor = dense_tensor(nullptr, DType::f32, std::move(shape));
  stored.unreadable = std::move(reason);
  return stored;
}

}  // namespace tensoreval
