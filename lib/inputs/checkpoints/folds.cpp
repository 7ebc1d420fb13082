#include "lib/inputs/checkpoints/folds.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>
#include <utility>

#include "lib/base/parse.h"
#include "lib/inputs/checkpoints/derived.h"
#include "lib/inputs/checkpoints/factor_fit.h"

namespace tensoreval {
namespace {

struct FoldRule {
  /// The last parts of modules' names. Of the producers, the first that exists counts.
  std::string_view consumers;
  std::string_view producers;
  /// Whether the producer is a norm of the layer, and not a sibling of the consumer.
  bool is_norm;
};

constexpr std::array<FoldRule, 4> kFoldRules = {{
    {"q_proj k_proj v_proj qkv_proj", "input_layernorm", true},
    {"gate_proj up_proj gate_up_proj w1 w3 gate shared_expert_gate",
     "pre_feedforward_layernorm post_attention_layernorm", true},
    {"o_proj", "v_proj qkv_proj", false},
    {"down_proj w2", "up_proj gate_up_proj w3", false},
}};

/// Up to and with the dot after the layer's number.
std::string layer_prefix(const std::string& module) {
  std::string prefix;
  for (const std::string_view part : split(module, '.')) {
    prefix.append(part).push_back('.');
    if (to_integer(part)) return prefix;
  }
  return "";
}

std::string module_of(const std::string& name) {
  return name.substr(0, name.rfind('.'));
}

std::string range_of(const std::vector<double>& factors) {
  const auto [least, most] = std::minmax_element(factors.begin(), factors.end());
  return fmt::format("{:.3g} to {:.3g}", *least, *most);
}

}  // namespace

struct Folds::Group {
  std::string producer;
  std::vector<std::string> consumers = {};
  std::once_flag once = {};
  std::vector<double> factors = {};
  /// Gemma's norms hold their weight less 1.
  double offset = 0;
};

Folds::Folds(std::map<std::string, Pair> pairs) : pairs_(std::move(pairs)) {
  for (const auto& [name, pair] : pairs_) {
    if (!name.ends_with(".weight") || pair.golden->tensor.rank() != 2) continue;
    const std::string module = module_of(name);
    const std::size_t leaf = module.rfind('.') + 1;
    for (const FoldRule& rule : kFoldRules) {
      const std::vector<std::string_view> consumers = split(rule.consumers, ' ');
      if (std::count(consumers.begin(), consumers.end(), module.substr(leaf)) == 0) continue;
      const std::string prefix = rule.is_norm ? layer_prefix(module) : module.substr(0, leaf);
      for (const std::string_view producer : split(rule.producers, ' ')) {
        if (find(fmt::format("{}{}.weight", prefix, producer)) == nullptr) continue;
        add_consumer(module, prefix + std::string(producer));
        break;
      }
    }
  }
}

Folds::~Folds() = default;

const Folds::Pair* Folds::find(const std::string& name) const {
  const auto found = pairs_.find(name);
  return found == pairs_.end() ? nullptr : &found->second;
}

/// A fused producer makes the input with its last rows.
void Folds::add_consumer(const std::string& name, const std::string& producer) {
  const Shape& made = find(producer + ".weight")->golden->tensor.shape;
  const std::int64_t width = find(name + ".weight")->golden->tensor.shape[1];
  const bool is_fused = producer.ends_with("qkv_proj") || producer.ends_with("gate_up_proj");
  if (made.empty() || made.size() > 2 || (is_fused ? made[0] < width : made[0] != width)) return;
  std::unique_ptr<Group>& group = by_producer_[producer];
  if (!group) group = std::make_unique<Group>();
  group->producer = producer;
  group->consumers.push_back(name);
  by_consumer_[name] = group.get();
}

const std::vector<double>& Folds::factors(Group& group) const {
  std::call_once(group.once, [&] { group.factors = fit(group); });
  return group.factors;
}

std::vector<double> Folds::fit(Group& group) const {
  std::vector<WeightPair> witnesses;
  for (const std::string& consumer : group.consumers) {
    const Pair& pair = *find(consumer + ".weight");
    // Rows that have factors of their own say little about the columns'.
    const bool has_plain_rows = !by_producer_.contains(consumer) || group.consumers.size() == 1;
    if (pair.test->quantisation && has_plain_rows && witnesses.size() < 4)
      witnesses.push_back({pair.golden->tensor, pair.test->tensor});
  }
  if (witnesses.empty()) return {};
  const Pair& weight = *find(group.producer + ".weight");
  const WeightPair made = {weight.golden->tensor, weight.test->tensor};
  if (made.golden.rank() == 1) return factors_from_norm(made, witnesses, group.offset);
  const auto earlier = by_consumer_.find(group.producer);
  const Pair* const bias = find(group.producer + ".bias");
  return factors_from_rows(
      made, earlier == by_consumer_.end() ? std::vector<double>() : factors(*earlier->second),
      bias == nullptr ? std::nullopt
                      : std::optional(WeightPair{bias->golden->tensor, bias->test->tensor}),
      witnesses);
}

std::optional<StoredTensor> Folds::folded(const std::string& name) const {
  const Pair* const pair = find(name);
  const bool is_weight = name.ends_with(".weight");
  if (pair == nullptr || (!is_weight && !name.ends_with(".bias"))) return std::nullopt;
  const auto consumer = is_weight ? by_consumer_.find(module_of(name)) : by_consumer_.end();
  const auto producer = by_producer_.find(module_of(name));
  const std::vector<double> none;
  const auto& columns = consumer == by_consumer_.end() ? none : factors(*consumer->second);
  const auto& rows = producer == by_producer_.end() ? none : factors(*producer->second);
  const Tensor& tensor = pair->golden->tensor;
  if ((columns.empty() && rows.empty()) || tensor.rank() == 0) return std::nullopt;

  const std::int64_t width = tensor.count() / tensor.shape[0];
  const std::int64_t first = tensor.shape[0] - std::ssize(rows);
  const double offset = is_weight && !rows.empty() ? producer->second->offset : 0;
  StoredTensor stored =
      with_assumed(*pair->golden, "factors folded in, as by AWQ, and fitted to TEST");
  stored.tensor = with_values(tensor, [=](std::int64_t index, double value) {
    const std::int64_t row = index / width - first;
    if (!columns.empty()) value *= columns[index % width];
    return row >= 0 && !rows.empty() ? (value + offset) / rows[row] - offset : value;
  });
  if (!columns.empty()) {
    stored = with_note(stored, fmt::format("its columns are multiplied by {}, taken from {}",
                                           range_of(columns), consumer->second->producer));
  }
  if (rows.empty()) return stored;
  return with_note(stored, fmt::format("it is divided by {}, which {} makes up for", range_of(rows),
                                       producer->second->consumers.front()));
}

}  // namespace tensoreval
