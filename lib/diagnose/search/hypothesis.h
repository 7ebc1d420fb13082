// An explanation is an arrangement, which says where in TEST each element of GOLDEN went, and a
// relation, which says what became of its value. Either may be trivial. Each kind proposes one or
// the other from a sample; the search chooses among them and confirms its choice in full.
#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kernels/cpu/profile.h"
#include "lib/diagnose/diagnose.h"
#include "lib/diagnose/search/sample.h"

namespace tensoreval::diagnosis {

/// An explanation must reduce rel_l2 by the factor kCut on all the data, and kSampleCut on a
/// sample.
inline constexpr double kCut = 4;
inline constexpr double kSampleCut = 3.3;

/// The residual must be below this fraction of GOLDEN's deviation from its mean. Otherwise two
/// unrelated tensors could "fit" merely by differing in scale.
inline constexpr double kMostOfScatter = 0.4;

/// The explanation with the lowest rel_l2 * cost wins, so each extra cause must halve the residual.
/// Causes adjust their cost slightly so that ties go to the simpler explanation.
inline constexpr double kCauseCost = 2;

struct Arrangement {
  /// Each message completes the sentence "TEST is GOLDEN ...".
  std::vector<Finding> findings;
  /// Empty if no reading options can undo the arrangement.
  std::optional<Fix> fix;
  /// Undoes the arrangement on a compared pair. Null if that needs parts of TEST that were cut off.
  std::function<std::optional<TensorPair>(const TensorPair&)> undo;
  /// The fraction of GOLDEN's elements that have a counterpart in TEST.
  double overlap = 1;
  /// For a partial overlap: the sample's rel_l2 before the arrangement, without the dropped edges.
  double baseline = HUGE_VAL;
  /// The log of the number of similar arrangements tried, to correct for multiple testing.
  double log_choices = 0;
};

struct Relation {
  /// Each message completes the sentence "TEST is GOLDEN ...".
  std::vector<Finding> findings;
  double cost = 1;
  double left = 0;     ///< The sample's rel_l2 with the relation undone.
  int parameters = 0;  ///< How many numbers were fitted.
  /// Whether the cause did its own significance test, so that is_beyond_chance() is skipped.
  bool is_vetted = false;
  /// t = factor * g + value, in the tensors' own units.
  double factor = 1;
  double value = 0;
  /// Set if `factor` and `value` do not fully describe the relation. Returns the rel_l2 of all the
  /// data with the relation undone, and may fill in the findings.
  std::function<std::optional<double>(Engine&, const std::vector<TensorPair>& regions,
                                      std::vector<Finding>& findings)>
      measure;
};

/// Context for the fit_*() functions, besides the sample.
struct Circumstances {
  DType test_dtype = DType::f32;
  /// Whether the elements are paired as originally compared, with no other reading or arrangement.
  bool is_as_compared = true;
  /// Relations with a residual rel_l2 above this are discarded.
  double most_left = 0;
  /// If the pair was compared: GOLDEN's largest magnitude, and a relative error that some row or
  /// element is known to reach.
  double largest_golden = 0;
  double largest_error = 0;

  /// The relative rounding error that TEST has in any case: that of f64 or f32 arithmetic.
  [[nodiscard]] double rounding() const { return test_dtype == DType::f64 ? 1e-13 : 1.2e-7; }
};

/// The rel_l2 of all regions under a model; with a `step`, of one chunk in so many.
double rel_l2_under(Engine& engine, const std::vector<TensorPair>& regions,
                    const cpu::ValueModel& model, double unit, std::int64_t step = 1);

/// The findings `scaled` and `offset` of t = factor * g + value; none if that is the identity.
std::vector<Finding> findings_of_line(double factor, double value);

/// Whether the values, which are multiplied by `unit`, are all of that type, and not merely whole.
bool looks_rounded_to(DType dtype, const std::vector<double>& values, double unit);

/// bf16 or f16, if rounding to it would give a rel_l2 of about `left` and one side looks rounded.
std::optional<DType> rounding_that_leaves(double left, const SampledValues& pairs);

/// The rel_l2 between neighbours along an axis, from a glimpse; infinite if there are none.
double roughness_of(const Tensor& tensor, int axis);

/// Any two smooth curves agree loosely. True if the fit leaves much, and is no closer than GOLDEN's
/// neighbours are to each other.
bool fits_only_trend(const Tensor& golden, double left);

/// Whether the fit is too close to be chance, given exp(log_choices) alternatives.
bool is_beyond_chance(const SampledValues& pairs, const Relation& relation, double log_choices);

}  // namespace tensoreval::diagnosis
