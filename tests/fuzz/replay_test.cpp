#include <filesystem>
#include <fstream>
#include <iterator>

#include "tests/fuzz/targets.h"
#include "tests/support/catch.h"
#include "tests/support/scratch.h"

namespace tensoreval::testing {

TEST_CASE("every fuzz target accepts its seeds") {
  for (const FuzzTarget& target : fuzz_targets()) {
    for (std::size_t index = 0; index < target.seeds.size(); ++index) {
      CAPTURE(target.name, index);
      CHECK_NOTHROW(target.run(target.seeds[index]));
    }
  }
}

TEST_CASE("a seed that is cut short or has a byte changed is read or refused, and nothing else") {
  for (const FuzzTarget& target : fuzz_targets()) {
    const std::string& seed = target.seeds.front();
    int refusals = 0;
    for (std::size_t at = 0; at < seed.size(); at += 1 + at / 256) {
      CAPTURE(target.name, at);
      std::string changed = seed;
      changed[at] = static_cast<char>(~changed[at]);
      for (const std::string& input : {seed.substr(0, at), changed}) {
        refusals += run_fuzz_target(target, input) ? 0 : 1;
      }
    }
    CAPTURE(target.name);
    CHECK(refusals > 0);
  }
}

// A file is named TARGET-ANYTHING. It may be refused, unless its name ends in ".valid".
TEST_CASE("the inputs that once broke a parser no longer do") {
  const std::vector<FuzzTarget> targets = fuzz_targets();
  for (const auto& entry :
       std::filesystem::directory_iterator(project_path("tests/fuzz/regressions"))) {
    const std::string name = entry.path().filename();
    CAPTURE(name);
    const auto target = std::find_if(targets.begin(), targets.end(), [&](const FuzzTarget& each) {
      return name.starts_with(each.name + "-");
    });
    REQUIRE(target != targets.end());
    std::ifstream file(entry.path(), std::ios::binary);
    const std::string input(std::istreambuf_iterator<char>(file), {});
    CHECK((run_fuzz_target(*target, input) || !name.ends_with(".valid")));
  }
}

}  // namespace tensoreval::testing
