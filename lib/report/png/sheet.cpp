// The PNG report: the verdict above the pictures of the items that matter most.
#include <algorithm>
#include <utility>

#include "lib/report/causes.h"
#include "lib/report/charts/histogram.h"
#include "lib/report/charts/tokens.h"
#include "lib/report/charts/trend.h"
#include "lib/report/figures.h"
#include "lib/report/forms.h"
#include "lib/report/png/chart_panel.h"
#include "lib/report/png/panels.h"
#include "lib/report/selection.h"
#include "lib/report/tables.h"
#include "lib/report/text.h"

namespace tensoreval {
namespace {

constexpr int kGap = 24;
constexpr int kSide = 280;
constexpr int kPanelsAcross = 3;
constexpr int kWidth = kPanelsAcross * (kSide + kGap) - kGap;
constexpr std::size_t kPicturedItems = 12;
constexpr std::size_t kPicturedImages = 4;
constexpr std::size_t kBars = 20;

Canvas heading(const Result& result) {
  const Phrase verdict = verdict_of(result);
  return Canvas::column_of({Canvas::of_text(verdict.text, colour_of(verdict.tone), 2),
                            paragraph_panel(headline_of(result), kWidth),
                            paragraph_panel(title_of(result), kWidth, Tone::faint)},
                           4);
}

Canvas cause_panels(const Result& result) {
  std::vector<Canvas> lines;
  const auto add = [&](const std::string& text) {
    lines.push_back(paragraph_panel(printable(text), kWidth, Tone::warning));
  };
  for (const Finding& finding : result.findings) {
    if (!is_told_by_headline(finding)) add(finding.message);
  }
  for (const Cause& cause : causes_of(result)) {
    const std::string summary = summary_of(cause);
    if (summary.empty() || lines.size() >= kPicturedItems) continue;
    const std::string name = is_lone(result) ? "" : cause.item->name + ": ";
    add(name + summary + ' ' + alike_text(result, cause));
  }
  return Canvas::column_of(lines, 6);
}

/// The items side by side and, of a trace, its tokens.
Canvas trend_panels(const Result& result) {
  constexpr int kPlotWidth = kWidth - kLevelsWidth;
  const std::optional<Trend> trend = Trend::of(result);
  if (!trend) return {};
  const Chart chart = trend->chart(kPlotWidth / 2);
  std::vector<Canvas> panels = {chart_panel(chart, kWidth)};
  if (const HeatMap tokens = token_heat_map(result, chart, trend->scale());
      !tokens.map.cells.empty()) {
    const Canvas map =
        Canvas::row_of({Canvas(kLevelsWidth, 1), map_panel(tokens, kPlotWidth, 6)}, 0);
    panels.push_back(Canvas::column_of({Canvas::of_text(tokens.title), map}, 6));
  }
  if (const Item* const culprit = culprit_of(result)) {
    Chart tokens = token_chart(result, *culprit, kPlotWidth / 2);
    tokens.title += " in " + printable(culprit->name);
    panels.push_back(chart_panel(tokens, kWidth));
  }
  return Canvas::column_of(panels, kGap);
}

Canvas titled_map(const HeatMap& heat, int side) {
  if (heat.map.cells.empty()) return {};
  return Canvas::column_of({Canvas::of_text(heat.title), map_panel(heat, side)}, 6);
}

/// Whether the item's pictures fill a row of the sheet.
bool takes_a_row(const Result& result, const Item& item) {
  return is_lone(result) || !item.pictures->preview.golden.empty() ||
         (&item == culprit_of(result) && !item.pictures->map.cells.empty());
}

Canvas pictures_of(const Result& result, const Item& item) {
  const Pictures& pictures = *item.pictures;
  const auto histogram = [&](int width) {
    return chart_panel(histogram_chart(result, item, (width - kLevelsWidth) / 4), width);
  };
  if (!pictures.preview.golden.empty()) return comparison_panel(pictures, kSide);
  if (pictures.map.cells.empty()) return histogram(is_lone(result) ? kWidth : kSide);
  if (!takes_a_row(result, item)) return map_panel(error_heat_map(pictures.map), kSide);
  const bool has_both = !pictures.mismatches.cells.empty();
  const int side = has_both || !is_lone(result) ? kSide : kWidth - kGap - kSide;
  return Canvas::row_of(
      {titled_map(error_heat_map(pictures.map), side),
       titled_map(mismatch_heat_map(pictures.mismatches), side), histogram(kSide)},
      kGap);
}

Canvas item_panel(const Result& result, const Item& item) {
  Canvas pictures = pictures_of(result, item);
  if (is_lone(result) || pictures.width() == 0) return pictures;
  std::string measure;
  const Metric error = error_metric_of(item);
  for (const Metric metric : {error, Metric::psnr}) {
    if (item.metrics.find(metric))
      measure = std::string(name_of(metric)) + ' ' + metric_text(metric, item.metrics);
  }
  const Canvas name =
      Canvas::of_text(shortened(printable(item.name), pictures.width() / Canvas::kGlyphWidth));
  const Phrase status = result.is_checked ? status_of(item) : Phrase{};
  const Canvas outcome = Canvas::row_of({Canvas::of_text(status.text, colour_of(status.tone)),
                                         Canvas::of_text(measure, colour_of(Tone::faint))},
                                        Canvas::kGlyphWidth);
  return Canvas::column_of({name, outcome, pictures}, 4);
}

Canvas item_panels(const Result& result) {
  const bool are_images = result.item_kind == ItemKind::image;
  std::vector<Canvas> rows;
  std::vector<Canvas> row;
  for (const Item* item :
       most_notable_items(result, are_images ? kPicturedImages : kPicturedItems)) {
    if (item->pictures == nullptr) continue;
    const bool is_wide = takes_a_row(result, *item);
    if (is_wide || row.size() == kPanelsAcross)
      rows.push_back(Canvas::row_of(std::exchange(row, {}), kGap));
    (is_wide ? rows : row).push_back(item_panel(result, *item));
  }
  rows.push_back(Canvas::row_of(row, kGap));
  return Canvas::column_of(rows, kGap);
}

Canvas score_panels(const Result& result) {
  if (result.item_kind != ItemKind::none) return {};
  std::vector<LabelledBar> shares;
  for (const Metric metric : {Metric::accuracy, Metric::baseline_accuracy, Metric::top1,
                              Metric::top5, Metric::macro_f1}) {
    if (!result.metrics.find(metric)) continue;
    shares.push_back({std::string(name_of(metric)), result.metrics.real(metric) / 100,
                      metric_text(metric, result.metrics)});
    for (const Check& check : result.checks) {
      if (check.gate.metric == metric) shares.back().limit = check.gate.bound.real() / 100;
    }
  }
  std::vector<LabelledBar> classes;
  for (const ClassResult* entry : weakest_classes(result, kBars)) {
    classes.push_back({class_text(entry->index, entry->name),
                       entry->metrics.real(Metric::accuracy) / 100,
                       metric_text(Metric::accuracy, entry->metrics)});
  }
  std::vector<LabelledBar> confusions;
  for (std::size_t i = 0; i < std::min(kBars, result.confusions.size()); ++i) {
    const Confusion& confusion = result.confusions[i];
    confusions.push_back({class_text(confusion.label, confusion.label_name) + " taken for " +
                              class_text(confusion.predicted, confusion.predicted_name),
                          1.0 * confusion.rows / result.confusions.front().rows,
                          counted(confusion.rows, "row")});
  }
  const bool has_all = classes.size() == result.classes.size();
  return Canvas::column_of(
      {bars_panel("All rows", shares, kWidth),
       bars_panel(has_all ? "Accuracy by class" : "Weakest classes", classes, kWidth),
       bars_panel("Commonest confusions", confusions, kWidth)},
      kGap);
}

}  // namespace

void write_png_report(const Result& result, Sink& out) {
  const Canvas body =
      Canvas::column_of({heading(result), cause_panels(result), trend_panels(result),
                         item_panels(result), score_panels(result)},
                        kGap);
  Canvas sheet(std::max(kWidth, body.width()) + 2 * kGap, body.height() + 2 * kGap);
  sheet.paste(kGap, kGap, body);
  out.write(sheet.png());
}

}  // namespace tensoreval
