#include "lib/metrics/accuracy_pass.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "lib/base/fail.h"

namespace tensoreval {
namespace {

/// One entry for each row of a chunk.
struct RowStates {
  std::vector<RankState> ranks;
  std::vector<RankQuery> queries;
  /// Empty unless asked for.
  std::vector<SoftmaxState> softmax;
  /// The first segment of the rows.
  Values values;
};

struct Chunk {
  Box rows;
  std::vector<std::int64_t> labels;
};

/// Calls use(row) for each row that is not masked out or ignored.
template <class Use>
void for_each_row(const Chunk& chunk, const Use& use) {
  for (std::int64_t row = 0; row < std::ssize(chunk.labels); ++row) {
    if (chunk.labels[row] != kLeftOut) use(row);
  }
}

/// Plans from an operand that has a class axis, if there is one.
RowPlan plan_rows(const ScoredRows& input, std::int64_t chunk_bytes) {
  const Tensor& scores = input.scores.values.tensor;
  const bool ranks_baseline = input.baseline && !input.baseline->is_predicted;
  const Tensor& baseline = ranks_baseline ? input.baseline->values.tensor : scores;
  if (!input.scores.is_predicted) return {{&scores, &baseline}, chunk_bytes};
  if (ranks_baseline) return {{&baseline}, chunk_bytes};
  if (input.labels.is_one_hot) return {{&input.labels.values.tensor}, chunk_bytes};
  Shape shape = scores.shape;
  shape.push_back(1);
  const Tensor column = reshaped(scores, shape);
  return {{&column}, chunk_bytes};
}

/// Turns one operand's rows into states.
class ScoreReader {
 public:
  /// If `inverse_temperature` is set, softmax states are computed too; 0 computes only min and max.
  ScoreReader(Engine& engine, const RowPlan& plan, const Scores& scores, std::int64_t classes,
              std::optional<double> inverse_temperature)
      : engine_(engine),
        plan_(plan),
        scores_(scores),
        reader_(scores.values.tensor),
        classes_(classes),
        inverse_temperature_(inverse_temperature) {}

  [[nodiscard]] RowStates states(const Chunk& chunk) const {
    if (scores_.is_predicted) return predicted_states(chunk);
    // When rows are split into segments, every segment needs the label's score, so read it first.
    const std::vector<RankQuery> fetched =
        plan_.segment_count() > 1 ? fetch_queries(chunk) : std::vector<RankQuery>();
    RowStates whole = plan_.join_segments(
        engine_, chunk.rows,
        [&](const Box& box, RowBlock block) { return segment_states(chunk, fetched, box, block); },
        [&](RowStates& states, const RowStates& later, std::int64_t column) {
          append(states, later, column);
        });
    for (std::size_t row = 0; row < whole.ranks.size(); ++row) {
      mark_if_unscored(whole.ranks[row], whole.queries[row].score, classes_);
    }
    return whole;
  }

  /// Throws Error for a row that adds up to more than 1, whose loss would be too low.
  void require_distributions(const Chunk& chunk) const {
    constexpr double kHighest = 1.05;
    std::vector<double> sums(chunk.labels.size());
    for_each_segment(chunk,
                     [&](std::int64_t row, const Box& /*segment*/, std::span<const double> scores) {
                       sums[row] = std::accumulate(scores.begin(), scores.end(), sums[row]);
                     });
    for_each_row(chunk, [&](std::int64_t row) {
      if (!(sums[row] > kHighest)) return;
      fail("{}: {} adds up to {:g}, but probabilities add up to 1; drop --probabilities for logits",
           scores_.values.name, row_text(chunk.rows, row), sums[row]);
    });
  }

  /// It needs each whole row's softmax, so rows of several segments are read again. Others must
  /// still lie in the engine's buffer.
  [[nodiscard]] double binary_loss(const Chunk& chunk, const RowStates& states) const {
    std::vector<BinaryQuery> queries(chunk.labels.size());
    std::vector<double> losses(queries.size());
    double sum = 0;
    for (std::int64_t index = 0; index < plan_.segment_count(); ++index) {
      const Box box = plan_.segment(chunk.rows, index);
      for_each_row(chunk, [&](std::int64_t row) {
        const SoftmaxState& whole = states.softmax[row];
        queries[row] = {chunk.labels[row] - box.origin.back(), whole.max, whole.sum_exp};
      });
      const Values values =
          plan_.segment_count() > 1 ? engine_.stage(0, reader_, box) : states.values;
      engine_.backend().binary_losses(values, {chunk.rows.count(), box.extent.back()},
                                      queries.data(), *inverse_temperature_, losses.data());
      for_each_row(chunk, [&](std::int64_t row) {
        sum += has_softmax(states.softmax[row]) ? losses[row] : NAN;
      });
    }
    return sum;
  }

 private:
  /// Calls use(row, segment, its scores) for each segment of each row that counts.
  template <class Use>
  void for_each_segment(const Chunk& chunk, const Use& use) const {
    for (std::int64_t index = 0; index < plan_.segment_count(); ++index) {
      const Box box = plan_.segment(chunk.rows, index);
      const std::vector<double> scores = load_reals(engine_, reader_, box);
      const std::int64_t width = box.extent.back();
      for_each_row(chunk, [&](std::int64_t row) {
        use(row, box, std::span(scores).subspan(row * width, width));
      });
    }
  }

  [[nodiscard]] std::vector<RankQuery> fetch_queries(const Chunk& chunk) const {
    std::vector<RankQuery> queries(chunk.labels.size());
    for_each_row(chunk, [&](std::int64_t row) {
      Shape index = chunk.rows.index_of(row);
      index.push_back(chunk.labels[row]);
      const Number score = reader_.at(index);
      queries[row] = {chunk.labels[row], score.real(), score.is_integer() ? score.integer() : 0};
    });
    return queries;
  }

  [[nodiscard]] std::vector<RankQuery> whole_row_queries(const Chunk& chunk, Values values,
                                                         const Box& box) const {
    const std::int64_t rows = std::ssize(chunk.labels);
    const auto column_of = [&](std::int64_t row) {
      return std::max<std::int64_t>(chunk.labels[row], 0);
    };
    const auto index_of = [&](std::int64_t row) {
      return row * box.extent.back() + column_of(row);
    };
    const bool is_fetched = values.is_on_gpu;
    if (is_fetched) {
      std::vector<std::int64_t> indices(rows);
      for (std::int64_t row = 0; row < rows; ++row) indices[row] = index_of(row);
      values = engine_.fetch_runs(cropped(reader_.tensor(), box), indices, 1);
    }
    const bool is_wide = is_long_integer(values);
    std::vector<RankQuery> queries(rows);
    for (std::int64_t row = 0; row < rows; ++row) {
      const std::int64_t index = is_fetched ? row : index_of(row);
      queries[row] = {column_of(row), value_at(values, index),
                      is_wide ? stored_integer(values, index) : 0};
    }
    return queries;
  }

  [[nodiscard]] RowStates segment_states(const Chunk& chunk, const std::vector<RankQuery>& fetched,
                                         const Box& box, RowBlock block) const {
    const Values values = engine_.stage(0, reader_, box);
    RowStates states = {std::vector<RankState>(block.rows), fetched};
    states.values = values;
    for (RankQuery& query : states.queries) query.column -= box.origin.back();
    if (fetched.empty()) states.queries = whole_row_queries(chunk, values, box);
    engine_.backend().rank_rows(values, block, states.queries.data(), states.ranks.data());
    if (inverse_temperature_) {
      states.softmax.resize(block.rows);
      engine_.backend().softmax_rows(values, block, *inverse_temperature_, states.softmax.data());
    }
    return states;
  }

  void append(RowStates& states, const RowStates& later, std::int64_t column) const {
    for (std::size_t row = 0; row < states.ranks.size(); ++row) {
      merge(states.ranks[row], later.ranks[row]);
      if (!inverse_temperature_) continue;
      append_softmax(states.softmax[row], later.softmax[row], column, *inverse_temperature_);
    }
  }

  /// Builds states from predicted classes, as if the predicted class had the single highest score.
  [[nodiscard]] RowStates predicted_states(const Chunk& chunk) const {
    const std::vector<double> values = load_reals(engine_, reader_, chunk.rows);
    RowStates states = {std::vector<RankState>(values.size())};
    if (inverse_temperature_) states.softmax.resize(values.size());
    for (std::int64_t row = 0; row < std::ssize(values); ++row) {
      states.ranks[row].has_nan = std::isnan(values[row]);
      if (chunk.labels[row] == kLeftOut || states.ranks[row].has_nan) continue;
      const std::optional<std::int64_t> predicted = class_of(values[row], classes_);
      if (!predicted) refuse_prediction(values[row], row_text(chunk.rows, row));
      states.ranks[row].greater = *predicted == chunk.labels[row] ? 0 : 1;
      if (!inverse_temperature_) continue;
      states.softmax[row].first_max = states.softmax[row].last_max = *predicted;
    }
    return states;
  }

  [[noreturn]] void refuse_prediction(double value, const std::string& row) const {
    const std::string& name = scores_.values.name;
    if (value != std::floor(value)) {
      fail(
          "{}: one value a row means predicted classes, but {} holds {}; give a score for every "
          "class, and --classes if the file is flat",
          name, row, value);
    }
    fail(
        "{}: {} predicts class {}, which is out of range; check --classes, or leave the row out "
        "with --mask",
        name, row, value);
  }

  Engine& engine_;
  const RowPlan& plan_;
  const Scores& scores_;
  TensorReader reader_;
  std::int64_t classes_;
  std::optional<double> inverse_temperature_;
};

std::optional<double> softmax_needed(const AccuracyParams& params) {
  if (params.softmax.is_applied) return 0;
  if (params.loss || params.binary_loss) return params.softmax.inverse_temperature;
  return params.per_class ? std::optional(0.0) : std::nullopt;
}

void require_probabilities(const Chunk& chunk, const RowStates& states, const std::string& name) {
  // Rounded or dequantised probabilities may slightly exceed 1.
  constexpr double kHighest = 1.01;
  for_each_row(chunk, [&](std::int64_t row) {
    const SoftmaxState& state = states.softmax[row];
    if (state.has_nan || (state.min >= 0 && state.max <= kHighest)) return;
    const bool is_negative = state.min < 0;
    fail("{}: {} holds {:g}, but a probability cannot be {}; drop --probabilities for logits{}",
         name, row_text(chunk.rows, row), is_negative ? state.min : state.max,
         is_negative ? "negative" : "above 1", is_negative ? "" : ", or give --scale");
  });
}

void add_ranks(const Chunk& chunk, const RowStates& states, RankParams params,
               AccuracyTotals& totals) {
  RankCounts counts;
  std::int64_t lowest = kUnknownClasses;
  std::int64_t highest = 0;
  for_each_row(chunk, [&](std::int64_t row) {
    counts.add(states.ranks[row], params);
    lowest = std::min(lowest, chunk.labels[row]);
    highest = std::max(highest, chunk.labels[row]);
  });
  totals.counts.merge(counts);
  totals.labels.merge({static_cast<double>(lowest), static_cast<double>(highest)});
}

std::vector<std::int64_t> best_classes(const RowStates& states, const RankParams& params) {
  std::vector<std::int64_t> best(states.ranks.size(), kNoClass);
  for (std::size_t row = 0; row < best.size(); ++row) {
    if (states.ranks[row].has_nan) continue;
    best[row] = params.ties_last ? states.softmax[row].last_max : states.softmax[row].first_max;
  }
  return best;
}

LossSums loss_sums(const Chunk& chunk, const RowStates& states, const AccuracyParams& params) {
  LossSums sums;
  for_each_row(chunk, [&](std::int64_t row) {
    sums.add_row(states.softmax[row], states.queries[row].score,
                 params.rank.is_within(states.ranks[row], 1), params.softmax);
  });
  return sums;
}

void add_flips(const Chunk& chunk, const RowStates& now, const RowStates& before,
               const RankParams& params, const Shape& all_rows, AccuracyTotals& totals) {
  Flips fixed;
  Flips broken;
  for_each_row(chunk, [&](std::int64_t row) {
    const bool is_right = params.is_right(now.ranks[row]);
    if (is_right == params.is_right(before.ranks[row])) return;
    Flips& flips = is_right ? fixed : broken;
    ++flips.count;
    if (flips.first.size() == Flips::kKept) return;
    flips.keep_if_early(ravel(chunk.rows.index_of(row), all_rows), chunk.labels[row]);
  });
  totals.fixed.merge(fixed);
  totals.broken.merge(broken);
}

class Pass {
 public:
  Pass(Engine& engine, const ScoredRows& input, const AccuracyParams& params)
      : input_(input),
        params_(params),
        plan_(plan_rows(input, engine.chunk_bytes())),
        labels_(engine, input.labels, plan_),
        scores_(engine, plan_, input.scores, input.labels.classes, softmax_needed(params)) {
    if (!input.baseline) return;
    baseline_.emplace(engine, plan_, *input.baseline, input.labels.classes, std::nullopt);
  }

  [[nodiscard]] std::int64_t chunk_count() const { return plan_.count(); }
  [[nodiscard]] const LabelReader& labels() const { return labels_; }

  void add_chunk(std::int64_t index, AccuracyTotals& totals) const {
    Chunk chunk = {plan_.rows(index)};
    chunk.labels = labels_.read(chunk.rows);
    const RowStates states = scores_.states(chunk);
    if (params_.softmax.is_applied) require_probabilities(chunk, states, input_.scores.values.name);
    if (params_.binary_loss) totals.binary_loss.add(scores_.binary_loss(chunk, states));
    if (params_.softmax.is_applied && params_.loss) scores_.require_distributions(chunk);
    add_ranks(chunk, states, params_.rank, totals);
    if (params_.per_class) totals.confusions.add(chunk.labels, best_classes(states, params_.rank));
    if (params_.loss) totals.loss.add(loss_sums(chunk, states, params_));
    if (baseline_) {
      add_flips(chunk, states, baseline_->states(chunk), params_.rank, input_.scores.rows(),
                totals);
    }
  }

 private:
  const ScoredRows& input_;
  const AccuracyParams& params_;
  RowPlan plan_;
  LabelReader labels_;
  ScoreReader scores_;
  std::optional<ScoreReader> baseline_;
};

}  // namespace

std::int64_t ScoredRows::byte_count() const {
  return scores.values.tensor.byte_count() + labels.values.tensor.byte_count() +
         (baseline ? baseline->values.tensor.byte_count() : 0) +
         (labels.mask ? labels.mask->tensor.byte_count() : 0);
}

AccuracyTotals measure_accuracy(Engine& engine, const ScoredRows& input,
                                const AccuracyParams& params, Portion portion) {
  const Pass pass(engine, input, params);
  try {
    return engine.reduce(
        portion.of(pass.chunk_count()), AccuracyTotals(),
        [&](std::int64_t chunk, AccuracyTotals& totals) { pass.add_chunk(chunk, totals); });
  } catch (const LabelOutOfRange& error) {
    fail("{}; {}", error.what(), pass.labels().remedy(error));
  }
}

}  // namespace tensoreval
