#include <algorithm>

#include "tests/unit/containers/reading.h"

namespace tensoreval::testing::pickled {
namespace {

const std::string kFloats = storage("Float", "0", 12);
const std::string kVector = view(kFloats, 1, {2}, {1});

/// Its one storage holds 0 to 11 as f32.
std::string checkpoint(std::string_view object) {
  return torch_file(object, {{"0", stored_bytes(DType::f32, counting_values(12))}});
}

StoredTensor tensor_of(std::string_view object) {
  return only_tensor("a.pt", checkpoint(object));
}

Names names_of(std::string_view object) {
  return names_in(read_named("a.pt", checkpoint(object)));
}

std::string instance(std::string_view attributes) {
  return global("model.Net") + ")\x81" + dict(attributes) + "b";
}

}  // namespace

TEST_CASE("PyTorch views select from their shared storage") {
  check_tensor(tensor_of(view(kFloats, 2, {2, 3}, {1, 4})), DType::f32, {2, 3},
               {2, 6, 10, 3, 7, 11});
  check_tensor(tensor_of(view(kFloats, 5, {2, 2}, {0, 1})), DType::f32, {2, 2}, {5, 6, 5, 6});
  check_tensor(tensor_of(view(kFloats, 99, {0}, {1})), DType::f32, {0}, {});
  check_tensor(tensor_of(kFloats), DType::f32, {12}, counting_values(12));
  CHECK_FALSE(read_named("a.pt", checkpoint(kVector)).is_set);
}

TEST_CASE("the neg and conj flags of PyTorch change the values") {
  const auto flagged = [](std::string_view kind, std::int64_t count, const std::string& flags) {
    return tensor_of(view(storage(kind, "0", count), 1, {2}, {2}, dict(flags)));
  };
  const std::string neg = text("neg") + "\x88";
  const std::string conj = text("conj") + "\x88";
  check_tensor(flagged("Float", 12, neg), DType::f32, {2}, {-1, -3});
  check_tensor(flagged("Float", 12, text("neg") + "\x89" + conj), DType::f32, {2}, {1, 3});
  check_tensor(flagged("ComplexFloat", 6, conj), DType::f32, {2, 2}, {2, -3, 6, -7});
  check_tensor(flagged("ComplexFloat", 6, neg), DType::f32, {2, 2}, {-2, -3, -6, -7});
  check_tensor(flagged("ComplexFloat", 6, neg + conj), DType::f32, {2, 2}, {-2, 3, -6, 7});
}

TEST_CASE("an untyped storage counts bytes, and a view of it counts elements") {
  const auto typed = [](std::string_view dtype, std::string_view order = "little") {
    const std::string object =
        view(storage("storage.Untyped", "0", 6), 1, {2}, {1}, global(dtype), 3);
    return only_tensor("a.pt", torch_file(object, {{"0", "\x01\x40\x48\x03\x02\x01"}}, order));
  };
  check_tensor(typed("torch.uint16"), DType::u16, {2}, {0x0348, 0x0102});
  check_tensor(typed("torch.uint16", "big"), DType::u16, {2}, {0x4803, 0x0201});
  check_tensor(typed("torch.float8_e4m3fn"), DType::f8e4m3, {2}, {2, 4});
  check_tensor(typed("torch.float8_e4m3fnuz"), DType::f8e4m3fnuz, {2}, {1, 2});
  check_tensor(typed("torch.float4_e2m1fn_x2"), DType::f32, {4}, {0, 2, 0, 2});
  CHECK(typed("torch.bits8").unreadable == "type bits8 cannot be decoded");
}

TEST_CASE("parameters and subclasses are unwrapped") {
  const std::string arguments = tuple(kFloats + integer(1) + counts({2}) + counts({1}));
  for (const std::string& object :
       {call("torch._utils._rebuild_parameter", kVector + "\x88}"),
        call("torch._utils._rebuild_parameter_with_state", kVector + "\x88}}"),
        call("torch._tensor._rebuild_from_type_v2",
             global("torch._utils._rebuild_tensor_v2") + global("m.Sub") + arguments + "}")}) {
    check_tensor(tensor_of(object), DType::f32, {2}, {1, 2});
  }
}

TEST_CASE("sparse, quantised and meta tensors are named but cannot be read") {
  for (const char* kind : {"sparse_tensor", "qtensor", "meta_tensor_no_storage", "nested_tensor"}) {
    const std::string object = call(std::string("torch._utils._rebuild_") + kind, kVector);
    CHECK(tensor_of(dict(text("w") + object)).unreadable.ends_with("cannot be decoded"));
  }
}

TEST_CASE("the constants of a TorchScript archive are named but cannot be read") {
  const Contents contents =
      read_named("a.bin", zip_file({{"m/data/0", noise_bytes(48)},
                                    {"m/data.pkl", instance(text("w") + kVector) + "."},
                                    {"m/constants/0", "1234"}}));
  REQUIRE(names_in(contents) == Names{"w", "CONSTANTS"});
  CHECK_FALSE(contents.tensors[1].unreadable.empty());
}

TEST_CASE("nested keys are joined by dots, and entries without tensors are listed") {
  const Contents contents = read_named(
      "a.pt", checkpoint(dict(text("state") + dict(integer(-7) + list("K\1" + kVector + "q\1")) +
                              text("tied") + "h\1" + tuple("") + "h\1" + text("config") +
                              dict(text("lr") + "G12345678") + text("command") +
                              call("os.system", text("false")))));
  CHECK(names_in(contents) == Names{"state.-7.1", "tied", "#2"});
  CHECK(contents.skipped == Names{"a.pt:state.-7.0: not a tensor", "a.pt:config: not a tensor",
                                  "a.pt:command: not a tensor"});
}

TEST_CASE("tensors inside objects are found") {
  const std::string layer = instance(text("_parameters") + dict(text("weight") + kVector) +
                                     text("_modules") + "}" + text("training") + "\x88");
  CHECK(names_of(instance(text("_modules") + dict(text("fc") + layer))) == Names{"fc.weight"});
  CHECK(names_of(call("m.Pair", kVector + kVector)) == Names{"0", "1"});
  CHECK(names_of(call("collections.deque", "") + kVector + "a") == Names{"0"});
  CHECK(names_of(call("collections.OrderedDict", list(list("U\1k" + kVector)))) == Names{"k"});
  const std::string output = call("m.Output", kVector + "q\1") + text("logits") + "h\1s";
  CHECK(names_of(output + dict(text("logits") + "h\1") + "b") == Names{"logits"});
  CHECK(names_of(output + dict(text("other") + kVector) + "b") == Names{"logits", "other"});
}

TEST_CASE("NumPy arrays in a checkpoint are tensors too") {
  const std::string dtype = call("numpy.dtype", text("u1")) + tuple(integer(3) + text("|")) + "b";
  const std::string data = call("_codecs.encode", text("\1\2\xc3\xbf\4") + text("latin1"));
  check_tensor(tensor_of(call("numpy.core.multiarray._reconstruct", "") +
                         tuple(integer(1) + counts({2, 2}) + dtype + "\x88" + data) + "b"),
               DType::u8, {2, 2}, {1, 255, 2, 4});
}

TEST_CASE("a container is filled after it is memoised, and may hold itself") {
  CHECK(names_of("}q\1(" + text("self") + "h\1" + text("w") + kVector + "u") == Names{"w"});
  CHECK(names_of(list("}\x94" + text("w") + kVector + "sh" + '\0')) == Names{"0.w", "1.w"});
}

TEST_CASE("sharing that doubles at each level is bounded") {
  const std::string doubling = repeated("2\x86", 60);
  CHECK(names_of(list("N" + doubling + kVector)) == Names{"1"});
  check_refusals("a.pt", {{"past the limit", checkpoint(kVector + doubling)}});
}

TEST_CASE("a legacy id may name a part of its storage") {
  const std::string part = storage("Float", "7", 4, tuple(text("v") + integer(1) + integer(3)));
  check_tensor(
      only_tensor("a.pt", legacy_torch_file(view(part, 1, {2}, {1}),
                                            {{"7", stored_bytes(DType::f32, {5, 6, 7, 8})}})),
      DType::f32, {2}, {7, 8});
}

TEST_CASE("damaged PyTorch files are refused with the cause") {
  const std::string legacy = legacy_torch_file(kVector, {{"0", noise_bytes(48)}});
  check_refusals(
      "a.pt",
      {{"not a file that torch.save wrote", "\x80\x02}."},
       {"no data.pkl", zip_file({{"a.npy", ""}})},
       {"outside its storage", checkpoint(view(kFloats, 11, {2}, {1}))},
       {"outside its storage", checkpoint(view(kFloats, 0, {1 << 20}, {1L << 48}))},
       {"not a count", checkpoint(view(kFloats, 5, {2}, {-1}))},
       {"differ in rank", checkpoint(view(kFloats, 0, {2, 2}, {1}))},
       {"limit of 32", checkpoint(view(kFloats, 0, Shape(33, 1), Shape(33, 1)))},
       {"limit of 2^48", checkpoint(view(kFloats, 0, {1L << 32, 1L << 32}, {0, 0}))},
       {"repeats 12 stored values", checkpoint(view(kFloats, 0, {1L << 40}, {0}))},
       {"storage is missing", checkpoint(view(storage("Float", "1", 12), 0, {1}, {1}))},
       {"48 bytes instead of 52", checkpoint(view(storage("Float", "0", 13), 0, {1}, {1}))},
       {"named 'a.b'",
        checkpoint(dict(text("a.b") + kVector + text("a") + dict(text("b") + kVector)))},
       {"limit of 64", checkpoint(kVector + repeated("\x85", 100'000))},
       {"limit of 64", checkpoint(global("torch._utils._rebuild_parameter") + "]q\1Rq\2h\1h\2a0")},
       {"limit of 100000000", checkpoint("X" + little_endian(1U << 31U, 4))},
       {"not known", checkpoint("\xff")},
       {"object is missing", checkpoint("N(\x85")},
       {"mark is missing", checkpoint("Nt")},
       {"unknown object", checkpoint("h\5")},
       {"memo has a gap", checkpoint("Nr" + little_endian(1U << 31U, 4))},
       {"key has no value", checkpoint(dict("N"))},
       {"cannot hold them", checkpoint("NNa")},
       {"follow its last storage", legacy + legacy}});
}

TEST_CASE("a pickle of too many instructions is refused") {
  check_refusals("a.pt", {{"limit of 16777216", checkpoint(std::string((1 << 24) + 1, 'N'))}});
}

}  // namespace tensoreval::testing::pickled
