#include "lib/diagnose/direct/trial.h"

#include <algorithm>
#include <set>
#include <utility>

#include "lib/diagnose/pass.h"
#include "lib/diagnose/search/hypothesis.h"

namespace tensoreval::diagnosis {
namespace {

/// A direct cause may leave this much rel_l2 even where the types promise less noise, since a
/// result in a wide type may have been computed from narrow values.
constexpr double kUndeclaredNoise = 0.05;

std::int64_t flat_index_of(const Mismatch& mismatch, const Suspect& suspect) {
  const Shape& shape = suspect.pair.golden.shape;
  Shape index = mismatch.index;
  for (std::size_t axis = 0; axis < std::min(index.size(), suspect.origin.size()); ++axis) {
    index[axis] -= suspect.origin[axis];
  }
  return index.size() == shape.size() ? ravel(index, shape) : 0;
}

/// The rounding of a narrow type, if a wide tensor holds only values of that type.
double noise_shown_by(const Tensor& test) {
  constexpr std::size_t kFewestDistinct = 32;
  if (!is_float(test.dtype) || size_of(test.dtype) <= 2) return 0;
  std::vector<double> values = glimpse_of(test);
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  if (std::set(values.begin(), values.end()).size() < kFewestDistinct) return 0;
  for (const DType dtype : {DType::bf16, DType::f16}) {
    if (looks_rounded_to(dtype, values, 1)) return info_of(dtype).rounding;
  }
  return 0;
}

void append(std::vector<double>& values, const std::vector<double>& more) {
  values.insert(values.end(), more.begin(), more.end());
}

}  // namespace

Trial::Trial(Engine& used, Suspect failed)
    : engine(used), suspect(std::move(failed)), sample(draw_sample(suspect.pair.golden)) {
  suspect.noise = std::max(suspect.noise, noise_shown_by(suspect.pair.test));
  most_left = std::max(kUndeclaredNoise, 4 * suspect.noise);
  if (suspect.totals == nullptr) return;
  const Elements test(suspect.pair.test, 1);
  double largest = 0;
  for (int point = 0; point < sample.points.size(); ++point) {
    sampled.golden.push_back(sample.golden[point] / sample.unit);
    sampled.test.push_back(test.at(sample.points.flat[point]));
    const double error = std::abs(sampled.test.back() - sampled.golden.back());
    if (error > largest) std::tie(largest, anchor) = std::pair(error, sample.points.flat[point]);
  }
  witnesses = sampled;
  const std::vector<Mismatch>& worst = suspect.totals->worst;
  if (!worst.empty()) anchor = flat_index_of(worst.front(), suspect);
  for (const Mismatch& mismatch : worst) {
    witnesses.golden.push_back(mismatch.golden.real());
    witnesses.test.push_back(mismatch.test.real());
  }
  constexpr std::int64_t kNearAnchor = 2048;
  const std::int64_t count = std::min(kNearAnchor, suspect.pair.golden.count());
  const std::int64_t first =
      std::clamp<std::int64_t>(anchor - count / 2, 0, suspect.pair.golden.count() - count);
  append(witnesses.golden, TensorReader(suspect.pair.golden).reals_flat(first, count));
  append(witnesses.test, test.run(first, count));
}

bool Trial::accepts(const Misfit& misfit) const {
  return misfit.before > 0 && misfit.after * kCut * kCut <= misfit.before &&
         misfit.left() <= most_left;
}

bool Trial::is_typical(double squares) const {
  return squares >= 0.9 * static_cast<double>(suspect.totals->sum_dd.value());
}

Misfit misfit_of(std::span<const double> actual, std::span<const double> before,
                 std::span<const double> expected) {
  Misfit misfit;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (!std::isfinite(actual[i]) || !std::isfinite(before[i])) continue;
    const double after = actual[i] - expected[i];
    const double error = actual[i] - before[i];
    misfit.merge({after * after, error * error, expected[i] * expected[i]});
  }
  return misfit;
}

bool agree_beyond_chance(std::span<const double> expected, std::span<const double> actual,
                         double log_choices) {
  Sample sample;
  std::vector<double> others;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (!std::isfinite(expected[i])) continue;
    sample.golden.push_back(expected[i]);
    others.push_back(actual[i]);
  }
  sample.points.flat.resize(others.size());
  const SampledValues pairs(sample, others);
  return pairs.size() > 0 &&
         is_beyond_chance(pairs, {.left = pairs.relative(pairs.error)}, log_choices);
}

Misfit misfit_in_full(const Trial& trial, const Tensor& actual, const Tensor& before,
                      std::int64_t unit, const Prediction& predict) {
  constexpr std::int64_t kPieceElements = 1 << 14;
  constexpr std::int64_t kMostParts = 64;
  const TensorReader actual_reader(actual);
  const TensorReader before_reader(before);
  const std::int64_t piece = divide_up(kPieceElements, unit) * unit;
  const auto measure = [&](std::int64_t step) {
    const std::int64_t pieces = divide_up(actual.count(), piece * step);
    std::vector<Misfit> parts(std::min(pieces, kMostParts));
    trial.engine.for_each(std::ssize(parts), [&](std::int64_t part) {
      const Range range = Portion{part, part + 1, std::ssize(parts)}.of(pieces);
      for (std::int64_t i = range.begin; i < range.end; ++i) {
        const std::int64_t first = i * piece * step;
        const std::int64_t count = std::min(piece, actual.count() - first);
        const std::vector<double> compared = before_reader.reals_flat(first, count);
        std::vector<double> expected = compared;
        predict(first, expected);
        parts[part].merge(misfit_of(actual_reader.reals_flat(first, count), compared, expected));
      }
    });
    Misfit total;
    for (const Misfit& part : parts) total.merge(part);
    return total;
  };
  const std::int64_t step = selection_step(actual);
  const Misfit selection = measure(step);
  if (step == 1 || trial.suspect.totals == nullptr || !trial.accepts(selection)) return selection;
  return trial.is_typical(selection.before * static_cast<double>(step)) ? selection : measure(1);
}

}  // namespace tensoreval::diagnosis
