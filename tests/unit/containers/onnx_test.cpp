#include "tests/unit/containers/reading.h"

namespace tensoreval::testing::proto {
namespace {

const std::string kOneFloat = bytes(9, stored_bytes(DType::f32, {1.5}));

}  // namespace

TEST_CASE("the integer fields of ONNX hold every narrow type, packed or not") {
  struct Case {
    int type;
    int field;
    Shape entries;
    DType dtype;
    Reals values;
  };
  const std::vector<Case> cases = {{3, 5, {-128, 127}, DType::i8, {-128, 127}},
                                   {4, 5, {65535}, DType::u16, {65535}},
                                   {6, 5, {-1, 300}, DType::i32, {-1, 300}},
                                   {7, 7, {-(1L << 40), 5}, DType::i64, {-0x1p40, 5}},
                                   {9, 5, {1, 0}, DType::boolean, {1, 0}},
                                   {10, 5, {0xc000}, DType::f16, {-2}},
                                   {12, 11, {0xffffffff}, DType::u32, {0xffffffff}},
                                   {13, 11, {INT64_MIN}, DType::u64, {0x1p63}},
                                   {16, 5, {0x3fc0}, DType::bf16, {1.5}},
                                   {17, 5, {0x38}, DType::f8e4m3, {1}},
                                   {20, 5, {0xc0}, DType::f8e5m2fnuz, {-1}},
                                   {22, 5, {0x7e, 0x08}, DType::i8, {-2, 7, -8}},
                                   {27, 5, {0x08, 0x3f, 0x01}, DType::f32, {1, -7.5, 0.125}},
                                   {25, 5, {0x1b, 0x02}, DType::u8, {3, 2, 1, 0, 2}}};
  for (const Case& each : cases) {
    std::string packed;
    std::string unpacked;
    for (const std::int64_t entry : each.entries) {
      packed += varint(entry);
      unpacked += number(each.field, entry);
    }
    const Shape shape = {std::ssize(each.values)};
    for (const std::string& data : {bytes(each.field, packed), unpacked}) {
      CAPTURE(each.type);
      check_tensor(only_tensor("a.pb", tensor("t", each.type, shape, data)), each.dtype, shape,
                   each.values);
    }
  }
}

TEST_CASE("the floats of an ONNX tensor may come in several runs, and its shape packed") {
  const Reals values = counting_values(40'001);
  const std::string data = stored_bytes(DType::f32, values);
  const std::string fields = varint(4 * 8 + 5) + data.substr(0, 4) + bytes(4, data.substr(4));
  const Contents contents =
      read_named("a.pb", bytes(1, varint(1) + varint(40'001)) + tensor("t", 1, {}, fields));
  CHECK_FALSE(contents.is_set);
  check_tensor(contents.tensors.at(0), DType::f32, {1, 40'001}, values);
  check_tensor(
      only_tensor("a.pb", tensor("", 15, {1}, bytes(10, stored_bytes(DType::f64, {1, 2})))),
      DType::f64, {1, 2}, {1, 2});
}

TEST_CASE("raw 6-bit floats may end in the middle of a group") {
  check_tensor(only_tensor("a.pb", tensor("t", 27, {2}, bytes(9, "\xc8\x0f"))), DType::f32, {2},
               {1, -7.5});
}

TEST_CASE("weights of a model are found in Constant nodes and subgraphs too") {
  const std::string weight = tensor("w", 1, {}, kOneFloat);
  const Contents contents = read_named(
      "a.onnx", model(node("Constant", "k", "value", bytes(5, weight)) + bytes(5, weight) +
                      node("Constant", "axes", "value_ints", number(8, 2) + number(8, -1)) +
                      node("Constant", "one", "value_int", number(3, 1)) +
                      node("If", "y", "else_branch", bytes(6, bytes(5, weight))) +
                      node("Relu", "z", "alpha", "") + bytes(5, tensor("new", 99, {}, "")) +
                      bytes(5, tensor("vocabulary", 8, {1}, bytes(6, "a"))) +
                      bytes(15, bytes(1, tensor("sparse", 1, {}, kOneFloat)))));
  REQUIRE(names_in(contents) == Names{"w", "new", "sparse", "k", "axes", "one", "y/else_branch/w"});
  CHECK(contents.tensors[1].unreadable == "ONNX data type 99 is not known");
  CHECK(contents.tensors[2].unreadable == "a sparse tensor cannot be decoded");
  check_tensor(contents.tensors[3], DType::f32, {}, {1.5});
  check_tensor(contents.tensors[4], DType::i64, {2}, {2, -1});
  check_tensor(contents.tensors[5], DType::i64, {}, {1});
  CHECK(contents.skipped == Names{"a.onnx:vocabulary: holds strings"});
}

TEST_CASE("what is not a whole ONNX tensor is refused with the cause") {
  std::string graph;
  for (int depth = 0; depth < 65; ++depth) graph = node("If", "y", "b", bytes(6, graph));
  check_refusals(
      "a.pb", {{"no data type", ""},
               {"strings", tensor("t", 8, {1}, bytes(6, "a"))},
               {"sequence", bytes(1, "y") + number(2, 1) + bytes(3, tensor("", 1, {}, kOneFloat))},
               {"needs 8 bytes, but it has 4", tensor("t", 1, {2}, kOneFloat)},
               {"needs 8 bytes, but it has 16", tensor("t", 7, {1}, bytes(7, "\1\2"))},
               {"needs 4 bytes, but it has 0", tensor("t", 1, {1}, bytes(5, "\1"))},
               {"negative extent", tensor("t", 1, {-1}, "")},
               {"damaged at byte", tensor("t", 7, {1}, bytes(7, "\x80"))},
               {"damaged at byte", "\x08" + repeated("\xff", 11)},
               {"damaged at byte", "\x4a" + varint(-1)},
               {"limit of 64", model(graph)}});
}

}  // namespace tensoreval::testing::proto
