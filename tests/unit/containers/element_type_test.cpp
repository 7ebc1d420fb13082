#include "lib/io/formats/element_type.h"

#include <cmath>

#include "lib/tensor/tensor_reader.h"
#include "tests/unit/containers/reading.h"

namespace tensoreval::testing {
namespace {

/// Every pattern of this width in turn, packed lowest bits first.
std::string all_patterns(int bits) {
  std::string bytes((bits << bits) / 8, '\0');
  for (int bit = 0; bit < bits << bits; ++bit) {
    const int is_set = (bit / bits >> bit % bits) & 1;
    bytes[bit / 8] = static_cast<char>(bytes[bit / 8] | is_set << bit % 8);
  }
  return bytes;
}

}  // namespace

TEST_CASE("every pattern of every small type widens to the value that ml_dtypes gives") {
  struct Case {
    std::string_view name;
    std::int64_t nan_at;
    std::uint32_t checksum;
  };
  const std::vector<Case> cases = {{"float8_e4m3fnuz", 128, 0xcba13cd8},
                                   {"float8_e5m2fnuz", 128, 0x30b9970e},
                                   {"float8_e8m0fnu", 255, 0x7ad9c259},
                                   {"float6_e2m3fn", -1, 0x50f19834},
                                   {"float6_e3m2fn", -1, 0xce26bb00},
                                   {"float4_e2m1fn", -1, 0x866770b6},
                                   {"int4", -1, 0x4951a7a2},
                                   {"uint4", -1, 0x21c0b223},
                                   {"int2", -1, 0x727e93da},
                                   {"uint2", -1, 0x25601b8b}};
  for (const Case& each : cases) {
    CAPTURE(each.name);
    const ElementType& type = *find_element_type(each.name);
    const StoredTensor stored = stored_elements("file", "", type, {1 << type.bits},
                                                source_of("x" + all_patterns(type.bits)), 1);
    const Reals values = values_of(stored.tensor);
    CHECK(stored.stored_type == (each.name.ends_with("fnuz") ? "" : each.name));
    CHECK(checksum_of(values) == each.checksum);
    CHECK((each.nan_at < 0 || std::isnan(values[each.nan_at])));
  }
}

TEST_CASE("widened values are the same from any position and in any number") {
  for (const std::string_view name : {"float6_e2m3fn", "int2", "float4_e2m1fn"}) {
    const ElementType& type = *find_element_type(name);
    const std::int64_t count = 150'004;
    const Tensor tensor =
        stored_elements("file", "", type, {count}, source_of(noise_bytes(type.bytes_for(count))), 0)
            .tensor;
    const Reals whole = values_of(tensor);
    for (const std::int64_t length : awkward_lengths()) {
      const std::int64_t first = count - 31 * length;
      CAPTURE(name, length);
      CHECK(TensorReader(tensor).reals_flat(first, length) ==
            Reals(whole.begin() + first, whole.begin() + first + length));
    }
  }
}

}  // namespace tensoreval::testing
