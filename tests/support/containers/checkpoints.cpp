#include <fmt/core.h>

#include "tests/support/containers.h"

namespace tensoreval::testing {

std::string safetensors_file(std::string_view header, std::string_view data) {
  return little_endian(header.size(), 8).append(header).append(data);
}

namespace pickled {

std::string text(std::string_view value) {
  return ("X" + little_endian(value.size(), 4)).append(value);
}

std::string integer(std::int64_t value) {
  if (value >= 0 && value < 256) return "K" + little_endian(value, 1);
  return "\x8a\x08" + little_endian(value, 8);
}

std::string tuple(std::string_view items) {
  return fmt::format("({}t", items);
}

std::string list(std::string_view items) {
  return fmt::format("]({}e", items);
}

std::string dict(std::string_view keys_and_values) {
  return fmt::format("}}({}u", keys_and_values);
}

std::string counts(const Shape& values) {
  std::string items;
  for (const std::int64_t value : values) items += integer(value);
  return tuple(items);
}

std::string global(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  return fmt::format("c{}\n{}\n", name.substr(0, dot), name.substr(dot + 1));
}

std::string call(std::string_view name, std::string_view arguments) {
  return global(name) + tuple(arguments) + "R";
}

std::string storage(std::string_view kind, std::string_view key, std::int64_t count,
                    std::string_view more) {
  const std::string fields = text("storage") + global(fmt::format("torch.{}Storage", kind)) +
                             text(key) + text("cpu") + integer(count);
  return tuple(fields + std::string(more)) + "Q";
}

std::string view(std::string_view storage, std::int64_t offset, const Shape& shape,
                 const Shape& strides, std::string_view more, int version) {
  return call(fmt::format("torch._utils._rebuild_tensor_v{}", version),
              fmt::format("{}{}{}{}\x89{}{}", storage, integer(offset), counts(shape),
                          counts(strides), call("collections.OrderedDict", ""), more));
}

}  // namespace pickled

namespace {

std::string whole_pickle(std::string_view object) {
  return fmt::format("\x80\x02{}.", object);
}

}  // namespace

std::string torch_file(std::string_view object, const ZipFiles& storages,
                       std::string_view byte_order) {
  ZipFiles files = {{"model/data.pkl", whole_pickle(object)},
                    {"model/byteorder", std::string(byte_order)}};
  for (const auto& [key, bytes] : storages) files.emplace_back("model/data/" + key, bytes);
  return zip_file(files);
}

std::string legacy_torch_file(std::string_view object, const ZipFiles& storages) {
  std::string keys;
  std::string data;
  for (const auto& [key, bytes] : storages) {
    keys += pickled::text(key);
    data += little_endian(bytes.size() / 4, 8) + bytes;
  }
  return whole_pickle("\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19") +
         whole_pickle("M\xe9\x03") + whole_pickle("}") + whole_pickle(object) +
         whole_pickle(pickled::list(keys)) + data;
}

std::string gguf_file(const std::vector<GgufTensor>& tensors, const GgufForm& form) {
  const auto number = form.big_endian ? big_endian : little_endian;
  const auto text = [&](const std::string& value) { return number(value.size(), 8) + value; };
  const auto padded = [&](std::string bytes) {
    bytes.resize((bytes.size() + form.alignment - 1) / form.alignment * form.alignment);
    return bytes;
  };
  std::string header =
      "GGUF" + number(3, 4) + number(tensors.size(), 8) +
      number((form.extra_metadata.empty() ? 3 : 4) + (form.parts > 0 ? 2 : 0) + form.counts.size(),
             8);
  header += text("general.architecture") + number(8, 4) + text(form.architecture);
  for (const auto& [key, count] : form.counts)
    header += text(key) + number(11, 4) + number(count, 8);
  if (form.parts > 0) {
    header += text("split.no") + number(2, 4) + number(form.part, 2);
    header += text("split.count") + number(2, 4) + number(form.parts, 2);
  }
  header += text("tokens") + number(9, 4) + number(8, 4) + number(2, 8) + text("a") + text("bc");
  header += text("general.alignment") + number(4, 4) + number(form.alignment, 4);
  if (!form.extra_metadata.empty()) header += text("extra") + form.extra_metadata;
  std::string data;
  for (const GgufTensor& tensor : tensors) {
    data = padded(std::move(data));
    header += text(tensor.name) + number(tensor.shape.size(), 4);
    for (std::size_t axis = tensor.shape.size(); axis-- > 0;)
      header += number(tensor.shape[axis], 8);
    header += number(tensor.type, 4) + number(data.size(), 8);
    data += tensor.data;
  }
  return padded(header) + data;
}

namespace proto {

std::string varint(std::int64_t value) {
  std::string encoded;
  auto rest = static_cast<std::uint64_t>(value);
  for (; rest >= 128; rest /= 128) encoded += static_cast<char>(rest % 128 + 128);
  return encoded + static_cast<char>(rest);
}

std::string number(int field, std::int64_t value) {
  return varint(8 * field) + varint(value);
}

std::string bytes(int field, std::string_view value) {
  return (varint(8 * field + 2) + varint(std::ssize(value))).append(value);
}

std::string tensor(std::string_view name, int type, const Shape& shape, std::string_view data) {
  std::string message;
  for (const std::int64_t extent : shape) message += number(1, extent);
  return (message + number(2, type) + bytes(8, name)).append(data);
}

std::string model(std::string_view graph) {
  return number(1, 10) + bytes(2, "test") + bytes(7, graph);
}

std::string node(std::string_view op, std::string_view output, std::string_view attribute,
                 std::string_view fields) {
  return bytes(1, bytes(2, output) + bytes(4, op) + bytes(5, bytes(1, attribute).append(fields)));
}

}  // namespace proto
}  // namespace tensoreval::testing
