#include "lib/inputs/checkpoints/prepare.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "lib/inputs/checkpoints/conversion.h"
#include "lib/inputs/checkpoints/derived.h"
#include "lib/io/quantised/dequantise.h"
#include "lib/io/quantised/fields.h"

namespace tensoreval {
namespace {

using NameIndex = std::unordered_map<std::string, std::size_t>;

NameIndex index_of(const Contents& contents) {
  NameIndex index(contents.tensors.size());
  for (const StoredTensor& stored : contents.tensors) index.emplace(stored.name, index.size());
  return index;
}

ReadingOptions options_of(const OpenedInput& input, const Readings& readings) {
  return overlaid(readings.common, readings.own(input.role));
}

/// Whether the stored tensors have counterparts as they are, as in the test of a kernel.
bool is_stored_alike(const Packing& own, const Packing& other) {
  if (!other.dialects.empty()) return own.dialects == other.dialects;
  if (own.dialects.empty()) return own.has_other_codes == other.has_other_codes;
  return !own.parts.empty() && own.parts.size() == other.parts.size();
}

void dequantise_where_unlike(InputFiles& files, std::vector<OpenedInput>& inputs,
                             const Readings& readings) {
  std::vector<Packing> packings;
  packings.reserve(inputs.size());
  for (const OpenedInput& input : inputs) packings.push_back(packing_of(input.contents));
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const ReadingOptions options = options_of(inputs[i], readings);
    if (options.dequantises || options.scale || options.zero_point || options.dtype) continue;
    const Packing& own = packings[i];
    if (own.dialects.empty() && !own.has_other_codes) continue;
    if (!is_stored_alike(own, packings[i == 0 ? 1 : 0])) dequantise(files, inputs[i].contents);
  }
}

bool has_quantised(const Contents& contents) {
  return std::any_of(contents.tensors.begin(), contents.tensors.end(),
                     [](const StoredTensor& stored) { return stored.quantisation != nullptr; });
}

/// Where the head is tied to the embedding, a checkpoint may hold it or not.
void add_tied_head(Contents& own, const NameIndex& other) {
  const std::string head = "lm_head.weight";
  if (!other.contains(head) || index_of(own).contains(head)) return;
  for (const StoredTensor& stored : own.tensors) {
    if (!stored.name.ends_with("embed_tokens.weight") && !stored.name.ends_with("wte.weight"))
      continue;
    StoredTensor copy = with_assumed(stored, fmt::format("{} is tied to {}", head, stored.name));
    copy.name = head;
    own.tensors.push_back(std::move(copy));
    return;
  }
}

/// Some writers of GPTQ give each layer a bias, of zeros if the source has none.
void add_zero_biases(Contents& source, const Contents& quantised) {
  const NameIndex own = index_of(source);
  const NameIndex others = index_of(quantised);
  for (const StoredTensor& bias : quantised.tensors) {
    if (!bias.name.ends_with(".bias") || own.contains(bias.name)) continue;
    const std::string weight = bias.name.substr(0, bias.name.rfind('.')) + ".weight";
    if (!own.contains(weight) || !others.contains(weight)) continue;
    const auto& format = quantised.tensors[others.at(weight)].quantisation;
    if (!format || !format->name.starts_with("gptq")) continue;
    source.tensors.push_back(with_assumed(
        {bias.name, source.tensors[own.at(weight)].path, constant_tensor(0, bias.tensor.shape)},
        "zeros for the biases that GPTQ adds"));
  }
}

}  // namespace

void dequantise_as_asked(InputFiles& files, std::vector<OpenedInput>& inputs,
                         const Readings& readings) {
  for (OpenedInput& input : inputs) {
    if (options_of(input, readings).dequantises.value_or(false)) dequantise(files, input.contents);
  }
}

void prepare_checkpoints(InputFiles& files, std::vector<OpenedInput>& inputs,
                         const Readings& readings, const SetOptions& selection) {
  dequantise_as_asked(files, inputs, readings);
  const auto is_set = [](const OpenedInput& input) { return input.contents.is_set; };
  if (selection.keeps_stored || std::none_of(inputs.begin(), inputs.end(), is_set)) return;
  if (std::none_of(selection.only.begin(), selection.only.end(), names_a_part))
    dequantise_where_unlike(files, inputs, readings);

  Contents& golden = inputs[0].contents;
  Contents& test = inputs[1].contents;
  if (!golden.is_set || !test.is_set) return;
  const bool is_renamed = !selection.renames.empty() || !selection.golden_renames.empty();
  const bool is_converted = !is_renamed && undo_conversion(inputs);
  if (!is_converted && !has_quantised(golden) && !has_quantised(test)) return;
  for (OpenedInput& input : inputs) {
    add_tied_head(input.contents, index_of(&input.contents == &golden ? test : golden));
  }
  add_zero_biases(golden, test);
}

}  // namespace tensoreval
