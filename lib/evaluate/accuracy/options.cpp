#include "lib/evaluate/accuracy/options.h"
#include "lib/base/fail.h"
#include "lib/base/limits.h"
#include "lib/base/parse.h"

namespace tensoreval {
namespace {

std::int64_t parse_at_least_one(std::string_view text) {
  const std::int64_t value = parse_integer(text);
  if (value < 1) fail("'{}' is not a whole number of 1 or more", text);
  return value;
}

std::int64_t parse_offset(std::string_view text) {
  const std::int64_t value = parse_integer(text);
  if (value < -limits::kElements || value > limits::kElements) fail("'{}' is too large", text);
  return value;
}

std::string parse_path(std::string_view text) {
  if (text.empty()) fail("the file's name is empty");
  return std::string(text);
}

double parse_inverse_temperature(std::string_view text) {
  const double inverse = 1 / parse_positive(text);
  if (std::isinf(inverse)) fail("'{}' is too small", text);
  return inverse;
}

}  // namespace

void declare_accuracy_rows(OptionTable& table, AccuracyOptions& options) {
  table.group("Rows and classes");
  table.value("classes", "C", "The number of classes, for scores without a shape", options.classes,
              parse_at_least_one);
  table.value("class-axis", "AXIS", "The axis of the classes (default: the last)",
              options.class_axis, parse_integer);
  table.value("ignore-label", "V", "Leave out the rows with this label", options.ignore_label,
              parse_integer);
  table.value("label-offset", "N", "Add N to each label that is left", options.label_offset,
              parse_offset);
}

void declare_accuracy_measures(OptionTable& table, AccuracyOptions& options) {
  AccuracyParams& params = options.params;
  table.group("What to measure");
  table
      .value("top-k", "N",
             fmt::format("A row is right when its label is among the N best (default: {})",
                         params.rank.k),
             params.rank.k, parse_at_least_one)
      .letter = 'k';
  table.value("ties", "first|last", "Which of equal scores ranks higher (default: first)",
              params.rank.ties_last,
              [](std::string_view text) { return !parse_either(text, "first", "last"); });
  table.flag("per-class", "Add a table of the classes and the commonest confusions",
             params.per_class);
  table.action("names", "FILE", "Class names, one a line or JSON; implies --per-class",
               [&options](std::string_view text) {
                 options.names = parse_path(text);
                 options.params.per_class = true;
               });
  table.flag("loss", "Add cross-entropy, perplexity and calibration error", params.loss);
  table.flag("binary-loss", "Add the binary cross-entropy of the softmax", params.binary_loss);
  table.value("temperature", "T", "Divide the scores by T before the softmax",
              params.softmax.inverse_temperature, parse_inverse_temperature);
  table.flag("probabilities", "The scores are softmax outputs already", params.softmax.is_applied);
  table.flag("no-explain", "Do not test whether the labels are off by one or shifted",
             options.no_explain);
}

}  // namespace tensoreval
