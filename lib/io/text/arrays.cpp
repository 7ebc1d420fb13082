#include "lib/io/text/arrays.h"

#include <algorithm>
#include <utility>

#include "lib/base/fail.h"
#include "lib/base/parse.h"
#include "lib/io/files/spool.h"
#include "lib/io/formats/declared.h"
#include "lib/io/text/c_arrays.h"
#include "lib/io/text/cells.h"
#include "lib/io/text/lists.h"
#include "lib/io/text/values.h"
#include "lib/tensor/tensor_reader.h"

namespace tensoreval {
namespace {

Tokens tokens_of(const std::string& text) {
  // The spaces keep the decoded text from being taken for UTF-16.
  const std::string spaced = "  " + text;
  const auto bytes = std::as_bytes(std::span(spaced));
  return Tokens({"", memory_source({bytes.begin(), bytes.end()})});
}

bool declares_c_array(const std::string& text) {
  for (Tokens tokens = tokens_of(text); !tokens.current().empty();) {
    if (!tokens.take("=")) {
      tokens.advance();
    } else if (tokens.take("{")) {
      return tokens.current() == "{" || !is_word(tokens.current());
    }
  }
  return false;
}

bool is_scalar_call(std::string_view word) {
  return word == "tensor" || word == "array" || word == "Array" || word == "tf.Tensor";
}

/// Whether a list of numbers opens, as in `[[1` and `tensor([1`, but not `[0]: 1.5` or `Out [dB]`.
bool has_list(const std::string& text) {
  const std::string_view start = trim(text);
  if (start.starts_with('{') &&
      start.find_first_not_of("{ \n") == start.find_first_of("-0123456789"))
    return true;
  const std::string_view callee = start.substr(0, start.find('('));
  if (is_scalar_call(trim(callee.substr(callee.find_last_of(":=") + 1)))) return true;
  for (std::size_t at = start.find('['); at != std::string_view::npos;
       at = start.find('[', at + 1)) {
    if (at > 0 && std::string_view(" \t\n(=:[").find(start[at - 1]) == std::string_view::npos)
      continue;
    const std::size_t first = start.find_first_not_of("[ \t\n", at);
    if (first == std::string_view::npos) return false;
    const std::size_t end = std::min(start.find_first_of(",] \t\n", first), start.size());
    const std::string_view item = start.substr(first, end - first);
    const bool is_index =
        start.substr(end).starts_with(']') && trim(start.substr(end + 1)).find_first_of(":=") == 0;
    if (!is_index && (item == "..." || !is_word(item) || item.find('(') != std::string_view::npos))
      return true;
  }
  return false;
}

/// Lists that follow each other, as a loop prints them, are the rows of one tensor.
StoredTensor stacked(const std::vector<StoredTensor>& lists) {
  StoredTensor stack = lists.front();
  for (const StoredTensor& list : lists) {
    if (list.tensor.dtype != stack.tensor.dtype) stack.tensor.dtype = DType::f64;
    stack.half_digit = {std::max(stack.half_digit.absolute, list.half_digit.absolute),
                        std::max(stack.half_digit.relative, list.half_digit.relative)};
  }
  stack.name.clear();
  Spool spool;
  std::vector<std::byte> bytes;
  for (const StoredTensor& list : lists) {
    const DType dtype = stack.tensor.dtype;
    const Tensor tensor = list.tensor.dtype == dtype ? list.tensor : converted(list.tensor, dtype);
    bytes.resize(tensor.byte_count());
    TensorReader(tensor).read_flat(0, tensor.count(), bytes.data());
    spool.append(bytes);
  }
  Shape shape = stack.tensor.shape;
  shape.insert(shape.begin(), std::ssize(lists));
  stack.tensor = dense_tensor(spool.finish(), stack.tensor.dtype, shape);
  return stack;
}

Contents contents_of_lists(std::vector<StoredTensor> lists) {
  const auto is_like_first = [&](const StoredTensor& list) {
    return list.name == lists.front().name && list.tensor.shape == lists.front().tensor.shape;
  };
  if (lists.size() == 1) lists.front().name.clear();
  if (lists.size() == 1) return {std::move(lists)};
  if (std::all_of(lists.begin(), lists.end(), is_like_first)) return {{stacked(lists)}};
  for (std::size_t i = 0; i < lists.size(); ++i) {
    if (lists[i].name.empty()) lists[i].name = std::to_string(i + 1);
  }
  return {std::move(lists), true};
}

/// Finds the arrays among what a program prints around them: titles, names, and the marks of tuples
/// and dictionaries. A number that belongs to none is refused, since it would go uncompared.
class PrintedArrays {
 public:
  explicit PrintedArrays(const InputFile& file) : tokens_(file) {}

  Contents read() {
    while (!tokens_.current().empty()) {
      if (tokens_.take("[")) {
        add(read_list(tokens_, ListSyntax::brackets, dtype_));
      } else if (tokens_.take("{")) {
        if (tokens_.current().find_first_of("'\"") != 0)
          add(read_list(tokens_, ListSyntax::braces, dtype_));
      } else if (tokens_.current().find_first_of("(),;:=}") == 0) {
        tokens_.advance();
      } else {
        read_word();
      }
    }
    if (arrays_.empty()) fail("{}: holds no numbers", tokens_.path());
    Contents contents = contents_of_lists(std::move(arrays_));
    titles_.report(tokens_.path(), contents.skipped);
    shapes_.report(tokens_.path(), contents.skipped);
    tokens_.report_skipped(contents.skipped);
    return contents;
  }

 private:
  void read_word() {
    const std::string word(tokens_.current().substr(0, 200));
    if (!is_word(word)) tokens_.refuse(fmt::format("'{:.40}' stands outside any list", word));
    const std::int64_t line = tokens_.line();
    tokens_.advance();
    if (word == "shape" || word == "torch.Size") return skip_shape(line);
    if (tokens_.take("(")) return read_call(word);
    const bool is_keyword = tokens_.take("=") || tokens_.take(":");
    if (word == "dtype" && is_keyword && is_word(tokens_.current())) return tokens_.advance();
    // TensorFlow's and PyTorch's own words are neither names nor titles.
    if (word.starts_with('<') || word == ">" || word == "numpy" || word == "dtype" ||
        word == "containing")
      return;
    if (!is_keyword || !name_.empty()) titles_.add(line);
    if (is_keyword) name_ = only_cell(word);
  }

  /// A shape ends with its line, so that it cannot swallow the values below it.
  void skip_shape(std::int64_t line) {
    shapes_.add(line);
    const auto take = [&](std::string_view token) {
      return tokens_.line() == line && tokens_.take(token);
    };
    while (take("=") || take(":") || take("torch.Size") || take("(")) continue;
    take("[");
    while (take(",") || (to_integer(tokens_.current()) && take(tokens_.current()))) continue;
    take("]");
  }

  void read_call(std::string_view function) {
    StoredTensor array;
    TextValues scalar;
    if (tokens_.take("[")) {
      array = read_list(tokens_, ListSyntax::brackets, dtype_);
    } else if (is_scalar_call(function) && scalar.add(truth_as_number(tokens_.current()))) {
      array = {.described = Described::as_text, .half_digit = scalar.half_digit()};
      array.tensor = reshaped(scalar.finish(), {});
    } else {
      return;
    }
    skip_keywords(tokens_, "", dtype_);
    add(std::move(array));
  }

  void add(StoredTensor array) {
    check_tensor_count(tokens_.path(), arrays_.size() + 1);
    array.described = Described::as_text;
    if (const std::optional<DType> dtype = std::exchange(dtype_, std::nullopt))
      declare_dtype(array, *dtype);
    array.name = std::exchange(name_, "");
    arrays_.push_back(std::move(array));
  }

  Tokens tokens_;
  std::vector<StoredTensor> arrays_;
  SkippedLines titles_{"title"};
  SkippedLines shapes_{"shape"};
  /// Of the next array.
  std::string name_;
  std::optional<DType> dtype_;
};

}  // namespace

bool starts_as_array(const std::string& text) {
  return has_list(text) || declares_c_array(text);
}

bool holds_arrays(const InputFile& file, const std::string& text) {
  if (text.find_first_of("[{(") == std::string::npos || !starts_as_array(text)) return false;
  if (trim(text).starts_with('[') || declares_c_array(text)) return true;
  const std::int64_t tail = std::min(file.source->size(), kHeadBytes);
  const std::string end = read_bytes(*file.source, file.source->size() - tail, tail);
  const std::size_t last = end.find_last_not_of(std::string_view(" \t\r\n,;\0", 7));
  return last != std::string::npos && end.find_first_of("])}>", last) == last &&
         end.find('#', end.rfind('\n', last) + 1) > last;
}

Contents read_arrays(const InputFile& file, const std::string& text, const FormatOptions& options) {
  if (!options.columns.empty() && !options.label_columns.empty())
    fail("{}: is an array, not a table with columns; a slice such as :,0 takes one", file.path);
  if (declares_c_array(text)) return read_c_arrays(file, options);
  return PrintedArrays(file).read();
}

}  // namespace tensoreval
