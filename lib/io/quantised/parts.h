// The stored tensors that make up one weight, and the dialects that put them together.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lib/io/quantised/scheme.h"

namespace tensoreval {

class QuantisationConfig;

using TensorsByName = std::unordered_map<std::string_view, const StoredTensor*>;

/// Parts are named by what follows the stem that they share.
class Parts {
 public:
  Parts(const TensorsByName& all, std::string stem) : all_(all), stem_(std::move(stem)) {}

  [[nodiscard]] const std::string& stem() const { return stem_; }
  /// Null if there is none.
  [[nodiscard]] const StoredTensor* find(std::string_view suffix) const;
  [[nodiscard]] bool has(std::string_view suffix) const { return find(suffix) != nullptr; }
  [[nodiscard]] bool has_beside(const std::string& name) const { return all_.contains(name); }

  /// Counts it as part of the weight. Throws Error if it is missing or empty, or where `types` are
  /// given, has none of them.
  const Tensor& take(std::string_view suffix, std::initializer_list<DType> types = {});
  /// The same for a matrix.
  const Tensor& take_matrix(std::string_view suffix, std::initializer_list<DType> types = {});
  /// The values of a part that has at most `most`.
  std::vector<double> take_values(std::string_view suffix, std::int64_t most);

  [[nodiscard]] const std::vector<const StoredTensor*>& taken() const { return taken_; }

 private:
  const TensorsByName& all_;
  std::string stem_;
  std::vector<const StoredTensor*> taken_;
};

/// E8M0 exponents as f32 scales, in the same shape.
Tensor powers_of_two(const Tensor& exponents);

/// E2M1 codes, two in a byte. The scales are E4M3, or else exponents. `shape` is that of the bytes.
Scheme fp4_scheme(const Tensor& bytes, Shape shape, const Tensor& scales);

/// The block of each column, from a `g_idx`; empty if that says nothing new.
void assign_columns(PackedWeight& weight, const std::vector<double>& blocks);

// Each throws an Error, which does not name the weight, if the parts contradict each other or the
// configuration.
Scheme scaled_scheme(Parts& parts, const QuantisationConfig& config);
Scheme mistral_scheme(Parts& parts, const QuantisationConfig& config);
Scheme compressed_tensors_scheme(Parts& parts, const QuantisationConfig& config);
Scheme gpt_oss_scheme(Parts& parts, const QuantisationConfig& config);
Scheme gptq_or_awq_scheme(Parts& parts, const QuantisationConfig& config);
Scheme bitsandbytes4_scheme(Parts& parts, const QuantisationConfig& config);
Scheme bitsandbytes8_scheme(Parts& parts, const QuantisationConfig& config);
Scheme mlx_scheme(Parts& parts, const QuantisationConfig& config);

}  // namespace tensoreval
