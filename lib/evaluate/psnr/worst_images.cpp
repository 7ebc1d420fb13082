#include "lib/evaluate/psnr/worst_images.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <tuple>

#include "lib/diagnose/diagnose.h"
#include "lib/diagnose/pass.h"
#include "lib/evaluate/suspect.h"

namespace tensoreval {
namespace {

constexpr std::size_t kExplainedImages = 3;
constexpr std::size_t kPicturedImages = 48;
constexpr int kMapSide = 128;
constexpr int kPreviewSide = 160;
/// The few images that are explained are the ones that people zoom into.
constexpr int kSuspectPreviewSide = 384;

/// Failures first, and among them NaN and mismatched shapes; then by PSNR and place.
bool is_worse(const ImageToStudy& left, const ImageToStudy& right) {
  const auto key = [](const ImageToStudy& study) {
    const double psnr = study.item->metrics.real(Metric::psnr);
    return std::tuple(!study.item->fails_run,
                      std::isnan(psnr) ? -std::numeric_limits<double>::infinity() : psnr,
                      study.item);
  };
  return key(left) < key(right);
}

/// Cuts a suspect down to one image of its batch. The axes stay, so findings count them as users
/// do.
void narrow_to_image(Suspect& suspect, std::int64_t image, std::size_t image_rank) {
  const Shape batch_shape = suspect.pair.golden.shape;
  const Shape grid(batch_shape.begin(), batch_shape.end() - static_cast<int>(image_rank));
  const Shape place = unravel(image, grid);
  Box box = Box::whole(batch_shape);
  suspect.other_regions.clear();
  for (std::size_t axis = 0; axis < place.size(); ++axis) {
    suspect.origin[axis] += place[axis];
    suspect.test_origin[axis] += place[axis];
    box.origin[axis] = place[axis];
    box.extent[axis] = 1;
  }
  const auto image_in = [box](const TensorPair& batch) {
    return TensorPair{cropped(batch.golden, box), cropped(batch.test, box)};
  };
  suspect.regions_with = [image_in, batch_shape, whole = suspect](const Fix& fix) {
    const std::optional<TensorPair> batch = whole.pair_with(fix);
    if (!batch || batch->golden.shape != batch_shape) return std::vector<TensorPair>();
    return std::vector{image_in(*batch)};
  };
  suspect.region = 0;
  suspect.pair = image_in(suspect.pair);
}

}  // namespace

std::vector<ImageToStudy> images_to_study(const PsnrRecords& records, PictureNeed pictures,
                                          Result& result) {
  const bool run_fails = result.has_failed();
  const bool is_for_report = pictures == PictureNeed::report;
  std::vector<ImageToStudy> studies;
  if (!run_fails && !is_for_report) return studies;

  // When only a gate fails, no image is to blame, and the worst ones stand in.
  const bool is_gate_alone =
      run_fails && std::none_of(result.items.begin(), result.items.end(),
                                [](const Item& item) { return item.fails_run; });
  Item* item = result.items.data();
  for (std::int64_t pair = 0; pair < std::ssize(records); ++pair) {
    const PsnrRecord& record = records[pair];
    for (std::size_t image = 0; image < record.item_count(); ++image, ++item) {
      if (item->status == Status::missing || item->status == Status::extra) continue;
      const bool is_identical =
          item->metrics.real(Metric::psnr) > std::numeric_limits<double>::max();
      const bool is_suspect = item->fails_run || is_gate_alone;
      if (is_identical || !(is_suspect || is_for_report)) continue;
      studies.push_back({item, pair, static_cast<std::int64_t>(image), record.peak, is_suspect});
    }
  }
  const std::size_t kept =
      std::min(studies.size(), is_for_report ? kPicturedImages : kExplainedImages);
  std::partial_sort(studies.begin(), studies.begin() + kept, studies.end(), is_worse);
  studies.resize(kept);
  for (std::size_t rank = kExplainedImages; rank < kept; ++rank) studies[rank].is_suspect = false;
  return studies;
}

void study_image(const Run& run, const Join& join, const PsnrSettings& options,
                 const ImageToStudy& study) {
  const bool wants_findings = study.is_suspect && !options.no_explain;
  if (!wants_findings && run.pictures != PictureNeed::report) return;

  const OperandPair pair = join.open(study.pair, options.readings);
  // Held across all passes, so that a compressed image is decoded once.
  const std::array readers = {pair.golden->tensor.source->open(), pair.test->tensor.source->open()};
  const bool has_own_region = pair.golden->regions.size() > 1;
  Suspect suspect =
      suspect_in(join, study.pair, options.readings, pair, has_own_region ? study.image : 0);
  // A NaN on both sides is no difference to explain, and the verdict has its own note on it.
  suspect.equal_nan = true;
  suspect.are_images = true;
  DiffTotals totals;
  if (pair.comparable) {
    narrow_to_image(suspect, has_own_region ? 0 : study.image, study.item->shape.size());
    totals = diagnosis::sums_of(run.engine, suspect.pair, true);
    suspect.totals = &totals;
    suspect.rel_l2 = rel_l2(totals);
  }
  if (Pictures* const pictures = examine(run, suspect, wants_findings, kMapSide, *study.item)) {
    pictures->preview = preview_images(
        {image_of(*pair.golden, study.image).pixels, image_of(*pair.test, study.image).pixels},
        study.peak, study.is_suspect ? kSuspectPreviewSide : kPreviewSide);
  }
}

}  // namespace tensoreval
