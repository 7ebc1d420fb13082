// The squared error of each image of a batch, and the PSNR that follows from it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "lib/base/exact_sum.h"
#include "lib/engine/engine.h"

namespace tensoreval {

/// One image's totals over any number of chunks.
struct ImageTotals {
  std::int64_t elements = 0;
  std::int64_t nonfinite_pairs = 0;
  ExactSum sum_dd;
  /// As in SquaredErrorState.
  double max_abs_golden = 0;
  std::int64_t ssim_windows = 0;
  ExactSum ssim_sum;

  /// Runs `kernel` on a chunk of `count` elements and adds its state; runs it again, with another
  /// factor, if the squares overflowed or underflowed.
  void add_chunk(std::int64_t count, const std::function<SquaredErrorState(double factor)>& kernel);
  void merge(const ImageTotals& other);

  template <class Archive>
  void fields(Archive& archive) {
    archive(elements, nonfinite_pairs, sum_dd, max_abs_golden, ssim_windows, ssim_sum);
    archive.require_counts(elements, nonfinite_pairs, ssim_windows);
  }
};

struct BatchTotals {
  /// By index; a shard has only the images that it touched.
  std::map<std::int64_t, ImageTotals> images;

  /// The states of a range of a chunk's images, whose differences are multiplied by the factor.
  using SquaredErrorKernel = std::function<std::vector<SquaredErrorState>(Range, double)>;

  /// The chunk has a row for each image from `first_image` on.
  void add_squared_errors(std::int64_t first_image, RowBlock chunk,
                          const SquaredErrorKernel& kernel);
  /// There is a sum for each channel of each image from `first_image` on.
  void add_ssim(std::int64_t first_image, std::int64_t channels, const SsimTile& tile,
                const std::vector<double>& sums);
  void merge(const BatchTotals& other);

  template <class Archive>
  void fields(Archive& archive) {
    archive(images);
  }
};

/// Two [images, channels, height, width] views of one shape, in any memory order.
struct ImageBatch {
  Tensor golden;
  Tensor test;
  /// The index that its first image has in the totals.
  std::int64_t first_image = 0;
};

BatchTotals sum_squared_errors(Engine& engine, const ImageBatch& batch, Portion portion = {});

/// NaN for an image with a NaN or infinity. The type holds the square of any difference.
long double mean_squared_error(const ImageTotals& totals);

/// Infinite when the error is 0.
double psnr_of(long double mse, double peak);

}  // namespace tensoreval
