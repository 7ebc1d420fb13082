#include "lib/io/text/class_names.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "lib/base/fail.h"
#include "lib/base/parse.h"
#include "lib/io/detect.h"
#include "lib/io/files/input.h"
#include "lib/io/text/columns.h"
#include "lib/io/text/lines.h"

namespace tensoreval {
namespace {

using Lines = std::vector<std::string_view>;
using Names = std::map<std::int64_t, std::string>;

/// Names as the file has them.
struct Listed {
  Names names;
  /// Whether the file gives explicit indices, in which case it may omit classes.
  bool is_indexed = false;
};

bool is_digits(std::string_view text) {
  return text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// Strips a leading WordNet id such as n01440764, trailing separators, and enclosing quotes.
std::string bare_name(std::string_view text) {
  constexpr std::size_t kSynsetLength = 9;
  const auto [synset, name] = split_first_field(text);
  const bool is_synset =
      synset.size() == kSynsetLength && synset[0] == 'n' && is_digits(synset.substr(1));
  if (is_synset && !name.empty()) text = name;
  const std::size_t last = text.find_last_not_of(" \t,;");
  if (last != std::string_view::npos) text = text.substr(0, last + 1);
  // A vocabulary may have a pair of quotes as a token.
  return text.size() > 2 ? only_cell(text) : std::string(text);
}

/// From `3 cat`, `3. cat`, `3,cat` or `"3": "cat",`.
std::optional<std::pair<std::int64_t, std::string>> indexed_name(std::string_view line) {
  const auto [field, name] = split_first_field(line);
  const std::string_view digits = field.substr(0, field.find_last_not_of(".)") + 1);
  const std::optional<std::int64_t> index = is_digits(digits) ? to_integer(digits) : std::nullopt;
  if (!index || name.empty()) return std::nullopt;
  return std::pair(*index, bare_name(name));
}

/// Empty unless every line after the headers has an index of its own.
std::optional<Names> indexed_lines(const Lines& lines) {
  Names names;
  std::size_t headers = 0;
  for (const std::string_view line : lines) {
    const auto entry = indexed_name(line);
    if (!entry && names.empty()) {
      ++headers;
    } else if (!entry || !names.insert(*entry).second) {
      return std::nullopt;
    }
  }
  return names.size() > headers ? std::optional(names) : std::nullopt;
}

/// Empty unless a header names a column of indices and one of names.
std::optional<Names> table_columns(const Lines& lines, const std::string& path) {
  if (lines.empty()) return std::nullopt;
  const char separator = separator_of(lines[0]);
  const Columns header(lines[0], separator);
  const auto indices = header.find("index id idx class_id class_index label_id");
  const auto texts = header.find("display_name class_name name label class category");
  if (separator == ' ' || indices.empty() || texts.empty()) return std::nullopt;
  Names names;
  for (const std::string_view line : std::span(lines).subspan(1)) {
    std::vector<std::string> cells = Columns(line, separator).cells;
    cells.resize(header.cells.size());
    const double index = to_real(cells[indices[0]]).value_or(-1);
    const bool is_index = index >= 0 && index < 0x1p53 && index == std::floor(index);
    if (!is_index || !names.emplace(static_cast<std::int64_t>(index), cells[texts[0]]).second) {
      fail("{}: the line '{:.60}' has no class index of its own", path, line);
    }
  }
  return names;
}

bool is_heading(std::string_view line) {
  return has_name(bare_name(line),
                  "name names class classes class_name label labels category display_name");
}

Listed from_lines(std::string_view text, std::optional<std::int64_t> classes,
                  const std::string& path) {
  // Accept a printed Python dict with one entry per line.
  if (trim(text).starts_with('{') && trim(text).ends_with('}')) {
    text = trim(text).substr(1, trim(text).size() - 2);
  }
  Lines lines = split(text, '\n');
  for (std::string_view& line : lines) line = trim(line);
  // Keep blank and comment-like lines if the count already matches: they may be vocabulary tokens.
  const auto drop_unless_complete = [&](auto is_filler) {
    if (std::ssize(lines) != classes) std::erase_if(lines, is_filler);
  };
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
  drop_unless_complete([](std::string_view line) { return line.empty(); });
  drop_unless_complete([](std::string_view line) {
    return line.starts_with('#') || line.find_first_not_of(",;\t") == std::string_view::npos;
  });

  if (std::optional<Names> table = table_columns(lines, path)) return {std::move(*table), true};
  // "10 cents" and "50 cents" are two names, and not classes 10 and 50.
  const std::optional<Names> indexed = indexed_lines(lines);
  if (indexed && (std::ssize(lines) != classes || indexed->rbegin()->first <= *classes)) {
    return {*indexed, true};
  }
  // pandas writes the header "0" for an unnamed column.
  const bool is_unnamed = std::ssize(lines) - 1 == classes && lines[0] == "0" && lines[1] != "1";
  if (!lines.empty() && std::ssize(lines) != classes && (is_unnamed || is_heading(lines[0]))) {
    lines.erase(lines.begin());
  }
  Listed listed;
  for (const std::string_view line : lines)
    listed.names[std::ssize(listed.names)] = bare_name(line);
  return listed;
}

/// A name may be a list that ends in it, as in Keras' ["n01440764", "tench"].
std::string json_name(const nlohmann::json& entry, const std::string& path) {
  const nlohmann::json& name = entry.is_array() && !entry.empty() ? entry.back() : entry;
  if (name.is_number()) return name.dump();
  if (!name.is_string()) fail("{}: holds a JSON {} where a name belongs", path, name.type_name());
  return name.get<std::string>();
}

Listed from_json(const nlohmann::json& document, const std::string& path) {
  const nlohmann::json& table = document.contains("id2label") ? document["id2label"] : document;
  Listed listed = {{}, table.is_object()};
  for (const auto& entry : table.items()) {
    const bool is_by_name = table.is_object() && entry.value().is_number_integer();
    const std::optional<std::int64_t> index =
        to_integer(is_by_name ? entry.value().dump() : entry.key());
    if (!index || *index < 0) {
      fail("{}: '{}' has no class index; give a list of names, or an object of index and name",
           path, entry.key());
    }
    const std::string name = is_by_name ? entry.key() : json_name(entry.value(), path);
    if (!listed.names.emplace(*index, name).second) fail("{}: names class {} twice", path, *index);
  }
  return listed;
}

Listed read_listed(InputFiles& files, const std::string& path,
                   std::optional<std::int64_t> classes) {
  const std::string text = read_text_file(files, path);
  const auto document = nlohmann::json::parse(text, nullptr, false);
  if (document.is_structured()) return from_json(document, path);
  if (has_extension(path, ".json")) fail("{}: is not a JSON list or object of names", path);
  return from_lines(text, classes, path);
}

}  // namespace

ClassNames read_class_names(InputFiles& files, const std::string& path,
                            std::optional<std::int64_t> classes) {
  Listed listed = read_listed(files, path, classes);
  if (listed.names.empty()) fail("{}: holds no names; --names takes a name a line, or JSON", path);
  const std::int64_t count = std::ssize(listed.names);
  const std::int64_t highest = listed.names.rbegin()->first;
  if (!classes || (listed.is_indexed ? highest < *classes : count == *classes)) {
    return {std::move(listed.names), {}};
  }
  if (count != *classes || highest != count || listed.names.begin()->first != 1) {
    fail(
        "{}: names {} classes, up to class {}, but the scores have {}; give --names one name for "
        "each",
        path, count, highest, *classes);
  }
  ClassNames shifted = {{}, {fmt::format("{}: its indices count from 1", path)}};
  for (auto& [index, name] : listed.names) shifted.by_index[index - 1] = std::move(name);
  return shifted;
}

}  // namespace tensoreval
