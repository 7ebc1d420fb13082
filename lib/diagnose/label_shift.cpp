#include "lib/diagnose/label_shift.h"

#include <fmt/core.h>

#include <cmath>

#include "lib/metrics/proportion.h"

namespace tensoreval {
namespace {

/// Without the last position of an axis, or without the first.
Tensor without_end(const Tensor& tensor, std::size_t axis, bool drops_last) {
  Box box = Box::whole(tensor.shape);
  box.origin[axis] = drops_last ? 0 : 1;
  --box.extent[axis];
  return cropped(tensor, box);
}

ScoredRows with_labels_moved(ScoredRows rows, bool are_later) {
  const std::size_t axis = rows.scores.rows().size() - 1;
  rows.baseline.reset();
  rows.scores.values.tensor = without_end(rows.scores.values.tensor, axis, are_later);
  rows.labels.values.tensor = without_end(rows.labels.values.tensor, axis, !are_later);
  if (auto& mask = rows.labels.mask) mask->tensor = without_end(mask->tensor, axis, !are_later);
  return rows;
}

/// Labels that often repeat, or of which there are few, are met by chance. So the hits must also
/// exceed the earlier ones by more than chance explains.
bool is_far_better(const RankCounts& moved, const RankCounts& before) {
  const auto hits = static_cast<double>(moved.top1);
  return 10 * moved.top1 >= moved.rows && moved.top1 >= 4 * before.top1 &&
         hits - static_cast<double>(before.top1) >= 3.3 * std::sqrt(hits + before.top1);
}

/// The slices that do what with_labels_moved() does. Files may hold the classes on another axis, or
/// the labels in another shape, so these are tried in turn.
std::vector<std::map<std::string, ReadingOptions>> slicings_for(const ScoredRows& rows,
                                                                bool are_later) {
  const auto slice = [](std::size_t axis, bool drops_last) {
    Slice items(axis + 1);
    (drops_last ? items.back().stop : items.back().start) = drops_last ? -1 : 1;
    return items;
  };
  const Shape shape = rows.scores.rows();
  const std::size_t axis = shape.size() - 1;
  std::vector<std::map<std::string, ReadingOptions>> all;
  for (const bool gives_shape : {false, true}) {
    for (const std::size_t in_scores : {axis, axis + 1}) {
      auto& roles = all.emplace_back();
      roles["scores"].slice = slice(in_scores, are_later);
      roles["labels"].slice = slice(axis, !are_later);
      if (gives_shape) roles["labels"].shape = rows.labels.values.tensor.shape;
      if (rows.baseline) roles["baseline"] = roles["scores"];
      if (rows.labels.mask) roles["mask"].slice = roles["labels"].slice;
      if (rows.labels.mask && gives_shape) roles["mask"].shape = shape;
    }
  }
  return all;
}

Options fix_for_shift(Engine& engine, const ScoredRows& input, const RankParams& params,
                      const RankCounts& moved, bool are_later, const ReopenRows& reopen) {
  for (const auto& roles : slicings_for(input, are_later)) {
    const std::optional<ScoredRows> rows = reopen(roles);
    if (!rows || rows->labels.classes != input.labels.classes) continue;
    const RankCounts counts = measure_accuracy(engine, *rows, {params}).counts;
    if (counts.rows != moved.rows || counts.correct != moved.correct) continue;
    Options fix;
    for (const char* role : {"scores", "labels", "baseline", "mask"}) {
      if (!roles.contains(role)) continue;
      for (Option& option : spelled(roles.at(role), role)) fix.push_back(std::move(option));
    }
    return fix;
  }
  return {};
}

}  // namespace

std::optional<Finding> find_label_shift(Engine& engine, const ScoredRows& input,
                                        const RankParams& params, const AccuracyTotals& totals,
                                        const ReopenRows& reopen) {
  const Shape shape = input.scores.rows();
  if (shape.empty() || shape.back() < 2) return std::nullopt;
  for (const bool are_later : {true, false}) {
    const ScoredRows rows = with_labels_moved(input, are_later);
    // A model that is simply bad should not cost two more passes.
    const RankCounts first = measure_accuracy(engine, rows, {params}, {0, 1, 64}).counts;
    if (first.rows >= 100 && 25 * first.top1 < first.rows) continue;
    engine.progress().expected += rows.byte_count();
    const RankCounts moved = measure_accuracy(engine, rows, {params}).counts;
    if (moved.rows == 0 || !is_far_better(moved, totals.counts)) continue;
    return Finding{
        FindingKind::label_shift,
        fmt::format("The labels are one position out. With each row scored against the {} label{}, "
                    "top-1 accuracy is {:.4g}%.",
                    are_later ? "next" : "previous", are_later ? ", as a language model's are" : "",
                    percent_of(moved.top1, moved.rows)),
        {{"positions", Number(are_later ? 1 : -1)},
         {"accuracy", Number(percent_of(moved.correct, moved.rows))}},
        fix_for_shift(engine, input, params, moved, are_later, reopen)};
  }
  return std::nullopt;
}

}  // namespace tensoreval
