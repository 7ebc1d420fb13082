// The error of each token or row, from the sums that a survey already holds.
#include <algorithm>
#include <cmath>
#include <limits>

#include "lib/diagnose/pictures/pictures.h"

namespace tensoreval::diagnosis {

RowProfile profile_of(const Survey& survey, const Shape& shape, Layout layout, int most_entries) {
  const auto rank = static_cast<int>(shape.size());
  const int axis = rank - 2;
  if (rank < 2 || rank > 3 || shape[axis] < 2 || shape.back() < 2) return {};
  if (axis_of(layout, 'c', rank) == rank - 1) return {};
  // The sample of a long vector is surveyed under another shape.
  if (survey.bins.size() != shape.size()) return {};
  const std::vector<double>& errors = survey.errors.along[axis];
  const std::vector<double>& goldens = survey.goldens.along[axis];

  // As in row_l2, a small row is taken against a typical one.
  std::vector<double> sizes = goldens;
  const auto middle = sizes.begin() + (std::ssize(sizes) - 1) / 2;
  std::nth_element(sizes.begin(), middle, sizes.end());

  const Bins bins = Bins::at_most(most_entries, std::ssize(errors));
  RowProfile profile = {axis, shape[axis], std::vector<float>(bins.count)};
  for (std::int64_t row = 0; row < bins.extent; ++row) {
    float& worst = profile.errors[row / bins.width];
    if (!survey.nonfinite.along.empty() && survey.nonfinite.along[axis][row] > 0) {
      worst = std::numeric_limits<float>::quiet_NaN();
    } else if (errors[row] > 0) {
      const double error = std::sqrt(errors[row] / std::max(goldens[row], *middle)) *
                           survey.scales.golden / survey.scales.error;
      const bool fits = error <= std::numeric_limits<float>::max();
      worst = std::max(worst, fits ? static_cast<float>(error) : HUGE_VALF);
    }
  }
  return profile;
}

}  // namespace tensoreval::diagnosis
