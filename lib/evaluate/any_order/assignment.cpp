#include "lib/evaluate/any_order/assignment.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <tuple>
#include <utility>

namespace tensoreval {
namespace {

constexpr std::int64_t kUnpaired = -1;
/// About how many coordinates one step may visit.
constexpr std::int64_t kWorkOfAStep = std::int64_t{1} << 31;

struct PointList {
  std::vector<double> values;
  std::int64_t width = 1;
  /// The points that have no partner yet.
  Shape free;

  [[nodiscard]] std::span<const double> operator[](std::int64_t point) const {
    return std::span(values).subspan(point * width, width);
  }

  /// The position along a fixed direction. Two points are at least as far apart as their keys.
  [[nodiscard]] double key(std::int64_t point) const {
    double sum = 0;
    for (std::int64_t i = 0; i < width; ++i) {
      sum += values[point * width + i] * (1 - static_cast<double>(i * 37 % 64) / 128);
    }
    return sum / std::sqrt(width);
  }

  /// Sorts `free`, and returns its keys.
  std::vector<double> sort_by_key() {
    std::vector<std::pair<double, std::int64_t>> keyed;
    keyed.reserve(free.size());
    for (const std::int64_t point : free) keyed.emplace_back(key(point), point);
    std::sort(keyed.begin(), keyed.end());
    std::vector<double> keys(keyed.size());
    for (std::size_t i = 0; i < keyed.size(); ++i) std::tie(keys[i], free[i]) = keyed[i];
    return keys;
  }
};

bool precedes(std::span<const double> left, std::span<const double> right) {
  return std::lexicographical_compare(left.begin(), left.end(), right.begin(), right.end());
}

/// May stop early, with any value above `limit`.
double distance_between(std::span<const double> left, std::span<const double> right,
                        double limit = HUGE_VAL) {
  double squares = 0;
  for (std::size_t i = 0; i < left.size() && squares <= limit * limit; ++i) {
    squares += (left[i] - right[i]) * (left[i] - right[i]);
  }
  return std::sqrt(squares);
}

/// Scales by powers of two, which is exact, and puts NaN and infinities at far, finite places.
void normalise_columns(std::vector<double>& golden, std::vector<double>& test, std::int64_t width) {
  constexpr double kFar = 1e9;
  std::vector<double> sizes(width);
  const double points = static_cast<double>(golden.size()) / static_cast<double>(width);
  for (std::size_t i = 0; i < golden.size(); ++i) {
    if (std::isfinite(golden[i])) sizes[i % width] += std::abs(golden[i]) / points;
  }
  for (double& size : sizes) size = std::isnormal(size) ? std::ldexp(1.0, -std::ilogb(size)) : 1;
  for (std::vector<double>* values : {&golden, &test}) {
    for (std::size_t i = 0; i < values->size(); ++i) {
      double& value = (*values)[i];
      value = std::isnan(value) ? 2 * kFar : std::clamp(value * sizes[i % width], -kFar, kFar);
    }
  }
}

/// The Hungarian method. `costs` is [n, n]; returns the row that each column gets.
Shape cheapest_assignment(const std::vector<double>& costs, std::int64_t n) {
  std::vector<double> row_price(n);
  std::vector<double> column_price(n + 1);
  Shape row_of(n + 1, kUnpaired);
  Shape previous(n + 1);
  for (std::int64_t row = 0; row < n; ++row) {
    // Column n is a stand-in, from which the path to a free column starts.
    std::int64_t column = n;
    row_of[n] = row;
    std::vector<double> slack(n + 1, HUGE_VAL);
    std::vector<char> is_reached(n + 1);
    while (row_of[column] != kUnpaired) {
      is_reached[column] = 1;
      const std::int64_t from = row_of[column];
      std::int64_t next = n;
      for (std::int64_t to = 0; to < n; ++to) {
        if (is_reached[to] != 0) continue;
        const double cost = costs[from * n + to] - row_price[from] - column_price[to];
        if (cost < slack[to]) std::tie(slack[to], previous[to]) = std::pair(cost, column);
        if (slack[to] < slack[next]) next = to;
      }
      const double step = slack[next];
      for (std::int64_t other = 0; other <= n; ++other) {
        if (is_reached[other] != 0) {
          row_price[row_of[other]] += step;
          column_price[other] -= step;
        } else if (other < n) {
          slack[other] -= step;
        }
      }
      column = next;
    }
    for (; column != n; column = previous[column]) row_of[column] = row_of[previous[column]];
  }
  row_of.pop_back();
  return row_of;
}

class Assigner {
 public:
  Assigner(std::vector<double> golden, std::vector<double> test, std::int64_t width)
      : partner_(golden.size() / width, kUnpaired), is_taken_(partner_.size()) {
    Shape all(partner_.size());
    std::iota(all.begin(), all.end(), 0);
    golden_ = {std::move(golden), width, all};
    test_ = {std::move(test), width, all};
  }

  void pair_equal_points() {
    for (PointList* list : {&golden_, &test_}) {
      std::stable_sort(list->free.begin(), list->free.end(),
                       [&](auto a, auto b) { return precedes((*list)[a], (*list)[b]); });
    }
    auto other = test_.free.begin();
    for (const std::int64_t point : golden_.free) {
      while (other != test_.free.end() && precedes(test_[*other], golden_[point])) ++other;
      if (other != test_.free.end() && !precedes(golden_[point], test_[*other])) {
        pair_up(point, *other++);
      }
    }
    drop_paired();
  }

  /// Pairs a point with its nearest, if the next nearest is `margin` times as far. Of several
  /// points that claim one partner, the nearest gets it.
  void pair_nearest_points(double margin) {
    const std::vector<double> keys = test_.sort_by_key();
    const std::int64_t count = std::ssize(keys);
    const std::int64_t reach = kWorkOfAStep / 4 / std::max<std::int64_t>(count * test_.width, 1);
    std::vector<std::tuple<double, std::int64_t, std::int64_t>> claims;
    for (const std::int64_t point : golden_.free) {
      const double key = golden_.key(point);
      const std::int64_t start = std::lower_bound(keys.begin(), keys.end(), key) - keys.begin();
      double best = HUGE_VAL;
      double second = HUGE_VAL;
      std::int64_t nearest = kUnpaired;
      const auto visit = [&](std::int64_t at) {
        const double limit = std::min(margin * best, second);
        if (at < 0 || at >= count || std::abs(keys[at] - key) >= limit) return false;
        const double distance = distance_between(golden_[point], test_[test_.free[at]], limit);
        second = std::min(second, std::max(distance, best));
        if (distance < best) std::tie(best, nearest) = std::pair(distance, test_.free[at]);
        return true;
      };
      for (std::int64_t step = 0; step <= reach; ++step) {
        const bool goes_up = visit(start + step);
        if (!visit(start - step - 1) && !goes_up) break;
      }
      if (second >= margin * best) claims.emplace_back(best, point, nearest);
    }
    std::sort(claims.begin(), claims.end());
    for (const auto& [distance, point, nearest] : claims) {
      if (!is_taken_[nearest]) pair_up(point, nearest);
    }
    drop_paired();
  }

  /// Returns false, and pairs none, if too many are left for that.
  bool pair_optimally() {
    constexpr std::int64_t kMostPoints = 2048;
    const std::int64_t n = std::ssize(golden_.free);
    if (n > kMostPoints || n * n * test_.width > kWorkOfAStep) return false;
    std::vector<double> costs;
    costs.reserve(n * n);
    for (const std::int64_t point : golden_.free) {
      for (const std::int64_t other : test_.free) {
        costs.push_back(distance_between(golden_[point], test_[other]));
      }
    }
    const Shape rows = cheapest_assignment(costs, n);
    for (std::int64_t i = 0; i < n; ++i) pair_up(golden_.free[rows[i]], test_.free[i]);
    drop_paired();
    return true;
  }

  /// Pairs the rest in the order of their keys, which is the best there is for single numbers.
  Shape finish() {
    golden_.sort_by_key();
    test_.sort_by_key();
    for (std::size_t i = 0; i < golden_.free.size(); ++i) pair_up(golden_.free[i], test_.free[i]);
    return std::move(partner_);
  }

 private:
  void pair_up(std::int64_t point, std::int64_t other) {
    partner_[point] = other;
    is_taken_[other] = true;
  }

  void drop_paired() {
    std::erase_if(golden_.free, [&](std::int64_t point) { return partner_[point] != kUnpaired; });
    std::erase_if(test_.free, [&](std::int64_t point) { return is_taken_[point]; });
  }

  Shape partner_;
  std::vector<bool> is_taken_;
  PointList golden_;
  PointList test_;
};

}  // namespace

Shape assign_points(std::vector<double> golden, std::vector<double> test, std::int64_t width) {
  const bool are_ids =
      std::all_of(golden.begin(), golden.end(), [](double x) { return std::trunc(x) == x; });
  normalise_columns(golden, test, width);
  Assigner assigner(std::move(golden), std::move(test), width);
  // Without this, one wrong id would displace all those that sort between it and the right one.
  if (width > 1 || are_ids) assigner.pair_equal_points();
  if (width == 1) return assigner.finish();
  constexpr double kClearly = 4;
  assigner.pair_nearest_points(kClearly);
  constexpr int kRounds = 4;
  for (int round = 0; round < kRounds && !assigner.pair_optimally(); ++round) {
    assigner.pair_nearest_points(1);
  }
  return assigner.finish();
}

}  // namespace tensoreval
