#include "tests/support/catch.h"
#include "tests/support/expectations.h"

namespace tensoreval::testing {
namespace {

TEST_CASE("bad usage is exit 2, with a way out") {
  const Scratch scratch;
  scratch.write("a.txt", "1,2\n");
  expect(scratch, "",
         {{"dif a.txt a.txt", 2, "did you mean diff"},
          {"diff a.txt", 2, "two operands"},
          {"diff a.txt a.txt a.txt", 2, "too many"},
          {"diff a.txt a.txt --atoll 1", 2, "did you mean --atol"},
          {"diff a.txt a.txt --atol=", 2, "no value"},
          {"diff a.txt a.txt --atol 1,5", 2, "--atol: '1,5'"},
          {"diff a.txt a.txt --threads 0", 2, "--threads"},
          {"diff a.txt a.txt --report r.pdf", 2, ".html"},
          {"diff a.txt a.txt --device gpu", 2, "cuda:N"},
          {"diff a.txt a.txt --device cuda:999", 2, "CUDA"},
          {"accuracy a.txt", 2, "needs LABELS"}});
  CHECK(scratch.run("").refused("Usage"));
  CHECK(scratch.run("diff a.txt a.txt --atol").refused("--atol"));
}

TEST_CASE("the last use of an option wins, and values may start with a dash") {
  const Scratch scratch;
  scratch.write("-g.txt", "1,2,3\n");
  scratch.write("t.txt", "9,2,3.5\n");
  expect(scratch, "diff ./-g.txt t.txt",
         {{"--slice -2: --atol 0 --atol 0.5", 0}, {"--slice -2: --atol 0.5 --atol 0", 1}});
  CHECK(scratch.run("diff -q -- -g.txt -g.txt").exit_code == 0);
}

TEST_CASE("every command has help with examples, in the manual page and completion too") {
  const Scratch scratch;
  const std::string manual = scratch.run("--generate man").out;
  for (const std::string command :
       {"diff", "accuracy", "top5", "psnr", "print", "dump", "stats", "fill", "merge"}) {
    const Outcome help = scratch.run(command + " --help");
    CHECK(help.exit_code == 0);
    CHECK(contains(help.out, "\n  tensoreval " + command + " "));
    CHECK(contains(manual, ".SH " + command));
  }
  const Outcome completed = scratch.shell(
      "tensoreval --generate bash >c && bash -c '. ./c; COMP_WORDS=(tensoreval diff --dtype bf); "
      "COMP_CWORD=3; _tensoreval; echo $COMPREPLY'");
  CHECK(completed.out == "bf16\n");
  CHECK(contains(scratch.run("--version").out, "instruction set: "));
}

}  // namespace
}  // namespace tensoreval::testing
