#include "lib/evaluate/diff/groups.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "lib/base/parse.h"

namespace tensoreval {
namespace {

/// "layers.3.mlp.weight" is of the kind "layers.*.mlp.weight", and in the layer "layers.3".
struct NamePlace {
  std::string kind;
  std::string layer;

  explicit NamePlace(std::string_view name) {
    for (const std::string_view part : split(name, '.')) {
      const bool is_number = to_integer(part).has_value();
      if (is_number && layer.empty()) layer = kind + std::string(part);
      kind.append(is_number ? "*" : part).push_back('.');
    }
    kind.pop_back();
  }
};

class GroupSums {
 public:
  void add(const Item& item, const Energies& energies) {
    const std::int64_t elements = item.metrics.count(Metric::elements);
    ++tensors_;
    failed_ += item.fails_run ? 1 : 0;
    elements_ += elements;
    bits_ += item.metrics.real(Metric::bits_per_weight) * elements;
    energies_.golden += energies.golden;
    energies_.error += energies.error;
    ++formats_[item.test_dtype.empty() ? item.dtype : item.test_dtype];
  }

  [[nodiscard]] TensorGroup group(const std::string& name) const {
    const long double square = energies_.error == 0 ? 0 : energies_.error / energies_.golden;
    TensorGroup group = {name,
                         {},
                         {{Metric::tensors, tensors_},
                          {Metric::failed, failed_},
                          {Metric::elements, elements_},
                          {Metric::rel_l2, static_cast<double>(std::sqrt(square))},
                          {Metric::bits_per_weight, bits_ / std::max<std::int64_t>(elements_, 1)}}};
    for (const auto& [format, count] : formats_) group.formats.push_back(format);
    std::stable_sort(group.formats.begin(), group.formats.end(), [&](auto& left, auto& right) {
      return formats_.at(left) > formats_.at(right);
    });
    return group;
  }

 private:
  std::int64_t tensors_ = 0;
  std::int64_t failed_ = 0;
  std::int64_t elements_ = 0;
  double bits_ = 0;
  Energies energies_;
  std::map<std::string, std::int64_t> formats_;
};

std::vector<TensorGroup> worst_first(const std::map<std::string, GroupSums>& sums) {
  std::vector<TensorGroup> groups;
  groups.reserve(sums.size());
  for (const auto& [name, own] : sums) groups.push_back(own.group(name));
  std::stable_sort(groups.begin(), groups.end(), [](const auto& left, const auto& right) {
    return left.metrics.real(Metric::rel_l2) > right.metrics.real(Metric::rel_l2);
  });
  return groups;
}

bool is_quantised(const Item& item) {
  return item.metrics.find(Metric::bits_per_weight).has_value();
}

}  // namespace

void summarise_quantisation(std::span<const Energies> energies, Result& result) {
  if (std::count_if(result.items.begin(), result.items.end(), is_quantised) < 2) return;
  std::map<std::string, GroupSums> kinds;
  std::map<std::string, GroupSums> layers;
  for (std::size_t i = 0; i < result.items.size(); ++i) {
    const Item& item = result.items[i];
    if (!is_quantised(item)) continue;
    const NamePlace place(item.name);
    kinds[place.kind].add(item, energies[i]);
    if (!place.layer.empty()) layers[place.layer].add(item, energies[i]);
  }
  result.by_kind = worst_first(kinds);
  result.by_layer = worst_first(layers);
}

void explain_unjudgeable(Result& result) {
  const auto is_unrelated = [](const Item& item) {
    const bool has_cause =
        !item.findings.empty() && item.findings.front().field("cause") != nullptr;
    // Two unrelated tensors of one size lie the square root of 2 apart.
    return is_quantised(item) && !has_cause && std::fabs(item.metrics.real(Metric::cosine)) < 0.2 &&
           item.metrics.real(Metric::rel_l2) > 0.95;
  };
  const auto all = std::count_if(result.items.begin(), result.items.end(), is_quantised);
  const auto unrelated = std::count_if(result.items.begin(), result.items.end(), is_unrelated);
  if (unrelated < 3 || 2 * unrelated < all) return;
  result.findings.insert(
      result.findings.begin(),
      {FindingKind::unrelated,
       fmt::format("{} of {} quantised weights do not follow GOLDEN's element by element. They are "
                   "another model's, or were rotated, as by QuaRot or SpinQuant; then they cannot "
                   "be judged, and only the two models' outputs can be compared.",
                   unrelated, all),
       {{"tensors", Number(unrelated)}}});
}

}  // namespace tensoreval
