#include "lib/metrics/logits.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "kernels/cpu/decode.h"
#include "lib/base/fail.h"
#include "lib/metrics/proportion.h"
#include "lib/metrics/rows.h"

namespace tensoreval {
namespace {

bool diverges_more(double left, double right) {
  return std::isnan(left) ? !std::isnan(right) : left > right;
}

void keep_if_worst(const DivergentRow& row, LogitTotals& totals) {
  const auto is_worse = [](const DivergentRow& left, const DivergentRow& right) {
    if (diverges_more(left.kl, right.kl)) return true;
    return !diverges_more(right.kl, left.kl) && left.index < right.index;
  };
  std::vector<DivergentRow>& worst = totals.worst;
  worst.insert(std::upper_bound(worst.begin(), worst.end(), row, is_worse), row);
  if (std::ssize(worst) > totals.worst_limit) worst.pop_back();
}

bool may_be_worst(double kl, const LogitTotals& totals) {
  if (kl == 0 || totals.worst_limit == 0) return false;
  return std::ssize(totals.worst) < totals.worst_limit ||
         !diverges_more(totals.worst.back().kl, kl);
}

void append_kl_rows(std::vector<KlState>& rows, const std::vector<KlState>& later,
                    std::int64_t column) {
  for (std::size_t row = 0; row < rows.size(); ++row) append_kl(rows[row], later[row], column);
}

/// Interpolates between two rows, as numpy.percentile does. `tail` is sorted, the largest first.
double percentile_99(const std::vector<double>& tail, std::int64_t rows) {
  const std::int64_t above = (rows - 1) / 100;
  const double fraction = static_cast<double>((rows - 1) % 100) / 100;
  if (above + (fraction > 0 ? 1 : 0) >= std::ssize(tail)) fail("too few divergences were kept");
  const double upper = tail[above];
  if (fraction == 0 || std::isinf(upper)) return upper;
  return upper - fraction * (upper - tail[above + 1]);
}

double standard_error(const LogitTotals& totals) {
  if (totals.rows < 2) return 0;
  const long double sum = totals.kl_sum.value();
  const long double spread = totals.kl_squares->value() - sum * sum / totals.rows;
  return spread < 0 ? 0 : static_cast<double>(std::sqrt(spread / totals.rows / (totals.rows - 1)));
}

/// Probabilities as logits.
Values logarithms(const Values& values, std::int64_t count, std::vector<double>& logs) {
  logs.resize(count);
  const double* const decoded = cpu::as_doubles(values, count, logs.data());
  std::transform(decoded, decoded + count, logs.begin(), [](double p) { return std::log(p); });
  return {reinterpret_cast<const std::byte*>(logs.data()), DType::f64, {}};
}

double log_sum_exp(const SoftmaxState& row) {
  return row.has_nan ? NAN : row.max + std::log(row.sum_exp);
}

/// The sum of p ln(p / q) - p + q. That is the KL divergence where both sides add up to 1, and it
/// also grows where TEST does not.
double divergence_as_given(const KlState& row) {
  const double kl = divergence_of(row);
  if (!std::isfinite(kl) || row.golden.max == -HUGE_VAL) return kl;
  const double log_ratio = log_sum_exp(row.test) - log_sum_exp(row.golden);
  return std::exp(log_sum_exp(row.golden)) * (kl + (std::expm1(log_ratio) - log_ratio));
}

/// A row's token, and each side's logit for it.
struct TokenScores {
  std::int64_t token = kNoToken;
  double golden = 0;
  double test = 0;
};

/// Takes those that lie in this segment of the rows.
void pick_token_scores(const Values& golden, const Values& test, const Box& segment,
                       std::vector<TokenScores>& scores) {
  const std::int64_t width = segment.extent.back();
  for (std::int64_t row = 0; row < std::ssize(scores); ++row) {
    const std::int64_t column = scores[row].token - segment.origin.back();
    if (column < 0 || column >= width) continue;
    scores[row].golden = value_at(golden, row * width + column);
    scores[row].test = value_at(test, row * width + column);
  }
}

void add_token_losses(const std::vector<KlState>& states, const std::vector<TokenScores>& scores,
                      bool are_probabilities, LogitTotals& totals) {
  // Probabilities that add up to less than 1 are taken as they are.
  const auto loss = [&](const SoftmaxState& row, double score) {
    return (are_probabilities ? std::max(log_sum_exp(row), 0.0) : log_sum_exp(row)) - score;
  };
  for (std::size_t row = 0; row < scores.size(); ++row) {
    if (scores[row].token == kNoToken) continue;
    ++totals.scored_rows;
    totals.golden_loss.add(loss(states[row].golden, scores[row].golden));
    totals.test_loss.add(loss(states[row].test, scores[row].test));
  }
}

/// A box of rows, which may be measured in several segments.
class RowsOfLogits {
 public:
  RowsOfLogits(Box rows, const Shape& shape, const LogitPass& pass)
      : rows_(std::move(rows)), pass_(pass), scores_(pass.tokens.empty() ? 0 : rows_.count()) {
    const Shape all_rows = rows_shape(shape);
    for (std::int64_t row = 0; row < std::ssize(scores_); ++row) {
      scores_[row].token = pass.tokens[ravel(rows_.index_of(row), all_rows)];
    }
  }

  [[nodiscard]] const Box& box() const { return rows_; }

  std::vector<KlState> measure(Backend& backend, Values golden, Values test, const Box& segment) {
    std::array<std::vector<double>, 2> logs;
    if (pass_.are_probabilities) {
      golden = logarithms(golden, segment.count(), logs[0]);
      test = logarithms(test, segment.count(), logs[1]);
    }
    std::vector<KlState> states(rows_.count());
    backend.kl_rows(golden, test, {rows_.count(), segment.extent.back()}, states.data());
    pick_token_scores(golden, test, segment, scores_);
    return states;
  }

  /// Takes the states of the whole rows.
  void add(const std::vector<KlState>& states, LogitTotals& totals) const {
    add_divergences(states, rows_, pass_, totals);
    add_token_losses(states, scores_, pass_.are_probabilities, totals);
  }

 private:
  Box rows_;
  const LogitPass& pass_;
  std::vector<TokenScores> scores_;
};

}  // namespace

double divergence_of(const KlState& row) {
  if (row.golden.has_nan || row.test.has_nan) return NAN;
  if (row.golden.max == -HUGE_VAL && row.test.max == -HUGE_VAL) return 0;
  if (!std::isfinite(row.golden.max) || !std::isfinite(row.test.max)) return NAN;
  if (row.lost_support) return HUGE_VAL;
  const double kl =
      row.weighted_gap / row.golden.sum_exp + std::log(row.test.sum_exp / row.golden.sum_exp);
  return kl < 0 ? 0 : kl;
}

void LogitTotals::merge(const LogitTotals& other) {
  rows += other.rows;
  agreeing_rows += other.agreeing_rows;
  kl_sum.merge(other.kl_sum);
  if (other.kl_squares) (kl_squares ? *kl_squares : kl_squares.emplace()).merge(*other.kl_squares);
  scored_rows += other.scored_rows;
  golden_loss.merge(other.golden_loss);
  test_loss.merge(other.test_loss);
  worst_limit = std::max(worst_limit, other.worst_limit);
  for (const DivergentRow& row : other.worst) keep_if_worst(row, *this);
  tail_limit = std::max(tail_limit, other.tail_limit);
  tail.insert(tail.end(), other.tail.begin(), other.tail.end());
  if (std::ssize(tail) / 2 > tail_limit) {
    std::nth_element(tail.begin(), tail.begin() + tail_limit, tail.end(), std::greater());
    tail.resize(tail_limit);
  }
}

LogitTotals empty_logit_totals(std::int64_t whole_rows, std::int64_t worst) {
  return {.tail_limit = whole_rows / 100 + 2, .worst_limit = worst, .kl_squares = ExactSum()};
}

void add_divergences(const std::vector<KlState>& states, const Box& rows, const LogitPass& pass,
                     LogitTotals& totals) {
  const Shape& origin = pass.origin;
  const std::int64_t first_column = origin.empty() ? 0 : origin.back();
  long double sum = 0;
  long double squares = 0;
  for (std::int64_t local = 0; local < std::ssize(states); ++local) {
    const KlState& row = states[local];
    const double kl = pass.are_probabilities ? divergence_as_given(row) : divergence_of(row);
    sum += kl;
    squares += static_cast<long double>(kl) * kl;
    if (!std::isnan(kl)) {
      totals.tail.push_back(kl);
      totals.agreeing_rows += row.golden.first_max == row.test.first_max ? 1 : 0;
    }
    if (!may_be_worst(kl, totals)) continue;
    Shape index = rows.index_of(local);
    for (std::size_t axis = 0; axis + 1 < origin.size(); ++axis) index[axis] += origin[axis];
    keep_if_worst(
        {index, kl, first_column + row.golden.first_max, first_column + row.test.first_max},
        totals);
  }
  totals.rows += std::ssize(states);
  add_row_sum(totals.kl_sum, sum);
  add_row_sum(*totals.kl_squares, squares);
}

LogitTotals empty_logit_totals(const Shape& shape, const LogitPass& pass) {
  return empty_logit_totals(std::max(pass.whole_rows, element_count(rows_shape(shape))),
                            pass.worst);
}

void add_logit_rows(Backend& backend, const Values& golden, const Values& test, const Box& box,
                    const Shape& shape, const LogitPass& pass, LogitTotals& totals) {
  RowsOfLogits rows({rows_shape(box.origin), rows_shape(box.extent)}, shape, pass);
  rows.add(rows.measure(backend, golden, test, box), totals);
}

LogitTotals compare_logits(Engine& engine, const Tensor& golden, const Tensor& test,
                           const LogitPass& pass) {
  if (golden.count() == 0) return {};
  const bool host_reads = pass.are_probabilities || !pass.tokens.empty();
  const RowPlan plan({&golden, &test},
                     host_reads ? engine.chunk_bytes() : engine.chunk_bytes_of({&golden, &test}));
  const auto load = host_reads ? &Engine::load : &Engine::stage;
  const TensorReader golden_reader(golden);
  const TensorReader test_reader(test);
  const auto add_chunk = [&](std::int64_t chunk, LogitTotals& totals) {
    RowsOfLogits rows(plan.rows(chunk), golden.shape, pass);
    const auto kernel = [&](const Box& box, RowBlock /*block*/) {
      const Values g = (engine.*load)(0, golden_reader, box);
      return rows.measure(engine.backend(), g, (engine.*load)(1, test_reader, box), box);
    };
    rows.add(plan.join_segments(engine, rows.box(), kernel, append_kl_rows), totals);
  };
  return engine.reduce(pass.portion.of(plan.count()), empty_logit_totals(golden.shape, pass),
                       add_chunk);
}

void add_logit_results(LogitTotals totals, Item& item) {
  double mean = 0;
  double p99 = 0;
  double max = 0;
  double agreement = 100;
  if (totals.rows > 0) {
    mean = static_cast<double>(totals.kl_sum.value() / totals.rows);
    std::sort(totals.tail.begin(), totals.tail.end(), std::greater());
    p99 = std::isnan(mean) ? mean : percentile_99(totals.tail, totals.rows);
    max = std::isnan(mean) ? mean : totals.tail.front();
    agreement = percent_of(totals.agreeing_rows, totals.rows);
  }
  item.metrics.set(Metric::kl_mean, mean);
  item.metrics.set(Metric::kl_p99, p99);
  item.metrics.set(Metric::kl_max, max);
  item.metrics.set(Metric::top1_agreement, agreement);
  if (totals.kl_squares) item.metrics.set(Metric::kl_stderr, standard_error(totals));
  if (totals.scored_rows > 0) {
    const long double golden = totals.golden_loss.value() / totals.scored_rows;
    const long double test = totals.test_loss.value() / totals.scored_rows;
    item.metrics.set(Metric::golden_perplexity, static_cast<double>(std::exp(golden)));
    item.metrics.set(Metric::test_perplexity, static_cast<double>(std::exp(test)));
    item.metrics.set(Metric::perplexity_ratio, static_cast<double>(std::exp(test - golden)));
  }
  item.worst_rows = std::move(totals.worst);
}

}  // namespace tensoreval
