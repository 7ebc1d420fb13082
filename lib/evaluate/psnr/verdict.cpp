#include "lib/evaluate/psnr/verdict.h"

#include <algorithm>

#include "lib/base/archive.h"
#include "lib/base/fail.h"
#include "lib/evaluate/gates.h"
#include "lib/evaluate/psnr/peak.h"
#include "lib/metrics/proportion.h"
#include "lib/metrics/psnr_summary.h"

namespace tensoreval {
namespace {

bool is_budget(const Gate& gate) {
  return gate.metric == (gate.is_minimum ? Metric::success_rate : Metric::violation_rate);
}

Item described_item(const PsnrRecord& record, std::size_t image) {
  Item item;
  item.name = record.name;
  item.shape = record.shapes[std::min(image, record.shapes.size() - 1)];
  item.dtype = record.dtype;
  item.test_shape = record.test_shape;
  item.test_dtype = record.test_dtype;
  item.notes = record.notes;
  return item;
}

/// Builds the items, and counts what the verdict needs.
class ImageJudge {
 public:
  explicit ImageJudge(bool is_set) : is_set_(is_set) {}

  void add_images(const PsnrRecord& record, std::vector<Item>& items) {
    for (const auto& [index, totals] : record.totals.images) {
      Item& item = items.emplace_back(described_item(record, index));
      if (record.golden_images > 1) {
        item.name = is_set_ ? fmt::format("{}[{}]", record.name, index) : std::to_string(index);
      }
      item.metrics = summary_.add_image(totals, record.peak);
      for (std::size_t plane = 0; plane < record.planes.size(); ++plane) {
        const auto own = record.planes[plane].images.find(index);
        ArchiveReader::require(own != record.planes[plane].images.end());
        summary_.add_plane(plane, own->second, record.peak, item.metrics);
      }
      if (record.threshold) {
        item.checks = check_gates({{Metric::psnr, true, *record.threshold}}, item.metrics);
      }
      if (totals.nonfinite_pairs > 0) {
        item.fails_run = true;
        item.notes.push_back(fmt::format("GOLDEN or TEST is NaN or infinite at {} of {} values",
                                         totals.nonfinite_pairs, totals.elements));
      }
      if (item.fails_run || !all_held(item.checks)) item.status = Status::fail;
      ++(item.status == Status::fail ? violations_ : successes_);
    }
  }

  Item uncompared_item(const PsnrRecord& record) {
    Item item = described_item(record, 0);
    item.status = status_of_uncompared(record.comparability);
    item.fails_run = item.status == Status::shape_mismatch || !record.allow_missing;
    // Scripts read the success rate alone, so it must not hide an image that is not there.
    if (item.fails_run) violations_ += record.golden_images;
    return item;
  }

  [[nodiscard]] Metrics metrics(bool ssim, bool has_threshold) const {
    Metrics metrics = summary_.metrics(ssim);
    if (has_threshold) {
      metrics.set(Metric::violation_rate, percent_of(violations_, violations_ + successes_));
      metrics.set(Metric::success_rate, percent_of(successes_, violations_ + successes_));
    }
    return metrics;
  }

 private:
  bool is_set_;
  PsnrSummary summary_;
  std::int64_t violations_ = 0;
  std::int64_t successes_ = 0;
};

/// Whether gates on the rates allow for the violations.
bool is_within_budget(std::vector<Check> checks) {
  std::erase_if(checks, [](const Check& check) { return !is_budget(check.gate); });
  return !checks.empty() && all_held(checks);
}

std::size_t item_count(const PsnrRecords& records) {
  std::size_t count = 0;
  for (const PsnrRecord& record : records) count += record.item_count();
  return count;
}

void judge_at_peaks(const PsnrRecords& records, const std::vector<Gate>& gates, bool ssim,
                    Result& result) {
  const bool has_threshold = std::any_of(records.begin(), records.end(),
                                         [](const PsnrRecord& record) { return record.threshold; });
  require_psnr_gates(gates, has_threshold, ssim);

  ImageJudge judge(result.is_set);
  result.items.reserve(item_count(records));
  for (const PsnrRecord& record : records) {
    if (record.is_compared()) {
      judge.add_images(record, result.items);
    } else {
      result.items.push_back(judge.uncompared_item(record));
    }
  }
  result.metrics = judge.metrics(ssim, has_threshold);
  for (const Metric plane : kPlaneMetrics) {
    if (!names_metric(gates, plane) || result.metrics.find(plane)) continue;
    fail("a gate on {} needs video with that plane", name_of(plane));
  }
  result.checks = check_gates(gates, result.metrics);

  const bool are_violations_allowed = is_within_budget(result.checks);
  bool pass = all_held(result.checks);
  for (Item& item : result.items) {
    if (item.status == Status::fail && !are_violations_allowed) item.fails_run = true;
    if (item.fails_run) pass = false;
  }
  if (pass && result.metrics.real(Metric::images) == 0) {
    fail(
        "{} and {} have no image in common, so there is nothing to compare; --rename can pair them",
        result.operands[0].second, result.operands[1].second);
  }
  result.is_checked = !pass || has_threshold || !gates.empty();
  result.pass = result.is_checked && pass;
}

/// A pass must also hold at the lowest peak that fits the values.
void require_pass_at_rival_peaks(const PsnrRecords& records, const std::vector<Gate>& gates,
                                 bool ssim, Result result) {
  const std::optional<RivalPeaks> rival = rival_peaks(records);
  if (!rival) return;
  // SSIM was computed with the peak, so it cannot be had for another.
  const bool gates_ssim =
      names_metric(gates, Metric::ssim_mean) || names_metric(gates, Metric::ssim_min);
  judge_at_peaks(rival->records, gates, ssim, result);
  if (result.pass && !gates_ssim) return;
  fail("{}: {}, so the pass would rest on a guess; give the range of the values with --peak",
       result.operands[0].second, rival->doubt);
}

/// A pass must also hold if what was taken for a colour image is three grey ones.
void require_pass_as_grey(const PsnrRecords& records, const std::vector<Gate>& gates, bool ssim,
                          const Result& empty) {
  const auto may_be_grey = [](const PsnrRecord& record) { return !record.as_grey.images.empty(); };
  if (std::none_of(records.begin(), records.end(), may_be_grey)) return;
  PsnrRecords rival = records;
  for (PsnrRecord& record : rival) {
    if (may_be_grey(record)) record.totals = record.as_grey;
  }
  Result other = empty;
  judge_at_peaks(rival, gates, ssim, other);
  if (other.pass) return require_pass_at_rival_peaks(rival, gates, ssim, empty);
  fail(
      "{}: it passes where a first axis of 3 is colour, but not where it is 3 grey images; give "
      "--layout chw or --layout nhw",
      empty.operands[0].second);
}

}  // namespace

void require_psnr_gates(const std::vector<Gate>& gates, bool has_threshold, bool ssim) {
  std::vector<Metric> computed(kPlaneMetrics.begin(), kPlaneMetrics.end());
  for (const Metrics::Entry& entry : PsnrSummary().metrics(ssim)) computed.push_back(entry.metric);
  if (has_threshold)
    computed.insert(computed.end(), {Metric::violation_rate, Metric::success_rate});
  require_computed(gates, computed,
                   {{"--threshold DB", {Metric::violation_rate, Metric::success_rate}},
                    {"--ssim", {Metric::ssim_mean, Metric::ssim_min}}});
}

void judge_images(const PsnrRecords& records, const std::vector<Gate>& gates, bool ssim,
                  Result& result) {
  const Result empty = result;
  judge_at_peaks(records, gates, ssim, result);
  require_plausible_peaks(records);
  if (auto finding = unused_range_finding(records)) result.findings.push_back(std::move(*finding));
  if (!result.pass ||
      result.metrics.count(Metric::identical) == result.metrics.count(Metric::images)) {
    return;
  }
  require_pass_at_rival_peaks(records, gates, ssim, empty);
  require_pass_as_grey(records, gates, ssim, empty);
}

}  // namespace tensoreval
