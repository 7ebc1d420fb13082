#include "lib/io/quantised/config.h"

#include <filesystem>

#include "lib/base/fail.h"
#include "lib/base/parse.h"
#include "lib/io/formats/declared.h"
#include "lib/io/text/lines.h"

namespace tensoreval {
namespace {

using Json = nlohmann::json;

struct ConfigPlace {
  const char* file;
  const char* pointer;
  /// The method, where the settings do not name one.
  const char* method;
};

/// An earlier one overrides a later.
constexpr std::array<ConfigPlace, 7> kConfigPlaces = {{
    {"config.json", "/quantization_config", ""},
    {"config.json", "/text_config/quantization_config", ""},
    {"config.json", "/compression_config", "compressed-tensors"},
    {"config.json", "/quantization", "mlx"},
    {"quantize_config.json", "", "gptq"},
    {"quant_config.json", "", "awq"},
    {"hf_quant_config.json", "/quantization", "modelopt"},
}};

template <class T>
T setting_as(const Json& settings, const std::string& key,
             bool (Json::*is_right)() const noexcept) {
  const auto found = settings.find(key);
  if (found == settings.end() || found->is_null()) return {};
  if (!((*found).*is_right)()) fail("its configuration's '{}' has a value of the wrong type", key);
  return found->get<T>();
}

}  // namespace

Json parse_settings(const std::string& text, const std::string& origin) {
  const auto limit_depth = [&origin](int depth, Json::parse_event_t, Json&) {
    check_nesting(origin, depth);
    return true;
  };
  // Python writes these for floats that JSON cannot hold, and models' configurations have them.
  std::string strict = text;
  for (const std::string_view word : {"Infinity", "NaN"}) {
    for (std::size_t at = 0; (at = strict.find(word, at)) != std::string::npos; ++at) {
      if (strict.find_first_of(",]} \r\n", at) == at + word.size())
        strict.replace(at, word.size(), word.size(), '9');
    }
  }
  Json settings = Json::parse(strict, limit_depth, false);
  if (!settings.is_object()) fail("{} is not a JSON object", origin);
  return settings;
}

QuantisationConfig::QuantisationConfig(InputFiles& files, const std::string& folder) {
  for (const ConfigPlace& place : kConfigPlaces) {
    const std::string path = folder + place.file;
    std::error_code absent;
    if (!std::filesystem::is_regular_file(path, absent)) continue;
    const Json file = parse_settings(read_text_file(files, path), path);
    const Json::json_pointer pointer(place.pointer);
    if (!file.contains(pointer) || !file[pointer].is_object()) continue;
    settings_.insert(file[pointer].begin(), file[pointer].end());
    if (*place.method != '\0') settings_.emplace("quant_method", place.method);
  }
  names_gptq_ = settings_.value("quant_method", Json()) == "gptq";
  for (const QuantisationConfig& group : sections("config_groups")) {
    const QuantisationConfig weights = group.section("weights");
    names_gptq_ = names_gptq_ || (weights.has("actorder") && !weights.is_false("actorder"));
  }
  // Without an order of the columns, only llm-compressor's recipe tells.
  const std::string recipe = folder + "recipe.yaml";
  std::error_code absent;
  if (!names_gptq_ && has("config_groups") && std::filesystem::is_regular_file(recipe, absent))
    names_gptq_ = read_text_file(files, recipe).find("GPTQModifier") != std::string::npos;
}

bool QuantisationConfig::has(const std::string& key) const {
  return settings_.contains(key) && !settings_[key].empty();
}

std::string QuantisationConfig::text(const std::string& key) const {
  return lower_case(setting_as<std::string>(settings_, key, &Json::is_string));
}

std::int64_t QuantisationConfig::integer(const std::string& key) const {
  return setting_as<std::int64_t>(settings_, key, &Json::is_number_integer);
}

double QuantisationConfig::real(const std::string& key) const {
  return setting_as<double>(settings_, key, &Json::is_number);
}

std::vector<std::int64_t> QuantisationConfig::integers(const std::string& key) const {
  std::vector<std::int64_t> values;
  for (const Json& item : setting_as<Json::array_t>(settings_, key, &Json::is_array))
    values.push_back(QuantisationConfig(Json{{key, item}}).integer(key));
  return values;
}

bool QuantisationConfig::is_false(const std::string& key) const {
  return settings_.contains(key) && settings_[key] == false;
}

QuantisationConfig QuantisationConfig::section(const std::string& key) const {
  return has(key) && settings_[key].is_object() ? QuantisationConfig(settings_[key])
                                                : QuantisationConfig();
}

std::vector<QuantisationConfig> QuantisationConfig::sections(const std::string& key) const {
  std::vector<QuantisationConfig> all;
  const QuantisationConfig parent = section(key);
  for (const auto& item : parent.settings_.items()) all.push_back(parent.section(item.key()));
  return all;
}

void QuantisationConfig::require(const std::string& key, std::int64_t found) const {
  if (!has(key) || integer(key) == found) return;
  fail("its configuration gives {} as {}, but its tensors have {}", key, integer(key), found);
}

}  // namespace tensoreval
