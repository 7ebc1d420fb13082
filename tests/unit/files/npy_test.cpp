#include <fmt/core.h>

#include "tests/support/scratch.h"
#include "tests/unit/files/opening.h"

namespace tensoreval::testing {
namespace {

using namespace std::string_literals;

std::string npy_with(const std::string& dictionary, const std::string& data, char version = 1) {
  std::string length = stored_bytes(version == 1 ? DType::u16 : DType::u32,
                                    {static_cast<double>(dictionary.size())});
  return "\x93NUMPY"s + version + '\0' + length + dictionary + data;
}

std::string npy_dictionary(std::string_view descr, std::string_view shape, bool fortran = false) {
  return fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}\n", descr,
                     fortran ? "True" : "False", shape);
}

TEST_CASE("A .npy of every dtype reads back") {
  const Scratch scratch;
  for (const DType dtype : kAllDTypes) {
    INFO(name_of(dtype));
    const std::vector<double> values = typical_values(dtype, 6, 1);
    scratch.write_npy("a.npy", dtype, {2, 3}, values);
    StoredTensor stored = contents_of(scratch.path("a.npy"), {}).tensors.at(0);
    const bool is_void = dtype == DType::bf16 || (is_float(dtype) && size_of(dtype) == 1);
    CHECK((stored.described == Described::shape_only) == is_void);
    if (is_void) stored.tensor.dtype = dtype;
    CHECK(stored.tensor.shape == Shape{2, 3});
    CHECK(values_of(stored.tensor) == values);
  }
}

TEST_CASE("Every form of .npy header reads as NumPy reads it") {
  struct Form {
    std::string file;
    Shape shape;
    std::vector<double> values;
  };
  const auto floats = [](const std::vector<double>& v) { return stored_bytes(DType::f32, v); };
  const std::vector<Form> forms = {
      {npy_with(npy_dictionary("'<f4'", "()"), floats({7})), {}, {7}},
      {npy_with(npy_dictionary("'<f4'", "(0, 3)"), ""), {0, 3}, {}},
      {npy_with(npy_dictionary("'<f4'", "(2L,)"), floats({1, 2})), {2}, {1, 2}},
      {npy_with(npy_dictionary("'=f4'", "(1,)") + std::string(70'000, ' '), floats({1}), 2),
       {1},
       {1}},
      {npy_with(R"({"shape":(1,),"fortran_order":False,"descr":"<f4"})", floats({1}), 3), {1}, {1}},
      {npy_with(npy_dictionary("'<f4'", "(2, 3)", true), floats({0, 3, 1, 4, 2, 5})),
       {2, 3},
       counting_values(6)},
      {npy_with(npy_dictionary("'>i2'", "(2,)"), "\x01\x02\xFF\xFE"), {2}, {258, -2}},
      {npy_with(npy_dictionary("'>c8'", "(1,)"), "\x3F\x80\0\0\xC0\0\0\0"s), {1, 2}, {1, -2}},
      {npy_with(npy_dictionary("'<c8'", "(2, 2)", true), floats({0, 1, 4, 5, 2, 3, 6, 7})),
       {2, 2, 2},
       counting_values(8)},
      {npy_with(npy_dictionary("'|b1'", "(3,)"), "\0\x01\x07"s), {3}, {0, 1, 1}},
      {npy_with(npy_dictionary("'<f1'", "(1,)"), "\x3E"), {1}, {1.5}}};
  const Scratch scratch;
  for (const Form& form : forms) {
    INFO(form.file.substr(10, 70));
    const Tensor tensor = open_written(scratch, "a.npy", form.file).tensors.at(0).tensor;
    CHECK(tensor.shape == form.shape);
    CHECK(values_of(tensor) == form.values);
  }
}

TEST_CASE("A .npy that is damaged or holds no numbers is refused with the cause") {
  const std::string good = small_npy();
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "is not a .npy file"},
      {good.substr(0, good.size() - 1), "needs 12 bytes of data, but there are 11"},
      {good + good, "bytes follow its array"},
      {npy_with(npy_dictionary("'|O'", "(1,)"), "x"), "Python objects"},
      {npy_with(npy_dictionary("'<U3'", "(1,)"), "x"), "strings"},
      {npy_with(npy_dictionary("'<M8[s]'", "(1,)"), "x"), "dates or times"},
      {npy_with(npy_dictionary("[('a]', '<f4'), ('b', [('c', '<i4')])]", "(1,)"), "x"), "records"},
      {npy_with(npy_dictionary("'<f4'", "(-1,)"), ""), "not a tuple of counts"},
      {npy_with(npy_dictionary("'<f4'", "(4294967296, 4294967296)"), ""), "past the limit"},
      {npy_with("{'descr': '<f4', 'shape': (1,)}", "1234"), "a key is missing"},
      {npy_with(npy_dictionary("'<f4', 'descr': '<i4'", "(1,)"), "1234"), "repeated key"},
      {npy_with(npy_dictionary("'<f4'", "(1,)"), "1234", 4), "version 4"},
      {"\x93NUMPY\x02\0\xFF\xFF\xFF\xFF{}"s, "past the limit"}};
  for (const auto& [file, cause] : cases) {
    const std::string message = opening_error("a.npy", file);
    INFO(message);
    CHECK((contains(message, "a.npy: ") && contains(message, cause)));
  }
  for (std::size_t size = 0; size < good.size(); ++size) {
    CHECK(contains(opening_error("a.npy", good.substr(0, size)), "a.npy: "));
  }
}

TEST_CASE("A .npy of long doubles keeps its shape and says why it cannot be read") {
  const Scratch scratch;
  const std::string file = npy_with(npy_dictionary("'<f16'", "(2,)"), std::string(32, '\0'));
  const StoredTensor stored = open_written(scratch, "a.npy", file).tensors.at(0);
  CHECK(stored.tensor.shape == Shape{2});
  CHECK(contains(stored.unreadable, "<f16"));
}

}  // namespace
}  // namespace tensoreval::testing
