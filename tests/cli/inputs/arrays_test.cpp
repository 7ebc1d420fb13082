#include "tests/cli/inputs/reading.h"

namespace tensoreval::testing {

TEST_CASE("an array reads the same as any library prints it") {
  const Scratch scratch;
  for (const char* text :
       {"[[1.5, -2, 3], [4, 5, 0.25]]", "[[ 1.5  -2.    3.  ]\n [ 4.    5.    0.25]]\n",
        "array([[ 1.5 , -2.  ,  3.  ],\n       [ 4.  ,  5.  ,  0.25]], dtype=float32)",
        "y = tensor([[1.5, -2., 3.],\n [4., 5., 0.25]], device='cuda:0', grad_fn=<Add>)",
        "tf.Tensor(\n[[ 1.5 -2. 3.]\n [ 4. 5. 0.25]], shape=(2, 3), dtype=float32)",
        "[array([1.5, -2, 3], dtype=float32), array([np.float32(4.0), 5, 0.25])]",
        "[1.5, -2, 3]\n[4, 5, 0.25]\n", "float y[2][3] = {1.5f, -2.f, 3, 4, 5, 0x1p-2};"}) {
    INFO(text);
    scratch.write("t.txt", text);
    scratch.write("t", text);
    for (const char* name : {"t.txt", "t"}) {
      check_reads_as(scratch, name, DType::f32, {2, 3}, {1.5, -2, 3, 4, 5, 0.25});
    }
  }
  scratch.write("t.json", "[[true], [false]]");
  check_reads_as(scratch, "t.json", DType::boolean, {2, 1}, {1, 0});
  scratch.write("titled.txt", "shape=[2]\n1\n2\n");
  check_reads_as(scratch, "titled.txt", DType::u8, {2}, {1, 2});
}

TEST_CASE("what a program prints around its arrays is passed over") {
  const Scratch scratch;
  for (const char* text :
       {"Parameter containing:\ntensor([1.5000, 2.0000], requires_grad=True)",
        "Loading done\ntorch.Size([2])\n[1.5 2. ]",
        "<tf.Tensor: shape=(2,), dtype=float32, numpy=array([1.5, 2. ], dtype=float32)>",
        "(tensor([1.5, 2.]),)", "loss: tensor(1.5000, grad_fn=<Mean>)\nloss: tensor(2.)\n",
        "out[0] = 1.5\nout[1] = 2\n", "step,loss\na,tensor(1.5000)\nb,np.float32(2.0)\n"}) {
    INFO(text);
    scratch.write("t.txt", text);
    check_reads_as(scratch, "t.txt", DType::f32, {2}, {1.5, 2});
  }
  scratch.write("t.txt", "{'a': tensor([1, 2]), 'b': array([[3.5]])}");
  check_reads_as(scratch, "t.txt:b", DType::f32, {1, 1}, {3.5});
  scratch.write("from0.txt", "x[0]: 1\nx[1]: 2\n");
  scratch.write("from1.txt", "x[1]: 1\nx[2]: 2\n");
  expect(scratch, "diff", {{"from0.txt from1.txt", 2, "indices from 1"}});
}

TEST_CASE("half of the last digit is allowed in scientific notation too") {
  const Scratch scratch;
  scratch.write_npy("g.npy", DType::f32, {2}, {1.00004, -0.000123456});
  scratch.write("right.txt", "tensor([ 1.0000e+00, -1.2346e-04])");
  scratch.write("wrong.txt", "tensor([ 1.0002e+00, -1.2346e-04])");
  expect(scratch, "diff g.npy", {{"right.txt", 0}, {"wrong.txt", 1}});
}

TEST_CASE("no list of numbers in C source goes unread") {
  const Scratch scratch;
  scratch.write(
      "a.h",
      "#define WT {1, \\\n -2}\n#define BIAS \\\n {3}\nnamespace n { std::vector<int> b{4, 5};\n"
      "float c[2][1]{{6.f}, {7.f}}; int f() { return 1; } }\n"
      "unsigned char xxd[] = {0x00, 0x00, 0xc0, 0x3f};\n");
  check_reads_as(scratch, "a.h:WT", DType::i8, {2}, {1, -2});
  check_reads_as(scratch, "a.h:BIAS", DType::i8, {1}, {3});
  check_reads_as(scratch, "a.h:b", DType::i8, {2}, {4, 5});
  check_reads_as(scratch, "a.h:c", DType::f32, {2, 1}, {6, 7});
  check_reads_as(scratch, "a.h:xxd", DType::f32, {1}, {1.5});
  check_reads_as(scratch, "a.h:xxd", DType::i8, {4}, {0, 0, -64, 63});
  check_unreadable("a.h", {{"int a[] = {1,\n#if 0\n2,\n#endif\n3};", "preprocessor"},
                           {"int a[] = {\n#include \"x\"\n};", "preprocessor"}});
  scratch.write("d/main.c", "int main() { return 0; }");
  scratch.write_npy("d/main.npy", DType::u8, {1}, {1});
  CHECK(scratch.run("diff d d -q").out == "PASS  the tensor passes; 1 item skipped\n");
}

TEST_CASE("a printed dtype sets the tolerance") {
  const Scratch scratch;
  scratch.write_npy("g.npy", DType::f32, {2}, {3.14159, -2.71828});
  scratch.write("bf16.txt", "tensor([ 3.1406, -2.7188], dtype=torch.bfloat16)");
  scratch.write("f32.txt", "tensor([ 3.1406, -2.7188])");
  expect(scratch, "diff g.npy", {{"bf16.txt", 0}, {"f32.txt", 1}});
}

TEST_CASE("a printed array that is not whole is refused") {
  check_unreadable("t.txt", {{"[[1 2 ... 8 9]\n ...\n [1 2 ... 8 9]]", "elided"},
                             {"tensor([0.1,  ..., 0.9])", "elided"},
                             {"[[1, 2], [3]]", "a list of 1 stands beside one of 2"},
                             {"[[1], 2]", "a number stands"},
                             {"[1, [2]]", "a list stands"},
                             {"[[1, 2], [3, ", "cut short"},
                             {"out ([1, 2], [3, 4])", "after its first array"},
                             {"tensor([1, 2], 3)", "after its first array"},
                             {"[1, None]", "'None' is not a number"},
                             {"[1.+2.j]", "is not a number"},
                             {std::string(40, '[') + "1", "limit"}});
}

TEST_CASE("C arrays have their declared types and shapes") {
  const Scratch scratch;
  scratch.write("ref.h",
                "#pragma once\n#define N \\\n 2\n/* { */ static const int8_t out[2][N] = {\n"
                "  {0xff, -2}, // first\n  {010, 127},\n};\nunsigned int out_len = 4;\n"
                "unsigned short other[] = {65535U};\nconst float buffer[64] = {0};\n");
  check_reads_as(scratch, "ref.h:out", DType::i8, {2, 2}, {-1, -2, 8, 127});
  check_reads_as(scratch, "ref.h:other", DType::u16, {1}, {65535});
  expect(scratch, "diff ref.h ref.h",
         {{"", 2, "declared with 64 values, but lists 1"}, {"--skip buffer", 0}});
  check_unreadable("a.h", {{"#include <a.h>\nint f();", "without an array"},
                           {"int a[] = {Q15(0.5)};", "'Q15'"},
                           {"int a[] = {1 + 2};", "'+'"}});
  // An LSTM's states may be dumped under these names.
  scratch.write_raw("state.h", DType::f32, {1, 2});
  scratch.write("state.c", "1\n2\n");
  for (const char* name : {"state.h", "state.c"})
    check_reads_as(scratch, name, DType::f32, {2}, {1, 2});
}

TEST_CASE("hexadecimal words are the bits of the dtype") {
  const Scratch scratch;
  scratch.write("bytes.mem", "// memory\n@10\nff 0a\n@12 80\n0x7F\n");
  scratch.write("halves.hex", "3f80\nc0_00\n0\n");
  check_reads_as(scratch, "bytes.mem", DType::i8, {2, 2}, {-1, 10, -128, 127});
  check_reads_as(scratch, "bytes.mem", DType::u8, {4}, {255, 10, 128, 127});
  check_reads_as(scratch, "bytes.mem --dtype i8", DType::i64, {4}, {-1, 10, -128, 127});
  check_reads_as(scratch, "halves.hex --dtype bf16", DType::f32, {3}, {1, -2, 0});
  expect(scratch, "stats halves.hex",
         {{"--max nan=0", 2, "--dtype"}, {"--dtype i8", 2, "16 bits"}});
  check_unreadable(
      "a.hex", {{"1x", "'1x'"}, {"1\n@5\n2", "does not follow"}, {":10010000214601", "Intel HEX"}});
}

TEST_CASE("an integer array may hold the bits of a float of its size") {
  const Scratch scratch;
  scratch.write_npy("bits.npy", DType::i16, {2}, {0x3f80, -0x4000});
  check_reads_as(scratch, "bits.npy --test-dtype bf16", DType::f32, {2}, {1, -2});
  expect(scratch, "stats bits.npy",
         {{"--dtype f32", 2, "contradicts"}, {"--dtype u16", 2, "contradicts"}});
}

TEST_CASE("what stands around arrays and words is listed as skipped") {
  const Scratch scratch;
  scratch.write("a.h", "#ifndef A_H\n#define A_H\n#define SHIFT 7\nint a[] = {1, 2};\n#endif\n");
  scratch.write("a.txt", "Run done\ntorch.Size([2])\n# one\n# two\n[1 2]\n");
  scratch.write("a.mem", "01 // first\n02\n");
  expect(scratch, "stats",
         {{"a.h", 0, R"({"skipped": ["a.h: line 3, a #define"]})"},
          {"a.mem", 0, R"({"skipped": ["a.mem: line 1, a comment"]})"},
          {"a.txt", 0, R"({"skipped": ["a.txt: line 1, a title", "a.txt: line 2, a shape",
                                      "a.txt: 2 comment lines, from line 3 on"]})"}});
  scratch.write("below.txt", "shape\n[1 2]\n[3 4]\n");
  check_reads_as(scratch, "below.txt", DType::f32, {2, 2}, {1, 2, 3, 4});
}

TEST_CASE("no comment or directive hides values") {
  const Scratch scratch;
  scratch.write("a.txt", "[1 2]\n# from C:\\run\\\n[3 4]\n");
  check_reads_as(scratch, "a.txt", DType::f32, {2, 2}, {1, 2, 3, 4});
  scratch.write("a.h", "#define\tA {1}\n#  define B {2, 3}\n");
  check_reads_as(scratch, "a.h:A", DType::i8, {1}, {1});
  check_reads_as(scratch, "a.h:B", DType::i8, {2}, {2, 3});
  check_unreadable("a.txt", {{"[1 2]\nreading data/*.npy\n[3 4]\n", "line 2: /* opens"}});
  check_unreadable("a.h", {{"int a[] = {1,\n#  if 0\n2,\n#  endif\n3};", "preprocessor"}});
}

}  // namespace tensoreval::testing
