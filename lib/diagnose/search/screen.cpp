#include "lib/diagnose/search/screen.h"

#include <numeric>

namespace tensoreval::diagnosis {
namespace {

constexpr int kProbes = 64;
constexpr std::size_t kFinalists = 4;

/// The indices of the kProbes largest weights, in descending order of weight.
std::vector<int> heaviest_points(const std::vector<double>& weights) {
  std::vector<int> points(weights.size());
  std::iota(points.begin(), points.end(), 0);
  const auto end = points.begin() + std::min<std::ptrdiff_t>(kProbes, std::ssize(points));
  const auto heavier = [&](int a, int b) {
    return weights[a] != weights[b] ? weights[a] > weights[b] : a < b;
  };
  std::nth_element(points.begin(), end - 1, points.end(), heavier);
  std::sort(points.begin(), end, heavier);
  points.erase(end, points.end());
  return points;
}

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

}  // namespace

Screen::Screen(const Sample& sample, const std::vector<double>& compared, ImageAxes images)
    : sample_(sample), compared_(compared), images_(images) {
  const int size = sample.points.size();
  const double mean = mean_of(sample.golden);
  std::vector<double> errors(size);
  std::vector<double> deviations(size);
  for (int point = 0; point < size; ++point) {
    const double golden = sample.golden[point];
    const double error = std::isfinite(compared[point]) ? compared[point] - golden : golden;
    errors[point] = error * error;
    deviations[point] = (golden - mean) * (golden - mean);
  }
  const double mean_error = mean_of(errors);
  const double mean_deviation = mean_of(deviations);

  std::vector<bool> is_taken(size);
  const auto take = [&](int point) {
    if (is_taken[point]) return;
    is_taken[point] = true;
    // Three times what kCut and kMostOfScatter allow on average, since noise is uneven.
    const double allowance =
        3 * std::min(std::max(errors[point], mean_error) / (kCut * kCut),
                     std::max(deviations[point], mean_deviation) * kMostOfScatter * kMostOfScatter);
    probes_.push_back({point, sample.golden[point], allowance});
    rounding_ += 1e-14 * deviations[point];
  };
  const std::vector<int> by_error = heaviest_points(errors);
  const std::vector<int> by_deviation = heaviest_points(deviations);
  constexpr std::size_t kStep =
      1657;  // A prime larger than any sample size, so that stepping by it never repeats a point.
  for (std::size_t i = 0; i < by_error.size() && std::ssize(probes_) < kProbes; ++i) {
    take(by_error[i]);
    take(static_cast<int>((i * kStep + size / 2) % size));
    take(by_deviation[i]);
  }
}

const Elements& Screen::elements_of(const Tensor& tensor) {
  return views_.emplace_back(tensor, sample_.unit);
}

void Screen::admit(Finalist finalist) {
  // Probes give a noisy score, so keep all within 3x of the best error (9x, as scores are squared).
  constexpr double kLatitude = 9;
  const auto place = std::find_if(finalists_.begin(), finalists_.end(), [&](const Finalist& other) {
    return other.score > finalist.score;
  });
  finalists_.insert(place, std::move(finalist));
  bound_ = kLatitude * finalists_.front().score;
  while (finalists_.size() > kFinalists || finalists_.back().score > bound_) finalists_.pop_back();
  if (finalists_.size() == kFinalists) bound_ = finalists_.back().score;
}

}  // namespace tensoreval::diagnosis
