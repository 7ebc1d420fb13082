#include "lib/report/charts/trend.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "lib/base/parse.h"
#include "lib/report/charts/limits.h"
#include "lib/report/figures.h"
#include "lib/report/selection.h"
#include "lib/report/text.h"

namespace tensoreval {
namespace {

Metric charted_metric(const Result& result) {
  if (result.item_kind == ItemKind::image) return Metric::psnr;
  return result.is_trace || is_judged_by_rows(result) ? Metric::row_l2 : Metric::rel_l2;
}

/// "layers.2" for "model.layers.2.mlp"; empty for a name with no number between dots.
std::string_view block_of(std::string_view name) {
  const std::vector<std::string_view> parts = split(name, '.');
  for (std::size_t i = 1; i < parts.size(); ++i) {
    if (parts[i].empty() || parts[i].find_first_not_of("0123456789") != std::string_view::npos)
      continue;
    return {parts[i - 1].data(), parts[i - 1].size() + 1 + parts[i].size()};
  }
  return {};
}

/// The start of each block of a network; or, where there are no blocks, names at even steps.
std::vector<Tick> name_marks(const std::vector<Bar>& bars) {
  constexpr std::size_t kMostMarks = 16;
  constexpr int kLabelColumns = 24;
  std::vector<Tick> blocks;
  std::vector<Tick> names;
  std::string_view last_block;
  for (std::size_t i = 0; i < bars.size(); ++i) {
    const double share = (i + 0.5) / bars.size();
    names.push_back({share, bars[i].item->name});
    const std::string_view block = block_of(bars[i].item->name);
    if (block.empty() || block == last_block) continue;
    blocks.push_back({share, std::string(block)});
    last_block = block;
  }
  const std::vector<Tick>& all = blocks.size() > 1 && bars.size() > kMostMarks ? blocks : names;
  std::vector<Tick> marks;
  for (std::size_t i = 0; i < all.size(); i += (all.size() + kMostMarks - 1) / kMostMarks)
    marks.push_back({all[i].share, shortened(printable(all[i].label), kLabelColumns)});
  return marks;
}

}  // namespace

std::optional<Trend> Trend::of(const Result& result) {
  const Metric metric = charted_metric(result);
  std::vector<double> values;
  for (const Item& item : result.items) {
    const double value = item.metrics.real(metric);
    if (!std::isfinite(value) || (value == 0 && metric != Metric::psnr)) continue;
    values.insert(values.end(), {value, limit_of(item, metric).value_or(value),
                                 baseline_error_of(item).value_or(value)});
  }
  if (result.items.size() < 2 || values.empty()) return std::nullopt;
  return Trend(result, metric,
               metric == Metric::psnr ? Scale::decibels(values) : Scale::logarithmic(values));
}

Bar Trend::bar_of(const Item& item) const {
  const double share = scale_.share_of(item.metrics.real(metric_));
  Bar bar = {.share = std::isnan(share) ? 0 : share, .item = &item};
  if (item.fails_run) bar.tone = follows(item) ? Tone::warning : Tone::bad;
  if (const std::optional<double> limit = limit_of(item, metric_)) {
    const double height = scale_.share_of(*limit);
    if (height > 0) bar.limit = height;
  }
  if (const std::optional<double> baseline = baseline_error_of(item);
      baseline && metric_ == Metric::row_l2) {
    bar.baseline = scale_.share_of(*baseline);
  }
  return bar;
}

std::string Trend::description_of(const Item& item) const {
  std::string text =
      fmt::format("{}: {}", printable(item.name), metric_text(metric_, item.metrics));
  if (const std::optional<double> baseline = baseline_error_of(item))
    text += ", baseline " + real_text(*baseline);
  if (const std::optional<double> limit = limit_of(item, metric_))
    text += ", limit " + metric_text(metric_, *limit);
  return text;
}

Chart Trend::chart(std::size_t most_bars) const {
  const std::vector<const Item*> items = items_in_order(*result_);
  Chart chart = {
      .title = metric_ == Metric::psnr
                   ? "PSNR by image"
                   : fmt::format("Error by {} ({}, log scale)",
                                 result_->is_trace ? "layer" : "tensor", name_of(metric_)),
      .bars = std::vector<Bar>(std::min(most_bars, items.size())),
      .levels = scale_.ticks()};
  const auto badness = [this](const Bar& bar) {
    return std::tuple(bar.tone == Tone::bad, bar.tone == Tone::warning,
                      metric_ == Metric::psnr ? -bar.share : bar.share);
  };
  for (std::size_t i = 0; i < items.size(); ++i) {
    Bar own = bar_of(*items[i]);
    Bar& bar = chart.bars[i * chart.bars.size() / items.size()];
    if (bar.item == nullptr || badness(own) > badness(bar)) bar = std::move(own);
  }
  for (Bar& bar : chart.bars) {
    bar.description = description_of(*bar.item);
    if (!bar.limit) continue;
    chart.limit_name = typical_tolerance_of(*bar.item) ? "tolerance at GOLDEN's RMS" : "limit";
  }
  chart.marks = name_marks(chart.bars);
  return chart;
}

}  // namespace tensoreval
