// Results made by hand, and their forms as text.
#pragma once

#include <string>
#include <vector>

#include "lib/report/report.h"
#include "tests/support/scratch.h"

namespace tensoreval::testing {

/// Names that would be markup, a formula, an escape sequence or a new line if written as they are.
const std::vector<std::string>& hostile_names();

/// Passes when `error`, its rel_l2, is below 0.1. One that fails has worst elements and pictures.
Item compared_item(std::string name, double error, int map_side = 8);

Finding layout_finding();

/// A `diff` of these items, as a set if there are several.
Result diff_result(std::vector<Item> items);

/// `count` layers; from `first_failure` on they fail, and that one has a finding.
Result layered_result(int count, int first_failure, int map_side = 8);

/// An `accuracy` run without a gate, with a class of each name.
Result accuracy_result(const std::vector<std::string>& class_names);

/// A failing set, and an `accuracy` run, with `name` wherever a user's text can be.
std::vector<Result> results_naming(const std::string& name);

std::string form_of(const Result& result, const std::string& extension);
/// What the script of an HTML report is given.
Json page_data_of(const std::string& html);
std::string terminal_of(const Result& result, const TerminalStyle& style = {});
std::vector<std::string> lines_of(const std::string& text);
int occurrences(const std::string& text, const std::string& part);

}  // namespace tensoreval::testing
