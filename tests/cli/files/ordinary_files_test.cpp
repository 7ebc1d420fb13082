// Files, paths and pipes as people really have them give the clean file's result.
#include <fmt/core.h>

#include "tests/support/catch.h"
#include "tests/support/scratch.h"

namespace tensoreval::testing {
namespace {

/// golden.npy, and test.npy, which is 0.5 off at [1,2].
class OrdinaryScene : public Scratch {
 public:
  OrdinaryScene() {
    write_npy("golden.npy", DType::f32, {2, 3}, {0.1, 2, 3, 4, 5, 6});
    write_npy("test.npy", DType::f32, {2, 3}, {0.1, 2, 3, 4, 5, 6.5});
  }

  /// The script ends in a diff, to which options are added.
  void check_finds_the_difference(const std::string& script) const {
    const Outcome outcome = shell(script + " --exact --json");
    INFO(script << '\n' << outcome);
    REQUIRE(outcome.exit_code == 1);
    const Json tensor = outcome.json()["tensors"][0];
    CHECK(tensor["metrics"]["mismatches"] == 1);
    CHECK(tensor["metrics"]["max_abs"] == 0.5);
    CHECK(tensor["worst"][0]["index"] == Json{1, 2});
  }
};

TEST_CASE("Any path names a file") {
  const OrdinaryScene scene;
  for (const char* name :
       {"with space.npy", "12:30:05/a:b.npy", "caf\xC3\xA9 \xE6\x97\xA5.npy", "latin\xE9.npy",
        "UPPER.NPY", "-dash.npy", "{}%s*.npy", "new\nline.npy"}) {
    scene.write(name, scene.read("test.npy"));
    scene.check_finds_the_difference(fmt::format("tensoreval diff golden.npy './{}'", name));
  }
}

TEST_CASE("Links, pipes and compressed files read as the file itself") {
  const OrdinaryScene scene;
  for (const char* script :
       {"ln -s test.npy link; ln -s link link.npy; tensoreval diff golden.npy link.npy",
        "cat test.npy | tensoreval diff golden.npy -", "tensoreval diff - test.npy <golden.npy",
        "cat test.npy | tensoreval diff golden.npy /dev/stdin",
        "mkfifo pipe.npy; timeout 60 cp test.npy pipe.npy &\ntensoreval diff golden.npy pipe.npy",
        "gzip -k test.npy; tensoreval diff golden.npy test.npy.gz",
        "gzip <test.npy | tensoreval diff golden.npy -",
        "tail -c 24 test.npy | tensoreval diff golden.npy -",
        "printf '0.1 2 3\\n4 5 6.5\\n' | tensoreval diff golden.npy -"}) {
    scene.check_finds_the_difference(script);
  }
}

TEST_CASE("Text beside a binary operand is read as its type and shape, in any locale") {
  const OrdinaryScene scene;
  for (const char* text : {"0.1,2,3\n4,5,6.5\n", "0.1\n2\n3\n4\n5\n6.5\n",
                           "\xEF\xBB\xBF;a;b;c\r\n0;0,1;2;3\r\n1;4;5;6,5\r\n"}) {
    scene.write("test.CSV", text);
    for (const char* locale : {"C", "C.UTF-8", "de_DE.UTF-8", "no_SUCH.locale"}) {
      scene.check_finds_the_difference(
          fmt::format("LC_ALL={} tensoreval diff golden.npy test.CSV", locale));
    }
  }
}

TEST_CASE("What was skipped in a file or a directory is shown") {
  const Scratch scratch;
  scratch.write("d/a.csv", "Scores of today\n1,2\n");
  scratch.write("d/notes.md", "");
  const Outcome outcome = scratch.run("diff d d");
  INFO(outcome);
  CHECK(outcome.exit_code == 0);
  CHECK(contains(outcome.out, "Scores of today"));
  CHECK(contains(outcome.out, "notes.md"));
}

TEST_CASE("A stray file in a directory is exit 2 until --skip names it") {
  const Scratch scratch;
  scratch.write("d/a.csv", "1,2\n");
  scratch.write("d/notes.txt", "Run on Monday\n");
  CHECK(scratch.run("diff d d").refused("--skip 'notes'"));
  CHECK(scratch.run("diff d d --only a").refused("--skip 'notes'"));
  CHECK(scratch.run("diff d d --skip notes").exit_code == 0);
}

TEST_CASE("An operand that leads nowhere is exit 2 with the cause") {
  const OrdinaryScene scene;
  REQUIRE(scene.shell("ln -s loop loop; ln -s absent dangling; mkdir empty").exit_code == 0);
  scene.write("junk.csv", "1,2,x3");
  scene.write("ragged.csv", "1,2,3\n4,5\n");
  CHECK(scene.run("diff golden.npy absent.npy").refused("absent.npy: no such file"));
  CHECK(scene.run("diff golden.npy loop").refused("too many levels of symbolic links"));
  CHECK(scene.run("diff golden.npy dangling").refused("dangling: "));
  CHECK(scene.run("diff golden.npy empty").refused("holds no tensor files"));
  CHECK(scene.run("diff golden.npy junk.csv").refused("line 1, cell 3"));
  CHECK(scene.run("stats ragged.csv").refused("line 2 has 2 values, but line 1 has 3"));
  CHECK(scene.run("diff golden.npy - </dev/null").exit_code != 0);
  CHECK(scene.run("diff golden.npy - <&-").refused("stdin"));
}

}  // namespace
}  // namespace tensoreval::testing
