// Whatever goes wrong around a run, it never exits 0, and never leaves half a file.
#include <fmt/core.h>

#include <csignal>

#include "tests/support/catch.h"
#include "tests/support/sanitizers.h"
#include "tests/support/scratch.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {
namespace {

using namespace std::string_literals;

/// Two equal tensors, one that differs in its last element, and out/ with an earlier report.
class FaultScene : public Scratch {
 public:
  FaultScene() {
    std::vector<double> values = counting_values(kCount);
    write_npy("a.npy", DType::f32, {kCount}, values);
    write("same.npy", read("a.npy"));
    values.back() = -1;
    write_npy("other.npy", DType::f32, {kCount}, values);
    write("out/r.json", "earlier");
  }

  [[nodiscard]] bool is_untouched() const {
    return shell("ls -A out").out == "r.json\n" && read("out/r.json") == "earlier";
  }

 private:
  static constexpr std::int64_t kCount = 300'000;
};

TEST_CASE("A write that fails is exit 2 and leaves every earlier file as it was") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"ln -sf /dev/full full.csv; tensoreval diff a.npy same.npy --report out/r.json --report "
       "full.csv",
       "full.csv: cannot write it: no space left"},
      {"tensoreval diff a.npy same.npy --report out/r.json --qa-results /dev/full",
       "no space left"},
      {"tensoreval diff a.npy same.npy --report out/r.json >/dev/full", "no space left"},
      {"tensoreval diff a.npy same.npy --report out/r.json >&-", "standard output"},
      {"tensoreval diff a.npy same.npy --report out/r.json --report absent/r.csv",
       "does not exist"},
      {"tensoreval diff a.npy absent.npy --report out/r.json --qa-results out/qa", "absent.npy"},
      {"ulimit -f 8; tensoreval diff a.npy same.npy --report out/r.json --report out/r.html",
       "ulimit -f"},
      {"ulimit -f 8; tensoreval dump a.npy out/b.npy",
       "out/b.npy: cannot write it: file too large"},
      {"ulimit -f 8; cat a.npy | tensoreval diff - a.npy --report out/r.json", "TMPDIR"},
      {"cat a.npy | TMPDIR=absent tensoreval diff - a.npy --report out/r.json", "TMPDIR"}};
  const FaultScene scene;
  for (const auto& [script, cause] : cases) {
    const Outcome outcome = scene.shell(script);
    INFO(script << '\n' << outcome);
    CHECK((outcome.exit_code == 2 && contains(outcome.err, cause)));
    CHECK(scene.is_untouched());
  }
}

TEST_CASE("An append that does not fit is taken back") {
  const FaultScene scene;
  const std::string earlier(510, 'x');
  scene.write("qa", earlier);
  CHECK(scene.shell("ulimit -f 1; tensoreval diff a.npy same.npy --qa-results qa")
            .refused("too large"));
  CHECK(scene.read("qa") == earlier);
}

TEST_CASE("A read-only folder or file, or an unreadable input, is exit 2") {
  const FaultScene scene;
  // Root obeys permissions once it has given up the capabilities that override them.
  const std::string as_user =
      scene.shell("id -u").out == "0\n" ? "setpriv --bounding-set=-all --inh-caps=-all " : "";
  if (scene.shell("chmod 555 out; " + as_user + "sh -c '! touch out/x'").exit_code != 0) {
    return skip("permissions do not bind this user");
  }
  const std::string diff = as_user + "tensoreval diff a.npy same.npy ";
  CHECK(scene.shell(diff + "--report out/r.json").refused("permission denied"));
  CHECK(scene.shell(diff + "--qa-results out/qa").refused("permission denied"));
  CHECK(scene.shell("chmod 755 out; chmod 444 out/r.json; " + diff + "--report out/r.json")
            .refused("permission denied"));
  CHECK(scene.is_untouched());
  CHECK(scene.shell("chmod 0 same.npy; " + diff)
            .refused("same.npy: cannot open it: permission denied"));
}

TEST_CASE("A closed pipe is exit 2") {
  const FaultScene scene;
  const Outcome outcome =
      scene.shell("{ tensoreval print a.npy --style flat; echo $? >code; } | head -c 1");
  CHECK(scene.read("code") == "2\n");
  CHECK(contains(outcome.err, "broken pipe"));
}

TEST_CASE("A signal during a write leaves earlier files and no temporary one") {
  const FaultScene scene;
  REQUIRE(scene.shell("mkfifo first.csv second.csv").exit_code == 0);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGKILL}) {
    INFO("signal " << signal);
    // Once the first pipe has its report, the others are written and the run waits for the second.
    const Outcome outcome = scene.shell(
        fmt::format("(timeout 60 cat first.csv && kill -{} $$) >/dev/null &\n"
                    "exec env --default-signal tensoreval diff a.npy same.npy --report out/r.json "
                    "--report out/r.md --report first.csv --report second.csv",
                    signal));
    CHECK(outcome.exit_code == 128 + signal);
    CHECK(scene.read("out/r.json") == "earlier");
    if (signal != SIGKILL) CHECK(scene.is_untouched());
  }
}

TEST_CASE("An input that shrinks or changes during the run is exit 2") {
  for (const std::string change :
       {"truncate -s 5000 a.npy", "cat other.npy >a.npy; touch -d 2001-01-01 a.npy"}) {
    const FaultScene scene;
    // GOLDEN has been opened by the time that the run asks for TEST.
    CHECK(scene
              .shell("mkfifo pipe; timeout 60 sh -c 'exec >pipe; " + change +
                     "; cat other.npy' &\n"
                     "tensoreval diff a.npy pipe --report out/r.json")
              .refused("while it was being read"));
    CHECK(scene.is_untouched());
  }
}

TEST_CASE("Few descriptors are enough for many files, and too few are exit 2") {
  const Scratch scratch;
  for (int i = 0; i < 200; ++i) {
    scratch.write_npy(fmt::format("g/{}.npy", i), DType::i32, {1}, {1.0 * i});
    scratch.write_npy(fmt::format("t/{}.npy", i), DType::i32, {1}, {i == 150 ? 0.0 : i});
  }
  const auto diff_with = [&](int descriptors) {
    // CTest leaves descriptors of its own open.
    return scratch.shell(fmt::format(
        "prlimit --nofile={} tensoreval diff g t --json --threads 4 3>&- 4>&- 5>&- 6>&- 7>&-",
        descriptors));
  };
  CHECK(diff_with(24).json()["metrics"]["failed"] == 1);
  if (kIsSanitized) return;
  for (int descriptors = 4; descriptors < 8; ++descriptors) {
    const Outcome outcome = diff_with(descriptors);
    INFO(outcome);
    CHECK((outcome.exit_code == 1 || outcome.refused("too many open files")));
  }
}

TEST_CASE("Too little memory is exit 2, never a pass or a crash") {
  if (kIsSanitized) return skip("sanitizers need a vast address space");
  const FaultScene scene;
  int evaluated = 0;
  for (int kibibytes = 8'000; kibibytes < 400'000; kibibytes += kibibytes / 4) {
    const std::string limit = fmt::format("ulimit -v {}; exec tensoreval ", kibibytes);
    // Below some size the system cannot even load the program.
    if (scene.shell(limit + "--version").exit_code != 0) continue;
    const Outcome outcome = scene.shell(limit + "diff a.npy other.npy --threads 4");
    INFO(kibibytes << " KiB: " << outcome);
    CHECK((outcome.exit_code == 1 || (outcome.exit_code == 2 && !outcome.err.empty())));
    evaluated += outcome.exit_code == 1 ? 1 : 0;
  }
  CHECK(evaluated > 0);
}

TEST_CASE("A header past a limit is refused before anything is allocated for it") {
  if (kIsSanitized) return skip("sanitizers need a vast address space");
  const std::vector<std::array<std::string, 3>> cases = {
      {"header.npy", "\x93NUMPY\x02\0\xFF\xFF\xFF\xFF{}"s, "past the limit"},
      {"rank.npy", npy_header(DType::u8, Shape(33, 1)) + "x", "32 axes"},
      {"size.npy", npy_header(DType::u8, {1 << 30, 1 << 30}), "past the limit"},
      {"short.npy", npy_header(DType::u8, {1 << 30, 1 << 10}), "cut short"},
      {"size.idx", "\0\0\x08\x02"s + std::string(8, '\xFF'), "past the limit"},
      {"name.csv", std::string(5000, 'n') + ":1", "4096 bytes"}};
  const Scratch scratch;
  const std::string limited = "ulimit -v 200000; ulimit -t 1; tensoreval stats ";
  for (const auto& [name, bytes, cause] : cases) {
    scratch.write(name, bytes);
    CHECK(scratch.shell(limited + name).refused(cause));
  }
  CHECK(scratch.shell("truncate -s 3G zeros.csv; " + limited + "zeros.csv").refused("binary data"));
  CHECK(scratch.shell(limited + "/dev/zero").refused("may never end"));
}

TEST_CASE("Devices, pipes and links are written through, never replaced") {
  const FaultScene scene;
  const std::string diff = "tensoreval diff a.npy same.npy ";
  const std::string report = "Normalized L2 Error,Normalized Max Diff\n0,0\n";
  CHECK(scene.shell(diff + "--output /dev/null --qa-results /dev/null && test -c /dev/null")
            .exit_code == 0);
  CHECK(contains(scene.shell(diff + "--output /dev/stdout | cat").out, report));

  const std::string around =
      scene.shell("echo before; " + diff + "--output /dev/stdout; echo after").out;
  CHECK(
      (around.starts_with("before\n") && contains(around, report) && around.ends_with("after\n")));

  CHECK(scene.shell("echo first >log; " + diff + "--output /dev/fd/7 7>>log").exit_code == 0);
  CHECK(scene.read("log") == "first\n" + report);

  CHECK(scene
            .shell("mkfifo pipe; timeout 60 cat pipe >got &\n" + diff +
                   "--output pipe && wait && test -p pipe")
            .exit_code == 0);
  CHECK(scene.read("got") == report);

  CHECK(scene.shell("ln -s out/r.json link; " + diff + "--output link && test -L link").exit_code ==
        0);
  CHECK(scene.read("out/r.json") == report);
}

TEST_CASE("An input is never overwritten, under any of its names") {
  const FaultScene scene;
  const std::string before = scene.read("a.npy");
  REQUIRE(scene.shell("ln -s a.npy soft.json; ln a.npy hard.npy; mkdir d; ln a.npy d/a.npy")
              .exit_code == 0);
  for (const char* arguments :
       {"dump a.npy ./a.npy --to-dtype u8", "dump a.npy hard.npy", "dump - a.npy <a.npy",
        "diff a.npy same.npy --report soft.json", "diff same.npy a.npy --qa-results a.npy",
        "diff d d --output d/a.npy", "print a.npy --log a.npy"}) {
    const Outcome outcome = scene.run(arguments);
    INFO(arguments << '\n' << outcome);
    CHECK((outcome.exit_code == 2 && contains(outcome.err, "is an input")));
    CHECK((scene.read("a.npy") == before));
  }
}

TEST_CASE("Parallel runs append their lines whole and lose none") {
  constexpr int kRuns = 8;
  constexpr int kTensors = 300;
  const Scratch scratch;
  for (int run = 0; run < kRuns; ++run) {
    std::string lines;
    for (int i = 0; i < kTensors; ++i) lines += fmt::format("{}-{:x<1000}:1\n", run, i);
    scratch.write(fmt::format("{}.txt", run), lines);
  }
  const Outcome outcome = scratch.shell(
      "for f in *.txt; do tensoreval diff $f $f --qa-results qa >/dev/null & done; wait\n"
      "sort -u qa | grep -c '^[0-9]-[0-9]*x*: PASSED$'; cut -c1 qa | uniq | wc -l");
  CHECK(outcome.out == fmt::format("{}\n{}\n", kRuns * kTensors, kRuns));
}

}  // namespace
}  // namespace tensoreval::testing
