#include "lib/io/text/c_arrays.h"

#include <algorithm>
#include <array>

#include "lib/base/fail.h"
#include "lib/base/parse.h"
#include "lib/io/formats/declared.h"
#include "lib/io/text/lists.h"

namespace tensoreval {
namespace {

/// The words of a declaration, up to its `=`.
class Declaration {
 public:
  void add(Tokens& tokens) {
    if (tokens.take("[")) {
      const std::optional<std::int64_t> extent = to_integer(tokens.current());
      if (extent) tokens.advance();
      // A macro or a product is not worked out.
      extents_.push_back(extent && tokens.current() == "]" ? *extent : -1);
      while (!tokens.current().empty() && !tokens.take("]")) tokens.advance();
      check_rank(tokens.path(), extents_.size());
      return;
    }
    const std::string_view word = tokens.current();
    if (extents_.empty()) name_ = word.substr(0, 200);
    is_unsigned_ = is_unsigned_ || word == "unsigned";
    for (const auto& [type, dtype] : kTypes) {
      if (word == type && (type != "int" || !dtype_)) dtype_ = dtype;
    }
    tokens.advance();
  }

  [[nodiscard]] const std::string& name() const { return name_; }

  /// Applies the declared type and extents to the values that were listed.
  void describe(StoredTensor& array, const std::string& path) const {
    array.name = name_;
    // Hexadecimal in an unsigned type is how xxd, and people, write the bits of anything.
    const bool is_plain_unsigned = dtype_ && (is_unsigned_ || name_of(*dtype_).starts_with('u'));
    if (!is_plain_unsigned || extents_.size() > 1 || array.tensor.rank() > 1 ||
        !is_integer(array.tensor.dtype)) {
      array.described = Described::as_text;
    }
    if (dtype_) declare_dtype(array, is_unsigned_ ? unsigned_twin(*dtype_) : *dtype_);
    const auto unknown = std::count_if(extents_.begin(), extents_.end(),
                                       [](std::int64_t extent) { return extent < 0; });
    if (extents_.empty() || unknown > 0) return;
    const std::int64_t declared = declared_count(path, name_, extents_);
    if (declared != array.tensor.count()) {
      array.unreadable = fmt::format("it is declared with {} values, but lists {}", declared,
                                     array.tensor.count());
    } else if (array.tensor.shape != extents_) {
      array.tensor = reshaped(array.tensor, extents_);
    }
  }

 private:
  static constexpr auto kTypes = std::to_array<std::pair<std::string_view, DType>>(
      {{"char", DType::i8},       {"short", DType::i16},       {"int", DType::i32},
       {"long", DType::i64},      {"int8_t", DType::i8},       {"int16_t", DType::i16},
       {"int32_t", DType::i32},   {"int64_t", DType::i64},     {"uint8_t", DType::u8},
       {"uint16_t", DType::u16},  {"uint32_t", DType::u32},    {"uint64_t", DType::u64},
       {"q7_t", DType::i8},       {"q15_t", DType::i16},       {"q31_t", DType::i32},
       {"float16_t", DType::f16}, {"_Float16", DType::f16},    {"__fp16", DType::f16},
       {"half", DType::f16},      {"bfloat16_t", DType::bf16}, {"__bf16", DType::bf16}});

  static DType unsigned_twin(DType dtype) {
    if (dtype == DType::i8) return DType::u8;
    if (dtype == DType::i16) return DType::u16;
    return dtype == DType::i32 ? DType::u32 : DType::u64;
  }

  std::string name_;
  std::optional<DType> dtype_;
  bool is_unsigned_ = false;
  /// -1 where one is not a plain number.
  Shape extents_;
};

}  // namespace

bool is_c_source(std::string_view head) {
  const std::string text = text_of_head(head);
  constexpr std::array kMarks = {"{", "/*", "//", "#if", "#include", "#pragma", "#define"};
  return std::any_of(kMarks.begin(), kMarks.end(),
                     [&](const char* mark) { return text.find(mark) != std::string::npos; });
}

Contents read_c_arrays(const InputFile& file, const FormatOptions& /*options*/) {
  Contents contents;
  Declaration declaration;
  Tokens tokens(file);
  while (!tokens.current().empty()) {
    check_tensor_count(file.path, contents.tensors.size() + contents.skipped.size());
    const bool is_assigned = tokens.take("=");
    if (tokens.take("{")) {
      // Without an `=`, only a number tells an initialiser from a block.
      const std::string_view next = tokens.current();
      const bool starts_list =
          next == "{" ? declaration.name() != ")" : next.find_first_of("-+.0123456789") == 0;
      if (is_assigned || starts_list) {
        std::optional<DType> unnamed;
        contents.tensors.push_back(read_list(tokens, ListSyntax::braces, unnamed));
        declaration.describe(contents.tensors.back(), file.path);
      }
      declaration = {};
    } else if (is_assigned) {
      contents.skipped.push_back(fmt::format("{}:{}: not an array", file.path, declaration.name()));
    } else if (tokens.take(";") || tokens.take("}")) {
      declaration = {};
    } else {
      declaration.add(tokens);
    }
  }
  tokens.report_skipped(contents.skipped);
  if (contents.tensors.empty()) contents.skipped = {file.path + ": C source without an array"};
  contents.is_set = contents.tensors.size() > 1;
  return contents;
}

}  // namespace tensoreval
