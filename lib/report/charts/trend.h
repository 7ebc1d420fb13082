// A set's items side by side: their error by powers of ten, or their PSNR.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "lib/report/charts/chart.h"

namespace tensoreval {

/// Refers to its result.
class Trend {
 public:
  /// Empty when there is nothing to draw: a lone item, or no item that differs.
  static std::optional<Trend> of(const Result& result);

  [[nodiscard]] const Scale& scale() const { return scale_; }
  /// Without a description. Its share is 0 if the item was not compared.
  [[nodiscard]] Bar bar_of(const Item& item) const;
  /// The items in order. With more than `most_bars`, each bar shows the worst of a group.
  [[nodiscard]] Chart chart(std::size_t most_bars) const;

 private:
  Trend(const Result& result, Metric metric, Scale scale)
      : result_(&result), metric_(metric), scale_(scale) {}
  [[nodiscard]] std::string description_of(const Item& item) const;

  const Result* result_;
  Metric metric_;
  Scale scale_;
};

}  // namespace tensoreval
