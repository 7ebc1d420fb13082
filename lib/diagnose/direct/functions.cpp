#include "lib/diagnose/direct/functions.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace tensoreval::diagnosis {
namespace {

double sigmoid(double x) {
  return 1 / (1 + std::exp(-x));
}

double softplus(double x) {
  return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
}

double gelu_by_tanh(double x) {
  return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
}

double hard_sigmoid(double x) {
  return std::clamp(x / 6 + 0.5, 0.0, 1.0);
}

void log_softmax(std::span<double> row) {
  const double largest = *std::max_element(row.begin(), row.end());
  double sum = 0;
  for (const double x : row) sum += std::exp(x - largest);
  const double shift = largest + std::log(sum);
  for (double& x : row) x -= shift;
}

void softmax(std::span<double> row) {
  const double largest = *std::max_element(row.begin(), row.end());
  double sum = 0;
  for (double& x : row) sum += x = std::exp(x - largest);
  for (double& x : row) x /= sum;
}

void normalize(std::span<double> row) {
  const double norm = std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0));
  for (double& x : row) x /= std::max(norm, 1e-12);
}

constexpr auto kFunctionsOfValues = std::to_array<Function>({
    {"relu", "ReLU", [](double x) { return std::max(x, 0.0); }},
    {"sigmoid", "sigmoid", sigmoid},
    {"tanh", "tanh", [](double x) { return std::tanh(x); }},
    {"gelu", "GELU", [](double x) { return x * std::erfc(-x / std::numbers::sqrt2) / 2; }},
    {"silu", "SiLU", [](double x) { return x * sigmoid(x); }},
    {"gelu_tanh", "GELU's tanh form", gelu_by_tanh},
    {"quick_gelu", "QuickGELU", [](double x) { return x * sigmoid(1.702 * x); }},
    {"relu6", "ReLU6", [](double x) { return std::clamp(x, 0.0, 6.0); }, nullptr, true},
    {"leaky_relu", "leaky ReLU (0.01)", [](double x) { return std::max(x, 0.01 * x); }},
    {"leaky_relu", "leaky ReLU (0.1)", [](double x) { return std::max(x, 0.1 * x); }},
    {"leaky_relu", "leaky ReLU (0.2)", [](double x) { return std::max(x, 0.2 * x); }},
    {"hardswish", "hardswish", [](double x) { return x * hard_sigmoid(x); }},
    {"hardsigmoid", "hardsigmoid", hard_sigmoid},
    {"elu", "ELU", [](double x) { return x > 0 ? x : std::expm1(x); }},
    {"softplus", "softplus", softplus},
    {"mish", "Mish", [](double x) { return x * std::tanh(softplus(x)); }},
    {"squared_relu", "squared ReLU", [](double x) { return x > 0 ? x * x : 0; }},
    {"abs", "abs", [](double x) { return std::abs(x); }},
    {"exp", "exp", [](double x) { return std::exp(x); }},
    {"log", "log", [](double x) { return std::log(x); }},
    {"square", "the square", [](double x) { return x * x; }},
});

constexpr auto kFunctionsOfRows = std::to_array<Function>({
    {"softmax", "softmax", nullptr, softmax},
    {"log_softmax", "log_softmax", nullptr, log_softmax},
    {"normalize", "L2 normalisation", nullptr, normalize},
});

/// Most functions can be ruled out by their first few values.
bool starts_well(const Function& function, const std::vector<double>& inputs,
                 const std::vector<double>& outputs, double most_squares) {
  double squares = 0;
  for (std::size_t i = 0; function.of_value != nullptr && i < inputs.size(); ++i) {
    if (!std::isfinite(inputs[i] + outputs[i])) continue;
    const double error = function.of_value(inputs[i]) - outputs[i];
    if (squares += error * error; !(squares <= most_squares)) return false;
  }
  return true;
}

}  // namespace

void Function::apply(std::vector<double>& values, std::size_t length) const {
  if (of_value != nullptr) {
    std::transform(values.begin(), values.end(), values.begin(), of_value);
    return;
  }
  for (std::size_t first = 0; first < values.size(); first += length) {
    of_row(std::span(values).subspan(first, length));
  }
}

std::span<const Function> functions_of_values() {
  return kFunctionsOfValues;
}

std::span<const Function> functions_of_rows() {
  return kFunctionsOfRows;
}

std::optional<FunctionFit> best_function(std::span<const Function> functions,
                                         const std::vector<double>& inputs,
                                         const std::vector<double>& outputs, double most_left,
                                         std::size_t length) {
  /// The factor by which a rarer function must cut the squares of a commoner one.
  constexpr double kClearGain = 1.5;
  double most_squares = most_left * most_left * misfit_of(outputs, inputs, outputs).expected;
  std::optional<FunctionFit> best;
  for (const Function& function : functions) {
    if (!starts_well(function, inputs, outputs, most_squares)) continue;
    std::vector<double> expected = inputs;
    function.apply(expected, length);
    const Misfit misfit = misfit_of(outputs, inputs, expected);
    if (!(misfit.after < most_squares) ||
        !agree_beyond_chance(expected, outputs, std::log(2.0 * kFunctionsOfValues.size()))) {
      continue;
    }
    best = {&function, misfit};
    most_squares = misfit.after / kClearGain;
  }
  return best;
}

}  // namespace tensoreval::diagnosis
