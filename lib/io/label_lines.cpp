#include "lib/io/label_lines.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/base/parse.h"
#include "lib/io/input.h"
#include "lib/io/line_reader.h"

namespace tensoreval {
namespace label_lines {
namespace {

constexpr std::string_view kSeparators = " \t,;:|\"'";
constexpr std::size_t kMostHeaderLines = 16;

/// Removes the line's last field and returns it; empty when none is left.
std::string_view take_last_field(std::string_view& line) {
  line = line.substr(0, line.find_last_not_of(kSeparators) + 1);
  const std::string_view field = line.substr(line.find_last_of(kSeparators) + 1);
  line.remove_suffix(field.size());
  return field;
}

bool is_binary(std::string_view line) {
  return std::any_of(line.begin(), line.end(),
                     [](unsigned char byte) { return byte < ' ' && byte != '\t' && byte != 0x1a; });
}

class Parser {
 public:
  explicit Parser(const std::string& path) : path_(path) {}

  /// False when the file turns out to be something else.
  bool add_line(std::string_view line) {
    ++line_number_;
    if (is_binary(line)) return false;
    if (trim(line).starts_with('#')) return true;
    const std::string_view last = take_last_field(line);
    if (last.empty() || last == "\x1a") return true;
    const std::optional<double> label = to_real(last);
    if (!label) return pass_over(last);
    if (line.find_first_not_of(kSeparators) == std::string_view::npos) {
      if (has_names_) fail("{}: line {} lacks its name or its label", path_, line_number_);
      return false;
    }
    note_fields(line, *label);
    values_.append(std::as_bytes(std::span(&*label, 1)));
    ++count_;
    return true;
  }

  std::optional<Contents> finish() {
    if (!has_names_) return std::nullopt;
    if (may_be_one_hot_) {
      fail("{}: its lines end in several 0s and 1s; remove the names from one-hot rows", path_);
    }
    StoredTensor stored;
    stored.path = std::make_shared<const std::string>(path_);
    stored.tensor = dense_tensor(values_.finish(), DType::f64, {count_});
    stored.described = Described::as_text;
    return Contents{{std::move(stored)}, false, "text", std::move(skipped_)};
  }

 private:
  bool pass_over(std::string_view last_field) {
    if (has_names_) {
      fail("{}: line {} ends in '{}', which is not a label", path_, line_number_,
           last_field.substr(0, 40));
    }
    skipped_.push_back(fmt::format("{}: line {}, a header", path_, line_number_));
    return count_ == 0 && skipped_.size() <= kMostHeaderLines;
  }

  void note_fields(std::string_view rest, double label) {
    const auto is_bit = [](std::optional<double> value) { return value == 0.0 || value == 1.0; };
    int bits = is_bit(label) ? 1 : 0;
    for (auto field = take_last_field(rest); !field.empty(); field = take_last_field(rest)) {
      const std::optional<double> value = to_real(field);
      if (!value) {
        has_names_ = true;
        break;
      }
      bits += is_bit(value) ? 1 : 0;
    }
    // The last of two one-hot columns is the label anyway.
    may_be_one_hot_ = may_be_one_hot_ && bits > 2;
  }

  const std::string& path_;
  Spool values_;
  std::vector<std::string> skipped_;
  std::int64_t line_number_ = 0;
  std::int64_t count_ = 0;
  bool has_names_ = false;
  bool may_be_one_hot_ = true;
};

}  // namespace
}  // namespace label_lines

std::optional<Contents> read_label_lines(const InputFile& file) {
  label_lines::Parser parser(file.path);
  LineReader lines(file);
  while (const std::optional<TextLine> line = lines.next()) {
    if (line->is_partial || !parser.add_line(line->text)) return std::nullopt;
  }
  return parser.finish();
}

}  // namespace tensoreval
