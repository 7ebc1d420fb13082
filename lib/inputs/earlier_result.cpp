#include "lib/inputs/earlier_result.h"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "lib/base/fail.h"
#include "lib/base/parse.h"
#include "lib/io/detect.h"
#include "lib/io/formats/checkpoint_index.h"
#include "lib/io/formats/json/json.h"
#include "lib/io/text/lines.h"

namespace tensoreval {
namespace {

bool is_result_file(InputFiles& files, const std::string& path) {
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (path != "-" && (!exists(status) || is_directory(status))) return false;
  const std::string head = read_head(*files.open(path));
  const std::string text = text_of_head(head);
  if (!trim(text).starts_with('{') || recognises_json_dump(head, 0)) return false;
  return has_extension(path, ".json") ? !recognises_checkpoint_index(head, 0)
                                      : trim(trim(text).substr(1)).starts_with("\"schema\"");
}

/// NaN and infinity are written as text.
std::map<std::string, double> numbers_in(const nlohmann::json& metrics) {
  std::map<std::string, double> numbers;
  for (const auto& [name, value] : metrics.items()) {
    const std::optional<double> number =
        value.is_string() ? to_real(value.get<std::string>()) : value.get<double>();
    if (number) numbers[name] = *number;
  }
  return numbers;
}

/// The library's own conversion would cast a float of any size.
Shape shape_in(const nlohmann::json& extents, const std::string& path) {
  Shape shape;
  for (const nlohmann::json& extent : extents.get_ref<const nlohmann::json::array_t&>()) {
    const auto size = extent.is_number() ? to_integer(extent.dump()) : std::nullopt;
    if (!size) fail("{}: it is damaged: a shape holds something other than sizes", path);
    shape.push_back(*size);
  }
  return shape;
}

}  // namespace

std::optional<EarlierResult> EarlierResult::read(InputFiles& files, const Input& input) {
  const auto* const path = std::get_if<std::string>(&input.source);
  if (path == nullptr || !is_result_file(files, *path)) return std::nullopt;
  EarlierResult result;
  result.path_ = *path;
  const auto document = nlohmann::json::parse(read_text_file(files, *path), nullptr, false);
  try {
    if (const std::string command = document.at("command"); command != "diff") {
      fail("{}: it is a result of `{}`, but the baseline needs one of `diff`", *path, command);
    }
    for (const nlohmann::json& tensor : document.at("tensors")) {
      Entry entry = {shape_in(tensor.at("shape"), *path), numbers_in(tensor.at("metrics"))};
      if (entry.metrics.contains("rmse")) result.entries_[tensor.at("name")] = std::move(entry);
    }
  } catch (const nlohmann::json::exception&) {
    fail("{}: it is not the whole JSON result of a `diff`", *path);
  }
  return result;
}

std::map<std::string, double> EarlierResult::metrics_of(const std::string& name, const Shape& shape,
                                                        bool is_in_set) const {
  const auto found = !is_in_set && entries_.size() == 1 ? entries_.begin() : entries_.find(name);
  if (found == entries_.end()) fail("{}: the baseline lacks the tensor '{}'", path_, name);
  if (found->second.shape != shape) {
    fail("{}: the baseline's '{}' has the shape {}, but GOLDEN's has {}", path_, name,
         shape_text(found->second.shape), shape_text(shape));
  }
  return found->second.metrics;
}

}  // namespace tensoreval
