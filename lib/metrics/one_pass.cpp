#include "lib/metrics/one_pass.h"

#include "lib/metrics/chunk_comparer.h"

namespace tensoreval {
namespace {

template <class Totals>
void merge_if_set(std::optional<Totals>& into, const std::optional<Totals>& from) {
  if (from) (into ? *into : into.emplace()).merge(*from);
}

bool holds_rows_of_logits(const ChunkPlan& plan, const Shape& shape, int class_axis) {
  // Shorter rows take less memory than their states, and so need smaller chunks.
  constexpr std::int64_t kShortestLogits = 32;
  return class_axis + 1 == std::ssize(shape) && plan.step().back() >= shape.back() &&
         shape.back() >= kShortestLogits;
}

}  // namespace

void PassTotals::merge(const PassTotals& other) {
  diff.merge(other.diff);
  merge_if_set(baseline, other.baseline);
  merge_if_set(logits, other.logits);
}

DiffPass baseline_pass(const DiffPass& pass) {
  return {.params = pass.params, .portion = pass.portion, .origin = pass.origin, .rows = pass.rows};
}

PassTotals compare_in_one_pass(Engine& engine, const Tensor& golden, const Tensor& test,
                               const DiffPass& pass, const Companions& companions) {
  ChunkComparer comparer(engine, golden, test, pass);
  const ChunkPlan& plan = comparer.plan();
  // What lies on the GPU is not read at all, and its chunks are too large to share.
  const bool may_share = !engine.holds(golden) && !engine.holds(test);

  const DiffPass other_pass = baseline_pass(pass);
  std::optional<ChunkComparer> baseline;
  if (companions.baseline && may_share) {
    baseline.emplace(engine, golden, *companions.baseline, other_pass);
    if (baseline->plan().step() != plan.step()) baseline.reset();
  }
  const bool takes_logits = companions.logits != nullptr && may_share &&
                            holds_rows_of_logits(plan, golden.shape, companions.class_axis);
  PassTotals empty;
  if (baseline) empty.baseline.emplace();
  if (takes_logits) empty.logits = empty_logit_totals(golden.shape, *companions.logits);

  const auto add_chunk = [&](std::int64_t chunk, PassTotals& sum) {
    const Box box = plan.box(chunk);
    const Values g = comparer.stage_golden(box);
    const Values t = comparer.stage_test(box);
    comparer.add_chunk(g, t, box, sum.diff);
    if (takes_logits)
      add_logit_rows(engine.backend(), g, t, box, golden.shape, *companions.logits, *sum.logits);
    if (baseline) baseline->add_chunk(g, baseline->stage_test(box), box, *sum.baseline);
  };
  PassTotals totals = engine.reduce(pass.portion.of(plan.count()), empty, add_chunk);
  comparer.finish(totals.diff);

  if (baseline) {
    baseline->finish(*totals.baseline);
  } else if (companions.baseline) {
    totals.baseline = compare_tensors(engine, golden, *companions.baseline, other_pass);
  }
  if (companions.logits != nullptr && !takes_logits) {
    totals.logits = compare_logits(engine, with_axis_last(golden, companions.class_axis),
                                   with_axis_last(test, companions.class_axis), *companions.logits);
  }
  return totals;
}

}  // namespace tensoreval
