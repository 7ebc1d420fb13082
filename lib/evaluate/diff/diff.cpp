// `diff`: are these tensors the same, how far apart are they, and why?
#include <map>
#include <mutex>
#include <set>

#include "lib/base/fail.h"
#include "lib/diagnose/common_causes.h"
#include "lib/evaluate/diff/divergence.h"
#include "lib/evaluate/diff/groups.h"
#include "lib/evaluate/diff/misread.h"
#include "lib/evaluate/diff/second_look.h"
#include "lib/evaluate/diff/verdict.h"
#include "lib/evaluate/pair_driver.h"
#include "lib/inputs/positions.h"

namespace tensoreval {
namespace {

class Diff final : public PairDriver<DiffMeasure, DiffSettings> {
 public:
  Diff() : PairDriver("diff", ItemKind::difference) {}

  void declare(OptionTable& table) override {
    declare_input(table, "golden", "The reference: a file, FILE:NAME, a directory, or -");
    declare_input(table, "test", "What to check against it");
    table.group("Judges for error that has accumulated");
    declare_optional_input(table, "baseline", "FILE",
                           "Pass what is no worse than this: a plain implementation's output, or "
                           "an earlier diff's JSON");
    table.value("trace", "", "Judge the layers of one run, each by the error that it adds",
                asked_for_trace_,
                [](std::string_view text) { return parse_either(text, "true", "false"); });
    table.rare([this, &table] { declare_diff_settings(table, base_); });
    table.group("Sequences");
    declare_optional_input(table, "mask", "FILE",
                           "0 or 1 over the leading axes; what is 0 is left out");
    declare_optional_input(table, "tokens", "FILE",
                           "For --logits: add the perplexities of predicting each next token");
    table.rare([this, &table] { declare_set_options(table, selection_, true); });
    declare_rules(table, "Options for the tensors that match each [[rule]]");
    table.flag("line-tensors", "Read each line of text as a tensor, even in a single column",
               has_line_tensors_);
  }

 private:
  Outline open(const Run& run) override {
    std::vector<std::string> skipped;
    open_side_inputs(run.files, skipped);
    std::vector<std::string> roles = {"golden", "test"};
    if (sides_.baseline_label && !sides_.earlier) roles.emplace_back("baseline");
    Outline outline =
        open_joined(run, roles, declare_diff_rule,
                    has_line_tensors_ ? LineTensors::always : LineTensors::unless_one_column);
    outline.skipped.insert(outline.skipped.end(), skipped.begin(), skipped.end());
    require_usable_settings();
    return outline;
  }

  void adapt_settings(const Contents& golden, const Contents& test) override {
    const bool is_implied = golden.is_capture && test.is_set && !base_.checks.gates_only;
    selection_.follows_run = base_.checks.is_trace = asked_for_trace_.value_or(is_implied);
  }

  void open_side_inputs(InputFiles& files, std::vector<std::string>& skipped) {
    Readings& readings = base_.readings;
    if (const Input* const baseline = input("baseline")) {
      sides_.baseline_label = baseline->label;
      if (!readings.own("baseline").format) sides_.earlier = EarlierResult::read(files, *baseline);
    }
    if (const Input* const mask = input("mask")) {
      readings.mask =
          std::make_shared<const Mask>(open_positions(files, "mask", *mask, readings, skipped));
    }
    if (const Input* const tokens = input("tokens")) {
      sides_.tokens = open_positions(files, "tokens", *tokens, readings, skipped);
    }
  }

  void require_usable_settings() const {
    std::set<const DiffSettings*> checked;
    bool has_logits = false;
    for (const DiffSettings* own : settings_) {
      if (!checked.insert(own).second) continue;
      require_usable_gates(gates(), own->checks, extras(own->logits));
      if (own->readings.mask && !own->readings.regions.empty())
        fail("give --mask or --roi, not both");
      has_logits = has_logits || own->logits;
    }
    if (has_logits) return;
    if (sides_.tokens) fail("--tokens needs --logits");
    if (base_.probabilities) fail("--probabilities needs --logits");
    if (base_.readings.class_axis && !base_.readings.mask) fail("--class-axis needs --logits");
  }

  [[nodiscard]] DiffExtras extras(bool logits) const {
    return {logits, input("tokens") != nullptr, input("baseline") != nullptr};
  }

  [[nodiscard]] std::int64_t bytes_of(std::int64_t task) const override {
    const std::vector<const Tensor*> tensors = tensors_of(task);
    if (tensors.size() < 2) return Driver::bytes_of(task);
    const std::int64_t golden = tensors[0]->byte_count();
    return Driver::bytes_of(task) + (tensors.size() > 2 ? golden : 0) +
           (settings_[task]->logits ? golden + tensors[1]->byte_count() : 0);
  }

  void prepare(std::int64_t tasks, Result& result) override {
    result.items.resize(tasks);
    steps_.resize(tasks);
    energies_.resize(tasks);
  }

  [[nodiscard]] DiffMeasure measure(const Run& run, std::int64_t task,
                                    Portion portion) const override {
    return measure_pair(run.engine, *join_, sides_, task, *settings_[task], portion);
  }

  SecondLook judge(const Run& run, std::int64_t task, DiffMeasure measure,
                   Result& result) override {
    // `merge` may add gates, and has opened nothing.
    if (!join_ && measure.comparability == Comparability::comparable) {
      require_usable_gates(gates(), measure.checks, extras(measure.logits.has_value()));
    }
    Item& item = result.items[task] = judge_pair(measure, gates());
    steps_[task] = trace_step(measure, gates(), item);
    energies_[task] = {measure.totals.sum_gg.value(), measure.totals.sum_dd.value()};
    if (join_ && !measure.checks.is_trace) return second_look(run, task, std::move(measure), item);
    if (!measure.checks.is_trace && !needs_second_look(item, measure.checks, run.pictures))
      return nullptr;
    const std::lock_guard lock(held_mutex_);
    held_.emplace(task, std::move(measure));
    return nullptr;
  }

  SecondLook second_look(const Run& run, std::int64_t task, DiffMeasure measure, Item& item) {
    if (!needs_second_look(item, measure.checks, run.pictures)) return nullptr;
    return [this, &run, task, measure = std::move(measure), &item] {
      explain_pair(run, {*join_, sides_, settings_, gates(), glimpses_, errors_before_}, task,
                   measure, item);
      if (item.status == Status::fail && !measure.checks.no_explain)
        explain_misreading(run.engine, join_->open(task, settings_[task]->readings), item);
    };
  }

  std::vector<SecondLook> conclude(const Run& run, Result& result) override {
    std::vector<SecondLook> looks;
    const bool is_trace = !held_.empty() && held_.begin()->second.checks.is_trace;
    if (is_trace) {
      const TraceVerdict verdict = judge_trace(result.items, steps_);
      apply_trace(verdict, result);
      errors_before_ = verdict.error_before;
    }
    for (auto& [task, measure] : held_) {
      SecondLook look = second_look(run, task, std::move(measure), result.items[task]);
      if (look) looks.push_back(std::move(look));
    }
    if (const Input* const mask = input("mask")) require_fitting_mask(result, mask->label);
    require_quantised(result, gates());
    judge_run(result);
    summarise_quantisation(energies_, result);
    if (result.is_set && !result.is_trace && !result.pass && !base_.checks.no_explain) {
      explain_failed_set(steps_, result);
    }
    if (looks.empty()) {
      explain_set(result);
      return {};
    }
    return {[&run, &result, looks = std::move(looks)] {
      take_looks(run, looks);
      explain_set(result);
    }};
  }

  static void explain_set(Result& result) {
    drop_inherited_symptoms(result);
    add_common_causes(result);
    explain_unjudgeable(result);
  }

  SideInputs sides_;
  /// One for each task.
  std::vector<TraceStep> steps_;
  std::vector<Energies> energies_;
  /// A trace has no verdict on any tensor, and so no second look, until all have been measured.
  /// `merge` holds its second looks here too, so that their common causes can follow them.
  std::map<std::int64_t, DiffMeasure> held_;
  std::mutex held_mutex_;
  Glimpses glimpses_;
  std::vector<double> errors_before_;
  std::optional<bool> asked_for_trace_;
  bool has_line_tensors_ = false;
};

}  // namespace

std::unique_ptr<Evaluation> make_diff() {
  return std::make_unique<Diff>();
}

}  // namespace tensoreval
