#include "lib/io/formats/json/json.h"

#include "lib/base/fail.h"
#include "lib/io/text/arrays.h"
#include "lib/io/text/lines.h"

namespace tensoreval {
namespace {

/// The start of the file without its blanks.
std::string squeezed_json(std::string text) {
  std::erase_if(text,
                [](char letter) { return letter == ' ' || letter == '\n' || letter == '\t'; });
  return text;
}

bool is_trtexec(const std::string& text) {
  return text.starts_with("[{") && text.find("\"dimensions\":\"") != std::string::npos &&
         text.find("\"values\":[") != std::string::npos;
}

bool is_polygraphy(const std::string& text) {
  // The magic numbers of .npy and of zip, in base64.
  const bool has_array = text.find("\"array\":\"k05VTVBZ") != std::string::npos ||
                         text.find("\"array\":\"UEsDB") != std::string::npos ||
                         text.find("\"tensor\":\"UEsDB") != std::string::npos;
  return text.starts_with("{\"lst\":[") || (text.find_first_of("[{") == 0 && has_array);
}

}  // namespace

bool recognises_json_dump(std::string_view head, std::int64_t /*size*/) {
  const std::string text = squeezed_json(text_of_head(head));
  return is_trtexec(text) || is_polygraphy(text);
}

Contents read_json(const InputFile& file, const FormatOptions& options) {
  const std::string start = text_of_head(read_head(*file.source));
  const std::string text = squeezed_json(start);
  if (is_trtexec(text)) return read_trtexec(file);
  if (is_polygraphy(text)) return read_polygraphy(file);
  if (text.starts_with('[') && !text.starts_with("[{")) return read_arrays(file, start, options);
  fail("{}: is not JSON that holds tensors: nested lists, or a dump of trtexec or Polygraphy",
       file.path);
}

}  // namespace tensoreval
