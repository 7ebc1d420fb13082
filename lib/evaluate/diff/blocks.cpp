#include "lib/evaluate/diff/blocks.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <queue>
#include <string_view>

#include "lib/base/natural_order.h"

namespace tensoreval {
namespace {

constexpr std::string_view kDigits = "0123456789";

std::string_view stack_of(std::string_view name) {
  return name.substr(0, name.find_first_of(kDigits));
}

std::string_view block_of(std::string_view name) {
  return name.substr(0, name.find_first_not_of(kDigits, stack_of(name).size()));
}

/// An item that could not be measured, or has a NaN, counts as the worst.
double error_of(const Item& item) {
  const double error = item.metrics.real(Metric::row_l2);
  const bool has_nan =
      item.metrics.count(Metric::test_nan) > item.metrics.count(Metric::golden_nan);
  if (item.status == Status::missing || item.status == Status::extra) return 0;
  return std::isnan(error) || has_nan ? HUGE_VAL : error;
}

}  // namespace

Blocks::Blocks(const std::vector<Item>& items) : items_(items), places_(items.size()) {
  std::vector<std::size_t> sorted(items.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::sort(sorted.begin(), sorted.end(), [&](std::size_t a, std::size_t b) {
    return natural_less(items[a].name, items[b].name);
  });
  std::map<std::pair<std::string_view, bool>, std::size_t> known;
  for (const std::size_t index : sorted) {
    const std::string_view name = items[index].name;
    const auto [entry, is_new] =
        known.try_emplace({stack_of(name), stack_of(name) == name}, stacks_.size());
    auto& stack = is_new ? stacks_.emplace_back() : stacks_[entry->second];
    if (is_new || block_of(items[stack.back().front()].name) != block_of(name))
      stack.emplace_back();
    stack.back().push_back(index);
    places_[index] = {entry->second, stack.size() - 1};
  }
}

bool Blocks::fix_the_order() const {
  return stacks_.size() == 1 && stacks_.front().size() == items_.size();
}

std::vector<std::size_t> Blocks::most_lenient_order() const {
  using Candidate = std::pair<double, std::size_t>;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates;
  std::vector<std::size_t> left_in_block(stacks_.size());
  const auto open_block = [&](Place place) {
    if (place.block == stacks_[place.stack].size()) return;
    const std::vector<std::size_t>& block = stacks_[place.stack][place.block];
    for (const std::size_t index : block) candidates.emplace(error_of(items_[index]), index);
    left_in_block[place.stack] = block.size();
  };
  for (std::size_t stack = 0; stack < stacks_.size(); ++stack) open_block({stack, 0});

  std::vector<std::size_t> order;
  while (!candidates.empty()) {
    const Place place = places_[order.emplace_back(candidates.top().second)];
    candidates.pop();
    if (--left_in_block[place.stack] == 0) open_block({place.stack, place.block + 1});
  }
  return order;
}

std::size_t Blocks::worst_of_first(const std::vector<std::size_t>& failing) const {
  std::map<std::size_t, std::size_t> first_blocks;
  for (const std::size_t index : failing) {
    const auto [stack, block] = places_[index];
    std::size_t& first = first_blocks.try_emplace(stack, block).first->second;
    first = std::min(first, block);
  }
  // A stack that starts out right holds the fault. One that is wrong throughout may only follow it,
  // as a lone tensor such as the logits usually does.
  const auto lateness = [&](std::size_t index) {
    const auto [stack, block] = places_[index];
    return std::tuple(block != first_blocks[stack], block == 0, stacks_[stack].size() == 1, block,
                      stack, -error_of(items_[index]));
  };
  return *std::min_element(failing.begin(), failing.end(),
                           [&](std::size_t a, std::size_t b) { return lateness(a) < lateness(b); });
}

std::string Blocks::name_of_block(std::size_t item) const {
  return std::string(block_of(items_[item].name));
}

}  // namespace tensoreval
