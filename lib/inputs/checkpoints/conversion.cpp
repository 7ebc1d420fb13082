#include "lib/inputs/checkpoints/conversion.h"

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>

#include "lib/base/fail.h"
#include "lib/base/parse.h"
#include "lib/inputs/checkpoints/conversion_table.h"
#include "lib/inputs/checkpoints/derived.h"
#include "lib/tensor/slice.h"

namespace tensoreval {
namespace {

/// A source's name, in the terms of the table.
struct SourceName {
  std::string local;
  /// "blk.3.", or empty.
  std::string layer;
  /// ".weight", ".bias" or empty.
  std::string ending;
  std::optional<std::int64_t> expert;

  explicit SourceName(std::string_view name) {
    std::vector<std::string> parts;
    for (const std::string_view part : split(name, '.')) {
      const auto number = to_integer(part);
      const std::string before = parts.empty() ? "" : parts.back();
      if (number && layer.empty() && has_architecture("layers h layer", before)) {
        layer = fmt::format("blk.{}.", *number);
        // What stands before the layer must be no more than the model's prefix.
        parts.pop_back();
        if (parts == std::vector<std::string>{"encoder"}) parts.clear();
      } else if (number && before == "experts") {
        expert = number;
        parts.emplace_back("#");
      } else if (!parts.empty() || !layer.empty() ||
                 !has_architecture("model language_model transformer bert roberta", part)) {
        parts.emplace_back(part == "gamma" ? "weight" : part == "beta" ? "bias" : part);
      }
    }
    if (parts.size() > 1 && (parts.back() == "weight" || parts.back() == "bias")) {
      ending = "." + parts.back();
      parts.pop_back();
    }
    local = join(parts, ".");
  }

  [[nodiscard]] std::string target(const ConversionRow& row) const {
    const bool is_whole = row.target.ends_with(".weight") || row.target.ends_with(".bias");
    return fmt::format("{}{}{}", layer, row.target, is_whole ? "" : ending);
  }
};

void skip_all(Contents& contents, const std::vector<const StoredTensor*>& tensors,
              std::string_view reason) {
  if (tensors.empty()) return;
  contents.skipped.push_back(
      fmt::format("{}: {} that the converter {}, such as '{}'", *tensors.front()->path,
                  counted(std::ssize(tensors), "tensor"), reason, tensors.front()->name));
}

/// Pairs the source with one GGUF file. Neither is changed until both results are taken.
class Conversion {
 public:
  Conversion(const Contents& source, const Contents& gguf) : source_(source), gguf_(gguf) {
    for (const StoredTensor& stored : gguf.tensors) targets_.emplace(stored.name, &stored);
    for (const StoredTensor& stored : source.tensors) {
      if (pair_up(stored)) continue;
      const bool is_dropped = is_dropped_in_conversion(gguf.architecture, stored.name);
      is_dropped ? dropped_.push_back(&stored) : from_source_.push_back(stored);
    }
  }

  [[nodiscard]] bool has_pairs() const { return !from_gguf_.empty(); }

  Contents source() {
    Contents changed = source_;
    changed.tensors = std::move(from_source_);
    skip_all(changed, dropped_, "drops");
    return changed;
  }

  /// A tensor that the source has not used up stays as it is too, and so shows as extra.
  Contents gguf() {
    Contents changed = gguf_;
    changed.tensors = std::move(from_gguf_);
    std::vector<const StoredTensor*> computed;
    for (const StoredTensor& stored : gguf_.tensors) {
      if (used_.contains(&stored) && used_.at(&stored) >= stored.tensor.count()) continue;
      is_computed_in_conversion(stored.name) ? computed.push_back(&stored)
                                             : changed.tensors.push_back(stored);
      if (stored.name == "output.weight") changed.tensors.back().name = "lm_head.weight";
    }
    skip_all(changed, computed, "computes");
    return changed;
  }

 private:
  /// Parts of a tensor are paired all or not at all.
  bool pair_up(const StoredTensor& stored) {
    const SourceName name(stored.name);
    std::map<std::string_view, std::pair<const ConversionRow*, const StoredTensor*>> parts;
    for (const ConversionRow& row : conversion_rows()) {
      if (row.source != name.local ||
          (!row.architectures.empty() && !has_architecture(row.architectures, gguf_.architecture)))
        continue;
      const auto target = targets_.find(name.target(row));
      if (target != targets_.end()) parts.try_emplace(row.part, &row, target->second);
    }
    if (parts.empty() || (parts.size() == 1) != parts.contains("")) return false;
    const Shape& stack = parts.begin()->second.second->tensor.shape;
    if (name.expert && (stack.size() < 2 || *name.expert < 0 || *name.expert >= stack[0]))
      return false;
    for (const auto& [part, match] : parts) add_pair(stored, name, *match.first, *match.second);
    return true;
  }

  void add_pair(StoredTensor source, const SourceName& name, const ConversionRow& row,
                const StoredTensor& whole) {
    StoredTensor target = whole;
    try {
      if (name.expert) {
        const Slice slice = {{.kind = SliceItem::Kind::index, .start = name.expert}};
        target = viewed(target, [slice](const Tensor& stack) { return sliced(stack, slice); });
      }
      if (source.unreadable.empty() && target.unreadable.empty()) {
        if (row.of_source) source = row.of_source(source, {gguf_, target.tensor.shape});
        if (row.of_gguf) target = row.of_gguf(target, {gguf_, source.tensor.shape});
      }
    } catch (const Error& error) {
      target.unreadable = error.what();
    }
    used_[&whole] += target.tensor.count();
    if (gains_one(gguf_.architecture, source.name)) source = plus_one(source);
    source.name += row.part;
    target.name = source.name;
    target = with_derivation(std::move(target), [&](Derivation& derivation) {
      derivation.assumed.insert(derivation.assumed.begin(),
                                fmt::format("llama.cpp's names for {}", gguf_.architecture));
      derivation.stored_name = whole.name;
    });
    from_source_.push_back(std::move(source));
    from_gguf_.push_back(std::move(target));
  }

  static StoredTensor plus_one(const StoredTensor& norm) {
    StoredTensor raised = with_derivation(norm, [&](Derivation& derivation) {
      derivation.assumed.emplace_back("1 added to the norms");
      derivation.misreadings = [tensor = norm.tensor] {
        return std::vector<Misreading>{{{FindingKind::offset,
                                         "The norm is as in the source: 1 was not added to it.",
                                         {{"cause", "norm_offset"}}},
                                        tensor}};
      };
    });
    raised.tensor.affine.zero_point -= 1;
    return raised;
  }

  const Contents& source_;
  const Contents& gguf_;
  std::unordered_map<std::string, const StoredTensor*> targets_;
  /// The elements that have found a counterpart.
  std::unordered_map<const StoredTensor*, std::int64_t> used_;
  std::vector<const StoredTensor*> dropped_;
  std::vector<StoredTensor> from_source_;
  std::vector<StoredTensor> from_gguf_;
};

}  // namespace

bool undo_conversion(std::vector<OpenedInput>& inputs) {
  const auto is_gguf = [](const OpenedInput& input) { return input.contents.format == "gguf"; };
  if (is_gguf(inputs[0]) == is_gguf(inputs[1])) return false;
  const Contents source = inputs[is_gguf(inputs[0]) ? 1 : 0].contents;
  const Contents gguf = inputs[is_gguf(inputs[0]) ? 0 : 1].contents;
  if (!is_known_architecture(gguf.architecture) || !Conversion(source, gguf).has_pairs())
    return false;
  for (OpenedInput& input : inputs) {
    input.contents = is_gguf(input) ? Conversion(source, input.contents).gguf()
                                    : Conversion(input.contents, gguf).source();
  }
  return true;
}

}  // namespace tensoreval
