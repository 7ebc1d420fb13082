// Charts, maps and images, as the page's script reads them.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include "lib/report/charts/chart.h"
#include "lib/report/charts/maps.h"
#include "lib/report/json_writer.h"

namespace tensoreval {

/// The style sheet's class for a tone.
std::string_view class_of(Tone tone);

/// Adds keys to the object that the writer has open. An empty picture adds none.
class PictureData {
 public:
  PictureData(const Result& result, JsonWriter& json);

  /// `row_of` gives the row of the table that a bar's item has.
  void chart(std::string_view key, const Chart& chart,
             const std::function<std::int64_t(const Item*)>& row_of = nullptr);
  /// Shrunk to at most `side` cells a side.
  void map(std::string_view key, HeatMap heat, int side);
  /// All of an item's pictures. Images take much room, so they are left out unless `has_room`.
  void of_item(const Item& item, bool has_room);

 private:
  void ticks(std::string_view key, const std::vector<Tick>& ticks);
  void image(std::string_view key, int width, int height, int channels,
             const std::vector<std::uint8_t>& pixels);
  void preview(const Preview& images);

  const Result& result_;
  JsonWriter& json_;
  int map_side_;
  std::size_t preview_bytes_ = 0;
};

}  // namespace tensoreval
