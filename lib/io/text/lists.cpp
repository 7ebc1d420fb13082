#include "lib/io/text/lists.h"

#include <charconv>

#include "lib/base/fail.h"
#include "lib/base/parse.h"
#include "lib/io/formats/declared.h"
#include "lib/io/formats/element_type.h"
#include "lib/io/text/cells.h"
#include "lib/io/text/values.h"

namespace tensoreval {
namespace {

/// A C literal such as 0x7fU, 017 or 1.5f, in decimal. Anything else stays as it is.
std::string decimal_literal(std::string_view literal) {
  const std::string sign(literal.substr(0, literal.starts_with('-') ? 1 : 0));
  std::string_view digits = literal.substr(sign.size());
  if (digits.empty() || digits[0] > '9') return std::string(literal);
  const bool is_hex = digits.starts_with("0x") || digits.starts_with("0X");
  const bool is_real = digits.find_first_of(is_hex ? "pP" : ".eE") != std::string_view::npos;
  digits = digits.substr(0, digits.find_last_not_of(is_real ? "fFlL" : "uUlL") + 1);
  if (!is_hex && (is_real || !digits.starts_with('0'))) return sign + std::string(digits);

  const char* const first = digits.data() + (is_hex ? 2 : 0);
  const char* const end = digits.data() + digits.size();
  double real = 0;
  std::uint64_t whole = 0;
  const auto [stop, error] = is_real ? std::from_chars(first, end, real, std::chars_format::hex)
                                     : std::from_chars(first, end, whole, is_hex ? 16 : 8);
  if (error != std::errc() || stop != end) return std::string(literal);
  return sign + (is_real ? fmt::format("{:.17e}", real) : std::to_string(whole));
}

class ListReader {
 public:
  ListReader(Tokens& tokens, ListSyntax syntax, std::optional<DType>& dtype)
      : tokens_(tokens), is_c_(syntax == ListSyntax::braces), dtype_(dtype) {}

  StoredTensor read() {
    open();
    do {
      if (is_c_ && tokens_.follows_directive()) {
        tokens_.refuse("the preprocessor decides what this array holds; run it first, with cpp -P");
      }
      const std::string_view token = tokens_.current();
      if (token.empty()) tokens_.refuse("the file ends inside a list; it is cut short");
      if (tokens_.take(is_c_ ? "{" : "[")) {
        open();
      } else if (token == (is_c_ ? "}" : "]")) {
        close();
      } else if (!tokens_.take(",") && !tokens_.take("(") && !tokens_.take(")")) {
        read_word(token);
      }
    } while (!counts_.empty());
    return {.tensor = reshaped_values(),
            .described = has_hex_ ? Described::as_words : Described::as_text,
            .half_digit = values_.half_digit()};
  }

 private:
  void open() {
    if (!counts_.empty()) ++counts_.back();
    counts_.push_back(0);
    check_rank(tokens_.path(), counts_.size());
    if (counts_.size() <= shape_.size()) return;
    if (values_.count() > 0) tokens_.refuse("a list stands where the others have a number");
    shape_.push_back(-1);
  }

  void close() {
    std::int64_t& extent = shape_[counts_.size() - 1];
    if (extent >= 0 && extent != counts_.back()) {
      tokens_.refuse(fmt::format("a list of {} stands beside one of {}", counts_.back(), extent));
    }
    extent = counts_.back();
    counts_.pop_back();
    tokens_.advance();
  }

  void read_word(std::string_view token) {
    has_hex_ = has_hex_ || (is_c_ && (token.starts_with("0x") || token.starts_with("0X")));
    if (is_c_ ? values_.add(decimal_literal(truth_as_number(token)))
              : values_.add(token) || values_.add(truth_as_number(token))) {
      if (counts_.size() < shape_.size())
        tokens_.refuse("a number stands where the others have a list");
      ++counts_.back();
      return tokens_.advance();
    }
    if (token == "...") {
      tokens_.refuse(
          "the array is elided with '...', so most of its values are not there; print it with "
          "threshold=sys.maxsize, or save it");
    }
    // What may stand around a number: a cast in C, and `array(` or `dtype=` in Python.
    const std::string word(token.substr(0, 40));
    tokens_.advance();
    if (tokens_.current() == (is_c_ ? ")" : "(") && is_word(word)) return;
    if (is_c_ || tokens_.current() != "=")
      tokens_.refuse(fmt::format("'{}' is not a number", word));
    skip_keywords(tokens_, word, dtype_);
  }

  Tensor reshaped_values() {
    const Tensor values = values_.finish();
    if (declared_count(tokens_.path(), "", shape_) != values.count()) {
      tokens_.refuse("the lists differ in depth");
    }
    return dense_tensor(values.source, values.dtype, shape_);
  }

  Tokens& tokens_;
  bool is_c_;
  bool has_hex_ = false;
  std::optional<DType>& dtype_;
  TextValues values_;
  /// -1 for an axis whose first list is still open.
  Shape shape_;
  /// The items so far of each list that is open.
  Shape counts_;
};

}  // namespace

StoredTensor read_list(Tokens& tokens, ListSyntax syntax, std::optional<DType>& dtype) {
  return ListReader(tokens, syntax, dtype).read();
}

void skip_keywords(Tokens& tokens, std::string_view first_keyword, std::optional<DType>& dtype) {
  bool names_dtype = first_keyword == "dtype";
  bool lacks_keyword = false;
  for (int depth = 1; depth > 0; tokens.advance()) {
    const std::string_view token = tokens.current();
    if (token.empty()) tokens.refuse("the file ends inside a call; it is cut short");
    if (depth == 1 && (token == "," || token == "=")) lacks_keyword = token == ",";
    if (lacks_keyword && (token == "[" || to_real(token)))
      tokens.refuse("a call holds values after its first array; print each array by itself");
    if (token == "(" || token == "[") ++depth;
    if (token == ")" || token == "]") --depth;
    if (token == "=") continue;
    if (names_dtype) {
      const ElementType* const type = find_element_type(token.substr(token.rfind('.') + 1));
      if (type != nullptr && type->value_of == nullptr) dtype = type->dtype;
    }
    names_dtype = token == "dtype";
  }
}

void declare_dtype(StoredTensor& stored, DType dtype) {
  Tensor& tensor = stored.tensor;
  // Text is judged as f32 at best, whatever it was printed from.
  if (dtype == DType::f32 || dtype == DType::f64) return;
  if (is_float(dtype)) {
    tensor = converted(tensor, dtype);
  } else if (is_integer(tensor.dtype)) {
    // The low bytes of each value.
    for (std::int64_t& stride : tensor.strides) stride *= size_of(tensor.dtype) / size_of(dtype);
    tensor.dtype = dtype;
  }
}

}  // namespace tensoreval
