#include "lib/io/formats/torch/numpy_array.h"

#include <algorithm>
#include <utility>

#include "lib/base/fail.h"
#include "lib/base/parse.h"
#include "lib/io/formats/declared.h"
#include "lib/io/formats/element_type.h"

namespace tensoreval::torch {
namespace {

struct ArrayFields {
  Ref shape;
  Ref dtype;
  bool fortran_order;
  Ref data;
};

/// Protocol 5 passes the fields as arguments; earlier ones set them as the state.
ArrayFields array_fields(const Pickle& pickle, Ref array) {
  if (pickle.callee(array).ends_with("._frombuffer")) {
    const Ref fields = pickle.item(array, kArguments);
    return {pickle.item(fields, 2), pickle.item(fields, 1),
            pickle.text(pickle.item(fields, 3)) == "F", pickle.item(fields, 0)};
  }
  const Ref fields = pickle.item(array, kState);
  return {pickle.item(fields, 1), pickle.item(fields, 2),
          pickle[pickle.item(fields, 3)].number != 0, pickle.item(fields, 4)};
}

/// The dtype's NumPy code, such as "f4".
std::string_view type_code(const Pickle& pickle, Ref dtype) {
  return pickle.text(pickle.item(pickle.item(dtype, kArguments), 0)).substr(0, 3);
}

/// Protocol 2 has no bytes type, so it stores bytes as Latin-1 text, encoded in UTF-8.
std::vector<std::byte> array_bytes(std::string_view text, bool is_encoded) {
  std::vector<std::byte> bytes;
  bytes.reserve(text.size());
  for (std::size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<std::byte>(text[at]);
    if (is_encoded && byte >= std::byte{0x80} && at + 1 < text.size()) {
      byte = byte << 6 | (static_cast<std::byte>(text[++at]) & std::byte{0x3f});
    }
    bytes.push_back(byte);
  }
  return bytes;
}

SourcePtr array_source(Checkpoint& checkpoint, Ref data) {
  const Pickle& pickle = checkpoint.pickle;
  const bool is_encoded = pickle.callee(data) == "_codecs.encode";
  const Ref text = is_encoded ? pickle.item(pickle.item(data, kArguments), 0) : data;
  SourcePtr& source = checkpoint.array_data[text];
  if (!source) source = memory_source(array_bytes(pickle.text(text), is_encoded));
  return source;
}

const ElementType* array_type(std::string_view code) {
  if (code == "b1") return find_element_type("bool");
  const std::optional<std::int64_t> bytes = to_integer(code.substr(1));
  const char* const family = code[0] == 'f'   ? "float"
                             : code[0] == 'c' ? "complex"
                             : code[0] == 'i' ? "int"
                                              : "uint";
  return find_element_type(fmt::format("{}{}", family, 8 * bytes.value_or(0)));
}

}  // namespace

bool is_numpy_array(const Pickle& pickle, Ref ref) {
  const std::string_view callee = pickle.callee(ref);
  return callee.starts_with("numpy.") &&
         (callee.ends_with("._reconstruct") || callee.ends_with("._frombuffer")) &&
         type_code(pickle, array_fields(pickle, ref).dtype).find_first_of("biufc") == 0;
}

StoredTensor numpy_array(Checkpoint& checkpoint, const NamedRef& array) {
  const std::string& path = checkpoint.path;
  const Pickle& pickle = checkpoint.pickle;
  const ArrayFields fields = array_fields(pickle, array.ref);
  check_rank(path, pickle[fields.shape].items.size());
  Shape shape;
  for (const Ref extent : pickle[fields.shape].items) shape.push_back(pickle[extent].number);
  const std::int64_t count = declared_count(path, array.name, shape);
  const std::string_view code = type_code(pickle, fields.dtype);
  const ElementType* const type = array_type(code);
  if (type == nullptr) {
    return unreadable_tensor(array.name, shape, fmt::format("type {} cannot be decoded", code));
  }
  const SourcePtr source = array_source(checkpoint, fields.data);
  if (source->size() != type->bytes_for(count)) {
    fail("{}: array '{}' is damaged: its data does not fit its shape", path, array.name);
  }

  if (fields.fortran_order) std::reverse(shape.begin(), shape.end());
  StoredTensor stored = stored_elements(path, array.name, *type, shape, source, 0);
  Tensor& tensor = stored.tensor;
  if (fields.fortran_order) {
    std::reverse(tensor.shape.begin(), tensor.shape.begin() + std::ssize(shape));
    std::reverse(tensor.strides.begin(), tensor.strides.begin() + std::ssize(shape));
  }
  tensor.big_endian = pickle.text(pickle.item(pickle.item(fields.dtype, kState), 1)) == ">";
  return stored;
}

}  // namespace tensoreval::torch
