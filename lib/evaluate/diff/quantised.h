// The verdict on a quantised TEST, by its format's own step.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/inputs/pair.h"
#include "lib/metrics/diff.h"
#include "lib/metrics/scale.h"

namespace tensoreval {

/// What judging needs beside the totals.
struct StepFacts {
  double bits_per_weight = 0;
  /// Where the stored step sets the expected error, the most that this may be, as a share of
  /// GOLDEN's largest magnitude; else 0.
  double coarsest_share = 0;
  double floor = 0;
  /// Whether no value that GOLDEN's own size keeps from 0 may be rounded to it.
  bool keeps_rows = false;
  bool is_plain_rounding = false;
  bool may_move = false;
  /// False where the user has said how to judge.
  bool decides = false;

  template <class Archive>
  void fields(Archive& archive) {
    archive(bits_per_weight, coarsest_share, floor, keeps_rows, is_plain_rounding, may_move,
            decides);
  }
};

/// How the step of one pair is measured.
class StepPlan {
 public:
  /// Empty unless TEST is quantised, and in another format than GOLDEN.
  static std::optional<StepPlan> of(const OperandPair& pair, const GoldenScale& scale,
                                    const DiffPass& pass);

  [[nodiscard]] const StepFacts& facts() const { return facts_; }
  /// Lets an element match that is about a step off, so that mismatches show where a fault is.
  void widen(Engine& engine, DiffPass& pass) const;
  /// Has the pass measure the step too, if it can. Else measure() reads the pair again.
  void join(DiffPass& pass) const;
  void measure(Engine& engine, const DiffPass& pass, DiffTotals& totals) const;

 private:
  StepPlan(const OperandPair& pair, double golden_rms) : pair_(pair), golden_rms_(golden_rms) {}
  void find_blocks(const Quantisation& quantisation);

  const OperandPair& pair_;
  double golden_rms_;
  StepModel model_;
  StepFacts facts_;
  /// The order of the axes, and then the shape, in which blocks lie along the last axis. Empty if
  /// the tensors serve as they are.
  Shape axes_;
  Shape matrix_;
};

constexpr bool is_step_metric(Metric metric) {
  return metric >= Metric::step_ratio && metric <= Metric::bits_per_weight;
}

void set_step_metrics(const StepFacts& facts, const DiffTotals& totals, Metrics& metrics);

/// The first is the one that a pass shows.
std::vector<Gate> step_limits(const StepFacts& facts, const DiffTotals& totals,
                              const Metrics& metrics);

/// Says where the worst row or block is, if only that has failed.
std::optional<std::string> step_note(const StepTotals& totals, const std::vector<Check>& checks);

}  // namespace tensoreval
