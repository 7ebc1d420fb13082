// What `diff` and `psnr` share: inputs that are joined by name, and rules for each name.
#pragma once

#include "lib/evaluate/driver.h"
#include "lib/inputs/join.h"
#include "lib/inputs/rules.h"
#include "lib/inputs/scale_tensors.h"

namespace tensoreval {

/// A task is one name. Settings are what a rule may change for it, and have a member `readings`.
template <class Measure, class Settings>
class PairDriver : public Driver<Measure> {
 protected:
  using Driver<Measure>::Driver;

  /// Joins the inputs of these roles, the first two of which are GOLDEN and TEST.
  Outline open_joined(const Run& run, const std::vector<std::string>& roles,
                      typename RuleBook<Settings>::Declare declare_rule,
                      LineTensors lines = LineTensors::never) {
    std::vector<Rule> rules = this->read_rules(run.files);
    take_renames(rules, selection_);
    selection_.keeps_stored = this->keeps_stored() || gives_scales(rules);
    std::vector<OpenedInput> inputs =
        this->open_inputs(run.files, roles, base_.readings, selection_.skip);
    adapt_settings(inputs[0].contents, inputs[1].contents);
    rules_.emplace(base_, std::move(rules), declare_rule);
    join_.emplace(run.files, std::move(inputs), selection_, base_.readings, lines);
    for (std::int64_t task = 0; task < join_->size(); ++task) {
      settings_.push_back(&rules_->of(join_->name(task)));
      if (settings_.back() != &base_) open_scale_tensors(run.files, settings_.back()->readings);
    }
    Outline outline = {join_->size(),    join_->is_set(),  join_->has_names(), {},
                       join_->skipped(), join_->left_out()};
    rules_->list_unused(outline.skipped);
    return outline;
  }

  /// May change `base_` and `selection_`, before rules are applied and names are joined.
  virtual void adapt_settings(const Contents& /*golden*/, const Contents& /*test*/) {}

  [[nodiscard]] std::vector<const Tensor*> tensors_of(std::int64_t task) const final {
    return join_->stored(task);
  }

  /// Those of a name that no rule matches.
  Settings base_;
  SetOptions selection_;
  std::optional<Join> join_;
  /// Of each task. Tasks that the same rules match share theirs.
  std::vector<const Settings*> settings_;

 private:
  std::optional<RuleBook<Settings>> rules_;
};

}  // namespace tensoreval
