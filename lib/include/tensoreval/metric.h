// The one table of metrics. It drives gates, the reports and help.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "tensoreval/export.h"
#include "tensoreval/number.h"

namespace tensoreval {

// METRIC(name, unit, prominence, column, description): see MetricInfo. CSV columns keep this order.
// clang-format off
#define TENSOREVAL_METRICS(METRIC) \
  METRIC(tensors, count, headline, 0, "tensors in the run") \
  METRIC(failed, count, headline, 0, "tensors that fail the run") \
  METRIC(missing, count, headline, 0, "tensors that TEST lacks") \
  METRIC(extra, count, headline, 0, "tensors that GOLDEN lacks") \
  METRIC(elements, count, headline, 0, "elements") \
  METRIC(mismatches, count, headline, 0, "elements outside the tolerance") \
  METRIC(mismatch_percent, percent, headline, 1, "share of the elements outside the tolerance") \
  METRIC(atol, none, minor, 0, "absolute tolerance in force") \
  METRIC(rtol, none, minor, 0, "relative tolerance in force") \
  METRIC(golden_nan, count, unless_zero, 0, "NaNs in GOLDEN") \
  METRIC(test_nan, count, unless_zero, 0, "NaNs in TEST") \
  METRIC(golden_inf, count, unless_zero, 0, "infinities in GOLDEN") \
  METRIC(test_inf, count, unless_zero, 0, "infinities in TEST") \
  METRIC(max_abs, none, unless_equal, 2, "largest |test - golden|") \
  METRIC(mean_abs, none, minor, 0, "mean |test - golden|") \
  METRIC(rmse, none, minor, 0, "root mean square of the difference") \
  METRIC(max_rel, none, minor, 0, "largest |test - golden| / |golden|") \
  METRIC(max_ulp, none, when_small, 0, "largest difference in steps of the less precise type") \
  METRIC(atol_needed, none, unless_zero, 0, "smallest atol that passes at this rtol") \
  METRIC(rel_l2, none, unless_equal, 3, "norm of the difference over the norm of GOLDEN") \
  METRIC(sqnr_db, decibel, minor, 0, "signal to noise ratio, -20 log10(rel_l2)") \
  METRIC(cosine, similarity, unless_equal, 0, "cosine of the angle between the tensors") \
  METRIC(normalized_l2, none, minor, 0, "rmse over GOLDEN's maximum") \
  METRIC(normalized_max_diff, none, minor, 0, "max_abs over GOLDEN's maximum") \
  METRIC(kl_mean, nat, major, 4, "mean KL divergence of the rows' softmaxes") \
  METRIC(kl_p99, nat, major, 0, "99th percentile of the rows' KL divergence") \
  METRIC(kl_max, nat, major, 0, "largest KL divergence of a row") \
  METRIC(top1_agreement, percent, major, 5, "rows whose best class is the same") \
  METRIC(accuracy, percent, headline, 0, "rows whose label is among the k best classes") \
  METRIC(top1, percent, major, 0, "rows whose label is the best class") \
  METRIC(top5, percent, major, 0, "rows whose label is among the 5 best classes") \
  METRIC(rows, count, headline, 0, "rows evaluated") \
  METRIC(correct, count, headline, 0, "rows that are right") \
  METRIC(nan_rows, count, unless_zero, 0, "rows with a NaN or only infinity, which are wrong") \
  METRIC(tied_rows, count, unless_zero, 0, "rows that the order of ties decides") \
  METRIC(ci95_low, percent, major, 0, "lower end of accuracy's 95% Wilson interval") \
  METRIC(ci95_high, percent, major, 0, "upper end of accuracy's 95% Wilson interval") \
  METRIC(macro_accuracy, percent, major, 0, "mean of the classes' top-1 accuracies") \
  METRIC(macro_f1, percent, major, 0, "mean of the classes' F1 scores") \
  METRIC(precision, percent, major, 0, "rows predicted as the class that are right") \
  METRIC(f1, percent, major, 0, "harmonic mean of the class's precision and accuracy") \
  METRIC(cross_entropy, nat, major, 0, "mean of -ln softmax(scores)[label]") \
  METRIC(cross_entropy_sum, nat, minor, 0, "sum of -ln softmax(scores)[label]") \
  METRIC(perplexity, value, major, 0, "exp(cross_entropy)") \
  METRIC(ece, percent, major, 0, "expected calibration error over 15 bins") \
  METRIC(binary_cross_entropy, nat, major, 0, "mean binary loss over rows and classes") \
  METRIC(baseline_accuracy, percent, major, 0, "the baseline's accuracy") \
  METRIC(accuracy_drop, percent, major, 0, "baseline_accuracy - accuracy, in points") \
  METRIC(fixed, count, major, 0, "rows that the baseline got wrong and are now right") \
  METRIC(broken, count, major, 0, "rows that the baseline got right and are now wrong") \
  METRIC(mcnemar_p, none, major, 0, "chance of so uneven a split of fixed and broken") \
  METRIC(images, count, headline, 0, "images in the run") \
  METRIC(identical, count, unless_zero, 0, "images without any difference") \
  METRIC(psnr_mean, decibel, headline, 0, "mean PSNR of the images that differ") \
  METRIC(psnr_std, decibel, of_several, 0, "standard deviation of those PSNRs") \
  METRIC(psnr_min, decibel, of_several, 0, "lowest PSNR") \
  METRIC(psnr_pooled, decibel, of_several, 0, "PSNR of the mean squared error of all elements") \
  METRIC(violation_rate, percent, major, 0, "images below the threshold") \
  METRIC(success_rate, percent, minor, 0, "images at or above the threshold") \
  METRIC(ssim_mean, similarity, major, 0, "mean SSIM") \
  METRIC(ssim_min, similarity, of_several, 0, "lowest SSIM") \
  METRIC(psnr, decibel, major, 1, "peak signal to noise ratio") \
  METRIC(mse, none, major, 3, "mean squared error") \
  METRIC(ssim, similarity, major, 2, "structural similarity") \
  METRIC(nan, count, major, 5, "NaNs") \
  METRIC(inf, count, major, 6, "infinities") \
  METRIC(zeros, count, major, 0, "zeros") \
  METRIC(sum, value, major, 0, "sum of the finite values") \
  METRIC(min, value, major, 1, "smallest finite value") \
  METRIC(max, value, major, 2, "largest finite value") \
  METRIC(mean, value, major, 3, "mean of the finite values") \
  METRIC(stddev, value, major, 4, "population standard deviation of the finite values") \
  METRIC(clipped, count, headline, 1, "values outside the range of the type written") \
  METRIC(row_l2, none, unless_equal, 0, "RMS over the rows of each row's relative error") \
  METRIC(worst_row_l2, none, unless_equal, 0, "largest relative error of a row") \
  METRIC(worst_column_l2, none, minor, 0, "largest relative error of a column, if they are few") \
  METRIC(blank_rows, count, unless_zero, 0, "rows that are all zero in TEST, but not in GOLDEN") \
  METRIC(unequal_integers, count, unless_zero, 0, "whole numbers that should be equal, and differ") \
  METRIC(gain, none, minor, 0, "share by which TEST is larger than GOLDEN, along GOLDEN") \
  METRIC(error_ratio, none, major, 4, "TEST's error over the baseline's") \
  METRIC(kl_stderr, nat, minor, 0, "standard error of kl_mean") \
  METRIC(golden_perplexity, value, major, 0, "GOLDEN's perplexity on the tokens") \
  METRIC(test_perplexity, value, major, 0, "TEST's perplexity on the tokens") \
  METRIC(perplexity_ratio, value, major, 6, "test_perplexity / golden_perplexity") \
  METRIC(masked, count, headline, 0, "elements that the mask leaves out") \
  METRIC(psnr_y, decibel, major, 0, "PSNR of the Y planes of video, pooled over the frames") \
  METRIC(psnr_u, decibel, major, 0, "PSNR of the U planes") \
  METRIC(psnr_v, decibel, major, 0, "PSNR of the V planes") \
  METRIC(step_ratio, none, major, 7, "error over that of plain rounding to TEST's quantised format") \
  METRIC(worst_row_step_ratio, none, major, 0, "the same ratio in the worst row") \
  METRIC(worst_block_step_ratio, none, major, 0, "the same ratio in the worst block") \
  METRIC(bits_per_weight, none, minor, 0, "TEST's stored bits for each value, scales included")
// clang-format on

enum class Metric : std::uint8_t {
#define TENSOREVAL_METRIC_NAME(name, ...) name,
  TENSOREVAL_METRICS(TENSOREVAL_METRIC_NAME)
#undef TENSOREVAL_METRIC_NAME
};

/// As in JSON and in gates.
TENSOREVAL_API std::string_view name_of(Metric metric);

/// Values of metrics, in the order in which they were set.
class TENSOREVAL_API Metrics {
 public:
  struct Entry {
    Metric metric;
    Number value;
  };

  Metrics() = default;
  Metrics(std::initializer_list<Entry> entries) : entries_(entries) {}

  void set(Metric metric, Number value);
  [[nodiscard]] std::optional<Number> find(Metric metric) const;
  /// NaN for a metric that is not set.
  [[nodiscard]] double real(Metric metric) const;

  /// 0 for a count that is not set.
  [[nodiscard]] std::int64_t count(Metric metric) const;
  /// By name, as in at("rel_l2"). Throws Error for a metric that is not set.
  [[nodiscard]] double at(std::string_view name) const;

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }

 private:
  std::vector<Entry> entries_;
};

}  // namespace tensoreval
