// What a comparison does with each of its chunks.
#pragma once

#include <atomic>

#include "lib/engine/plan.h"
#include "lib/metrics/diff.h"
#include "lib/metrics/row_layout.h"
#include "lib/metrics/worst_elements.h"

namespace tensoreval {

/// Serves one pass, whose threads share it.
class ChunkComparer {
 public:
  ChunkComparer(Engine& engine, const Tensor& golden, const Tensor& test, const DiffPass& pass);

  [[nodiscard]] const ChunkPlan& plan() const { return plan_; }
  /// These take the engine's slots 0 and 1.
  [[nodiscard]] Values stage_golden(const Box& box) const { return engine_.stage(0, golden_, box); }
  [[nodiscard]] Values stage_test(const Box& box) const { return engine_.stage(1, test_, box); }

  void add_chunk(const Values& golden, const Values& test, const Box& box, DiffTotals& totals);
  /// Call it once, with the totals of all chunks.
  void finish(DiffTotals& totals);

 private:
  DiffState measure(const Values& golden, const Values& test, const Box& box, DiffTotals& totals,
                    RunRequest* runs);
  void look_in_pieces(const Values& golden, const Values& test, const Box& box,
                      const DiffState& state, DiffTotals& totals);
  [[nodiscard]] bool counts_whole_numbers(const DiffState& state, const DiffTotals& totals) const;
  bool needs_look(const Values& golden, const Values& test, const Box& box, const DiffState& state,
                  const DiffTotals& totals);
  void look(const Values& golden, const Values& test, const Box& box, const DiffState& state,
            DiffTotals& totals);

  Engine& engine_;
  TensorReader golden_;
  TensorReader test_;
  const DiffPass& pass_;
  RowLayout layout_;
  ChunkPlan plan_;
  WorstElements worst_;
  FirstMismatch first_;
  /// Maxima that some chunk has reached. Which one does not matter, so threads may overwrite them.
  std::atomic<double> known_rel_ = 0;
  std::atomic<double> known_ulp_ = 0;
  std::atomic<double> known_atol_needed_ = 0;
};

}  // namespace tensoreval
