#include <algorithm>

#include "kernels/cuda/resident.h"
#include "lib/api/device.h"
#include "lib/base/fail.h"
#include "lib/engine/plan.h"
#include "lib/evaluate/diff/verdict.h"
#include "lib/inputs/views.h"
#include "lib/metrics/accuracy.h"
#include "lib/metrics/psnr_summary.h"
#include "lib/metrics/row_layout.h"
#include "lib/metrics/rows.h"
#include "lib/metrics/scale.h"
#include "lib/tensor/storage_order.h"

namespace tensoreval::api {
namespace {

/// Bounds the buffer of an operand that is not dense.
constexpr std::int64_t kGatherBytes = 64 << 20;
/// Bounds the memory of the states, where there is one for each row or image.
constexpr std::int64_t kStatesPerLaunch = 1 << 20;

cuda::Strided strided(const Tensor& whole, const Box& box) {
  const Tensor part = cropped(whole, box);
  cuda::Strided result = {{memory_of(part).data() + part.offset, part.dtype, part.affine},
                          part.count(),
                          part.is_dense(),
                          part.rank()};
  std::copy(part.shape.begin(), part.shape.end(), result.extents);
  std::copy(part.strides.begin(), part.strides.end(), result.strides);
  return result;
}

/// Calls use(box) for boxes that are whole in the last `whole_axes` axes; dense tensors need few.
/// `unit` is the number of elements behind one state.
template <class Use>
void for_each_box(const Tensor& first, const Tensor& second, int whole_axes, std::int64_t unit,
                  const Use& use) {
  const int widest = std::max(size_of(first.dtype), size_of(second.dtype));
  std::int64_t bytes = std::min(first.count() / unit, kStatesPerLaunch) * unit * widest;
  if (!first.is_dense() || !second.is_dense()) bytes = std::min(bytes, kGatherBytes);
  Shape least = first.shape;
  std::fill(least.begin(), least.end() - whole_axes, 1);
  const ChunkPlan plan = plan_chunks({&first, &second}, bytes, least);
  for (std::int64_t chunk = 0; chunk < plan.count(); ++chunk) use(plan.box(chunk));
}

/// The passes run where the views lie. Tolerances, formulas and the verdict are the program's.
class GpuDevice final : public Device {
 public:
  explicit GpuDevice(CUstream_st* stream) : gpu_(cuda::make_resident(stream)) {}

  Item diff(const View& golden, const View& test, const MatchSettings& settings) override {
    const Tensor g = resident(golden, "golden");
    const Tensor t = resident(test, "test");
    const DiffSettings options = {.tolerance = {.atol = settings.atol,
                                                .rtol = settings.rtol,
                                                .computed_as = settings.computed_as,
                                                .equal_nan = settings.equal_nan}};
    const auto whole = [](const Tensor& tensor) {
      return Operand{.tensor = tensor, .regions = {Box::whole(tensor.shape)}};
    };
    DiffMeasure measure;
    const DiffPass pass = plan_pass(whole(g), whole(t), scale_of(g), options, measure);
    measure.totals = differences(g, t, pass);
    if (measure.totals.state.max_abs > 0) {
      measure.totals.whole_numbers = whole_numbers(g, t, pass.whole_numbers);
    }
    return judge_pair(measure, {});
  }

  Item kl(const View& golden, const View& test) override {
    const Tensor g = resident(golden, "golden");
    Item item;
    add_logit_results(logits(g, resident(test, "test")), item);
    return item;
  }

  Result psnr(const View& golden, const View& test, Layout layout,
              const ImageSettings& settings) override {
    const ImageBatch batch = {as_nchw(resident(golden, "golden"), layout),
                              as_nchw(resident(test, "test"), layout)};
    BatchTotals totals = squared_errors(batch);
    if (settings.ssim) totals.merge(ssim(batch, settings.peak));
    PsnrSummary summary;
    Result result;
    for (const auto& [index, image] : totals.images) {
      result.items.push_back({.metrics = summary.add_image(image, settings.peak)});
    }
    result.metrics = summary.metrics(settings.ssim);
    return result;
  }

  Result accuracy(const View& scores, const View& labels, std::int64_t k) override {
    const AccuracyParams params = {.rank = {.k = k}};
    const Tensor rows = resident(scores, "scores");
    const Tensor classes = resident(labels, "labels");
    const RankCounts counts = ranks(rows, classes, params.rank);
    if (counts.rows != classes.count()) {
      fail("labels: not every one is a whole number from 0 to {}", rows.shape.back() - 1);
    }
    Result result;
    add_accuracy_results({.counts = counts}, params, {.classes = rows.shape.back()}, result);
    return result;
  }

 private:
  Tensor resident(const View& view, std::string_view name) {
    Tensor tensor = tensor_of(view, name);
    const std::span<const std::byte> memory = memory_of(tensor);
    if (gpu_->can_read(&memory.front()) && gpu_->can_read(&memory.back())) return tensor;
    fail(
        "{}: not all of it lies in this GPU's memory; check its shape and strides, or use "
        "Evaluator::on_cpu for host memory",
        name);
  }

  std::vector<std::byte> copy_runs(const Tensor& tensor, const std::vector<std::int64_t>& starts,
                                   std::int64_t length) {
    return gpu_->sample(strided(tensor, Box::whole(tensor.shape)), starts, length);
  }

  GoldenScale scale_of(const Tensor& golden) {
    return measure_scale({golden}, [&](const Tensor& tensor,
                                       const std::vector<std::int64_t>& starts, std::int64_t length,
                                       std::vector<double>& values) {
      const std::vector<std::byte> runs = copy_runs(tensor, starts, length);
      append_reals({runs.data(), tensor.dtype, tensor.affine}, std::ssize(starts) * length, values);
    });
  }

  /// On the host, which stops copying at the first fraction.
  WholeNumberTotals whole_numbers(const Tensor& golden, const Tensor& test,
                                  const WholeNumberPass& pass) {
    constexpr std::int64_t kPiece = 1 << 16;
    WholeNumberTotals totals;
    for (std::int64_t first = 0; pass.columns > 0 && first < golden.count() && !totals.is_settled();
         first += kPiece) {
      const std::int64_t length = std::min(kPiece, golden.count() - first);
      totals.add_chunk({copy_runs(golden, {first}, length).data(), golden.dtype, golden.affine},
                       {copy_runs(test, {first}, length).data(), test.dtype, test.affine}, length,
                       pass);
    }
    return totals;
  }

  DiffTotals differences(const Tensor& golden, const Tensor& test, const DiffPass& pass) {
    const RowLayout layout(golden.shape);
    const bool is_dense = golden.is_dense() && test.is_dense();
    const ChunkPlan plan =
        is_dense ? ChunkPlan(golden.shape, golden.shape) : layout.plan(golden, test, kGatherBytes);
    DiffTotals totals;
    for (std::int64_t chunk = 0; chunk < plan.count(); ++chunk) {
      const Box box = plan.box(chunk);
      const cuda::Strided g = strided(golden, box);
      const cuda::Strided t = strided(test, box);
      RowErrorParams rows = pass.rows->params;
      rows.width = layout.width_in(box);
      DiffAndRows result;
      totals.add_chunk(box.count(), pass.params, [&](const DiffParams& params) {
        result = gpu_->diff(g, t, is_dense ? layout.line() : box.count(), params, rows);
        return result.state;
      });
      totals.rows.add_rows(result.rows);
      rows.width = pass.rows->columns;
      if (rows.width > 0) totals.rows.add_columns(gpu_->column_errors(g, t, rows));
    }
    return totals;
  }

  LogitTotals logits(const Tensor& golden, const Tensor& test) {
    const std::int64_t width = golden.shape.back();
    const LogitTotals empty = empty_logit_totals(golden.count() / width, 0);
    LogitTotals totals = empty;
    for_each_box(golden, test, 1, width, [&](const Box& box) {
      LogitTotals part = empty;
      add_divergences(gpu_->kl_rows(strided(golden, box), strided(test, box)), rows_of(box), {},
                      part);
      totals.merge(part);
    });
    return totals;
  }

  BatchTotals squared_errors(const ImageBatch& batch) {
    const Shape axes = axes_in_storage_order(batch.golden, 1);
    const Tensor g = permuted(batch.golden, axes);
    const Tensor t = permuted(batch.test, axes);
    BatchTotals totals;
    for_each_box(g, t, 0, g.count() / g.shape[0], [&](const Box& box) {
      const auto kernel = [&](Range images, double factor) {
        Box part = box;
        part.origin[0] += images.begin;
        part.extent[0] = images.size();
        return gpu_->squared_errors(strided(g, part), strided(t, part), images.size(), factor);
      };
      totals.add_squared_errors(box.origin[0], {box.extent[0], box.count() / box.extent[0]},
                                kernel);
    });
    return totals;
  }

  BatchTotals ssim(const ImageBatch& batch, double peak) {
    const SsimTile plane = {batch.golden.shape[2], batch.golden.shape[3], peak};
    BatchTotals totals;
    for_each_box(batch.golden, batch.test, 2, plane.height * plane.width, [&](const Box& box) {
      totals.add_ssim(box.origin[0], box.extent[1], plane,
                      gpu_->ssim_sums(strided(batch.golden, box), strided(batch.test, box), plane));
    });
    return totals;
  }

  /// Rows whose label names no class are not counted.
  RankCounts ranks(const Tensor& scores, const Tensor& labels, const RankParams& params) {
    RankCounts counts;
    for_each_box(scores, scores, 1, scores.shape.back(), [&](const Box& box) {
      counts.merge(gpu_->top_k(strided(scores, box), strided(labels, rows_of(box)), params));
    });
    return counts;
  }

  static Box rows_of(const Box& box) { return {rows_shape(box.origin), rows_shape(box.extent)}; }

  std::unique_ptr<cuda::Resident> gpu_;
};

}  // namespace

std::unique_ptr<Device> make_gpu_device(CUstream_st* stream) {
  return std::make_unique<GpuDevice>(stream);
}

}  // namespace tensoreval::api
