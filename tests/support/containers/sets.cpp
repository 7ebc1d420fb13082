#include <fmt/core.h>

#include "lib/base/parse.h"
#include "tests/support/containers.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {
namespace {

std::string f32_bytes_of(const NamedFloats& tensor) {
  return stored_bytes(DType::f32, tensor.values);
}

template <bool kDeflate, bool kZip64>
std::string npz_of(const FloatSet& tensors) {
  ZipFiles files;
  for (const NamedFloats& tensor : tensors) {
    files.emplace_back(tensor.name + ".npy",
                       npy_header(DType::f32, tensor.shape) + f32_bytes_of(tensor));
  }
  return zip_file(files, {kDeflate, kZip64});
}

template <bool kLegacy>
std::string torch_of(const FloatSet& tensors) {
  std::string entries;
  ZipFiles storages;
  for (const NamedFloats& tensor : tensors) {
    const std::string key = std::to_string(storages.size());
    const std::string storage =
        pickled::storage("Float", key, std::ssize(tensor.values), kLegacy ? "N" : "");
    entries += pickled::text(tensor.name);
    entries += pickled::view(storage, 0, tensor.shape, dense_strides(tensor.shape));
    storages.emplace_back(key, f32_bytes_of(tensor));
  }
  const std::string object = pickled::call("collections.OrderedDict", "") + "(" + entries + "u}b";
  return kLegacy ? legacy_torch_file(object, storages) : torch_file(object, storages);
}

std::string gguf_of(const FloatSet& tensors) {
  std::vector<GgufTensor> records;
  for (const NamedFloats& tensor : tensors) {
    records.push_back({tensor.name, tensor.shape, 0, f32_bytes_of(tensor)});
  }
  return gguf_file(records);
}

template <int kDataField>
std::string onnx_of(const FloatSet& tensors) {
  std::string graph;
  for (const NamedFloats& tensor : tensors) {
    const std::string data = proto::bytes(kDataField, f32_bytes_of(tensor));
    graph += proto::bytes(5, proto::tensor(tensor.name, 1, tensor.shape, data));
  }
  return proto::model(graph);
}

}  // namespace

std::string safetensors_of(const FloatSet& tensors) {
  std::string header = R"({"__metadata__":{"format":"pt"})";
  std::string data;
  for (const NamedFloats& tensor : tensors) {
    const std::size_t begin = data.size();
    data += f32_bytes_of(tensor);
    header += fmt::format(R"(,"{}":{{"dtype":"F32","shape":[{}],"data_offsets":[{},{}]}})",
                          tensor.name, join_integers(tensor.shape), begin, data.size());
  }
  return safetensors_file(header + "}", data);
}

std::vector<SetFormat> set_formats() {
  return {{"model.safetensors", safetensors_of},
          {"stored.npz", npz_of<false, false>},
          {"deflated.npz", npz_of<true, false>},
          {"zip64.npz", npz_of<true, true>},
          {"archive.pt", torch_of<false>},
          {"legacy.pt", torch_of<true>},
          {"model.gguf", gguf_of},
          {"raw_data.onnx", onnx_of<9>},
          {"float_data.onnx", onnx_of<4>}};
}

}  // namespace tensoreval::testing
