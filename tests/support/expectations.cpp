#include "tests/support/expectations.h"

#include <algorithm>
#include <cmath>

#include "tests/support/catch.h"

namespace tensoreval::testing {
namespace {

bool json_contains(const Json& found, const Json& wanted) {
  if (wanted.is_object()) {
    return std::all_of(wanted.items().begin(), wanted.items().end(), [&](const auto& item) {
      return found.contains(item.key()) && json_contains(found[item.key()], item.value());
    });
  }
  if (wanted.is_array()) {
    return found.is_array() &&
           std::equal(found.begin(), found.end(), wanted.begin(), wanted.end(), json_contains);
  }
  if (!wanted.is_number_float() || !found.is_number()) return found == wanted;
  return std::fabs(found.get<double>() - wanted.get<double>()) <=
         1e-9 * std::fabs(wanted.get<double>());
}

bool meets(const Outcome& outcome, const Expectation& row) {
  if (row.exit_code == 2) return outcome.refused(row.wanted);
  return outcome.exit_code == row.exit_code &&
         (row.wanted.empty() || json_contains(outcome.json(), Json::parse(row.wanted)));
}

}  // namespace

void expect(const Scratch& scratch, const std::string& command,
            const std::vector<Expectation>& rows) {
  for (const Expectation& row : rows) {
    const Outcome outcome = scratch.run(command + " " + row.arguments + " --json");
    INFO(command << ' ' << row.arguments << "\nwanted exit " << row.exit_code << ' ' << row.wanted
                 << "\ngot " << outcome);
    CHECK(meets(outcome, row));
  }
}

std::string tensor_with(const std::string& keys) {
  return R"({"tensors": [{)" + keys + "}]}";
}

std::string metrics_with(const std::string& keys) {
  return tensor_with(R"("metrics": {)" + keys + "}");
}

}  // namespace tensoreval::testing
