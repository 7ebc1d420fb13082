// `accuracy` and `top5`: scores against labels.
#include <algorithm>
#include <array>

#include "lib/base/fail.h"
#include "lib/diagnose/label_offset.h"
#include "lib/diagnose/label_shift.h"
#include "lib/evaluate/accuracy/operands.h"
#include "lib/evaluate/driver.h"
#include "lib/io/text/class_names.h"

namespace tensoreval {
namespace {

using NamesOfClasses = std::map<std::int64_t, std::string>;

struct AccuracyMeasure {
  AccuracyFacts facts;
  /// Only in the first portion.
  NamesOfClasses names;
  AccuracyTotals totals;

  void merge(const AccuracyMeasure& other) { totals.merge(other.totals); }

  template <class Archive>
  void fields(Archive& archive) {
    archive(facts, names, totals);
  }
};

void require_measurable(const AccuracyOptions& options, const AccuracyFacts& facts,
                        const std::vector<Gate>& gates) {
  const AccuracyParams& params = options.params;
  if (params.softmax.is_applied && params.softmax.inverse_temperature != 1) {
    fail("--temperature applies to logits; it cannot go with --probabilities");
  }
  Result empty;
  add_accuracy_results({}, params, facts, empty);
  std::vector<Metric> computed;
  for (const Metrics::Entry& entry : empty.metrics) computed.push_back(entry.metric);
  require_computed(
      gates, computed,
      {{"--per-class", {Metric::macro_accuracy, Metric::macro_f1}},
       {"--loss",
        {Metric::cross_entropy, Metric::cross_entropy_sum, Metric::perplexity, Metric::ece}},
       {"--binary-loss", {Metric::binary_cross_entropy}},
       {"--baseline SCORES",
        {Metric::baseline_accuracy, Metric::accuracy_drop, Metric::fixed, Metric::broken,
         Metric::mcnemar_p}}});
}

void name_classes(const NamesOfClasses& names, Result& result) {
  const auto name = [&](std::int64_t index) {
    const auto found = names.find(index);
    return found == names.end() ? std::string() : found->second;
  };
  for (ClassResult& entry : result.classes) entry.name = name(entry.index);
  for (Confusion& confusion : result.confusions) {
    confusion.label_name = name(confusion.label);
    confusion.predicted_name = name(confusion.predicted);
  }
}

/// Most libraries give accuracy from 0 to 1, and nearly any model passes such a bound.
void note_fractional_bounds(const std::vector<Gate>& gates, std::vector<std::string>& assumed) {
  constexpr std::array kShares = {Metric::accuracy, Metric::top1,           Metric::top5,
                                  Metric::ci95_low, Metric::macro_accuracy, Metric::macro_f1};
  for (const Gate& gate : gates) {
    const double bound = gate.bound.real();
    const bool is_share = std::count(kShares.begin(), kShares.end(), gate.metric) > 0;
    if (!is_share || !gate.is_minimum || bound <= 0 || bound > 1) continue;
    assumed.push_back(fmt::format("--min {0}={1:g} means {1:g}%; for {2:g}%, write {0}={2:g}",
                                  name_of(gate.metric), bound, 100 * bound));
  }
}

/// The whole run is one task.
class Accuracy final : public Driver<AccuracyMeasure> {
 public:
  Accuracy(std::string command, std::int64_t k) : Driver(std::move(command), ItemKind::none) {
    options_.params.rank.k = k;
  }

  void declare(OptionTable& table) override {
    declare_input(table, "scores", "Scores [rows, classes], or a vector of predicted classes");
    declare_input(table, "labels",
                  "A class for each row: integers, one-hot, or lines that end in it");
    declare_accuracy_measures(table, options_);
    declare_optional_input(table, "baseline", "SCORES",
                           "Another model's scores: which rows did it get right instead?");
    declare_accuracy_rows(table, options_);
    declare_optional_input(table, "mask", "FILE", "A 0 or 1 for each row; leave out those with 0");
    declare_reading_options(table, options_.readings, {"scores", "labels", "baseline", "mask"});
  }

 private:
  [[nodiscard]] AccuracyInputs inputs() const {
    return {*input("scores"), *input("labels"), input("baseline"), input("mask")};
  }

  Outline open(const Run& run) override {
    AccuracyOperands operands = open_accuracy_operands(run.files, inputs(), options_);
    rows_ = std::move(operands.rows);
    require_measurable(options_, facts(), gates());
    if (options_.names) {
      const std::int64_t classes = rows_.labels.classes;
      ClassNames names =
          read_class_names(run.files, *options_.names,
                           classes == kUnknownClasses ? std::nullopt : std::optional(classes));
      names_ = std::move(names.by_index);
      operands.assumed.insert(operands.assumed.end(), names.assumed.begin(), names.assumed.end());
    }
    return {.tasks = 1, .assumed = operands.assumed, .skipped = operands.skipped};
  }

  [[nodiscard]] AccuracyFacts facts() const {
    return {rows_.labels.classes, rows_.scores.is_predicted, rows_.baseline.has_value()};
  }

  [[nodiscard]] std::vector<const Tensor*> tensors_of(std::int64_t /*task*/) const override {
    return {&rows_.scores.values.tensor, &rows_.labels.values.tensor};
  }

  [[nodiscard]] std::int64_t bytes_of(std::int64_t /*task*/) const override {
    return rows_.byte_count();
  }

  [[nodiscard]] AccuracyMeasure measure(const Run& run, std::int64_t /*task*/,
                                        Portion portion) const override {
    return {facts(), portion.is_first() ? names_ : NamesOfClasses(),
            measure_accuracy(run.engine, rows_, options_.params, portion)};
  }

  void prepare(std::int64_t /*tasks*/, Result& /*result*/) override {}

  SecondLook judge(const Run& run, std::int64_t /*task*/, AccuracyMeasure measure,
                   Result& result) override {
    require_measurable(options_, measure.facts, gates());
    if (measure.totals.counts.rows <= 0) {
      fail("{}: no rows are left to evaluate; check --mask and --ignore-label",
           input("labels")->label);
    }
    add_accuracy_results(measure.totals, options_.params, measure.facts, result);
    name_classes(measure.names, result);
    // Both findings need top-1 accuracy to rise fourfold.
    const RankCounts& counts = measure.totals.counts;
    if (options_.no_explain || 4 * counts.top1 > counts.rows) return nullptr;
    return [this, &run, totals = std::move(measure.totals), &result] {
      const RankParams& params = options_.params.rank;
      std::optional<Finding> finding = find_label_offset(run.engine, rows_, params, totals);
      if (!finding) {
        finding = find_label_shift(run.engine, rows_, params, totals,
                                   [&](const auto& roles) { return rows_with(run, roles); });
      }
      if (finding) result.findings.push_back(std::move(*finding));
    };
  }

  [[nodiscard]] std::optional<ScoredRows> rows_with(
      const Run& run, const std::map<std::string, ReadingOptions>& roles) const {
    AccuracyOptions options = options_;
    for (const auto& [role, more] : roles) {
      options.readings.by_role[role] = overlaid(options_.readings.own(role), more);
    }
    try {
      return open_accuracy_operands(run.files, inputs(), options).rows;
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  std::vector<SecondLook> conclude(const Run& /*run*/, Result& result) override {
    note_fractional_bounds(gates(), result.assumed);
    result.checks = check_gates(gates(), result.metrics);
    result.is_checked = !result.checks.empty();
    result.pass = result.is_checked && all_held(result.checks);
    return {};
  }

  AccuracyOptions options_;
  ScoredRows rows_;
  NamesOfClasses names_;
};

}  // namespace

std::unique_ptr<Evaluation> make_accuracy() {
  return std::make_unique<Accuracy>("accuracy", 1);
}

std::unique_ptr<Evaluation> make_top5() {
  return std::make_unique<Accuracy>("top5", 5);
}

}  // namespace tensoreval
