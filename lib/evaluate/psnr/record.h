// What `psnr` measured. A shard saves it, and the verdict is reached from it alone.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/inputs/pair.h"
#include "lib/metrics/psnr.h"
#include "tensoreval/result.h"

namespace tensoreval {

enum class PeakOrigin : std::uint8_t {
  given,
  byte_range,
  word_range,
  /// 255 for a type that has no natural peak; the values have to bear it out.
  guessed,
};

constexpr bool is_known(PeakOrigin origin) {
  return origin <= PeakOrigin::guessed;
}

/// One pair of tensors, each an image or a batch of them.
struct PsnrRecord {
  std::string name;
  /// GOLDEN's, for messages.
  std::string label;
  Comparability comparability = Comparability::comparable;
  /// Of one image, or of each where they have regions of their own. Of the whole tensor where it
  /// was not compared.
  std::vector<Shape> shapes;
  std::optional<Shape> test_shape;
  std::string dtype;
  std::string test_dtype;
  std::int64_t golden_images = 0;
  double peak = 0;
  PeakOrigin peak_origin = PeakOrigin::given;
  std::optional<double> threshold;
  bool allow_missing = false;
  std::vector<std::string> notes;
  std::vector<std::string> assumed;
  BatchTotals totals;
  /// For video, the squared errors of Y, U and V by themselves.
  std::vector<BatchTotals> planes;
  /// For one colour image whose layout is a guess, the totals of the 3 grey images that it may be.
  BatchTotals as_grey;

  void merge(const PsnrRecord& other) {
    totals.merge(other.totals);
    as_grey.merge(other.as_grey);
    planes.resize(std::max(planes.size(), other.planes.size()));
    for (std::size_t plane = 0; plane < other.planes.size(); ++plane)
      planes[plane].merge(other.planes[plane]);
  }
  [[nodiscard]] bool is_compared() const { return comparability == Comparability::comparable; }
  [[nodiscard]] bool is_whole() const {
    return !is_compared() || std::ssize(totals.images) == golden_images;
  }
  [[nodiscard]] std::size_t item_count() const { return is_compared() ? totals.images.size() : 1; }

  template <class Archive>
  void fields(Archive& archive) {
    archive(name, label, comparability, shapes, test_shape, dtype, test_dtype, golden_images, peak,
            peak_origin, threshold, allow_missing, notes, assumed, totals);
    if (archive.version() >= 2) archive(planes, as_grey);
    if constexpr (Archive::kReads) archive.require(!shapes.empty() && planes.size() <= 3);
  }
};

/// One for each pair of a run.
using PsnrRecords = std::vector<PsnrRecord>;

}  // namespace tensoreval
