// What every cause is given to work from, and the tests of evidence that the direct causes share.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "lib/diagnose/search/explanation.h"
#include "lib/diagnose/search/sample.h"

namespace tensoreval::diagnosis {

/// Values of GOLDEN and of TEST at the same places.
struct ValuePairs {
  std::vector<double> golden;
  std::vector<double> test;
};

/// Sums of squares: of what a cause leaves, of the error before it, and of the expected values.
struct Misfit {
  double after = 0;
  double before = 0;
  double expected = 0;

  void merge(const Misfit& other) {
    *this = {after + other.after, before + other.before, expected + other.expected};
  }
  [[nodiscard]] double left() const { return std::sqrt(after / expected); }
};

struct Trial {
  Trial(Engine& used, Suspect failed);

  /// The rule of evidence: the cause cuts the error fourfold, and leaves at most `most_left`.
  [[nodiscard]] bool accepts(const Misfit& misfit) const;
  /// Whether a selection, whose squared error comes to this when scaled up, has missed no fault.
  [[nodiscard]] bool is_typical(double squares) const;
  /// Whether a difference between two values is more than noise would make.
  [[nodiscard]] bool is_far(double reference, double other) const {
    return std::abs(other - reference) >
           4 * suspect.noise * std::abs(reference) + suspect.absolute_noise;
  }
  [[nodiscard]] bool is_mismatch(double golden, double test) const {
    return std::abs(test - golden) >
           suspect.tolerance.atol + suspect.tolerance.rtol * std::abs(golden);
  }

  Engine& engine;
  /// Its noise includes what TEST's values show.
  Suspect suspect;
  Sample sample;
  /// The most rel_l2 that a direct cause may leave. It falls as causes are found.
  double most_left = 0;

  /// These are set only where the shapes agree: the flat index of an element that is far off,
  std::int64_t anchor = 0;
  /// the values at the sample's points,
  ValuePairs sampled;
  /// and those together with the worst mismatches and the elements near the anchor.
  ValuePairs witnesses;
};

/// `before` is what `actual` was compared with, and `expected` what the cause makes of it. Places
/// where either is not finite are left out, but one where only `expected` is not spoils the fit.
Misfit misfit_of(std::span<const double> actual, std::span<const double> before,
                 std::span<const double> expected);

/// Whether so many values agree that it cannot be chance, among exp(log_choices) alternatives.
bool agree_beyond_chance(std::span<const double> expected, std::span<const double> actual,
                         double log_choices);

/// Sets `expected` for the elements from flat index `first` on. It arrives holding `before`.
using Prediction = std::function<void(std::int64_t first, std::vector<double>& expected)>;

/// The misfit of whole tensors, read in pieces that are multiples of `unit` elements. Of a very
/// large pair it reads an even selection, if that has the error of the whole.
Misfit misfit_in_full(const Trial& trial, const Tensor& actual, const Tensor& before,
                      std::int64_t unit, const Prediction& predict);

}  // namespace tensoreval::diagnosis
