// Tests whether a fit is statistically significant, and measures its residual on all the data.
#include <algorithm>
#include <cmath>

#include "lib/diagnose/pass.h"
#include "lib/diagnose/search/hypothesis.h"

namespace tensoreval::diagnosis {
namespace {

/// Evidence is -ln(probability): 7 is about one chance in a thousand.
constexpr double kMostFromOneValue = 7;
constexpr double kNeededIfExact = 8;
constexpr double kNeededOtherwise = 15;

}  // namespace

// Predicting a value to within `error`, when it lies `distance` from the median, would happen by
// chance with probability error / distance. Values near the median, such as a sparse tensor's zeros
// or a softmax's tail, thus add no evidence. A repeated value's evidence is capped by its
// frequency.
bool is_beyond_chance(const SampledValues& pairs, const Relation& relation, double log_choices) {
  const double squares = relation.left * relation.left * pairs.energy;
  if (!(squares < kMostOfScatter * kMostOfScatter * pairs.scatter)) return false;
  const double error = std::sqrt(squares / std::max(pairs.size() - relation.parameters, 1));
  std::vector<double> values = pairs.golden;
  std::sort(values.begin(), values.end());
  const double median = (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
  const double unit = pairs.sample->unit;
  const bool are_whole = std::all_of(values.begin(), values.end(), [&](double value) {
    return std::trunc(value / unit) == value / unit;
  });
  const double range = (values.back() - values.front()) / unit;
  const double most = std::min(kMostFromOneValue, are_whole ? std::log(range + 1) + 1.5 : HUGE_VAL);

  double evidence = 0;
  double strongest = 0;
  for (auto first = values.begin(); first != values.end();) {
    const auto last =
        std::find_if(first, values.end(), [&](double next) { return next != *first; });
    const auto alike = static_cast<double>(last - first);
    const double distance = std::abs(*first - median);
    if (distance > 2 * error) {
      const double each =
          std::min(std::log(distance / error), alike > 1 ? std::log(pairs.size() / alike) : most);
      evidence += alike * each;
      strongest = std::max(strongest, each);
    }
    first = last;
  }
  const bool is_exact = squares <= 1e-12 * pairs.scatter;
  return evidence - relation.parameters * strongest >=
         (is_exact ? kNeededIfExact + log_choices / 2 : kNeededOtherwise + log_choices);
}

double roughness_of(const Tensor& tensor, int axis) {
  if (tensor.shape[axis] < 2) return HUGE_VAL;
  Box box = Box::whole(tensor.shape);
  --box.extent[axis];
  const std::vector<double> values = glimpse_of(cropped(tensor, box));
  box.origin[axis] = 1;
  const std::vector<double> next = glimpse_of(cropped(tensor, box));
  cpu::PairSums sums;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isfinite(values[i] + next[i])) sums.add(values[i], next[i] - values[i]);
  }
  return sums.gg > 0 ? std::sqrt(sums.dd / sums.gg) : HUGE_VAL;
}

bool fits_only_trend(const Tensor& golden, double left) {
  // Short curves have few bends, and agree the more easily.
  const double loose = golden.count() <= 128 ? 0.05 : 0.12;
  int axis = golden.rank() - 1;
  while (axis > 0 && golden.shape[axis] <= 4) --axis;
  return left > loose && axis >= 0 && left > roughness_of(golden, axis) / 2;
}

double rel_l2_under(Engine& engine, const std::vector<TensorPair>& regions,
                    const cpu::ValueModel& model, double unit, std::int64_t step) {
  const auto add = [&](const Box& box, const Values& golden, const Values& test,
                       cpu::PairSums& into) {
    cpu::add_model_sums(golden, test, box.count(), model, unit, into);
  };
  cpu::PairSums sums;
  for (const TensorPair& region : regions) {
    sums.merge(fold_chunks(engine, region, cpu::PairSums(), sizeof sums, add, step));
  }
  return std::sqrt(sums.dd / sums.gg);
}

}  // namespace tensoreval::diagnosis
