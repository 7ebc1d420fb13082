#include "lib/io/formats/torch/rebuild.h"

#include <array>
#include <cstring>
#include <utility>

#include "lib/base/fail.h"
#include "lib/base/limits.h"
#include "lib/io/formats/declared.h"
#include "lib/io/formats/derived_source.h"
#include "lib/io/formats/torch/numpy_array.h"

namespace tensoreval::torch {
namespace {

struct StorageClass {
  std::string_view name;
  std::string_view type;
  int element_bytes;
};

constexpr std::array<StorageClass, 18> kStorageClasses = {{
    {"FloatStorage", "float32", 4},
    {"BFloat16Storage", "bfloat16", 2},
    {"HalfStorage", "float16", 2},
    {"DoubleStorage", "float64", 8},
    {"LongStorage", "int64", 8},
    {"IntStorage", "int32", 4},
    {"ShortStorage", "int16", 2},
    {"CharStorage", "int8", 1},
    {"ByteStorage", "uint8", 1},
    {"BoolStorage", "bool", 1},
    {"ComplexFloatStorage", "complex64", 8},
    {"ComplexDoubleStorage", "complex128", 16},
    {"UntypedStorage", "uint8", 1},
    {"QInt8Storage", "", 1},
    {"QUInt8Storage", "", 1},
    {"QInt32Storage", "", 4},
    {"QUInt4x2Storage", "", 1},
    {"QUInt2x4Storage", "", 1},
}};

constexpr std::size_t kMostFlagItems = 64;
constexpr std::string_view kPackedFloat4 = "float4_e2m1fn_x2";

std::string_view last_word(std::string_view dotted) {
  return dotted.substr(dotted.rfind('.') + 1);
}

/// The floats of `storage` with the signs of their real or imaginary parts flipped.
SourcePtr with_signs_flipped(SourcePtr storage, const ElementType& type, bool big_endian, bool real,
                             bool imaginary) {
  const int part_bytes = size_of(type.dtype);
  const int bytes = type.bits / 8;
  const int sign_at = big_endian ? 0 : part_bytes - 1;
  const auto flip = [=](const std::uint8_t* stored, std::int64_t count, std::byte* out) {
    std::memcpy(out, stored, count * bytes);
    for (std::byte* value = out; value < out + count * bytes; value += bytes) {
      if (real) value[sign_at] ^= std::byte{0x80};
      if (imaginary) value[part_bytes + sign_at] ^= std::byte{0x80};
    }
  };
  return decoded_source(std::move(storage), {bytes, bytes, flip});
}

class Rebuilder {
 public:
  Rebuilder(Checkpoint& checkpoint, const std::string& name)
      : checkpoint_(checkpoint), pickle_(checkpoint.pickle), name_(name) {}

  StoredTensor of_object(Ref ref, int depth) {
    check_nesting(checkpoint_.path, depth);
    if (pickle_[ref].kind == Kind::persistent) return of_storage(ref);
    if (is_numpy_array(pickle_, ref)) return numpy_array(checkpoint_, {name_, ref});
    if (!is_tensor(pickle_, ref)) refuse("it wraps something that is not a tensor");
    return of_call(last_word(pickle_.callee(ref)), pickle_.item(ref, kArguments), depth + 1);
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    fail("{}: tensor '{}' is damaged: {}", checkpoint_.path, name_, cause);
  }

  [[nodiscard]] std::int64_t count_in(Ref ref) const {
    const Object& object = pickle_[ref];
    if (object.kind != Kind::integer || object.number < 0 || object.number > limits::kElements) {
      refuse("a size, stride or offset is not a count up to 2^48");
    }
    return object.number;
  }

  /// Reads a tuple of counts, or a torch.Size that wraps one.
  [[nodiscard]] Shape counts_in(Ref ref) const {
    if (pickle_.callee(ref) == "torch.Size") ref = pickle_.item(pickle_.item(ref, kArguments), 0);
    if (pickle_[ref].kind != Kind::sequence) refuse("its shape or strides are missing");
    check_rank(checkpoint_.path, pickle_[ref].items.size());
    Shape counts;
    for (const Ref item : pickle_[ref].items) counts.push_back(count_in(item));
    return counts;
  }

  StoredTensor of_call(std::string_view function, Ref arguments, int depth) {
    check_nesting(checkpoint_.path, depth);
    const auto argument = [&](std::size_t index) { return pickle_.item(arguments, index); };
    if (function.starts_with("_rebuild_parameter") ||
        function.starts_with("_rebuild_device_tensor_from")) {
      return of_object(argument(0), depth);
    }
    if (function.starts_with("_rebuild_from_type")) {
      return of_call(last_word(pickle_.text(argument(0))), argument(2), depth + 1);
    }
    if (function == "_rebuild_tensor" || function == "_rebuild_tensor_v2") {
      return of_view(arguments, {}, argument(6));
    }
    if (function == "_rebuild_tensor_v3") {
      return of_view(arguments, last_word(pickle_.text(argument(6))), argument(7));
    }
    return undecodable(function.starts_with("_rebuild_sparse") ? "a sparse tensor"
                       : function.starts_with("_rebuild_meta") ? "a meta tensor, which has no data,"
                       : function == "_rebuild_qtensor"        ? "a quantised PyTorch tensor"
                                                        : fmt::format("a {:.60} tensor", function));
  }

  [[nodiscard]] StoredTensor undecodable(std::string_view what, Shape shape = {}) const {
    return unreadable_tensor(name_, std::move(shape), fmt::format("{} cannot be decoded", what));
  }

  /// The storage's bytes. In a legacy file the persistent id may select only a part of them.
  [[nodiscard]] SourcePtr bytes_of(Ref persistent, const StorageId& id) const {
    const auto found = checkpoint_.storages.find(std::string(id.key));
    if (found == checkpoint_.storages.end()) refuse("its storage is missing");
    if (found->second->size() != id.count * id.element_bytes) {
      refuse(fmt::format("its storage has {} bytes instead of {}", found->second->size(),
                         id.count * id.element_bytes));
    }
    const Ref part = pickle_.item(pickle_.item(persistent, 0), 5);
    if (part == kNone) return found->second;
    const std::int64_t first = count_in(pickle_.item(part, 1));
    const std::int64_t count = count_in(pickle_.item(part, 2));
    if (first + count > id.count) refuse("it lies outside its storage");
    return window(found->second, first * id.element_bytes, count * id.element_bytes);
  }

  /// All the whole elements of `bytes`, as a vector.
  [[nodiscard]] StoredTensor vector_of(const ElementType& type, const SourcePtr& bytes) const {
    StoredTensor stored =
        stored_elements(checkpoint_.path, name_, type, {bytes->size() * 8 / type.bits}, bytes, 0);
    stored.tensor.big_endian = checkpoint_.big_endian && type.value_of == nullptr;
    return stored;
  }

  [[nodiscard]] StoredTensor of_storage(Ref persistent) const {
    const StorageId id = storage_id(checkpoint_.path, pickle_, persistent);
    if (id.type == nullptr) return undecodable("a storage of this class");
    return vector_of(*id.type, bytes_of(persistent, id));
  }

  /// `arguments` start with storage, offset, shape and strides. An empty `dtype` is the storage's.
  [[nodiscard]] StoredTensor of_view(Ref arguments, std::string_view dtype, Ref flags) const {
    const Ref persistent = pickle_.item(arguments, 0);
    const StorageId id = storage_id(checkpoint_.path, pickle_, persistent);
    Shape shape = counts_in(pickle_.item(arguments, 2));
    declared_count(checkpoint_.path, name_, shape);
    const ElementType* const type =
        dtype.empty() ? id.type
                      : find_element_type(dtype == kPackedFloat4 ? "float4_e2m1fn" : dtype);
    if (type == nullptr || (type->bits < 8 && dtype != kPackedFloat4)) {
      return undecodable(dtype.empty() ? "its storage's class" : fmt::format("type {:.60}", dtype),
                         std::move(shape));
    }

    SourcePtr bytes = bytes_of(persistent, id);
    if (pickle_[flags].items.size() > kMostFlagItems) refuse("it has too many flags");
    const bool negated = pickle_[pickle_.find(flags, "neg")].number != 0;
    const bool conjugated = pickle_[pickle_.find(flags, "conj")].number != 0;
    if (negated && (!is_float(type->dtype) || type->value_of != nullptr)) {
      return undecodable("a negated view of this type", std::move(shape));
    }
    if (negated || conjugated) {
      bytes = with_signs_flipped(std::move(bytes), *type, checkpoint_.big_endian, negated,
                                 type->is_complex() && negated != conjugated);
    }
    StoredTensor stored = vector_of(*type, bytes);
    select(stored.tensor, *type, std::move(shape), counts_in(pickle_.item(arguments, 3)),
           count_in(pickle_.item(arguments, 1)));
    return stored;
  }

  /// Narrows the vector of a whole storage to the view. Strides and offset count stored elements.
  void select(Tensor& tensor, const ElementType& type, Shape shape, Shape strides,
              std::int64_t offset) const {
    if (strides.size() != shape.size()) refuse("its shape and strides differ in rank");
    if (type.is_complex() || type.bits < 8) {
      for (std::int64_t& stride : strides) stride *= 2;
      offset *= 2;
      // Packed 4-bit pairs double the last axis, as in safetensors; otherwise add an axis of 2.
      if (!type.is_complex() && !shape.empty() && strides.back() == 2) {
        shape.back() *= 2;
        strides.back() = 1;
      } else {
        shape.push_back(2);
        strides.push_back(1);
      }
    }
    const std::int64_t count = declared_count(checkpoint_.path, name_, shape);
    if (count > limits::kRepeatedElements && count / limits::kExpansion > tensor.count()) {
      fail("{}: tensor '{}' repeats {} stored values into {}, which is past the limit",
           checkpoint_.path, name_, tensor.count(), count);
    }
    const bool is_empty = count == 0;
    tensor.strides = is_empty ? dense_strides(shape) : std::move(strides);
    tensor.shape = std::move(shape);
    tensor.offset = is_empty ? 0 : offset * size_of(tensor.dtype);
    if (!tensor.is_in_bounds()) refuse("it lies outside its storage");
  }

  Checkpoint& checkpoint_;
  const Pickle& pickle_;
  const std::string& name_;
};

}  // namespace

StorageId storage_id(std::string_view path, const Pickle& pickle, Ref persistent) {
  const Ref fields = pickle.item(persistent, 0);
  const Object& count = pickle[pickle.item(fields, 4)];
  if (pickle[persistent].kind != Kind::persistent ||
      pickle.text(pickle.item(fields, 0)) != "storage" || count.kind != Kind::integer ||
      count.number < 0 || count.number > limits::kElements) {
    fail("{}: the file is damaged: a tensor does not name its storage", path);
  }
  StorageId id{pickle.text(pickle.item(fields, 2)), nullptr, 0, count.number};
  check_name_size(path, id.key.size());
  const std::string_view class_name = pickle.text(pickle.item(fields, 1));
  check_name_size(path, class_name.size());
  for (const StorageClass& known : kStorageClasses) {
    if (known.name != last_word(class_name)) continue;
    id.type = find_element_type(known.type);
    id.element_bytes = known.element_bytes;
  }
  return id;
}

bool is_tensor(const Pickle& pickle, Ref ref) {
  if (pickle[ref].kind == Kind::persistent) {
    // Legacy files also use persistent ids for the classes of pickled modules.
    return pickle.text(pickle.item(pickle.item(ref, 0), 0)) != "module";
  }
  const std::string_view callee = pickle.callee(ref).substr(0, limits::kNameBytes);
  return (callee.starts_with("torch.") && last_word(callee).starts_with("_rebuild_")) ||
         is_numpy_array(pickle, ref);
}

Ref attributes_of(const Pickle& pickle, Ref tensor) {
  const std::string_view function = last_word(pickle.callee(tensor).substr(0, limits::kNameBytes));
  const bool has_state =
      function.starts_with("_rebuild_from_type") || function == "_rebuild_parameter_with_state";
  return has_state ? pickle.item(pickle.item(tensor, kArguments), 3) : kNone;
}

bool is_wrapper(const Pickle& pickle, Ref tensor) {
  return attributes_of(pickle, tensor) != kNone &&
         pickle.text(pickle.item(pickle.item(tensor, kArguments), 0))
             .ends_with("_rebuild_wrapper_subclass");
}

StoredTensor rebuild_tensor(Checkpoint& checkpoint, const NamedRef& tensor) {
  return Rebuilder(checkpoint, tensor.name).of_object(tensor.ref, 0);
}

}  // namespace tensoreval::torch
