#include "lib/io/text/lines.h"

#include <algorithm>
#include <bit>
#include <locale>
#include <utility>

#include "lib/base/fail.h"
#include "lib/base/limits.h"
#include "lib/io/files/spool.h"
#include "lib/io/text/cells.h"

namespace tensoreval {
namespace {

constexpr std::int64_t kTextBlockBytes = std::int64_t{1} << 17;
constexpr std::size_t kPieceBytes = std::size_t{1} << 20U;
constexpr std::string_view kByteOrderMark = "\uFEFF";

/// The byte order of UTF-16, which starts with its mark or with half-empty ASCII. Else empty.
std::optional<std::endian> utf16_order(std::string_view head) {
  if (head.starts_with("\xFF\xFE") || (head.find('\0') == 1 && head.find('\0', 2) == 3)) {
    return std::endian::little;
  }
  const bool is_half_empty = head.find('\0') == 0 && head.find('\0', 1) == 2;
  if (head.starts_with("\xFE\xFF") || is_half_empty) return std::endian::big;
  return std::nullopt;
}

/// Converts the whole characters at the front of `bytes`, and removes them. iconv would need
/// modules that a static program cannot load, and that a minimal system lacks.
std::string take_as_utf8(std::endian order, std::string_view& bytes) {
  std::u16string units(bytes.size() / 2, 0);
  const std::size_t high = order == std::endian::big ? 0 : 1;
  for (std::size_t i = 0; i < units.size(); ++i) {
    units[i] = static_cast<std::uint8_t>(bytes[2 * i + high]) << 8 |
               static_cast<std::uint8_t>(bytes[2 * i + 1 - high]);
  }
  std::u8string text(3 * units.size(), 0);
  std::mbstate_t state = {};
  const char16_t* unread = units.data();
  char8_t* end = text.data();
  std::use_facet<std::codecvt<char16_t, char8_t, std::mbstate_t>>(std::locale::classic())
      .out(state, units.data(), units.data() + units.size(), unread, text.data(),
           text.data() + text.size(), end);
  bytes.remove_prefix(2 * (unread - units.data()));
  return {text.data(), end};
}

SourcePtr utf8_source(const InputFile& file) {
  const std::optional<std::endian> order = utf16_order(read_bytes(*file.source, 0, 4));
  if (!order) return file.source;
  Spool spool;
  for (std::int64_t position = 0; position < file.source->size();) {
    const std::string block = read_bytes(*file.source, position, kTextBlockBytes);
    std::string_view rest = block;
    const std::string text = take_as_utf8(*order, rest);
    if (text.empty()) fail("{}: starts as UTF-16 text, but is damaged or cut short", file.path);
    spool.append(std::as_bytes(std::span(text)));
    position += std::ssize(block) - std::ssize(rest);
  }
  return spool.finish();
}

}  // namespace

void SkippedLines::add(std::int64_t line) {
  if (line == last_) return;
  if (count_++ == 0) first_ = line;
  last_ = line;
}

void SkippedLines::report(std::string_view path, std::vector<std::string>& skipped) const {
  if (count_ == 1) skipped.push_back(fmt::format("{}: line {}, a {}", path, first_, kind_));
  if (count_ > 1)
    skipped.push_back(fmt::format("{}: {} {} lines, from line {} on", path, count_, kind_, first_));
}

LineReader::LineReader(const InputFile& file)
    : path_(file.path), source_(utf8_source(file)), reader_(source_->open()) {}

bool LineReader::read_block() {
  const std::int64_t count = std::min(kTextBlockBytes, source_->size() - position_);
  if (count == 0) return false;
  const std::size_t from = buffer_.size();
  buffer_.resize(from + count);
  reader_->read(position_, std::as_writable_bytes(std::span(buffer_).subspan(from)));
  position_ += count;
  if (buffer_.find('\0', from) != std::string::npos) {
    fail("{}: holds binary data, not text; if it is a tensor, --format names its format", path_);
  }
  has_quotes_ = has_quotes_ || buffer_.find('"', from) != std::string::npos;
  if (!after_return_ && buffer_.find('\r', from) == std::string::npos) return true;
  std::size_t kept = from;
  for (const char letter : std::string_view(buffer_).substr(from)) {
    if (letter != '\n' || !after_return_) buffer_[kept++] = letter == '\r' ? '\n' : letter;
    after_return_ = letter == '\r';
  }
  buffer_.resize(kept);
  return true;
}

std::optional<TextLine> LineReader::next() {
  for (std::size_t searched = start_;;) {
    const std::size_t end = std::string_view(buffer_).find('\n', searched);
    if (end != std::string_view::npos) return take(end, false);
    buffer_.erase(0, start_);
    start_ = 0;
    searched = buffer_.size();
    if (searched > kPieceBytes) return take(searched, true);
    if (read_block()) continue;
    if (buffer_.empty() && !within_line_) return std::nullopt;
    return take(searched, false);
  }
}

std::optional<TextLine> LineReader::next_row() {
  const std::optional<TextLine> line = next();
  if (!line || !has_quotes_ || has_stray_quote_ || line->is_partial ||
      row_length(without_comment(line->text)) != std::string_view::npos) {
    return line;
  }
  std::size_t first = line->text.data() - buffer_.data();
  const auto row = [&] { return std::string_view(buffer_).substr(first); };
  std::size_t length = row_length(row());
  while (length >= row().size() && row().size() <= kPieceBytes && position_ < source_->size()) {
    buffer_.erase(0, std::exchange(first, 0));
    read_block();
    length = row_length(row());
  }
  has_stray_quote_ =
      length == std::string_view::npos || (length == row().size() && position_ < source_->size());
  if (has_stray_quote_) length = line->text.size();
  const auto begin = buffer_.begin() + static_cast<std::ptrdiff_t>(first);
  const auto end = begin + static_cast<std::ptrdiff_t>(length);
  number_ += std::count(begin, end, '\n');
  std::replace(begin, end, '\n', ' ');
  start_ = std::min(first + length + 1, buffer_.size());
  return TextLine{row().substr(0, length), line->number};
}

std::string_view LineReader::buffered() const {
  // Bounds the search for the last line's end.
  constexpr std::size_t kMostBytes = 4096;
  const std::string_view rest = std::string_view(buffer_).substr(start_, kMostBytes);
  return rest.substr(0, rest.rfind('\n') + 1);
}

void LineReader::skip(std::size_t bytes, std::int64_t lines) {
  start_ += bytes;
  number_ += lines;
}

TextLine LineReader::take(std::size_t end, bool is_partial) {
  std::string_view text(buffer_.data() + start_, end - start_);
  if (!within_line_) ++number_;
  // On any line, since files that were joined with cat have a mark each.
  if (!within_line_ && text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  within_line_ = is_partial;
  start_ = std::min(end + 1, buffer_.size());
  return {text, number_, is_partial};
}

std::string_view LineReader::upcoming() const {
  const std::string_view rest = std::string_view(buffer_).substr(start_);
  return rest.substr(0, rest.find('\n'));
}

std::string text_of_head(std::string_view head) {
  const std::optional<std::endian> order = utf16_order(head.substr(0, 4));
  std::string text = order ? take_as_utf8(*order, head) : std::string(head);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  std::replace(text.begin(), text.end(), '\r', '\n');
  const bool has_control = std::any_of(text.begin(), text.end(), [](unsigned char byte) {
    return byte < ' ' && byte != '\n' && byte != '\t' && byte != kEndOfFileMark;
  });
  return has_control ? "" : text;
}

std::string ascii_of_head(std::string_view head) {
  std::string text = text_of_head(head);
  if (std::any_of(text.begin(), text.end(), [](unsigned char byte) { return byte > '~'; }))
    text.clear();
  return text;
}

std::string read_text_file(InputFiles& files, const std::string& path) {
  const InputFile file{path == "-" ? "stdin" : path, files.open(path)};
  if (file.source->size() > limits::kHeaderBytes) {
    fail("{}: is past the limit of {} bytes for a file of this kind", file.path,
         limits::kHeaderBytes);
  }
  LineReader lines(file);
  std::string text;
  while (const std::optional<TextLine> line = lines.next()) {
    text.append(line->text).append(line->is_partial ? "" : "\n");
  }
  return text;
}

}  // namespace tensoreval
