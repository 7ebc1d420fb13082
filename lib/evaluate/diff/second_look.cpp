#include "lib/evaluate/diff/second_look.h"

#include <fmt/core.h>

#include <utility>

#include "lib/diagnose/diagnose.h"
#include "lib/diagnose/pass.h"
#include "lib/evaluate/diff/cautions.h"
#include "lib/evaluate/diff/open_pair.h"
#include "lib/evaluate/diff/verdict.h"
#include "lib/evaluate/suspect.h"

namespace tensoreval {
namespace {

int error_map_side(std::int64_t tensors) {
  if (tensors == 1) return 192;
  if (tensors <= 64) return 64;
  return tensors <= 2000 ? 24 : 8;
}

/// The region with the most error, and its totals.
std::pair<std::size_t, DiffTotals> worst_region(Engine& engine, const OperandPair& pair,
                                                bool equal_nan) {
  const auto severity = [](const DiffTotals& totals) {
    return std::pair(totals.state.nonfinite_mismatches > 0, totals.sum_dd.value());
  };
  std::pair<std::size_t, DiffTotals> worst;
  const std::vector<TensorPair> regions = region_pairs(pair);
  for (std::size_t region = 0; region < regions.size(); ++region) {
    DiffTotals totals = diagnosis::sums_of(engine, regions[region], equal_nan);
    if (region == 0 || severity(totals) > severity(worst.second)) {
      worst = {region, std::move(totals)};
    }
  }
  return worst;
}

/// For u8 images, a preview of the one that holds the worst element.
void add_preview(const OperandPair& pair, const Item& item, Pictures& pictures) {
  const Operand& golden = *pair.golden;
  const bool has_channels = axis_of(golden.layout, 'c', golden.tensor.rank()).has_value();
  if (golden.tensor.dtype != DType::u8 || !golden.tensor.affine.is_identity() ||
      golden.tensor.count() == 0 || (golden.layout_is_guessed && !has_channels)) {
    return;
  }
  const std::int64_t per_image = golden.tensor.count() / image_count(golden);
  const std::int64_t image =
      item.worst.empty() ? 0 : ravel(item.worst[0].index, golden.tensor.shape) / per_image;
  const TensorPair images = {image_of(golden, image).pixels, image_of(*pair.test, image).pixels};
  constexpr int kPreviewSide = 160;
  if (images.golden.shape[0] > 4 || images.golden.shape != images.test.shape) return;
  pictures.preview = preview_images(images, 255, kPreviewSide);
}

/// Says why a raw file was left flat: its size does not fit its counterpart's shape.
void note_unfitting_size(const OperandPair& pair, Item& item) {
  const auto is_flat_raw = [](const Operand& side) {
    return side.described == Described::not_at_all && side.stored.rank() == 1;
  };
  if (pair.golden->tensor.count() == pair.test->tensor.count()) return;
  // A file that was cut short is the one finding that leaves its size unexplained.
  const bool is_short = pair.test->tensor.count() < pair.golden->tensor.count();
  if (!item.findings.empty() && !(is_short && item.findings[0].kind == FindingKind::padded)) return;
  if (is_flat_raw(*pair.golden) == is_flat_raw(*pair.test)) return;
  const bool is_test = is_flat_raw(*pair.test);
  const Tensor& raw = is_test ? pair.test->stored : pair.golden->stored;
  item.notes.push_back(fmt::format(
      "{0}'s {1} bytes of {2} do not fit the other's shape; if it is of another type, give "
      "--{3}-dtype, and if it is padded, --{3}-shape with --{3}-offset or --{3}-strides",
      is_test ? "TEST" : "GOLDEN", raw.byte_count(), name_of(raw.dtype),
      is_test ? "test" : "golden"));
}

bool wants_search(const Item& item, const DiffChecks& checks) {
  const bool follows = !item.findings.empty() && item.findings.front().kind == FindingKind::follows;
  return !checks.no_explain && !follows &&
         (item.status == Status::fail || item.status == Status::shape_mismatch);
}

/// Judges the first of so many `parts` of an entry, as the run would with the fix and --only.
FixVerdict judge_with(Engine& engine, const AllPairs& all, std::int64_t index, std::int64_t parts,
                      const Fix& fix) {
  DiffSettings settings = *all.settings[index];
  settings.readings = fix.applied_to(settings.readings);
  if (fix.any_order) settings.any_order = fix.any_order;
  if (fix.tolerance) {
    if (!settings.tolerance.is_default()) return {};
    settings.tolerance.computed_as = fix.tolerance;
  }
  try {
    const DiffMeasure measure =
        measure_pair(engine, all.join, all.sides, index, settings, {0, 1, parts});
    const Item item = judge_pair(measure, all.gates);
    if (item.metrics.empty() || (settings.readings.mask && !measure.masked)) return {};
    const bool fails =
        settings.checks.is_trace
            ? judge_trace({item}, {trace_step(measure, all.gates, item)}).fails.front()
            : item.fails_run;
    return {!fails, rel_l2(measure.totals), parts == 1};
  } catch (const Error&) {
    // The run would be refused, as when a baseline no longer fits.
    return {};
  }
}

Neighbours neighbours_of(const AllPairs& all, std::int64_t index) {
  const auto open = [&all](std::int64_t other) -> std::optional<OtherTensor> {
    const OperandPair pair = all.join.open(other, all.settings[other]->readings);
    if (!pair.golden || !pair.golden->unreadable.empty() || pair.problem) return std::nullopt;
    return OtherTensor{all.join.name(other), pair.golden->tensor,
                       pair.comparable ? std::optional(pair.test->tensor) : std::nullopt};
  };
  return {.count = all.join.size(),
          .own = index,
          .is_trace = all.settings[index]->checks.is_trace,
          .is_in_run_order = all.join.place_in_run(index).has_value(),
          .open = open,
          .glimpses = &all.glimpses};
}

/// Sets how much error a correct TEST would have, and what counted as a mismatch.
void set_noise(const DiffMeasure& measure, double error_before, Suspect& suspect) {
  suspect.tolerance = {measure.formulas.atol, measure.formulas.rtol};
  if (!measure.yardstick) return;
  const Precision& precision = measure.yardstick->precision;
  const bool has_baseline = measure.baseline && measure.baseline->totals.sum_gg.value() > 0;
  suspect.absolute_noise = precision.noise;
  suspect.noise = std::max(
      {precision.rounding, error_before, has_baseline ? rel_l2(measure.baseline->totals) : 0});
}

/// The pair as it was measured.
OperandPair reopen(const AllPairs& all, std::int64_t index, const DiffMeasure& measure) {
  const DiffSettings& settings = *all.settings[index];
  if (!measure.doubt.empty()) return all.join.open(index, settings.readings);
  std::string doubt;
  return open_pair(all.join, index, settings, doubt);
}

}  // namespace

bool needs_second_look(const Item& item, const DiffChecks& checks, PictureNeed pictures) {
  const bool differs = item.status == Status::fail || item.metrics.real(Metric::max_abs) > 0;
  return wants_search(item, checks) || (differs && pictures == PictureNeed::report);
}

void explain_pair(const Run& run, const AllPairs& all, std::int64_t index,
                  const DiffMeasure& measure, Item& item) {
  const Join& join = all.join;
  const DiffSettings& settings = *all.settings[index];
  const DiffTotals& totals = measure.totals;
  const OperandPair pair = reopen(all, index, measure);
  const bool equal_nan = settings.tolerance.equal_nan;
  std::optional<std::pair<std::size_t, DiffTotals>> worst;
  if (pair.comparable && pair.golden->regions.size() > 1)
    worst = worst_region(run.engine, pair, equal_nan);
  Suspect suspect = suspect_in(join, index, settings.readings, pair, worst ? worst->first : 0);
  suspect.equal_nan = equal_nan;
  set_noise(measure, all.errors_before.empty() ? 0 : all.errors_before[index], suspect);
  suspect.neighbours = neighbours_of(all, index);
  suspect.has_baseline = all.sides.baseline_label && !all.sides.earlier;
  suspect.judge_with = [&](const Fix& fix) {
    return judge_with(run.engine, all, index, diagnosis::selection_step(pair.golden->tensor), fix);
  };
  if (pair.comparable) {
    suspect.totals = worst ? &worst->second : &totals;
    suspect.rel_l2 = rel_l2(totals);
  }

  const bool searches = wants_search(item, settings.checks);
  Pictures* const pictures = examine(run, suspect, searches, error_map_side(join.size()), item);
  if (searches && !pair.comparable) note_unfitting_size(pair, item);
  const auto leaves_it_open = [](const Finding& finding) {
    // Rounding too may spare the first token.
    return finding.kind == FindingKind::negative_golden || finding.kind == FindingKind::by_position;
  };
  if (searches && pair.comparable &&
      std::all_of(item.findings.begin(), item.findings.end(), leaves_it_open)) {
    if (std::optional<Finding> finding = describe_even_error(measure, item)) {
      const bool has_positions =
          !item.findings.empty() && item.findings[0].kind == FindingKind::by_position;
      item.findings.insert(item.findings.begin() + (has_positions ? 1 : 0), std::move(*finding));
    }
  }
  constexpr std::int64_t kMostPreviews = 64;
  if (pictures != nullptr && join.size() <= kMostPreviews) add_preview(pair, item, *pictures);
}

}  // namespace tensoreval
