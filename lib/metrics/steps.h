// The error of a quantised tensor, over the error that plain rounding to its format would give.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "kernels/common/run_request.h"
#include "lib/base/exact_sum.h"
#include "lib/engine/engine.h"

namespace tensoreval {

/// The expected square of an element's error is the sum of the squares of these parts.
struct StepModel {
  /// Along the last axis.
  std::int64_t block = 1;
  /// If not empty, the columns in the order that makes the blocks contiguous.
  std::vector<std::int32_t> column_order = {};
  /// Shares of the largest magnitude in GOLDEN's block, and of the element's own.
  double peak_share = 0;
  double rms_share = 0;
  double floor = 0;
  /// Another part, for each element.
  std::optional<Tensor> noise = {};
  /// Whether each element is held to its step, as no method has moved any on purpose.
  bool is_plain_rounding = false;
  /// As in Quantisation.
  bool may_sacrifice = false;
  bool may_move = false;
  /// A power of two that brings GOLDEN's values near 1.
  double unit = 1;
};

struct WorstStep {
  /// The square of the ratio, and the index of the first element.
  double square = 0;
  Shape index;

  void merge(const WorstStep& other) {
    if (other.square > square || (other.square == square && other.index < index)) *this = other;
  }

  template <class Archive>
  void fields(Archive& archive) {
    archive(square, index);
  }
};

/// The runs at one place in each row that an importance matrix may have sacrificed.
struct StrainedRuns {
  std::int64_t count = 0;
  /// Those of them whose error is about as large as their values.
  std::int64_t lost = 0;
  WorstStep worst;

  void merge(const StrainedRuns& other) {
    count += other.count;
    lost += other.lost;
    worst.merge(other.worst);
  }

  template <class Archive>
  void fields(Archive& archive) {
    archive(count, lost, worst);
    archive.require_counts(count, lost);
  }
};

struct StepTotals {
  /// The squares of the error, and those that were expected.
  ExactSum error;
  ExactSum expected;
  WorstStep row;
  /// Of the runs of up to 32 elements within a block.
  WorstStep block;
  /// By their first column. `block` counts them only as far as they could be excused.
  std::map<std::int64_t, StrainedRuns> strained;
  std::int64_t rows = 0;

  void merge(const StepTotals& other);
  /// A sacrifice shows in many rows, and spares most of them. Any other run counts in full.
  [[nodiscard]] WorstStep worst_block() const;
  /// All indices that it holds, for moving them to another frame.
  std::vector<Shape*> indices();

  template <class Archive>
  void fields(Archive& archive) {
    archive(error, expected, row, block, strained, rows);
    archive.require_counts(rows);
  }
};

/// Adds a chunk that is not empty, and whose rows start with a block. The model has no noise.
/// `compare` runs `diff` on it, passing on the request, which may be null, and returns GOLDEN and
/// TEST on the host.
void add_steps(const Box& box, const StepModel& model, StepTotals& totals,
               const std::function<std::pair<Values, Values>(RunRequest*)>& compare);

/// A pass of its own, over tensors of one shape.
StepTotals measure_steps(Engine& engine, const Tensor& golden, const Tensor& test,
                         const StepModel& model, Portion portion);

}  // namespace tensoreval
