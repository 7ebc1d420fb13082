#include <fmt/core.h>

#include "tests/cli/accuracy/runs.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {
namespace accuracy_shards {

/// Runs the shards, and returns the command that merges them.
std::string sharded(const Scratch& folder, const std::string& run, int shards) {
  std::string merge = "merge";
  for (int shard = 0; shard < shards; ++shard) {
    const std::string part = "part" + std::to_string(shard);
    const Outcome outcome =
        folder.run(fmt::format("{} --partial {} --shard {}/{}", run, part, shard, shards));
    INFO(outcome);
    REQUIRE(outcome.exit_code == 0);
    merge += " " + part;
  }
  return merge;
}

TEST_CASE("shards and threads give the single run's accuracy to the bit") {
  constexpr std::int64_t kRows = 9000;
  const Scratch folder;
  folder.write_npy("s.npy", DType::f32, {kRows, 3}, normal_values(kRows * 3, 1, 3));
  folder.write_npy("b.npy", DType::f32, {kRows, 3}, normal_values(kRows * 3, 2, 3));
  folder.write_npy("l.npy", DType::u8, {kRows}, normal_values(kRows, 3, 0.3, 1));
  folder.write_npy("m.npy", DType::boolean, {kRows}, typical_values(DType::boolean, kRows, 4));
  folder.write("names.txt", "ant\nbee\ncat\n");
  const std::string run =
      "accuracy s.npy l.npy --baseline b.npy --mask m.npy --names names.txt --loss --binary-loss";
  const Json whole = result_of(folder, run + " --threads 1");
  CHECK(result_of(folder, run + " --threads 5") == whole);
  CHECK(result_of(folder, sharded(folder, run, 2)) == whole);
  const std::string merge = sharded(folder, run, 13);
  REQUIRE(folder.shell("rm *.npy names.txt").exit_code == 0);
  CHECK(result_of(folder, merge) == whole);
}

TEST_CASE("merge finds a label offset while the operands are there") {
  const Scratch folder;
  folder.write("predicted.txt", "1\n200\n300\n400\n");
  folder.write("l.txt", "0\n199\n299\n399\n");
  const std::string run = "accuracy predicted.txt l.txt";
  const std::string merge = sharded(folder, run, 2);
  const Json whole = result_of(folder, run);
  CHECK(whole["findings"].size() == 1);
  CHECK(result_of(folder, merge) == whole);
  REQUIRE(folder.shell("rm l.txt").exit_code == 0);
  CHECK(result_of(folder, merge)["findings"].empty());
}

TEST_CASE("a shard warns that result files are for merge to write") {
  const Scratch folder;
  write_five_rows(folder);
  const Outcome outcome = folder.run("accuracy s.npy l.txt --shard 0/2 --partial p --append-run");
  CHECK(outcome.exit_code == 0);
  CHECK(contains(outcome.err, "give --append-run to merge"));
}

}  // namespace accuracy_shards
}  // namespace tensoreval::testing
