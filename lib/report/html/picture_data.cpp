#include "lib/report/html/picture_data.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "lib/report/charts/histogram.h"
#include "lib/report/charts/tokens.h"
#include "lib/report/png/encode.h"
#include "lib/report/text.h"

namespace tensoreval {
namespace {

constexpr std::size_t kMapBytes = 4'500'000;
constexpr std::size_t kPreviewBytes = 6'000'000;
constexpr std::size_t kHistogramBins = 48;
constexpr std::size_t kTokenBars = 128;

std::string data_url(std::string_view png) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string url = "data:image/png;base64,";
  for (std::size_t start = 0; start < png.size(); start += 3) {
    const std::string_view bytes = png.substr(start, 3);
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < bytes.size(); ++i)
      bits |= static_cast<std::uint8_t>(bytes[i]) << (16 - 8 * i);
    for (std::size_t i = 0; i < 4; ++i)
      url += i <= bytes.size() ? kDigits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return url;
}

/// The largest map side at which all the items' maps fit in kMapBytes.
int map_side_for(const std::vector<Item>& items) {
  double maps = 1;
  for (const Item& item : items) {
    if (item.pictures != nullptr) maps += item.pictures->mismatches.cells.empty() ? 1 : 2;
  }
  return std::clamp(static_cast<int>(std::sqrt(kMapBytes / maps * 0.8)), 32, 512);
}

/// Thousandths are finer than the pixels of a chart, and short to write.
std::int64_t thousandths(double share) {
  return std::llround(1000 * share);
}

}  // namespace

std::string_view class_of(Tone tone) {
  constexpr std::array<std::string_view, 6> kClasses = {"",        "good",   "bad",
                                                        "warning", "strong", "faint"};
  return kClasses.at(static_cast<std::size_t>(tone));
}

PictureData::PictureData(const Result& result, JsonWriter& json)
    : result_(result), json_(json), map_side_(map_side_for(result.items)) {}

void PictureData::ticks(std::string_view key, const std::vector<Tick>& ticks) {
  json_.key(key).begin_array();
  for (const Tick& tick : ticks)
    json_.begin_array().number(thousandths(tick.share)).string(tick.label).end();
  json_.end();
}

void PictureData::chart(std::string_view key, const Chart& chart,
                        const std::function<std::int64_t(const Item*)>& row_of) {
  constexpr int kDescriptionColumns = 200;
  if (chart.bars.empty()) return;
  json_.key(key).begin_object().key("title").string(chart.title);
  json_.key("limitName").string(chart.limit_name);
  if (chart.upright_limit) json_.key("uprightLimit").number(thousandths(*chart.upright_limit));
  ticks("levels", chart.levels);
  ticks("marks", chart.marks);
  json_.key("bars").begin_array();
  for (const Bar& bar : chart.bars) {
    json_.begin_object().key("at").number(thousandths(bar.share));
    json_.key("text").string(shortened(bar.description, kDescriptionColumns));
    if (bar.tone != Tone::plain) json_.key("tone").string(class_of(bar.tone));
    if (bar.limit) json_.key("limit").number(thousandths(*bar.limit));
    if (bar.baseline) json_.key("baseline").number(thousandths(*bar.baseline));
    if (row_of) json_.key("row").number(row_of(bar.item));
    json_.end();
  }
  json_.end().end();
}

void PictureData::map(std::string_view key, HeatMap heat, int side) {
  constexpr int kStops = 8;
  if (heat.map.cells.empty()) return;
  const int rows = heat.map.rows;
  const int columns = heat.map.columns;
  const double zoom = std::min(1.0, 1.0 * side / std::max(rows, columns));
  heat.map = shrunk(heat.map, std::ceil(rows * zoom), std::ceil(columns * zoom));
  json_.key(key).begin_object().key("title").string(heat.title);
  json_.key("url").string(data_url(png_of_map(heat))).key("aspect").number(1.0 * columns / rows);
  json_.key("ends").strings({heat.low, heat.high}).key("axes").string(axes_text(heat.map));
  json_.key("nonfinite").boolean(has_nonfinite(heat.map));
  std::string colours;
  for (int stop = 0; stop <= kStops; ++stop) {
    const Rgb colour = heat.colour(1.0 * stop / kStops);
    colours += fmt::format(",#{:02x}{:02x}{:02x}", colour[0], colour[1], colour[2]);
  }
  json_.key("colours").string(colours.substr(1)).end();
}

void PictureData::image(std::string_view key, int width, int height, int channels,
                        const std::vector<std::uint8_t>& pixels) {
  const std::string url = data_url(png_of_pixels(width, height, channels, pixels.data()));
  preview_bytes_ += url.size();
  json_.key(key).string(url);
}

void PictureData::preview(const Preview& images) {
  json_.key("preview").begin_object().key("aspect").number(1.0 * images.width / images.height);
  image("golden", images.width, images.height, images.channels, images.golden);
  image("test", images.width, images.height, images.channels, images.test);
  json_.end();
  const CloseUp& area = images.close_up;
  if (area.golden.empty()) return;
  const int width = area.map.columns;
  const int height = area.map.rows;
  json_.key("closeUp").begin_object().key("aspect").number(1.0 * width / height);
  json_.key("place").string(fmt::format("rows {} to {}, columns {} to {}", area.top,
                                        area.top + height - 1, area.left, area.left + width - 1));
  image("golden", width, height, images.channels, area.golden);
  image("test", width, height, images.channels, area.test);
  map("map", error_heat_map(area.map), std::max(width, height));
  json_.end();
}

void PictureData::of_item(const Item& item, bool has_room) {
  if (item.pictures == nullptr) return;
  const Pictures& pictures = *item.pictures;
  chart("tokens", token_chart(result_, item, kTokenBars));
  map("map", error_heat_map(pictures.map), map_side_);
  map("mismatches", mismatch_heat_map(pictures.mismatches), map_side_);
  chart("histogram", histogram_chart(result_, item, kHistogramBins));
  if (has_room && !pictures.preview.golden.empty() && preview_bytes_ <= kPreviewBytes)
    preview(pictures.preview);
}

}  // namespace tensoreval
