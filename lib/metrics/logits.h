// KL divergence and top-1 agreement of two tensors of logits, by rows of the last axis.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lib/base/exact_sum.h"
#include "lib/engine/engine.h"
#include "lib/result/stored.h"
#include "tensoreval/result.h"

namespace tensoreval {

/// NaN where a softmax is undefined, but 0 for a row that both sides mask entirely.
double divergence_of(const KlState& row);

struct LogitTotals {
  std::int64_t rows = 0;
  std::int64_t agreeing_rows = 0;
  /// NaN if any row's divergence is NaN.
  ExactSum kl_sum;
  /// Holds the `tail_limit` largest divergences, in any order. The 99th percentile needs no others.
  std::vector<double> tail;
  std::int64_t tail_limit = 0;
  /// Sorted, the worst first, and at most `worst_limit` long.
  std::vector<DivergentRow> worst;
  std::int64_t worst_limit = 0;
  /// Empty in a partial of version 1.
  std::optional<ExactSum> kl_squares;
  /// The rows that were scored against a token, and each side's sum of -ln p(token).
  std::int64_t scored_rows = 0;
  ExactSum golden_loss;
  ExactSum test_loss;

  void merge(const LogitTotals& other);

  template <class Archive>
  void fields(Archive& archive) {
    archive(rows, agreeing_rows, kl_sum, tail, tail_limit, worst, worst_limit);
    if (archive.version() >= 2) archive(kl_squares, scored_rows, golden_loss, test_loss);
    archive.require_counts(rows, agreeing_rows, scored_rows);
  }
};

/// Empty totals sized for up to `whole_rows` rows, which keep the `worst` most divergent ones.
LogitTotals empty_logit_totals(std::int64_t whole_rows, std::int64_t worst);

struct LogitPass;

/// Adds the states of a box of rows.
void add_divergences(const std::vector<KlState>& states, const Box& rows, const LogitPass& pass,
                     LogitTotals& totals);

/// For a row that is not scored against a token.
inline constexpr std::int64_t kNoToken = -1;

struct LogitPass {
  std::int64_t worst = 0;
  /// Added to the indices of the worst rows.
  Shape origin = {};
  Portion portion = {};
  /// Totals of different regions of one tensor merge, if this is at least the rows of all of them.
  std::int64_t whole_rows = 0;
  bool are_probabilities = false;
  /// The token that each row should predict, in C order; or empty.
  std::vector<std::int64_t> tokens = {};
};

LogitTotals empty_logit_totals(const Shape& shape, const LogitPass& pass);

/// Adds a chunk on the host that holds whole rows of a tensor of this shape.
void add_logit_rows(Backend& backend, const Values& golden, const Values& test, const Box& box,
                    const Shape& shape, const LogitPass& pass, LogitTotals& totals);

/// The tensors have one shape, of rank 1 or more.
LogitTotals compare_logits(Engine& engine, const Tensor& golden, const Tensor& test,
                           const LogitPass& pass);

/// Sets the metrics of logits, those of tokens if any were scored, and the worst rows.
void add_logit_results(LogitTotals totals, Item& item);

}  // namespace tensoreval
