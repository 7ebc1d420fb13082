#include <fmt/core.h>

#include "tests/unit/containers/reading.h"

namespace tensoreval::testing {
namespace {

std::string entry(std::string_view name, std::string_view dtype, std::string_view shape, int begin,
                  int end) {
  return fmt::format(R"("{}":{{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})", name, dtype,
                     shape, begin, end);
}

std::string file_of_entries(std::string_view entries, std::string_view data) {
  return safetensors_file(fmt::format("{{{}}}", entries), data);
}

}  // namespace

TEST_CASE("safetensors has every dtype of the tool") {
  const Names codes = {"F64", "F32", "F16",  "BF16",        "F8_E4M3",    "F8_E5M2",
                       "I8",  "U8",  "I16",  "U16",         "I32",        "U32",
                       "I64", "U64", "BOOL", "F8_E4M3FNUZ", "F8_E5M2FNUZ"};
  for (std::size_t index = 0; index < codes.size(); ++index) {
    const DType dtype = kAllDTypes.at(index);
    const Reals values = typical_values(dtype, 6, index);
    const std::string file = file_of_entries(entry("t", codes[index], "2,3", 0, 6 * size_of(dtype)),
                                             stored_bytes(dtype, values));
    check_tensor(only_tensor("a.safetensors", file), dtype, {2, 3}, values);
  }
}

TEST_CASE("safetensors are listed in the order of their data, whatever the header's") {
  const Contents contents = read_named(
      "a.safetensors",
      safetensors_file(
          fmt::format(R"({{{},"__metadata__":null,{},{}}}   )", entry("a", "F4", "2", 9, 10),
                      entry("b\\u00e9", "C64", "1", 1, 9), entry("c", "F3_NEW", "2", 0, 1)),
          "?" + stored_bytes(DType::f32, {1, -2}) + "\xf1"));
  REQUIRE(names_in(contents) == Names{"c", "b\u00e9", "a"});
  CHECK(contents.tensors[0].unreadable == "type F3_NEW cannot be decoded");
  check_tensor(contents.tensors[1], DType::f32, {1, 2}, {1, -2});
  check_tensor(contents.tensors[2], DType::f32, {2}, {0.5, -6});
}

TEST_CASE("damaged safetensors are refused with the cause") {
  const std::string a = entry("a", "U8", "2", 0, 2);
  check_refusals(
      "a.safetensors",
      {{"not a safetensors file", "some other kind of file"},
       {"Git LFS pointer", "version https://git-lfs"},
       {"limit of 100000000", little_endian(100'000'001, 8) + "{}"},
       {"cut short", little_endian(99, 8) + "{}"},
       {"JSON is not valid", safetensors_file("{\"a\":", "")},
       {"limit of 64", file_of_entries("\"__metadata__\":" + repeated("[", 65), "")},
       {"cut short", file_of_entries(a, "1")},
       {"1 bytes follow", file_of_entries(a, "123")},
       {"overlaps", file_of_entries(a + "," + entry("b", "U8", "2", 1, 3), "123")},
       {"gap", file_of_entries(a + "," + entry("b", "U8", "1", 3, 4), "1234")},
       {"does not fit", file_of_entries(entry("a", "F32", "2", 0, 4), "1234")},
       {"does not fit", file_of_entries(entry("a", "F4", "3", 0, 2), "12")},
       {"damaged shape", file_of_entries(entry("a", "U8", "-1", 0, 1), "1")},
       {"damaged shape", file_of_entries(entry("a", "U8", "1.0", 0, 1), "1")},
       {"damaged shape", file_of_entries(entry("a", "U8", "[1]", 0, 1), "1")},
       {"lacks a valid", file_of_entries(entry("a", "U8", "1", 1, 0), "1")},
       {"lacks a valid", file_of_entries(R"("a":{"dtype":"U8","data_offsets":[0,1]})", "1")},
       {"damaged data_offsets", file_of_entries(R"("a":{"data_offsets":[0,1,2]})", "1")},
       {"damaged entry", file_of_entries(R"("a":3)", "")}});
}

}  // namespace tensoreval::testing
