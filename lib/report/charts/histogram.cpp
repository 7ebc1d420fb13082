#include "lib/report/charts/histogram.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "lib/report/charts/limits.h"
#include "lib/report/figures.h"

namespace tensoreval {
namespace {

/// The place of a value among bins that are drawn equally wide. It is empty outside them, and in
/// the bin that starts at 0, whose bar would seem to lie past any limit inside it.
std::optional<double> place_among(const std::vector<double>& edges, double value) {
  const auto above = std::upper_bound(edges.begin(), edges.end(), value);
  if (above == edges.begin() || above == edges.end()) return std::nullopt;
  const double below = *(above - 1);
  if (below <= 0) return std::nullopt;
  const double within = std::log(value / below) / std::log(*above / below);
  return (above - 1 - edges.begin() + within) / (edges.size() - 1);
}

}  // namespace

Histogram coarsened(const Histogram& histogram, std::size_t bins) {
  const std::vector<std::int64_t>& counts = histogram.counts;
  std::size_t first = 0;
  std::size_t last = counts.size();
  while (first < last && counts[first] == 0) ++first;
  while (first < last && counts[last - 1] == 0) --last;
  if (first == last) return {};

  const std::size_t joined = (last - first + bins - 1) / bins;
  Histogram coarse = {{histogram.edges[first]}, {}};
  for (std::size_t begin = first; begin < last; begin += joined) {
    const std::size_t end = std::min(begin + joined, last);
    coarse.counts.push_back(
        std::accumulate(counts.begin() + begin, counts.begin() + end, std::int64_t{0}));
    coarse.edges.push_back(histogram.edges[end]);
  }
  return coarse;
}

int edge_digits(const Histogram& histogram) {
  double digits = 3;
  for (std::size_t i = 1; i < histogram.edges.size(); ++i) {
    const double needed =
        std::log10(std::abs(histogram.edges[i] / (histogram.edges[i] - histogram.edges[i - 1]))) +
        2;
    if (std::isfinite(needed)) digits = std::max(digits, needed);
  }
  return static_cast<int>(digits);
}

Chart histogram_chart(const Result& result, const Item& item, std::size_t most_bars) {
  constexpr std::size_t kMostMarks = 8;
  const Histogram shown = coarsened(item.pictures->histogram, most_bars);
  const std::size_t bins = shown.counts.size();
  if (bins == 0) return {};
  const double tallest = *std::max_element(shown.counts.begin(), shown.counts.end());
  // The few large differences are the ones that matter, and a linear axis would hide them.
  const Scale scale = result.item_kind == ItemKind::description
                          ? Scale::counts(tallest)
                          : Scale::logarithmic_counts(tallest);
  Chart chart = {.title = std::string(histogram_title(result)), .levels = scale.ticks()};
  const int digits = edge_digits(shown);
  const auto edge = [&](std::size_t i) { return real_text(shown.edges[i], digits); };
  for (std::size_t bin = 0; bin < bins; ++bin) {
    chart.bars.push_back({.share = scale.share_of(shown.counts[bin]),
                          .description = fmt::format("{} to {}: {}", edge(bin), edge(bin + 1),
                                                     count_text(shown.counts[bin]))});
  }
  for (std::size_t bin = 0; bin <= bins; bin += (bins + kMostMarks - 1) / kMostMarks)
    chart.marks.push_back({1.0 * bin / bins, edge(bin)});
  if (const std::optional<double> tolerance = typical_tolerance_of(item)) {
    chart.upright_limit = place_among(shown.edges, *tolerance);
    if (chart.upright_limit) chart.limit_name = "tolerance at GOLDEN's RMS";
  }
  return chart;
}

}  // namespace tensoreval
