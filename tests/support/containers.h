// Builders of small container and image files, written apart from the product's readers.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lib/tensor/dtype.h"
#include "lib/tensor/shape.h"

namespace tensoreval::testing {

/// The low `size` bytes of a number.
std::string little_endian(std::uint64_t value, int size);
std::string big_endian(std::uint64_t value, int size);
std::string repeated(std::string_view text, std::int64_t times);
/// The same bytes for the same count, from a generator that is easy to write again elsewhere.
std::string noise_bytes(std::int64_t count);
/// A zlib stream, or the bare deflate stream inside it.
std::string deflated(std::string_view bytes, bool is_bare);

struct NamedFloats {
  std::string name;
  Shape shape;
  std::vector<double> values;
};
using FloatSet = std::vector<NamedFloats>;

struct SetFormat {
  std::string_view file_name;
  /// The tensors, as f32.
  std::string (*build)(const FloatSet& tensors);
};

/// Every way to keep named tensors in one file.
std::vector<SetFormat> set_formats();

std::string safetensors_file(std::string_view header, std::string_view data);
std::string safetensors_of(const FloatSet& tensors);

using ZipFiles = std::vector<std::pair<std::string, std::string>>;
struct ZipForm {
  bool deflate = false;
  bool zip64 = false;
};
std::string zip_file(const ZipFiles& files, ZipForm form = {});

/// Pieces of a pickle, each of which leaves one object on the stack.
namespace pickled {
std::string text(std::string_view value);
std::string integer(std::int64_t value);
std::string tuple(std::string_view items);
std::string list(std::string_view items);
std::string dict(std::string_view keys_and_values);
std::string counts(const Shape& values);
/// `name` is "module.name".
std::string global(std::string_view name);
std::string call(std::string_view name, std::string_view arguments);
/// `kind` is "Float" for torch.FloatStorage; `more` are further fields of the id.
std::string storage(std::string_view kind, std::string_view key, std::int64_t count,
                    std::string_view more = "");
/// `more` are the arguments after the hooks.
std::string view(std::string_view storage, std::int64_t offset, const Shape& shape,
                 const Shape& strides, std::string_view more = "", int version = 2);
}  // namespace pickled

/// `storages` are keys and bytes.
std::string torch_file(std::string_view object, const ZipFiles& storages,
                       std::string_view byte_order = "little");
/// The storages hold f32.
std::string legacy_torch_file(std::string_view object, const ZipFiles& storages);

struct GgufTensor {
  std::string name;
  Shape shape;
  std::uint32_t type;
  std::string data;
};
struct GgufForm {
  bool big_endian = false;
  std::int64_t alignment = 32;
  /// One more metadata entry's type and value.
  std::string extra_metadata;
  /// Which part this is, from 0, if there are several.
  std::int64_t part = 0;
  std::int64_t parts = 0;
  std::string architecture = {};
  std::vector<std::pair<std::string, std::int64_t>> counts = {};
};
std::string gguf_file(const std::vector<GgufTensor>& tensors, const GgufForm& form = {});

/// Fields of a protocol buffer.
namespace proto {
std::string varint(std::int64_t value);
std::string number(int field, std::int64_t value);
std::string bytes(int field, std::string_view value);
/// `data` are further fields.
std::string tensor(std::string_view name, int type, const Shape& shape, std::string_view data);
std::string model(std::string_view graph);
/// A graph's field for a node with one attribute, whose value is in `fields`.
std::string node(std::string_view op, std::string_view output, std::string_view attribute,
                 std::string_view fields);
}  // namespace proto

struct PngForm {
  int colour_type = 0;
  int depth = 8;
  bool interlaced = false;
  /// Whole chunks, to go in front of the data.
  std::string chunks;
};
std::string png_chunk(std::string_view type, std::string_view data);
/// `samples` are in the order of rows, columns and channels. With none, the data is empty.
std::string png_file(std::int64_t height, std::int64_t width, const std::vector<double>& samples,
                     const PngForm& form = {});

/// At the best quality, without subsampling; 1, 3 or 4 channels.
std::string jpeg_file(const Shape& height_width_channels, const std::vector<double>& samples,
                      bool progressive = false);

/// `code` is 1 for integers and 3 for floats. `chunks` go between the format and the data.
std::string wav_file(int code, int bits, int channels, std::string_view data,
                     std::string_view chunks = "");

/// A file of tests/data, which scripts/samples/make-test-files.py writes.
std::string test_data(std::string_view name);

}  // namespace tensoreval::testing
