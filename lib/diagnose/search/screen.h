// Tries thousands of arrangements on a few elements each, and keeps the few that fit.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <functional>
#include <utility>
#include <vector>

#include "lib/diagnose/search/hypothesis.h"
#include "lib/diagnose/wording.h"

namespace tensoreval::diagnosis {

/// One interpretation of TEST's bytes: the dtype and byte order given, or an alternative, and
/// perhaps without padding.
struct Reading {
  Reading(Tensor tensor, double unit, bool seldom_read)
      : test(std::move(tensor), unit, seldom_read) {}

  Elements test;
  TestReading options;
  /// Each point's flat index in `options.unsliced`; empty if TEST is neither sliced nor cropped.
  Shape unsliced_points;
  double cost = 1;
  /// How this differs from the given reading. The messages are whole sentences.
  std::vector<Finding> findings;
  Fix fix;
  /// Whether `options` describe `test`, so that the fix of an arrangement can build on them.
  bool may_be_rearranged = true;
  /// The most rel_l2 that an explanation with this reading may leave.
  double most_left = HUGE_VAL;
};

struct Probe {
  int point = 0;
  double golden = 0;
  /// How much squared error a true explanation may leave here.
  double allowance = 0;
};

struct Finalist {
  const Reading* reading = nullptr;
  const Elements* source = nullptr;
  double cost = 1;
  double score = 0;
  /// The flat index in `source` of a point's counterpart, or -1 if it has none.
  std::function<std::int64_t(int point)> locate;
  std::function<Arrangement()> describe;
};

/// The residual sum of squares of a linear regression of golden on test. It lets the right
/// arrangement score well even if the values are also scaled or offset.
class LineResidual {
 public:
  void add(double golden, double test) {
    if (count_ == 0) origin_ = {golden, test};
    const double g = golden - origin_.first;
    const double t = test - origin_.second;
    ++count_;
    g_ += g;
    t_ += t;
    gg_ += g * g;
    gt_ += g * t;
    tt_ += t * t;
  }
  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] double squares() const {
    const double share = 1.0 / count_;
    const double along = gt_ - g_ * t_ * share;
    const double across = tt_ - t_ * t_ * share;
    return gg_ - g_ * g_ * share - (across > 0 ? along / across * along : 0);
  }

 private:
  int count_ = 0;
  std::pair<double, double> origin_;
  double g_ = 0;
  double t_ = 0;
  double gg_ = 0;
  double gt_ = 0;
  double tt_ = 0;
};

class Screen {
 public:
  /// `compared` is TEST at each point as it was compared, or zeros where the shapes disagree.
  Screen(const Sample& sample, const std::vector<double>& compared, ImageAxes images);

  [[nodiscard]] const Sample& sample() const { return sample_; }
  [[nodiscard]] const std::vector<double>& compared() const { return compared_; }
  [[nodiscard]] ImageAxes images() const { return images_; }
  /// The most informative points: those of largest error, GOLDEN's outliers, and a spread of
  /// others.
  [[nodiscard]] const std::vector<Probe>& probes() const { return probes_; }
  /// The best first.
  [[nodiscard]] const std::vector<Finalist>& finalists() const { return finalists_; }

  /// Another view of TEST's bytes, which lives as long as the screen.
  const Elements& elements_of(const Tensor& tensor);

  /// Scores an arrangement on the probes. `locate` and `describe` are stored if it fits, so they
  /// must capture short-lived data by value.
  template <class Locate, class Describe>
  void offer(const Reading& reading, const Elements& source, double cost, const Locate& locate,
             const Describe& describe) {
    cost *= reading.cost;
    const double ceiling = bound_ / (cost * cost);
    LineResidual residual;
    double allowed = rounding_;
    int nonfinite = 0;
    for (const Probe& probe : probes_) {
      const std::int64_t flat = locate(probe.point);
      if (flat < 0) continue;
      const double test = source.at(flat);
      if (!std::isfinite(test)) {
        if (++nonfinite > residual.count() + 3) return;
        continue;
      }
      residual.add(probe.golden, test);
      allowed += probe.allowance;
      if (residual.count() > 2 && !(residual.squares() <= std::min(allowed, ceiling))) return;
    }
    if (4 * residual.count() < std::ssize(probes_) || residual.count() == 0) return;
    const double squares = residual.squares() * std::ssize(probes_) / residual.count();
    admit({&reading, &source, cost, std::max(squares, rounding_) * cost * cost, locate, describe});
  }

 private:
  void admit(Finalist finalist);

  const Sample& sample_;
  const std::vector<double>& compared_;
  ImageAxes images_;
  std::vector<Probe> probes_;
  /// Residuals below this are floating-point noise.
  double rounding_ = 0;
  /// The score above which nothing is kept.
  double bound_ = HUGE_VAL;
  std::vector<Finalist> finalists_;
  std::deque<Elements> views_;
};

}  // namespace tensoreval::diagnosis
