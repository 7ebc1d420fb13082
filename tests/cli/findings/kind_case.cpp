#include "tests/cli/findings/kind_case.h"

#include "lib/base/parse.h"
#include "tests/support/catch.h"

namespace tensoreval::testing {

std::string write_case(const Scratch& scratch, const KindCase& each) {
  const std::string test = each.test.starts_with("\x93NUMPY") ? "test.npy" : "test.bin";
  scratch.write("golden.npy", each.golden.npy());
  scratch.write(test, each.test);
  return "diff golden.npy " + test + " --json " + each.options;
}

void check_cases(const std::vector<KindCase>& cases) {
  for (const KindCase& each : cases) {
    INFO(each.title);
    const Scratch scratch;
    const std::string command = write_case(scratch, each);
    const Outcome outcome = scratch.run(command);
    INFO(outcome.err);
    REQUIRE(outcome.exit_code == 1);
    const Json findings = outcome.json()["tensors"][0]["findings"];
    const Json expected = Json::parse(each.findings);
    INFO(findings);
    CHECK(findings.size() == expected.size());
    for (std::size_t i = 0; i < std::min(findings.size(), expected.size()); ++i) {
      CHECK(has_fields(findings[i], expected[i]));
      if (!findings[i].contains("fix")) continue;
      const std::string fix = join(findings[i]["fix"].get<std::vector<std::string>>(), " ");
      const Json mended = scratch.run(join({command, fix}, " ")).json()["tensors"][0];
      CHECK(mended["metrics"]["rel_l2"] == findings[i]["rel_l2"]);
      CHECK(mended["status"] == findings[i]["with_fix"]);
    }
  }
}

}  // namespace tensoreval::testing
