// `function`: one side is a softmax, an activation or the like of the other.
#include <fmt/core.h>

#include <algorithm>

#include "lib/diagnose/direct/causes.h"
#include "lib/diagnose/direct/functions.h"
#include "lib/diagnose/pass.h"
#include "lib/diagnose/search/screen.h"

namespace tensoreval::diagnosis {
namespace {

struct Application {
  FunctionFit fit;
  bool is_in_test = true;
  /// For a function of rows.
  std::optional<int> axis;
};

/// What a factor and an offset for each run of `length` values would leave.
double squares_off_lines(const std::vector<double>& inputs, const std::vector<double>& outputs,
                         std::size_t length) {
  double squares = 0;
  for (std::size_t first = 0; first < inputs.size(); first += length) {
    LineResidual line;
    for (std::size_t i = first; i < first + length; ++i) {
      if (std::isfinite(inputs[i] + outputs[i])) line.add(outputs[i], inputs[i]);
    }
    if (line.count() > 0) squares += line.squares();
  }
  return squares;
}

/// Over a narrow range any smooth function is a line, and a line is the simpler answer. A function
/// of rows may be a line in each row, so it need only fit as well as one.
bool is_better_than_line(const FunctionFit& fit, const std::vector<double>& inputs,
                         const std::vector<double>& outputs, std::size_t length) {
  if (fit.function->of_value != nullptr) {
    return 2 * fit.misfit.after < squares_off_lines(inputs, outputs, inputs.size());
  }
  constexpr double kRoundingOfF32 = 1e-6;
  return length <= 4 || fit.misfit.left() < kRoundingOfF32 ||
         fit.misfit.after < 9 * squares_off_lines(inputs, outputs, length);
}

void add_applications(const Trial& trial, const ValuePairs& values, std::optional<int> axis,
                      std::vector<Application>& into) {
  const std::size_t length = axis ? trial.suspect.pair.golden.shape[*axis] : 1;
  for (const bool is_in_test : {true, false}) {
    const std::vector<double>& inputs = is_in_test ? values.golden : values.test;
    const std::vector<double>& outputs = is_in_test ? values.test : values.golden;
    const std::optional<FunctionFit> fit =
        best_function(axis ? functions_of_rows() : functions_of_values(), inputs, outputs,
                      trial.most_left, length);
    if (fit && !fit->function->is_clipping && trial.accepts(fit->misfit) &&
        is_better_than_line(*fit, inputs, outputs, length)) {
      into.push_back({*fit, is_in_test, axis});
    }
  }
}

/// A few whole rows along an axis, from the one that holds the anchor on.
ValuePairs rows_along(const Trial& trial, int axis) {
  constexpr std::int64_t kElements = 256;
  const TensorPair& pair = trial.suspect.pair;
  const std::int64_t length = pair.golden.shape[axis];
  const Tensor golden = with_axis_last(pair.golden, axis);
  Shape index = unravel(trial.anchor, pair.golden.shape);
  index.erase(index.begin() + axis);
  index.push_back(0);
  const std::int64_t count = std::min(divide_up(kElements, length) * length, golden.count());
  const std::int64_t first = std::min(ravel(index, golden.shape), golden.count() - count);
  return {TensorReader(golden).reals_flat(first, count),
          TensorReader(with_axis_last(pair.test, axis)).reals_flat(first, count)};
}

Misfit measure_application(const Trial& trial, const Application& applied) {
  TensorPair pair = trial.suspect.pair;
  std::int64_t length = 1;
  if (applied.axis) {
    length = pair.golden.shape[*applied.axis];
    pair = {with_axis_last(pair.golden, *applied.axis), with_axis_last(pair.test, *applied.axis)};
  }
  return misfit_in_full(trial, applied.is_in_test ? pair.test : pair.golden,
                        applied.is_in_test ? pair.golden : pair.test, length,
                        [&](std::int64_t /*first*/, std::vector<double>& values) {
                          applied.fit.function->apply(values, length);
                        });
}

Finding describe_application(const Application& applied) {
  const Function& function = *applied.fit.function;
  const std::string along = applied.axis ? fmt::format(" along axis {}", *applied.axis) : "";
  Finding finding = {
      FindingKind::function,
      applied.is_in_test
          ? fmt::format("TEST is GOLDEN after {}{}.", function.title, along)
          : fmt::format("TEST lacks a step: GOLDEN is TEST after {}{}.", function.title, along),
      {{"name", function.name}, {"applied_by", applied.is_in_test ? "test" : "golden"}}};
  if (applied.axis) finding.fields.emplace_back("axis", Number(*applied.axis));
  return finding;
}

}  // namespace

std::optional<Explanation> find_function(const Trial& trial) {
  /// Along any axis but the last, each element of a row is a read of its own.
  constexpr std::int64_t kLongestStridedRow = 1024;
  std::vector<Application> fitting;
  add_applications(trial, trial.sampled, std::nullopt, fitting);
  const Shape& shape = trial.suspect.pair.golden.shape;
  for (auto axis = static_cast<int>(shape.size()); axis-- > 0;) {
    const bool is_last = extent_of_axes(shape, axis + 1, std::ssize(shape)) == 1;
    if (shape[axis] < 2 || shape[axis] > (is_last ? kMostPositions : kLongestStridedRow)) continue;
    add_applications(trial, rows_along(trial, axis), axis, fitting);
  }
  // Of two that fit alike, such as exp and log, the first stays.
  const Application* best = nullptr;
  for (const Application& applied : fitting) {
    if (best == nullptr || 8 * applied.fit.misfit.left() + 1e-6 < best->fit.misfit.left()) {
      best = &applied;
    }
  }
  if (best == nullptr) return std::nullopt;
  const Misfit misfit = measure_application(trial, *best);
  if (!trial.accepts(misfit)) return std::nullopt;
  return conclude(trial.suspect, {describe_application(*best)}, {.left = misfit.left()});
}

}  // namespace tensoreval::diagnosis
