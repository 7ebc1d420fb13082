// `function`, in a trace: the two sides apply different activations to an earlier tensor.
#include <fmt/core.h>

#include "lib/diagnose/direct/causes.h"
#include "lib/diagnose/direct/functions.h"
#include "lib/diagnose/direct/nearby.h"

namespace tensoreval::diagnosis {

std::optional<Explanation> find_other_function(const Trial& trial) {
  constexpr std::size_t kMostInputs = 6;
  const Suspect& suspect = trial.suspect;
  const std::vector<Nearby> inputs = earlier_tensors(suspect, kMostInputs);
  if (inputs.empty()) return std::nullopt;
  const std::vector<double> golden = glimpse_of(suspect.pair.golden);
  for (const Nearby& nearby : inputs) {
    const std::optional<FunctionFit> in_golden =
        best_function(functions_of_values(), *nearby.golden, golden, trial.most_left);
    const std::optional<OtherTensor> input =
        in_golden ? open_nearby(suspect, nearby.index) : std::nullopt;
    if (!input) continue;
    // TEST's own input leaves out the error that it has inherited.
    const Tensor& source = input->test ? *input->test : input->golden;
    const std::vector<double> test = glimpse_of(suspect.pair.test);
    const std::optional<FunctionFit> in_test =
        best_function(functions_of_values(), glimpse_of(source), test, trial.most_left);
    if (!in_test || in_test->function == in_golden->function) continue;

    // The error to cut is that of GOLDEN's function on the same input.
    const TensorReader reader(source);
    const auto misfit_under = [&](const Function& function) {
      return misfit_in_full(trial, suspect.pair.test, suspect.pair.golden, 1,
                            [&](std::int64_t first, std::vector<double>& expected) {
                              expected = reader.reals_flat(first, std::ssize(expected));
                              function.apply(expected);
                            });
    };
    Misfit misfit = misfit_under(*in_test->function);
    misfit.before = std::min(misfit.before, misfit_under(*in_golden->function).after);
    if (!trial.accepts(misfit)) continue;
    const Finding finding = {
        FindingKind::function,
        fmt::format("TEST applies {} to {}, where GOLDEN applies {}.", in_test->function->title,
                    input->name, in_golden->function->title),
        {{"name", in_test->function->name},
         {"golden_name", in_golden->function->name},
         {"tensor", input->name}}};
    return conclude(suspect, {finding}, {.left = misfit.left()});
  }
  return std::nullopt;
}

}  // namespace tensoreval::diagnosis
