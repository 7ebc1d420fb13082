#include "lib/diagnose/search/search.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "lib/diagnose/causes/causes.h"
#include "lib/diagnose/direct/causes.h"
#include "lib/diagnose/pass.h"

namespace tensoreval::diagnosis {
namespace {

/// An extra cost for a relation on top of another cause, since a scale or an offset can halve mere
/// truncation error.
constexpr double kSecondCauseCost = 1.5;

/// The points' flat indices in TEST before slicing and cropping; empty if it is compared whole.
Shape points_before_cutting(const Suspect& suspect, const Points& points) {
  const TestReading& options = suspect.reading;
  Tensor view = dense_tensor(nullptr, DType::u8, options.unsliced.shape);
  if (suspect.totals == nullptr || (!options.slice && view.shape == points.shape)) return {};
  if (options.slice) view = sliced(view, *options.slice);
  if (view.shape.size() != points.shape.size()) return {};
  if (!suspect.test_origin.empty()) view = cropped(view, {suspect.test_origin, points.shape});
  Shape flat(points.size());
  for (int point = 0; point < points.size(); ++point) {
    flat[point] = std::inner_product(view.strides.begin(), view.strides.end(), points.index(point),
                                     view.offset);
  }
  return flat;
}

std::vector<double> values_at_points(const Finalist& finalist, int points) {
  std::vector<double> values(points, std::numeric_limits<double>::quiet_NaN());
  for (int point = 0; point < points; ++point) {
    const std::int64_t flat = finalist.locate(point);
    if (flat >= 0) values[point] = finalist.source->at(flat);
  }
  return values;
}

/// The identity arrangement.
Finalist in_place(const Reading& reading, const Points& points) {
  const auto describe = [] {
    return Arrangement{.fix = Fix(), .undo = [](const TensorPair& pair) { return pair; }};
  };
  return {
      &reading, &reading.test, reading.cost, 0, [&points](int point) { return points.flat[point]; },
      describe};
}

/// Whether a reading's values are about as large as GOLDEN's, so that rearranging it is worth
/// trying. Integers may be codes of any scale, so it is enough that there are as many.
bool has_golden_magnitude(const Reading& reading, const Sample& sample, bool takes_codes) {
  constexpr int kLooks = 48;
  const Tensor& tensor = reading.test.tensor();
  if (tensor.count() != element_count(sample.points.shape)) return false;
  if (takes_codes && is_integer(tensor.dtype) && size_of(tensor.dtype) <= 2 && !tensor.big_endian) {
    return true;
  }
  double golden = 0;
  for (const double value : sample.golden) golden += std::abs(value) / sample.points.size();
  double test = 0;
  for (int look = 0; look < kLooks && test < 4 * golden; ++look) {
    test += std::abs(reading.test.at(sample.points.flat[look * sample.points.size() / kLooks])) /
            kLooks;
  }
  return test < 4 * golden && test > golden / 4;
}

double largest_relative_error(const Suspect& suspect) {
  const DiffTotals& totals = *suspect.totals;
  if (totals.rows.blank_rows > 0) return 1;
  return std::max(std::sqrt(totals.rows.worst_square),
                  totals.state.mismatches > 0 ? suspect.tolerance.rtol : 0);
}

class Search {
 public:
  Search(const Suspect& suspect, const Sample& sample) : suspect_(suspect), sample_(sample) {
    Reading& given = readings_.emplace_back(suspect.pair.test, sample.unit, false);
    given.options = suspect.reading;
    given.unsliced_points = points_before_cutting(suspect, sample.points);
    compared_ = suspect.totals != nullptr
                    ? values_at_points(in_place(given, sample.points), sample.points.size())
                    : std::vector<double>(sample.golden.size());
    const SampledValues pairs(sample, compared_);
    // Bytes read as the wrong dtype may all be non-finite, or overflow when squared.
    before_ = pairs.size() > 0 ? std::min(pairs.relative(pairs.error), 1e100) : 1;
    finite_share_ = static_cast<double>(pairs.size()) / sample.points.size();
  }

  /// The best first. They point into this Search, which must outlive them.
  std::vector<Candidate> candidates() {
    if (!(before_ > 0)) return {};
    add_reinterpretations(suspect_, sample_.unit, readings_);
    add_paddings(suspect_, sample_.unit, readings_);
    Screen screen(sample_, compared_, {suspect_.layout, suspect_.are_images});
    Screen partial = screen;
    const Reading& given = readings_.front();
    const bool looks_right = readings_.size() == 1 || has_golden_magnitude(given, sample_, false);
    for (const Reading& reading : readings_) {
      if (reading.test.tensor().shape == sample_.points.shape) {
        const Finalist same = in_place(reading, sample_.points);
        screen.offer(reading, reading.test, &reading == &given ? kCauseCost : 1, same.locate,
                     same.describe);
      }
      if (&reading == &given ||
          (!looks_right && reading.may_be_rearranged &&
           has_golden_magnitude(reading, sample_, suspect_.totals == nullptr))) {
        for (const auto offer : kArrangementKinds) offer(screen, reading);
      }
    }
    if (suspect_.totals != nullptr) {
      const Finalist same = in_place(given, sample_.points);
      add_candidates(same, same.describe(), compared_, true);
    }
    for (const auto offer : kPartialArrangementKinds) offer(partial, given);
    std::vector<Finalist> finalists = screen.finalists();
    finalists.insert(finalists.end(), partial.finalists().begin(), partial.finalists().end());
    for (const Finalist& finalist : finalists) {
      Arrangement arrangement = finalist.describe();
      const bool is_same = finalist.reading == &given && arrangement.findings.empty();
      if (is_same && suspect_.totals != nullptr) continue;
      add_candidates(finalist, std::move(arrangement),
                     values_at_points(finalist, sample_.points.size()), false);
    }
    std::stable_sort(found_.begin(), found_.end(),
                     [](const Candidate& a, const Candidate& b) { return a.score < b.score; });
    return std::move(found_);
  }

 private:
  void add_candidates(const Finalist& finalist, Arrangement described,
                      const std::vector<double>& values, bool is_as_compared) {
    const auto arrangement = std::make_shared<const Arrangement>(std::move(described));
    const auto pairs = std::make_shared<const SampledValues>(sample_, values);
    // Non-finite elements drop out of rel_l2, so reject a candidate that loses too many that way.
    const double kept = arrangement->overlap < 1 ? arrangement->overlap / 2 : 0.9;
    if (pairs->size() < std::max(1.0, kept * finite_share_ * sample_.points.size())) return;

    Circumstances known = {finalist.source->tensor().dtype, is_as_compared,
                           std::min(std::min(before_, arrangement->baseline) / kSampleCut,
                                    finalist.reading->most_left)};
    if (is_as_compared) {
      known.largest_golden = suspect_.totals->state.max_abs_golden;
      known.largest_error = std::max(before_, largest_relative_error(suspect_));
    }
    std::vector<Relation> relations;
    if (!is_as_compared) relations.push_back({.left = pairs->relative(pairs->error)});
    for (const auto fit : kRelationKinds) fit(*pairs, known, relations);
    for (Relation& relation : relations) {
      if (!(relation.left <= known.most_left) || (relation.measure && arrangement->overlap < 1)) {
        continue;
      }
      const bool is_second = finalist.cost > 1 && relation.cost > 1;
      const double cost = finalist.cost * relation.cost * (is_second ? kSecondCauseCost : 1);
      const double log_choices =
          arrangement->log_choices + 3 * std::log2(std::max(cost / 2.1, 1.0));
      if (!relation.is_vetted && !is_beyond_chance(*pairs, relation, log_choices)) continue;
      // Below this floor residuals are rounding noise, so cost alone decides.
      const double floor = std::max(5e-7 * std::min(before_, 10.0), known.rounding());
      const double score = std::max(relation.left, floor) * cost;
      found_.push_back({finalist.reading, arrangement, pairs, std::move(relation), score});
    }
  }

  const Suspect& suspect_;
  const Sample& sample_;
  std::deque<Reading> readings_;
  std::vector<double> compared_;
  double before_ = 0;
  double finite_share_ = 1;
  std::vector<Candidate> found_;
};

}  // namespace

std::optional<Explanation> find_combination(const Trial& trial) {
  const Suspect& suspect = trial.suspect;
  const Sample& sample = trial.sample;
  const auto is_zero = [](double value) { return value == 0; };
  if (std::all_of(sample.golden.begin(), sample.golden.end(), is_zero)) return std::nullopt;

  Search search(suspect, sample);
  std::vector<Candidate> candidates = search.candidates();
  const std::size_t attempts = suspect.pair.golden.count() > kCheapElements ? 1 : 4;
  for (std::size_t i = 0; i < std::min(attempts, candidates.size()); ++i) {
    if (auto found = confirm(trial.engine, suspect, std::move(candidates[i]))) return found;
  }
  return std::nullopt;
}

}  // namespace tensoreval::diagnosis
