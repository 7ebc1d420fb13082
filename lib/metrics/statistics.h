// Counts, extrema, sum, mean and deviation of a tensor's values.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lib/base/exact_sum.h"
#include "lib/engine/engine.h"
#include "tensoreval/metric.h"

namespace tensoreval {

/// Totals that merge exactly, so that the order of chunks, threads and shards cannot matter.
class Moments {
 public:
  /// Runs the kernel again, scaled or shifted, on a chunk whose plain sums would lose digits.
  void add_chunk(Backend& backend, const Values& values, std::int64_t count);
  void merge(const Moments& other);

  /// With no finite value the sum is 0, and the extrema, the mean and the deviation are NaN.
  [[nodiscard]] Metrics metrics() const;
  /// The same as NumPy gives them, which leaves out neither NaNs nor infinities.
  [[nodiscard]] Metrics metrics_with(bool nans, bool infinities) const;

  template <class Archive>
  void fields(Archive& archive) {
    archive(elements_, nan_, inf_, zeros_, min_, max_, integer_sum_, sum_, squares_);
    archive.require_counts(elements_, nan_, inf_, zeros_);
    if (archive.version() >= 2) {
      archive(has_positive_inf_, has_negative_inf_);
    } else {
      has_positive_inf_ = has_negative_inf_ = inf_ > 0;
    }
  }

 private:
  void find_signs_of_infinities(const Values& values, std::int64_t count);
  void widen(const Number& low, const Number& high);
  [[nodiscard]] long double variance(std::int64_t finite) const;

  std::int64_t elements_ = 0;
  std::int64_t nan_ = 0;
  std::int64_t inf_ = 0;
  bool has_positive_inf_ = false;
  bool has_negative_inf_ = false;
  std::int64_t zeros_ = 0;
  /// Exact integers if the tensor holds plain integers.
  std::optional<Number> min_;
  std::optional<Number> max_;
  Int128 integer_sum_ = 0;
  ExactSum sum_;
  ExactSum squares_;
};

/// The metrics that Moments::metrics() sets.
std::vector<Metric> statistics_metrics();

/// The moments of each channel of an image.
struct ChannelMoments {
  std::vector<Moments> channels;

  void merge(const ChannelMoments& other);
  [[nodiscard]] Moments total() const;

  template <class Archive>
  void fields(Archive& archive) {
    archive(channels);
  }
};

Moments measure_moments(Engine& engine, const Tensor& tensor, const Portion& portion = {});

/// Of [channels, height, width], in one pass whether the channels are planar or interleaved.
ChannelMoments measure_channels(Engine& engine, const Tensor& pixels, const Portion& portion = {});

}  // namespace tensoreval
