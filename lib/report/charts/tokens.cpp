#include "lib/report/charts/tokens.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "lib/report/charts/limits.h"
#include "lib/report/figures.h"

namespace tensoreval {
namespace {

const RowProfile* row_profile_of(const Item& item) {
  const bool has_one = item.pictures != nullptr && !item.pictures->profile.errors.empty();
  return has_one ? &item.pictures->profile : nullptr;
}

/// Max pooling, in which NaN wins.
std::vector<double> pooled_errors(const RowProfile& profile, std::size_t count) {
  const std::size_t entries = profile.errors.size();
  std::vector<double> errors(count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t first = i * entries / count;
    for (std::size_t at = first; at < std::max(first + 1, (i + 1) * entries / count); ++at) {
      if (std::isnan(profile.errors[at]) || profile.errors[at] > errors[i])
        errors[i] = profile.errors[at];
    }
  }
  return errors;
}

/// Positions at round steps.
std::vector<Tick> position_marks(std::int64_t positions) {
  constexpr std::int64_t kMostMarks = 12;
  std::int64_t step = 1;
  while (positions > kMostMarks * step) step *= 2;
  std::vector<Tick> marks;
  for (std::int64_t position = 0; position < positions; position += step)
    marks.push_back({(position + 0.5) / positions, std::to_string(position)});
  return marks;
}

/// The profile of a layer whose number of positions most layers share; null unless several do.
const RowProfile* commonest_profile(const Chart& layers) {
  std::map<std::int64_t, int> layers_with;
  const RowProfile* commonest = nullptr;
  int most = 1;
  for (const Bar& bar : layers.bars) {
    const RowProfile* const profile = row_profile_of(*bar.item);
    if (profile == nullptr || ++layers_with[profile->positions] <= most) continue;
    commonest = profile;
    ++most;
  }
  return commonest;
}

}  // namespace

Chart token_chart(const Result& result, const Item& item, std::size_t most_bars) {
  const RowProfile* const profile = row_profile_of(item);
  if (!result.is_trace || profile == nullptr) return {};
  const std::size_t count = std::min(most_bars, profile->errors.size());
  const std::vector<double> errors = pooled_errors(*profile, count);
  const std::optional<double> limit = limit_of(item, Metric::row_l2);
  std::vector<double> values = errors;
  if (limit) values.push_back(*limit);
  const Scale scale = Scale::logarithmic(values);

  const bool is_whole = std::ssize(item.shape) == profile->axis + 2 &&
                        item.shape[profile->axis] == profile->positions;
  Chart chart = {.title = fmt::format("Error by token or row (axis {}{}, log scale)", profile->axis,
                                      is_whole ? "" : " of the worst region"),
                 .levels = scale.ticks(),
                 .marks = position_marks(profile->positions)};
  const bool has_limit = limit && *limit > 0;
  if (has_limit) chart.limit_name = "limit on row_l2";
  for (std::size_t i = 0; i < count; ++i) {
    const bool is_nan = std::isnan(errors[i]);
    const bool is_over = is_nan || (limit && errors[i] > *limit);
    chart.bars.push_back({.share = is_nan ? 1 : scale.share_of(errors[i]),
                          .tone = is_over && item.fails_run ? status_of(item).tone : Tone::plain,
                          .limit = has_limit ? std::optional(scale.share_of(*limit)) : std::nullopt,
                          .description = fmt::format(
                              "{}{}: {}", std::ssize(errors) < profile->positions ? "near " : "",
                              i * profile->positions / count, real_text(errors[i]))});
  }
  return chart;
}

HeatMap token_heat_map(const Result& result, const Chart& layers, const Scale& scale) {
  constexpr std::size_t kMostRows = 64;
  constexpr float kNoData = -1;
  const RowProfile* const usual = result.is_trace ? commonest_profile(layers) : nullptr;
  if (usual == nullptr) return {};
  const std::size_t rows = std::min(kMostRows, usual->errors.size());
  const std::size_t columns = layers.bars.size();
  ErrorMap map = {static_cast<int>(rows), static_cast<int>(columns),
                  std::vector<float>(rows * columns), fmt::format("0 to {}", usual->positions - 1),
                  "layers"};
  for (std::size_t column = 0; column < columns; ++column) {
    const Item& item = *layers.bars[column].item;
    const RowProfile* const profile = row_profile_of(item);
    const bool fits = profile != nullptr && profile->positions == usual->positions;
    const bool is_equal = !item.fails_run && item.metrics.real(Metric::max_abs) == 0;
    const std::vector<double> errors =
        fits ? pooled_errors(*profile, rows) : std::vector<double>(rows);
    for (std::size_t row = 0; row < rows; ++row) {
      map.cells[row * columns + column] =
          fits || is_equal ? static_cast<float>(scale.share_of(errors[row])) : kNoData;
    }
  }
  return {"Error by token or row, in each layer",
          std::move(map),
          1,
          heat_colour,
          layers.levels.front().label,
          layers.levels.back().label};
}

}  // namespace tensoreval
