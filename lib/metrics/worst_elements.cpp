#include "lib/metrics/worst_elements.h"

#include <algorithm>
#include <cmath>
#include <compare>
#include <utility>

#include "kernels/cpu/kernels.h"
#include "lib/tensor/encode.h"

namespace tensoreval {
namespace {

struct Severity {
  bool is_nonfinite = false;
  Number distance;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 trips on a defaulted <=>.
  friend std::partial_ordering operator<=>(const Severity&, const Severity&) = default;
};

Severity severity_of(const Number& golden, const Number& test) {
  if (golden.is_integer() && test.is_integer()) {
    const Int128 difference = test.integer() - golden.integer();
    return {false, difference < 0 ? -difference : difference};
  }
  if (!is_finite(golden.real()) || !is_finite(test.real())) return {true, 0};
  // An integer beyond 2^53 may differ from a real by less than a double can show.
  const auto lost = [](const Number& number) {
    return number.is_integer()
               ? static_cast<double>(number.integer() - static_cast<Int128>(number.real()))
               : 0;
  };
  return {false, std::fabs((test.real() - golden.real()) + (lost(test) - lost(golden)))};
}

/// An upper bound on the severity of the mismatches that `state` covers.
Severity bound_of(const DiffState& state, const Values& golden, const Values& test) {
  if (state.nonfinite_mismatches > 0) return {true, 0};
  if (!is_wide_integer_pair(golden, test)) return {false, state.max_abs};
  if (!golden.affine.is_identity()) return {false, HUGE_VAL};
  return {false, static_cast<Int128>(state.max_abs_integer)};
}

/// Whether a mismatch of this severity, at or after element `local` of the box, could outrank
/// `bar`.
bool could_beat(const std::optional<Mismatch>& bar, const Severity& severity, const Box& box,
                std::int64_t local) {
  if (!bar) return true;
  const std::partial_ordering order = severity <=> severity_of(bar->golden, bar->test);
  return std::is_gt(order) || (std::is_eq(order) && box.index_of(local) < bar->index);
}

}  // namespace

bool is_worse(const Mismatch& left, const Mismatch& right) {
  const std::partial_ordering order =
      severity_of(left.golden, left.test) <=> severity_of(right.golden, right.test);
  return std::is_eq(order) ? left.index < right.index : std::is_gt(order);
}

bool WorstElements::may_lie_in(const Values& golden, const Values& test, const Box& box,
                               const DiffState& state) {
  return limit_ > 0 && state.mismatches > 0 &&
         could_beat(bar(), bound_of(state, golden, test), box, 0);
}

void WorstElements::add_chunk(const Values& golden, const Values& test, const Box& box,
                              const DiffParams& params, const DiffState& state) {
  if (!may_lie_in(golden, test, box, state)) return;
  std::optional<Mismatch> to_beat = bar();

  // Bound each block with the fast kernel, and scan only the blocks that could hold a worse
  // element.
  constexpr std::int64_t kBlock = 256;
  const std::int64_t count = box.count();
  std::vector<std::pair<Severity, std::int64_t>> blocks;
  for (std::int64_t first = 0; first < count; first += kBlock) {
    const DiffState block = cpu::diff(golden.from(first), test.from(first),
                                      std::min(kBlock, count - first), knowing(params, state));
    if (block.mismatches > 0) blocks.emplace_back(bound_of(block, golden, test), first);
  }
  std::stable_sort(blocks.begin(), blocks.end(),
                   [](const auto& left, const auto& right) { return left.first > right.first; });
  for (const auto& [bound, first] : blocks) {
    if (!could_beat(to_beat, bound, box, first)) break;
    for (std::int64_t i = first; i < std::min(first + kBlock, count); ++i) {
      const Number g = number_at(golden, i);
      const Number t = number_at(test, i);
      if (!could_beat(to_beat, severity_of(g, t), box, i)) continue;
      DiffState element;
      add_element(element, params, golden, test, i);
      if (element.mismatches == 0) continue;
      offer({box.index_of(i), g, t});
      to_beat = bar();
    }
  }
}

std::optional<Mismatch> WorstElements::bar() {
  const std::lock_guard lock(mutex_);
  return std::ssize(heap_) < limit_ ? std::nullopt : std::optional(heap_.front());
}

void WorstElements::offer(Mismatch mismatch) {
  const std::lock_guard lock(mutex_);
  heap_.push_back(std::move(mismatch));
  std::push_heap(heap_.begin(), heap_.end(), is_worse);
  if (std::ssize(heap_) <= limit_) return;
  std::pop_heap(heap_.begin(), heap_.end(), is_worse);
  heap_.pop_back();
}

std::vector<Mismatch> WorstElements::take() {
  std::sort_heap(heap_.begin(), heap_.end(), is_worse);
  return std::move(heap_);
}

bool FirstMismatch::may_lie_in(const Box& box, const DiffState& state) {
  if (state.mismatches == 0) return false;
  const std::optional<Shape> known = index();
  return !known || *known >= box.origin;
}

void FirstMismatch::add_chunk(const Values& golden, const Values& test, const Box& box,
                              const DiffParams& params, const DiffState& state) {
  if (!may_lie_in(box, state)) return;
  // Find the block with the fast kernel, and then the element.
  std::int64_t first = 0;
  for (const std::int64_t length : {256, 1}) {
    const auto count = [&] { return std::min(length, box.count() - first); };
    while (first + length < box.count() &&
           cpu::diff(golden.from(first), test.from(first), count(), knowing(params, state))
                   .mismatches == 0) {
      first += length;
    }
  }
  Shape found = box.index_of(first);
  const std::lock_guard lock(mutex_);
  if (!index_ || found < *index_) index_ = std::move(found);
}

std::optional<Shape> FirstMismatch::index() {
  const std::lock_guard lock(mutex_);
  return index_;
}

}  // namespace tensoreval
