#include "lib/io/text/text.h"

#include <algorithm>

#include "lib/base/parse.h"
#include "lib/io/text/arrays.h"
#include "lib/io/text/matrix.h"
#include "lib/io/text/named_lines.h"

namespace tensoreval {
namespace {

/// A name may stand in front of them.
bool ends_in_numbers(std::string_view line) {
  line = without_comment(line);
  line.remove_prefix(std::max(name_delimiter(line) + 1, leading_words(line).size()));
  return line.find_first_not_of("0123456789+-.eEnNaAiIfFtTyY,;\" \t") == std::string_view::npos &&
         line.find_first_of("0123456789nN") != std::string_view::npos;
}

}  // namespace

bool recognises_text(std::string_view head, std::int64_t /*size*/) {
  const std::string text = ascii_of_head(head);
  const std::vector<std::string_view> lines = split(text, '\n');
  return starts_as_array(text) || std::any_of(lines.begin(), lines.end(), ends_in_numbers);
}

Resemblance resembles_text(std::string_view head, const FormatOptions& options) {
  if (options.has_offset || options.pixel_format) return Resemblance::none;
  // A few raw values may look like text by chance. A longer run does not, unless they are bytes.
  constexpr std::size_t kConvincingBytes = 32;
  const bool is_long = head.size() >= kConvincingBytes;
  if (!options.may_guess_text && (options.expects_bytes || !is_long)) return Resemblance::none;
  const bool holds_labels = !options.label_columns.empty();
  if (recognises_text(head, 0)) {
    // Raw labels are small numbers, which do not spell lines of text.
    return holds_labels && is_long ? Resemblance::certain : Resemblance::possible;
  }
  // The names in front of labels may be in any script.
  const bool may_be_labels = holds_labels && options.may_guess_text && !text_of_head(head).empty();
  return may_be_labels ? Resemblance::possible : Resemblance::none;
}

Contents read_text(const InputFile& file, const FormatOptions& options) {
  const std::string start = text_of_head(read_head(*file.source));
  if (holds_arrays(file, start)) return read_arrays(file, start, options);
  TextTable table(file, options);
  const bool has_names = !table.heading().has_index && options.label_columns.empty() &&
                         options.columns.empty() && name_end(without_comment(table.row()->text));
  Contents contents =
      has_names ? read_named_lines(table, file.path) : read_matrix(table, file.path, options);
  std::vector<std::string>& skipped = contents.skipped;
  skipped.insert(skipped.begin(), table.skipped_above().begin(), table.skipped_above().end());
  for (std::string& phrase : table.skipped_among()) skipped.push_back(std::move(phrase));
  return contents;
}

}  // namespace tensoreval
