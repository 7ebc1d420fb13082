#include "lib/metrics/psnr.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "lib/engine/plan.h"
#include "lib/tensor/storage_order.h"

namespace tensoreval {

void ImageTotals::add_chunk(std::int64_t count,
                            const std::function<SquaredErrorState(double)>& kernel) {
  constexpr int kRescue = 600;
  constexpr double kTiny = 0x1p-400;
  SquaredErrorState state = kernel(1);
  int exponent = 0;
  if (!std::isfinite(state.sum_dd)) exponent = -kRescue;
  if (state.max_abs > 0 && state.max_abs < kTiny) exponent = kRescue;
  if (exponent != 0) state.sum_dd = kernel(std::ldexp(1.0, exponent)).sum_dd;

  elements += count;
  nonfinite_pairs += state.nonfinite_pairs;
  sum_dd.add(state.sum_dd, -2 * exponent);
  max_abs_golden = std::max(max_abs_golden, state.max_abs_golden);
}

void ImageTotals::merge(const ImageTotals& other) {
  elements += other.elements;
  nonfinite_pairs += other.nonfinite_pairs;
  sum_dd.merge(other.sum_dd);
  max_abs_golden = std::max(max_abs_golden, other.max_abs_golden);
  ssim_windows += other.ssim_windows;
  ssim_sum.merge(other.ssim_sum);
}

void BatchTotals::merge(const BatchTotals& other) {
  for (const auto& [index, totals] : other.images) images[index].merge(totals);
}

void BatchTotals::add_squared_errors(std::int64_t first_image, RowBlock chunk,
                                     const SquaredErrorKernel& kernel) {
  const std::vector<SquaredErrorState> states = kernel({0, chunk.rows}, 1);
  for (std::int64_t i = 0; i < chunk.rows; ++i) {
    images[first_image + i].add_chunk(chunk.width, [&](double factor) {
      return factor == 1 ? states[i] : kernel({i, i + 1}, factor)[0];
    });
  }
}

void BatchTotals::add_ssim(std::int64_t first_image, std::int64_t channels, const SsimTile& tile,
                           const std::vector<double>& sums) {
  for (std::int64_t plane = 0; plane < std::ssize(sums); ++plane) {
    ImageTotals& image = images[first_image + plane / channels];
    image.ssim_sum.add(sums[plane]);
    image.ssim_windows += (tile.height - kSsimWindow + 1) * (tile.width - kSsimWindow + 1);
  }
}

BatchTotals sum_squared_errors(Engine& engine, const ImageBatch& batch, Portion portion) {
  // Order does not affect the sum, so read in GOLDEN's memory order to avoid transposing.
  const Shape axes = axes_in_storage_order(batch.golden, 1);
  const TensorReader golden(permuted(batch.golden, axes));
  const TensorReader test(permuted(batch.test, axes));
  const auto tensors = {&golden.tensor(), &test.tensor()};
  const ChunkPlan plan = plan_chunks(tensors, engine.chunk_bytes_of(tensors));

  const auto add_chunk = [&](std::int64_t chunk, BatchTotals& totals) {
    const Box box = plan.box(chunk);
    const Values g = engine.stage(0, golden, box);
    const Values t = engine.stage(1, test, box);
    const std::int64_t count = box.count() / box.extent[0];
    const auto kernel = [&](Range images, double factor) {
      const std::int64_t first = images.begin * count;
      return engine.backend().squared_errors(g.from(first), t.from(first), {images.size(), count},
                                             factor);
    };
    totals.add_squared_errors(batch.first_image + box.origin[0], {box.extent[0], count}, kernel);
  };
  return engine.reduce(portion.of(plan.count()), BatchTotals(), add_chunk);
}

long double mean_squared_error(const ImageTotals& totals) {
  if (totals.nonfinite_pairs > 0) return std::numeric_limits<long double>::quiet_NaN();
  return totals.sum_dd.value() / static_cast<long double>(totals.elements);
}

double psnr_of(long double mse, double peak) {
  if (mse == 0) return std::numeric_limits<double>::infinity();
  return static_cast<double>(10 * std::log10(static_cast<long double>(peak) * peak / mse));
}

}  // namespace tensoreval
