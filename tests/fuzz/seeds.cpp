#include "tests/fuzz/seeds.h"

#include <fmt/core.h>
#include <zlib.h>

#include "tests/support/containers.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {

std::vector<std::string> npy_seeds() {
  const std::string complex = "{'descr': '>c8', 'fortran_order': True, 'shape': (2L, 1L), }\n";
  return {npy_header(DType::f32, {2, 3}) + noise_bytes(24),
          npy_header(DType::i16, {3, 1, 2}, true) + noise_bytes(12),
          npy_header(DType::bf16, {}) + noise_bytes(2), npy_header(DType::boolean, {0, 3}),
          "\x93NUMPY" + little_endian(2, 2) + little_endian(complex.size(), 4) + complex +
              noise_bytes(16)};
}

std::vector<std::string> text_seeds() {
  return {"1,2,3\n4,5,6\n",
          "# comment\r\n1.5e3\tnan\t-inf\r\n\r\n.5\t2\t3\r\n",
          "\xef\xbb\xbf\"a\";\"b\"\n1,5;2,25\n3;4\n",
          ",0,1\n0,1.5,2\n1,2.5,3\n",
          "conv:0:1,2,3,\nfc:18446744073709551615,\n",
          "Title\n 1  2\n 3  4",
          "file,cat,label\na.jpg,0.5,1\nb.jpg,0.25,0\n,,\n",
          "text,v\n\"a #\n\"\"b\"\"\",1\nc,2\n",
          "x[0]: 1.5\nx[1]: 2 # c\n",
          "0\n0.5\n1.0\n",
          std::string("\xff\xfe"
                      "1\0,\0"
                      "2\0\n\0",
                      10)};
}

std::vector<std::string> label_seeds() {
  return {"my cat.png 3\nb 2 1\n", "path,label\n\"a, b\",0\nc,d,1\n",
          ",0\n0,True\n1,False\n", "id;class;y\n1;cat;2\n2;dog;0\n",
          "1,2\n\n3,4\n",          "0\na:1\nb:0\n"};
}

std::vector<std::string> array_seeds() {
  return {"[[ 0.5  -1.  ]\n [  nan  1e-3]]\n",
          "x = tensor([1, 2], device='cuda:0', dtype=torch.uint8)\ny: [True]",
          "[array([1.5], dtype=float16), array([np.float32(2)], shape=(1,))]",
          "[1,2]\n[3,4.5]\n[[],[]]", "{1, 0x2}"};
}

std::vector<std::string> c_seeds() {
  return {"const int8_t a[2][2] = {{1, -2}, {0xff, 017U}};\n",
          "#define N 2 \\\n + 1\n/* c */ static unsigned short b[N] = {1, 2,}; int n = 2;\n"
          "extern \"C\" { half h[1] = {(half)0x1p-3f}; float f[3] = {1.f}; }"};
}

std::vector<std::string> trtexec_seeds() {
  return {R"([{"name": "a\n", "dimensions": "1x2", "values": [nan, -1e-3]},)"
          R"({"name": "b", "dimensions": "", "values": [7]}])"};
}

std::vector<std::string> netpbm_seeds() {
  return {"P6\n# c\n2 1\n255\n" + noise_bytes(6), "P5 1 2 1023 " + noise_bytes(4),
          "Pf\n1 2\n-1.0\n" + noise_bytes(8), "P2\n2 1\n15\n0 15\n"};
}

std::vector<std::string> wav_seeds() {
  const std::string sizes =
      "ds64" + little_endian(16, 4) + little_endian(0, 8) + little_endian(8, 8);
  return {wav_file(1, 16, 2, noise_bytes(8)), wav_file(3, 32, 1, noise_bytes(8), sizes),
          wav_file(1, 24, 1, noise_bytes(6), "LIST" + little_endian(1, 4) + "ab") + "id3 "};
}

std::vector<std::string> video_seeds() {
  return {
      "YUV4MPEG2 W2 H2 F25:1 C420jpeg\nFRAME\n" + noise_bytes(6) + "FRAME Ip\n" + noise_bytes(6),
      "YUV4MPEG2 W3 H1 C422p10\nFRAME\n" + noise_bytes(14), "p010be\n" + noise_bytes(60),
      "uyvy422\n" + noise_bytes(72), "gray\n" + noise_bytes(18)};
}

std::vector<std::string> idx_seeds() {
  return {big_endian(0x0801, 4) + big_endian(5, 4) + noise_bytes(5),
          big_endian(0x0d02, 4) + big_endian(2, 4) + big_endian(3, 4) + noise_bytes(24)};
}

std::string gzip_seed() {
  const std::string inner = npy_seeds().front();
  const uLong crc = crc32_z(0, reinterpret_cast<const Bytef*>(inner.data()), inner.size());
  return "\x1f\x8b\x08" + std::string(7, '\0') + deflated(inner, true) + little_endian(crc, 4) +
         little_endian(inner.size(), 4);
}

std::vector<std::string> set_seeds(std::string_view extension) {
  const FloatSet small = {{"w", {2, 3}, counting_values(6)}, {"b", {}, {7}}, {"e", {0}, {}}};
  std::vector<std::string> seeds;
  for (const SetFormat& format : set_formats()) {
    if (!format.file_name.ends_with(extension)) continue;
    seeds.push_back(format.build(small));
    // Long enough that its header is inflated apart from its values.
    if (format.file_name == "deflated.npz") {
      seeds.push_back(format.build({{"long", {2000}, std::vector<double>(2000, 1)}}));
    }
  }
  return seeds;
}

std::vector<std::string> safetensors_seeds() {
  std::vector<std::string> seeds = set_seeds(".safetensors");
  for (const auto& [type, count] : {std::pair("F4", 48), std::pair("F6_E2M3", 32),
                                    std::pair("F8_E8M0", 24), std::pair("C64", 3)}) {
    seeds.push_back(safetensors_file(
        fmt::format(R"({{"a":{{"dtype":"{}","shape":[{}],"data_offsets":[0,24]}}}})", type, count),
        noise_bytes(24)));
  }
  return seeds;
}

std::vector<std::string> gguf_seeds() {
  std::vector<std::string> seeds = set_seeds(".gguf");
  const std::string nested = little_endian(9, 4) + little_endian(9, 4) + little_endian(1, 8) +
                             little_endian(2, 4) + little_endian(1, 8) + "ab";
  for (const std::uint32_t type : {2,  3,  6,  7,  8,  10, 11, 12, 13, 14, 16, 17, 18,
                                   19, 20, 21, 22, 23, 24, 29, 34, 35, 39, 40, 41, 42}) {
    seeds.push_back(gguf_file({{"q", {1, 256}, type, noise_bytes(280)}}, {false, 8, nested}));
  }
  seeds.push_back(gguf_file({{"q", {256}, 12, noise_bytes(144)}}, {.big_endian = true}));
  return seeds;
}

std::vector<std::string> onnx_seeds() {
  using namespace proto;
  std::vector<std::string> seeds = set_seeds(".onnx");
  const std::string nibbles = tensor("n", 22, {3}, bytes(5, varint(0xe1) + varint(7)));
  seeds.push_back(nibbles);
  seeds.push_back(tensor("i", 7, {2}, number(7, -1) + number(7, 2)));
  seeds.push_back(tensor("c", 15, {1}, bytes(10, noise_bytes(8)) + bytes(10, noise_bytes(8))));
  seeds.push_back(tensor("x", 1, {1},
                         bytes(9, "abcd") + number(14, 0) +
                             bytes(13, bytes(1, "offset") + bytes(2, "8")) +
                             bytes(13, bytes(1, "location") + bytes(2, "data"))));
  seeds.push_back(model(node("Constant", "k", "value", bytes(5, nibbles)) +
                        node("Constant", "l", "value_ints", number(8, 5)) +
                        node("If", "y", "then_branch", bytes(6, bytes(5, nibbles))) +
                        bytes(15, bytes(1, nibbles))));
  const auto with_node = [](std::string_view operation, const std::string& first_input, int type,
                            const Shape& codes,
                            std::initializer_list<std::pair<const char*, int>> attributes) {
    std::string fields =
        first_input + bytes(1, "w") + bytes(1, "s") + bytes(1, "z") + bytes(4, operation);
    for (const auto& [name, value] : attributes)
      fields += bytes(5, bytes(1, name) + number(3, value));
    return model(bytes(1, fields) + bytes(5, tensor("w", type, codes, bytes(9, noise_bytes(32)))) +
                 bytes(5, tensor("s", 1, {2, 2}, bytes(9, noise_bytes(16)))) +
                 bytes(5, tensor("z", 2, {2}, bytes(9, "ab"))));
  };
  seeds.push_back(with_node("MatMulNBits", bytes(1, "x"), 2, {2, 2, 8},
                            {{"N", 2}, {"K", 30}, {"bits", 4}, {"block_size", 16}}));
  seeds.push_back(
      with_node("DequantizeLinear", "", 22, {32, 2}, {{"axis", 0}, {"block_size", 16}}));
  seeds.push_back(with_node("QLinearConv", repeated(bytes(1, "x"), 3), 3, {4, 2, 2, 2}, {}));
  return seeds;
}

std::vector<std::string> png_seeds() {
  const std::string palette = png_chunk("PLTE", noise_bytes(12)) + png_chunk("tRNS", "ab");
  return {png_file(2, 3, counting_values(18), {2}),
          png_file(3, 3, counting_values(9), {0, 4, true}),
          png_file(2, 2, counting_values(4), {3, 2, true, palette}),
          png_file(1, 2, counting_values(8, 300), {6, 16})};
}

std::vector<std::string> jpeg_seeds() {
  return {jpeg_file({4, 5, 3}, counting_values(60)),
          jpeg_file({9, 9, 1}, counting_values(81), true),
          jpeg_file({2, 2, 4}, counting_values(16))};
}

std::vector<std::string> pickle_seeds() {
  using namespace pickled;
  const std::string floats = view(storage("Float", "0", 12), 1, {2, 3}, {1, 2});
  const std::string untyped = storage("storage.Untyped", "0", kSeedStorageBytes);
  const std::string flags = dict(text("neg") + "\x88" + text("conj") + "\x88");
  const std::string dtype = call("numpy.dtype", text("i2")) + tuple(integer(3) + text(">")) + "b";
  const std::string data = call("_codecs.encode", text("a\xc3\xa9"
                                                       "cd") +
                                                      text("latin1"));
  return {
      dict(text("a") + floats + "q\1" + integer(-5) + list("h\1G12345678N\x85") + "\x94"),
      call("torch._utils._rebuild_parameter",
           view(storage("ComplexFloat", "0", 6), 0, {3}, {2}, flags)),
      view(untyped, 2, {2, 2}, {2, 1}, global("torch.float4_e2m1fn_x2"), 3),
      view(untyped, 2, {4}, {0}, global("torch.float8_e5m2fnuz"), 3),
      view(storage("Half", "0", 24, tuple(text("v") + integer(2) + integer(8))), 0, {8}, {1}),
      call("torch._tensor._rebuild_from_type_v2",
           global("torch._utils._rebuild_tensor") + "N" +
               tuple(storage("Long", "0", 6) + integer(0) + counts({}) + counts({}))),
      text("m") + text("Net") + "\x93)\x81" +
          dict(text("_modules") + "}" + text("_buffers") + dict(text("b") + floats)) + "b",
      call("m.Output", floats + "q\2") + text("k") + "h\2s" + untyped + "a",
      call("collections.OrderedDict", list(list("U\1k" + floats))),
      "]q\3(h\3" + floats + "L12L\n\x8f(C\1x\x90" + call("torch._utils._rebuild_qtensor", "") + "e",
      call("numpy.core.multiarray._reconstruct", "") +
          tuple(integer(1) + counts({2, 1}) + dtype + "\x88" + data) + "b",
  };
}

}  // namespace tensoreval::testing
