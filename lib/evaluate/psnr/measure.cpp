#include "lib/evaluate/psnr/measure.h"

#include "lib/base/fail.h"
#include "lib/evaluate/psnr/peak.h"
#include "lib/metrics/luma.h"
#include "lib/metrics/ssim.h"

namespace tensoreval {
namespace {

/// The extents of one image of a region, in the operand's own order.
Shape image_shape(const Box& region, Layout layout) {
  const std::string_view axes = name_of(layout);
  const std::size_t rank = std::min(region.extent.size(), axes.size() - (axes[0] == 'n' ? 1 : 0));
  return {region.extent.end() - static_cast<std::ptrdiff_t>(rank), region.extent.end()};
}

void describe(const OperandPair& pair, PsnrRecord& record) {
  const Operand& known = pair.golden ? *pair.golden : *pair.test;
  record.label = known.label;
  record.dtype = known.dtype_name;
  record.shapes = {known.tensor.shape};
  if (pair.golden) record.golden_images = image_count(known);
  record.comparability = pair.comparability();
  if (!pair.golden || !pair.test) return;

  if (pair.test->dtype_name != record.dtype) record.test_dtype = pair.test->dtype_name;
  for (const Operand* operand : {&*pair.golden, &*pair.test}) {
    if (!operand->unreadable.empty()) fail("{}: {}", operand->label, operand->unreadable);
    record.assumed.insert(record.assumed.end(), operand->assumed.begin(), operand->assumed.end());
  }
  require_no(doubt_about_dtypes(*pair.golden, *pair.test));
  if (auto phrase = guessed_layout_phrase(known)) record.assumed.push_back(std::move(*phrase));
  if (!pair.comparable) {
    record.test_shape = pair.test->tensor.shape;
    return;
  }
  record.shapes.clear();
  for (const Box& region : known.regions)
    record.shapes.push_back(image_shape(region, known.layout));
}

void require_measurable(const Operand& golden, const Shape& nchw, bool ssim) {
  if (element_count(nchw) == 0) {
    fail("{}: its shape is {}, so there is nothing to compare", golden.label,
         shape_text(golden.tensor.shape));
  }
  if (ssim && std::min(nchw[2], nchw[3]) < kSsimWindow) {
    fail(
        "{}: an image {} wide and {} high is smaller than the SSIM window of {} x {}; check "
        "--shape, --layout and --roi, or leave out --ssim",
        golden.label, nchw[3], nchw[2], kSsimWindow, kSsimWindow);
  }
}

/// A batch for each region.
std::vector<ImageBatch> batches_of(const Operand& golden, const Operand& test) {
  std::vector<ImageBatch> batches;
  std::int64_t first_image = 0;
  for (std::size_t i = 0; i < golden.regions.size(); ++i) {
    batches.push_back({as_nchw(cropped(golden.tensor, golden.regions[i]), golden.layout),
                       as_nchw(cropped(test.tensor, test.regions[i]), golden.layout), first_image});
    first_image += batches.back().golden.shape[0];
  }
  return batches;
}

/// A batch for each plane, if the pair is video; else none.
std::vector<ImageBatch> planes_of(const Operand& golden, const Operand& test,
                                  const Readings& readings) {
  const auto is_video = [](const Operand& side) {
    return side.signal && !side.signal->planes.empty();
  };
  if (!is_video(golden) && !is_video(test)) return {};
  const Operand& video = is_video(golden) ? golden : test;
  std::int64_t samples = 0;
  for (const Shape& plane : video.signal->planes) samples += element_count(plane);
  const Shape& shape = video.tensor.shape;
  const bool has_whole_frames = readings.regions.empty() && shape.size() >= 2 &&
                                shape.back() * shape[shape.size() - 2] == samples &&
                                video.tensor.strides.back() == 1;
  if (!has_whole_frames && video.signal->planes.size() == 1) return {};
  if (!has_whole_frames) {
    fail("{}: the planes of video are scored whole; --slice may choose frames, but not pixels",
         video.label);
  }
  const std::int64_t frames = video.tensor.count() / samples;
  std::vector<ImageBatch> planes;
  std::int64_t first = 0;
  for (const Shape& plane : video.signal->planes) {
    const auto plane_in = [&](const Tensor& all) {
      const Tensor part =
          cropped(reshaped(all, {frames, samples}), {{0, first}, {frames, element_count(plane)}});
      return reshaped(part, {frames, 1, plane[0], plane[1]});
    };
    planes.push_back({plane_in(golden.tensor), plane_in(test.tensor)});
    first += element_count(plane);
  }
  return planes;
}

/// Grey images stay as they are, as papers score them.
ImageBatch luma_batch(const ImageBatch& batch, double black, const std::string& label) {
  const std::int64_t channels = batch.golden.shape[1];
  if (channels == 1) return batch;
  if (channels != 3) {
    fail(
        "{}: --luma needs RGB images, and these have {} channels; check --layout, or drop alpha "
        "with --slice",
        label, channels);
  }
  return {luma_of(batch.golden, black), luma_of(batch.test, black), batch.first_image};
}

/// Whether only a guess makes it one colour image. --luma is asked for colour, and so says it.
bool may_be_grey_batch(const Operand& golden, const PsnrSettings& options) {
  return golden.layout_is_guessed && golden.layout == Layout::chw && golden.tensor.rank() == 3 &&
         golden.tensor.shape[0] == 3 && !options.luma;
}

/// Scores the channels of one image by themselves, and the image as their sum.
void measure_by_channel(Engine& engine, const ImageBatch& image, bool ssim, Portion portion,
                        PsnrRecord& record) {
  const Shape axes = {1, 0, 2, 3};
  const ImageBatch channels = {permuted(image.golden, axes), permuted(image.test, axes)};
  record.as_grey = sum_squared_errors(engine, channels, portion);
  if (ssim) record.as_grey.merge(sum_ssim(engine, channels, record.peak, portion));
  for (const auto& [channel, totals] : record.as_grey.images) record.totals.images[0].merge(totals);
}

}  // namespace

PsnrRecord measure_images(Engine& engine, const OperandPair& pair, const PsnrSettings& options,
                          bool ssim, Portion portion) {
  require_no(pair.problem);
  PsnrRecord record = {.threshold = options.threshold, .allow_missing = options.allow_missing};
  describe(pair, record);
  if (!pair.comparable) return record;
  choose_peak(options.peak, *pair.golden, *pair.test, record);
  std::vector<ImageBatch> batches = planes_of(*pair.golden, *pair.test, options.readings);
  const bool has_planes = !batches.empty();
  if (has_planes && options.luma) batches.resize(1);
  if (!has_planes) batches = batches_of(*pair.golden, *pair.test);
  for (const ImageBatch& batch : batches) {
    require_measurable(*pair.golden, batch.golden.shape, ssim);
    if (!has_planes && may_be_grey_batch(*pair.golden, options)) {
      measure_by_channel(engine, batch, ssim, portion, record);
      continue;
    }
    // The level of black cancels in the errors, and would make a guessed peak look plausible.
    const auto scored = [&](double black) {
      return options.luma ? luma_batch(batch, black, record.label) : batch;
    };
    const BatchTotals errors = sum_squared_errors(engine, scored(0), portion);
    record.totals.merge(errors);
    if (has_planes) record.planes.push_back(errors);
    if (ssim)
      record.totals.merge(sum_ssim(engine, scored(record.peak * 16 / 255), record.peak, portion));
  }
  return record;
}

}  // namespace tensoreval
