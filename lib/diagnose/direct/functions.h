// The table of functions that one side may have applied.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lib/diagnose/direct/trial.h"

namespace tensoreval::diagnosis {

struct Function {
  /// As in JSON, and in a sentence.
  const char* name;
  const char* title;
  /// One of the two is set.
  double (*of_value)(double) = nullptr;
  void (*of_row)(std::span<double>) = nullptr;
  /// Whether `clipped` describes it better, where its input is the other side.
  bool is_clipping = false;

  /// `values` holds whole rows of `length`.
  void apply(std::vector<double>& values, std::size_t length = 1) const;
};

/// The commonest first.
std::span<const Function> functions_of_values();
std::span<const Function> functions_of_rows();

struct FunctionFit {
  const Function* function = nullptr;
  Misfit misfit;
};

/// The one of `functions` that turns `inputs` into `outputs`, leaving a rel_l2 of at most
/// `most_left`. Of two that fit about equally well, the commoner.
std::optional<FunctionFit> best_function(std::span<const Function> functions,
                                         const std::vector<double>& inputs,
                                         const std::vector<double>& outputs, double most_left,
                                         std::size_t length = 1);

}  // namespace tensoreval::diagnosis
