#include "lib/evaluate/suspect.h"

#include "lib/diagnose/pictures/pictures.h"
#include "lib/evaluate/any_order/any_order.h"

namespace tensoreval {

std::vector<TensorPair> region_pairs(const OperandPair& pair) {
  std::vector<TensorPair> regions;
  for (std::size_t i = 0; i < pair.golden->regions.size(); ++i) {
    regions.push_back({cropped(pair.golden->tensor, pair.golden->regions[i]),
                       cropped(pair.test->tensor, pair.test->regions[i])});
  }
  return regions;
}

Suspect suspect_in(const Join& join, std::int64_t index, const Readings& readings,
                   const OperandPair& pair, std::size_t region) {
  const Operand& golden = *pair.golden;
  const Operand& test = *pair.test;
  Suspect suspect = {.pair = {golden.tensor, test.tensor}, .region = region};
  if (pair.comparable) {
    suspect.other_regions = region_pairs(pair);
    suspect.pair = suspect.other_regions[region];
    suspect.other_regions.erase(suspect.other_regions.begin() + region);
    suspect.origin = golden.regions[region].origin;
    suspect.test_origin = test.regions[region].origin;
  }
  suspect.whole_shape = golden.tensor.shape;
  suspect.golden_stored_shape = golden.stored.shape;
  suspect.layout = golden.layout;
  suspect.are_images = !golden.layout_is_guessed || golden.tensor.dtype == DType::u8;
  const std::optional<DType> coarser = less_precise_float(golden.tensor.dtype, test.tensor.dtype);
  suspect.noise = coarser ? info_of(*coarser).rounding : 0;

  const ReadingOptions in_force = overlaid(readings.common, readings.own(test.role));
  suspect.reading = {test.described == Described::not_at_all,
                     test.stored,
                     test.unsliced,
                     in_force.permute,
                     in_force.slice,
                     test.stored.byte_count()};
  if (suspect.reading.is_raw && !in_force.shape && test.stored.rank() == 1) {
    suspect.reading.bytes = test.stored.source->size() - test.stored.offset;
  }
  suspect.reading.stored.affine = suspect.reading.unsliced.affine = test.tensor.affine;
  suspect.regions_with = [&join, index, &readings](const Fix& fix) {
    OperandPair mended = join.open(index, fix.applied_to(readings));
    if (!mended.comparable || dtype_doubt(*mended.test) ||
        (fix.any_order && !can_match_slices(mended))) {
      return std::vector<TensorPair>();
    }
    match_slices(mended, fix.any_order, false);
    return region_pairs(mended);
  };
  return suspect;
}

Pictures* examine(const Run& run, const Suspect& suspect, bool wants_search, int map_side,
                  Item& item) {
  Diagnosis diagnosis;
  if (wants_search) {
    diagnosis = diagnose(run.engine, suspect, run.pictures == PictureNeed::none ? 0 : map_side);
  }
  item.notes.insert(item.notes.end(), diagnosis.notes.begin(), diagnosis.notes.end());
  item.findings.insert(item.findings.begin(), diagnosis.findings.begin(), diagnosis.findings.end());
  const bool is_for_report = run.pictures == PictureNeed::report && suspect.totals != nullptr;
  if (is_for_report && !diagnosis.pictures) {
    diagnosis.pictures = std::make_shared<Pictures>(
        survey_errors(run.engine, suspect.pair, suspect.layout, map_side));
  }
  if (is_for_report && item.judge == Judge::tolerance &&
      item.metrics.count(Metric::mismatches) > 0) {
    const DiffParams tolerance = {item.metrics.real(Metric::atol), item.metrics.real(Metric::rtol),
                                  suspect.equal_nan};
    diagnosis::add_mismatch_map(run.engine, suspect.pair, tolerance, suspect.layout, map_side,
                                *diagnosis.pictures);
  }
  item.pictures = diagnosis.pictures;
  return is_for_report ? diagnosis.pictures.get() : nullptr;
}

}  // namespace tensoreval
