// A change to how the inputs are read that undoes a cause.
#pragma once

#include <cstdint>
#include <optional>

#include "lib/inputs/reading_options.h"

namespace tensoreval {

/// Each option that is set replaces the one in force for that input.
struct Fix {
  ReadingOptions test;
  ReadingOptions golden;
  ReadingOptions baseline;
  /// As --any-order and --tolerance.
  std::optional<std::int64_t> any_order;
  std::optional<DType> tolerance;

  [[nodiscard]] bool is_empty() const {
    return !test.changes_values() && !golden.changes_values() && !any_order;
  }

  /// This fix, and from `more` the reading options of TEST and GOLDEN that it leaves unset.
  [[nodiscard]] Fix with(const Fix& more) const {
    Fix both = *this;
    both.test = overlaid(more.test, test);
    both.golden = overlaid(more.golden, golden);
    return both;
  }

  [[nodiscard]] Readings applied_to(Readings readings) const {
    readings.by_role["test"] = overlaid(readings.own("test"), test);
    readings.by_role["golden"] = overlaid(readings.own("golden"), golden);
    readings.by_role["baseline"] = overlaid(readings.own("baseline"), baseline);
    return readings;
  }

  [[nodiscard]] Options options() const {
    Options all = spelled(test, "test");
    for (Option& option : spelled(golden, "golden")) all.push_back(std::move(option));
    for (Option& option : spelled(baseline, "baseline")) all.push_back(std::move(option));
    if (any_order) all.emplace_back("any-order", *any_order);
    if (tolerance) all.emplace_back("tolerance", std::string(name_of(*tolerance)));
    return all;
  }
};

}  // namespace tensoreval
