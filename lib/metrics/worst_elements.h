// Orders mismatches: non-finite ones first, then by largest |test - golden|, then by lowest index.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "kernels/common/diff_state.h"
#include "lib/tensor/shape.h"
#include "tensoreval/result.h"

namespace tensoreval {

bool is_worse(const Mismatch& left, const Mismatch& right);

/// Collects the worst mismatches of a pass. Shared by all threads, so that the threshold rises
/// quickly and few chunks need rescanning.
class WorstElements {
 public:
  explicit WorstElements(std::int64_t limit) : limit_(limit) {}

  /// Whether a chunk for which the kernel gave this state may hold one of them. Its values are not
  /// read.
  bool may_lie_in(const Values& golden, const Values& test, const Box& box, const DiffState& state);
  /// Takes a chunk in host memory, with the state that the kernel gave for it.
  void add_chunk(const Values& golden, const Values& test, const Box& box, const DiffParams& params,
                 const DiffState& state);

  /// The worst first. Call once, when the pass is over.
  std::vector<Mismatch> take();

 private:
  /// The mismatch that a new one must outrank to be kept; empty until `limit_` are held.
  std::optional<Mismatch> bar();
  void offer(Mismatch mismatch);

  std::int64_t limit_;
  std::mutex mutex_;
  std::vector<Mismatch> heap_;  ///< The least severe is on top.
};

/// The mismatch with the lowest index in one pass. Its threads share it.
class FirstMismatch {
 public:
  /// As in WorstElements.
  bool may_lie_in(const Box& box, const DiffState& state);
  void add_chunk(const Values& golden, const Values& test, const Box& box, const DiffParams& params,
                 const DiffState& state);
  [[nodiscard]] std::optional<Shape> index();

 private:
  std::mutex mutex_;
  std::optional<Shape> index_;
};

}  // namespace tensoreval
