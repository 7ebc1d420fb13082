// A census is a struct with add(golden, test) and merge(), which counts what a cause accounts for.
// It is taken of the witnesses first, and of all the data only if they bear the cause out.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/cpu/decode.h"
#include "lib/diagnose/direct/trial.h"
#include "lib/diagnose/pass.h"

namespace tensoreval::diagnosis {

/// The error of some of the elements.
struct ErrorTally {
  double squares = 0;
  std::int64_t mismatches = 0;

  void add(const Trial& trial, double golden, double test) {
    squares += (test - golden) * (test - golden);
    mismatches += trial.is_mismatch(golden, test) ? 1 : 0;
  }
  void merge(const ErrorTally& other) {
    squares += other.squares;
    mismatches += other.mismatches;
  }
};

/// The rule of evidence for a cause that changes few elements. Noise elsewhere may outweigh their
/// error, so it is also enough that the cause accounts for nine mismatches in ten, unless any noise
/// is a mismatch.
inline bool accounts_for_error(const Trial& trial, const ErrorTally& explained,
                               const ErrorTally& rest, double energy) {
  const Misfit misfit = {rest.squares, rest.squares + explained.squares, energy};
  const bool is_exact = trial.suspect.tolerance.atol == 0 && trial.suspect.tolerance.rtol == 0;
  return trial.accepts(misfit) || (!is_exact && explained.mismatches > 9 * rest.mismatches &&
                                   misfit.left() <= trial.most_left);
}

template <class Census>
Census census_of_witnesses(const Trial& trial, Census census) {
  const ValuePairs& values = trial.witnesses;
  for (std::size_t i = 0; i < values.golden.size(); ++i) {
    census.add(values.golden[i], values.test[i]);
  }
  return census;
}

/// Of a very large pair it reads an even selection, if that has the error of the whole.
template <class Census>
Census census_of_all(const Trial& trial, const Census& empty) {
  struct State {
    Census census;
    double squares = 0;
    std::int64_t nonfinite = 0;

    void merge(const State& other) {
      census.merge(other.census);
      squares += other.squares;
      nonfinite += other.nonfinite;
    }
  };
  const auto add = [](const Box& box, const Values& golden, const Values& test, State& into) {
    thread_local std::vector<double> scratch;
    const std::int64_t count = box.count();
    scratch.resize(std::max<std::size_t>(scratch.size(), 2 * count));
    const double* const g = cpu::as_doubles(golden, count, scratch.data());
    const double* const t = cpu::as_doubles(test, count, scratch.data() + count);
    // States lie side by side, so threads would share their cache lines.
    State state = into;
    for (std::int64_t i = 0; i < count; ++i) {
      state.census.add(g[i], t[i]);
      if (const double error = t[i] - g[i]; std::isfinite(error)) {
        state.squares += error * error;
      } else {
        ++state.nonfinite;
      }
    }
    into = state;
  };
  const auto take = [&](std::int64_t step) {
    return fold_chunks(trial.engine, trial.suspect.pair, State{empty}, sizeof(State), add, step);
  };
  const std::int64_t step = selection_step(trial.suspect.pair.golden);
  const State selection = take(step);
  const bool is_typical =
      trial.is_typical(selection.squares * static_cast<double>(step)) &&
      2 * selection.nonfinite * step >= trial.suspect.totals->state.nonfinite_pairs;
  return step == 1 || is_typical ? selection.census : take(1).census;
}

}  // namespace tensoreval::diagnosis
