#include "lib/io/formats/onnx/tensor_proto.h"

#include <array>
#include <utility>

#include "lib/base/fail.h"
#include "lib/base/limits.h"
#include "lib/base/parse.h"
#include "lib/io/files/companion.h"
#include "lib/io/files/input.h"
#include "lib/io/files/spool.h"
#include "lib/io/formats/declared.h"
#include "lib/io/formats/derived_source.h"
#include "lib/io/formats/element_type.h"

namespace tensoreval::onnx {
namespace {

enum TensorField : std::uint8_t {
  kDims = 1,
  kDataType = 2,
  kSegment = 3,
  kFloatData = 4,
  kInt32Data = 5,
  kInt64Data = 7,
  kName = 8,
  kRawData = 9,
  kDoubleData = 10,
  kUInt64Data = 11,
  kExternalData = 13,
  kDataLocation = 14,
};

constexpr std::uint64_t kStringType = 8;
// clang-format off
constexpr std::array<std::string_view, 29> kTypeNames = {
    "", "float32", "uint8", "int8", "uint16", "int16", "int32", "int64", "", "bool", "float16",
    "float64", "uint32", "uint64", "complex64", "complex128", "bfloat16", "float8_e4m3fn",
    "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "uint4", "int4", "float4_e2m1fn",
    "float8_e8m0fnu", "uint2", "int2", "float6_e2m3fn", "float6_e3m2fn"};
// clang-format on

/// The typed repeated field that holds a tensor's values when raw_data is not used.
struct Repeated {
  std::uint64_t field;
  WireType wire_type;
  /// How many of an entry's low bytes are data.
  std::int64_t entry_bytes;
};

Repeated repeated_field_of(const ElementType& type) {
  if (type.value_of != nullptr) return {kInt32Data, WireType::varint, 1};
  switch (type.dtype) {
    case DType::f32: return {kFloatData, WireType::fixed32, 4};
    case DType::f64: return {kDoubleData, WireType::fixed64, 8};
    case DType::i64: return {kInt64Data, WireType::varint, 8};
    case DType::u32:
    case DType::u64: return {kUInt64Data, WireType::varint, size_of(type.dtype)};
    default: return {kInt32Data, WireType::varint, size_of(type.dtype)};
  }
}

/// Calls `take` with successive pieces of the field's values, encoded as raw_data would hold them.
template <class Take>
void for_each_piece(Cursor& cursor, Range message, const Repeated& repeated, const Take& take) {
  constexpr std::int64_t kPieceBytes = std::int64_t{64} << 10;
  std::string piece;
  for (Fields fields(cursor, message); fields.next();) {
    if (fields.number() != repeated.field) continue;
    for (Range rest = fields.values(repeated.wire_type); !rest.empty();) {
      if (repeated.wire_type == WireType::varint) {
        const std::uint64_t entry = take_varint(cursor, rest);
        piece.append(reinterpret_cast<const char*>(&entry), repeated.entry_bytes);
      } else {
        cursor.seek(rest.begin);
        piece += cursor.take(std::min(rest.size(), kPieceBytes));
        rest.begin = cursor.position();
      }
      if (std::ssize(piece) < kPieceBytes) continue;
      take(piece);
      piece.clear();
    }
  }
  take(piece);
}

/// One packed run of floats is read in place. Anything else is decoded when it is first needed.
SourcePtr repeated_source(File& file, Range message, const Repeated& repeated) {
  std::int64_t runs = 0;
  Range last;
  for (Fields fields(file.cursor, message); runs < 2 && fields.next();) {
    if (fields.number() != repeated.field) continue;
    last = fields.values(repeated.wire_type);
    ++runs;
  }
  if (runs < 2 && repeated.wire_type != WireType::varint) {
    return window(file.input.source, last.begin, last.size());
  }
  std::int64_t size = 0;
  for_each_piece(file.cursor, message, repeated,
                 [&](const std::string& piece) { size += std::ssize(piece); });
  return lazy_source(size, [input = file.input, message, repeated] {
    Cursor cursor(input);
    Spool spool;
    for_each_piece(cursor, message, repeated, [&](const std::string& piece) {
      spool.append(std::as_bytes(std::span(piece)));
    });
    return spool.finish()->open();
  });
}

class TensorParser {
 public:
  TensorParser(File& file, Range message) : file_(file), message_(message) {
    for (Fields fields(file.cursor, message); fields.next();) read_field(fields);
  }

  TensorProto finish(const std::string& prefix, const std::optional<std::string>& name) {
    name_ = prefix + name.value_or(name_);
    if (data_type_ == 0) refuse("it has no data type");
    const std::int64_t count = declared_count(path(), name_, shape_);
    if (data_type_ == kStringType) return {{name_}, true};
    if (data_type_ >= kTypeNames.size()) {
      return {unreadable_tensor(name_, shape_,
                                fmt::format("ONNX data type {} is not known", data_type_))};
    }
    ElementType type = *find_element_type(kTypeNames[data_type_]);
    // 6-bit values are packed only in raw or external data; int32_data has one per entry.
    if (type.bits == 6 && !raw_data_ && !is_external_) type.bits = 8;
    const SourcePtr source = data(type, type.bytes_for(count));
    if (source->size() != type.bytes_for(count)) {
      refuse(fmt::format("{} {} needs {} bytes, but it has {}", type.name, shape_text(shape_),
                         type.bytes_for(count), source->size()));
    }
    return {stored_elements(path(), name_, type, shape_, source, 0)};
  }

 private:
  [[nodiscard]] const std::string& path() const { return file_.input.path; }

  [[noreturn]] void refuse(std::string_view cause) const {
    if (name_.empty()) fail("{}: this is not an ONNX tensor, or it is damaged: {}", path(), cause);
    fail("{}: tensor '{}' is damaged: {}", path(), name_, cause);
  }

  void read_field(const Fields& fields) {
    switch (fields.number()) {
      case kDims: return read_dims(fields.values(WireType::varint));
      case kDataType: data_type_ = fields.varint(); break;
      // A SequenceProto stores its tensors under the same field number as a TensorProto's segment.
      case kSegment: fail("{}: it holds an ONNX sequence or a segment, not a whole tensor", path());
      case kName: name_ = fields.text(); break;
      case kRawData: raw_data_ = fields.bytes(); break;
      case kExternalData: return read_external_entry(fields.bytes());
      case kDataLocation: is_external_ = fields.varint() == 1; break;
      default: break;
    }
  }

  void read_dims(Range dims) {
    while (!dims.empty()) {
      shape_.push_back(static_cast<std::int64_t>(take_varint(file_.cursor, dims)));
      if (std::ssize(shape_) > limits::kRank) {
        refuse(fmt::format("its shape is past the limit of {} axes", limits::kRank));
      }
    }
  }

  void read_external_entry(Range entry) {
    std::string key;
    std::string value;
    for (Fields fields(file_.cursor, entry); fields.next();) {
      (fields.number() == 1 ? key : value) = fields.text();
    }
    if (key == "location") location_ = value;
    if (key != "offset" && key != "length") return;
    const std::int64_t number = to_integer(value).value_or(-1);
    if (number < 0) refuse(fmt::format("the {} of its external data is '{}'", key, value));
    (key == "offset" ? offset_ : length_) = number;
  }

  SourcePtr data(const ElementType& type, std::int64_t needed) {
    if (is_external_) return external_data(needed);
    if (raw_data_) return window(file_.input.source, raw_data_->begin, raw_data_->size());
    return repeated_source(file_, message_, repeated_field_of(type));
  }

  SourcePtr external_data(std::int64_t needed) {
    InputFile& external = file_.external[location_];
    if (!external.source) external = open_companion(file_.input, location_);
    const std::int64_t offset = offset_.value_or(0);
    const std::int64_t length = length_.value_or(needed);
    if (length > external.source->size() - offset) {
      refuse(
          fmt::format("its {} bytes at offset {} lie outside {}", length, offset, external.path));
    }
    return window(external.source, offset, length);
  }

  File& file_;
  Range message_;
  std::string name_;
  Shape shape_;
  std::uint64_t data_type_ = 0;
  std::optional<Range> raw_data_;
  bool is_external_ = false;
  std::string location_;
  std::optional<std::int64_t> offset_;
  std::optional<std::int64_t> length_;
};

}  // namespace

TensorProto read_tensor_proto(File& file, Range message, const std::string& prefix,
                              const std::optional<std::string>& name) {
  return TensorParser(file, message).finish(prefix, name);
}

Tensor read_number_list(File& file, Range message, std::uint64_t field, DType dtype) {
  const WireType wire_type = is_float(dtype) ? WireType::fixed32 : WireType::varint;
  const SourcePtr source = repeated_source(file, message, {field, wire_type, size_of(dtype)});
  return dense_tensor(source, dtype, {source->size() / size_of(dtype)});
}

}  // namespace tensoreval::onnx
