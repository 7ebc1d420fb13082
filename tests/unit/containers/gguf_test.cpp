#include <algorithm>

#include "lib/tensor/tensor_reader.h"
#include "tests/unit/containers/reading.h"

namespace tensoreval::testing {

TEST_CASE("quantised GGUF blocks give the very values of the gguf package") {
  struct Case {
    std::string_view name;
    std::uint32_t type;
    std::int64_t bytes;
    /// Of gguf.dequantize() on the same bytes.
    std::uint32_t checksum;
  };
  const std::vector<Case> cases = {
      {"Q4_0", 2, 36864, 0x8e12884b},  {"Q4_1", 3, 40960, 0x5d6baace},
      {"Q5_0", 6, 45056, 0xd90d80a0},  {"Q5_1", 7, 49152, 0xdfa3f5f2},
      {"Q8_0", 8, 69632, 0xc62a4d39},  {"Q2_K", 10, 21504, 0xc1d6eae5},
      {"Q3_K", 11, 28160, 0x7e22371c}, {"Q4_K", 12, 36864, 0x05eb0fb4},
      {"Q5_K", 13, 45056, 0x88df1c72}, {"Q6_K", 14, 53760, 0xcdca3e55}};
  for (const Case& each : cases) {
    CAPTURE(each.name);
    const StoredTensor stored =
        only_tensor("a.gguf", gguf_file({{"q", {2, 32768}, each.type, noise_bytes(each.bytes)}}));
    CHECK(stored.quantisation->name == each.name);
    CHECK(stored.quantisation->bits_per_weight == 8.0 * each.bytes / 65536);
    const Reals values = values_of(stored.tensor);
    CHECK(checksum_of(values) == each.checksum);
    CHECK(checksum_of(TensorReader(stored.tensor).reals_flat(251, 700)) ==
          checksum_of({values.begin() + 251, values.begin() + 951}));
  }
}

TEST_CASE("plain GGUF types are read in either byte order and at any alignment") {
  const std::vector<std::pair<std::uint32_t, DType>> types = {
      {0, DType::f32},  {1, DType::f16},  {24, DType::i8},  {25, DType::i16},
      {26, DType::i32}, {27, DType::i64}, {28, DType::f64}, {30, DType::bf16}};
  for (const auto& [type, dtype] : types) {
    const Reals values = typical_values(dtype, 6, type);
    std::string bytes = stored_bytes(dtype, values);
    check_tensor(only_tensor("a.gguf", gguf_file({{"t", {3, 2}, type, bytes}}, {false, 256})),
                 dtype, {3, 2}, values);
    for (auto at = bytes.begin(); at != bytes.end(); at += size_of(dtype)) {
      std::reverse(at, at + size_of(dtype));
    }
    check_tensor(only_tensor("a.gguf", gguf_file({{"t", {6}, type, bytes}}, {true})), dtype, {6},
                 values);
  }
}

TEST_CASE("a big-endian GGUF file has its blocks' factors swapped") {
  const std::string quants = stored_bytes(DType::i8, counting_values(32, -16));
  const std::string file = gguf_file({{"q", {32}, 8, big_endian(0x3c00, 2) + quants}}, {true});
  check_tensor(only_tensor("a.gguf", file), DType::f32, {32}, counting_values(32, -16));
}

TEST_CASE("a GGUF type that cannot be decoded is named") {
  const auto reason = [](std::uint32_t type, bool is_big) {
    return only_tensor("a.gguf", gguf_file({{"t", {256}, type, noise_bytes(292)}}, {is_big}))
        .unreadable;
  };
  CHECK(reason(6, true) == "big-endian type Q5_0 cannot be decoded");
  CHECK(reason(999, false) == "GGUF type 999 is not known");
}

TEST_CASE("damaged GGUF files are refused with the cause") {
  const std::string file = gguf_file({{"weight", {1}, 0, "1234"}});
  const auto with_metadata = [](const std::string& entry) {
    return gguf_file({}, {false, 32, entry});
  };
  const std::string array = little_endian(9, 4);
  check_refusals("a.gguf",
                 {{"not a GGUF file", "GGML"},
                  {"version 1", patched(file, "GGUF", 4, "\1")},
                  {"limit of 2000000", patched(file, "GGUF", 8, little_endian(2'000'001, 8))},
                  {"power of two", gguf_file({}, {false, 24})},
                  {"metadata of type 13", with_metadata(little_endian(13, 4))},
                  {"limit of 100000000",
                   with_metadata(array + little_endian(12, 4) + little_endian(1L << 61, 8))},
                  {"limit of 64", with_metadata(array + repeated(array + little_endian(1, 8), 70))},
                  {"not whole Q8_0 blocks", gguf_file({{"t", {2, 16}, 8, noise_bytes(34)}})},
                  {"negative extent", gguf_file({{"t", {-1}, 0, ""}})},
                  {"lies outside", gguf_file({{"t", {256}, 17, noise_bytes(73)}})},
                  {"lies outside", patched(file, "weight", 22, little_endian(-32, 8))}});
}

}  // namespace tensoreval::testing
