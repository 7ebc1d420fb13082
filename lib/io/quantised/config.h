// What the JSON files beside a checkpoint say of its quantisation.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "lib/io/files/input.h"

namespace tensoreval {

class QuantisationConfig {
 public:
  QuantisationConfig() = default;
  /// Reads those of the folder's files that are there. Throws Error for one that is not JSON.
  QuantisationConfig(InputFiles& files, const std::string& folder);
  explicit QuantisationConfig(nlohmann::json settings) : settings_(std::move(settings)) {}

  /// `quant_method`, or what stands for it; empty without a configuration.
  [[nodiscard]] std::string method() const { return text("quant_method"); }
  /// Whether GPTQ, the method, made the checkpoint, in whatever format.
  [[nodiscard]] bool names_gptq() const { return names_gptq_; }

  [[nodiscard]] bool has(const std::string& key) const;
  /// These throw Error for a value of another type. Text comes in lower case; all are empty or 0
  /// for a key that is absent or null.
  ///@{
  [[nodiscard]] std::string text(const std::string& key) const;
  [[nodiscard]] std::int64_t integer(const std::string& key) const;
  [[nodiscard]] double real(const std::string& key) const;
  [[nodiscard]] std::vector<std::int64_t> integers(const std::string& key) const;
  ///@}
  [[nodiscard]] bool is_false(const std::string& key) const;
  /// The object under the key, and the objects within that.
  [[nodiscard]] QuantisationConfig section(const std::string& key) const;
  [[nodiscard]] std::vector<QuantisationConfig> sections(const std::string& key) const;

  /// Throws Error if the key is given with another value than the tensors have.
  void require(const std::string& key, std::int64_t found) const;

 private:
  nlohmann::json settings_ = nlohmann::json::object();
  bool names_gptq_ = false;
};

/// Throws an Error that names `origin`, unless the text is a JSON object.
nlohmann::json parse_settings(const std::string& text, const std::string& origin);

}  // namespace tensoreval
