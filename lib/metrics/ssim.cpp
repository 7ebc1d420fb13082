#include "lib/metrics/ssim.h"

#include <algorithm>
#include <limits>

#include "lib/engine/plan.h"

namespace tensoreval {
namespace {

constexpr std::int64_t kSsimHalo = kSsimWindow - 1;

/// Plans chunks over the windows' top-left corners, large enough that the halo overhead is small.
ChunkPlan plan_windows(const ImageBatch& batch, std::int64_t chunk_bytes) {
  Box corners = Box::whole(batch.golden.shape);
  corners.extent[2] -= kSsimHalo;
  corners.extent[3] -= kSsimHalo;
  const Tensor golden = cropped(batch.golden, corners);
  const Tensor test = cropped(batch.test, corners);
  Shape least = {1, 1, 8 * kSsimHalo, 32 * kSsimHalo};
  // Interleaved channels are taken many at a time, or each read would fetch a few bytes.
  const auto has_many_interleaved = [](const Tensor& images) {
    return images.shape[1] > 4 && std::abs(images.strides[1]) < std::abs(images.strides[3]);
  };
  if (has_many_interleaved(golden) || has_many_interleaved(test)) {
    least = {1, 512 / size_of(golden.dtype), 6 * kSsimHalo, 6 * kSsimHalo};
  }
  return plan_chunks({&golden, &test}, chunk_bytes, least);
}

}  // namespace

BatchTotals sum_ssim(Engine& engine, const ImageBatch& batch, double peak, Portion portion) {
  const TensorReader golden(batch.golden);
  const TensorReader test(batch.test);
  const ChunkPlan plan = plan_windows(batch, engine.chunk_bytes_of({&batch.golden, &batch.test}));

  const auto add_chunk = [&](std::int64_t chunk, BatchTotals& totals) {
    Box box = plan.box(chunk);
    box.extent[2] += kSsimHalo;
    box.extent[3] += kSsimHalo;
    const SsimTile tile = {box.extent[2], box.extent[3], peak};
    const Values g = engine.stage(0, golden, box);
    const Values t = engine.stage(1, test, box);
    totals.add_ssim(batch.first_image + box.origin[0], box.extent[1], tile,
                    engine.backend().ssim_sums(g, t, tile, box.extent[0] * box.extent[1]));
  };
  return engine.reduce(portion.of(plan.count()), BatchTotals(), add_chunk);
}

double mean_ssim(const ImageTotals& totals) {
  if (totals.nonfinite_pairs > 0) return std::numeric_limits<double>::quiet_NaN();
  return static_cast<double>(totals.ssim_sum.value() / totals.ssim_windows);
}

}  // namespace tensoreval
