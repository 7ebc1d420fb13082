#include "lib/report/charts/chart.h"

#include <algorithm>
#include <utility>

#include "lib/report/text.h"

namespace tensoreval {

bool Chart::has_baseline() const {
  return std::any_of(bars.begin(), bars.end(), [](const Bar& bar) { return bar.baseline; });
}

bool Chart::has_tone(Tone tone) const {
  return std::any_of(bars.begin(), bars.end(), [tone](const Bar& bar) { return bar.tone == tone; });
}

std::vector<PlacedMark> placed_marks(const Chart& chart, int columns) {
  std::vector<PlacedMark> placed;
  int first_free = 0;
  for (const Tick& mark : chart.marks) {
    std::string label = shortened(mark.label, columns);
    const int width = display_width(label);
    const int centred = static_cast<int>(mark.share * columns) - width / 2;
    const int first = std::max(0, std::min(centred, columns - width));
    if (first < first_free) continue;
    placed.push_back({mark.share, first, std::move(label)});
    first_free = first + width + 2;
  }
  return placed;
}

}  // namespace tensoreval
