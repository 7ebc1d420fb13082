#include "tests/support/catch.h"
#include "tests/support/scratch.h"

namespace tensoreval::testing {
namespace {

void link_samples(const Scratch& scratch) {
  REQUIRE(scratch.shell("ln -s " + project_path("data-samples") + "/* .").exit_code == 0);
}

}  // namespace

TEST_CASE("the first screen of the sample port names the layer, the cause and a fix that works") {
  const Scratch scratch;
  link_samples(scratch);
  const std::string command = "diff layers/golden.safetensors layers/port_with_bug.safetensors ";
  const std::string layer = scratch.run(command + "--json").json()["findings"][0]["tensor"];
  const std::string screen = scratch.run(command + "| head -n 24").out;
  INFO(screen);
  CHECK(contains(screen, layer + "  FAIL  rel_l2"));
  CHECK(contains(screen, "NHWC"));
  CHECK(scratch.run(command + "| grep '.\\{81\\}'").out.empty());

  const std::size_t advice = screen.find("Try: ");
  REQUIRE(advice != std::string::npos);
  CHECK(scratch.run(command + screen.substr(advice + 5, screen.find('\n', advice) - advice - 5))
            .exit_code == 0);
}

TEST_CASE("the reports on the samples fit 80 columns") {
  const Scratch scratch;
  link_samples(scratch);
  const std::string trace =
      "diff transformer/golden.safetensors transformer/port_with_bug.safetensors";
  for (const std::string& command : std::vector<std::string>{
           trace, trace + " --trace",
           trace + " --trace --baseline transformer/baseline.safetensors",
           "diff logits/lenet_f32.npy logits/lenet_int8.npy --logits",
           "psnr images/golden.npy images/degraded.npy --threshold 35 --ssim --no-files",
           "top5 logits/lenet_f32.npy labels.txt --per-class --no-files",
           "stats transformer/golden.safetensors"}) {
    INFO(command);
    REQUIRE_FALSE(scratch.run(command + " | tee shown").out.empty());
    CHECK(scratch.shell("grep -v '^ *Try: ' shown | grep '.\\{81\\}'").out.empty());
  }
}

TEST_CASE("rounding that has accumulated in several layers is said once") {
  const Scratch scratch;
  link_samples(scratch);
  const std::string command =
      "diff transformer/golden.safetensors transformer/port_with_bug.safetensors";
  CHECK(scratch.run(command + " --json | grep -o accumulated_rounding | sed -n 3p").out ==
        "accumulated_rounding\n");
  CHECK(scratch.run(command + " | grep -c 'spread evenly'").out == "1\n");
}

TEST_CASE("help fits 80 columns, and a wrapped example is still one command") {
  const Scratch scratch;
  for (const std::string topic : {"", "metrics", "diff", "accuracy", "top5", "psnr", "print",
                                  "dump", "stats", "fill", "merge"}) {
    INFO(topic);
    REQUIRE(scratch.run("help " + topic + " >shown").exit_code == 0);
    CHECK(scratch.shell("grep '.\\{81\\}' shown").out.empty());
  }
  const Outcome pasted = scratch.shell(
      "{ echo 'tensoreval() { echo \"$@\"; }'; tensoreval help psnr | "
      "sed '1,/^Examples/d; /^Exit/d'; } | sh");
  CHECK(pasted.err.empty());
  CHECK(contains(pasted.out, "--golden-layout nchw --test-layout nhwc --peak 1\n"));
}

TEST_CASE("the HTML page maps the mismatches of a tensor that the tolerance fails") {
  const Scratch scratch;
  scratch.write_npy("g.npy", DType::f32, {2, 2}, {1, 2, 3, 4});
  scratch.write_npy("t.npy", DType::f32, {2, 2}, {1, 2, 3, 5});
  REQUIRE(scratch.run("diff g.npy t.npy --report r.html").exit_code == 1);
  CHECK(contains(scratch.read("r.html"), "Where the mismatches lie"));
  REQUIRE(scratch.run("diff g.npy t.npy --atol 2 --report r.html").exit_code == 0);
  CHECK_FALSE(contains(scratch.read("r.html"), "Where the mismatches lie"));
}

TEST_CASE("every evaluating command writes every form of report") {
  const Scratch scratch;
  link_samples(scratch);
  const std::vector<std::pair<std::string, std::string>> starts = {{"r.json", "{\n  \"schema\": 1"},
                                                                   {"r.xml", "<?xml"},
                                                                   {"r.md", "### FAIL"},
                                                                   {"r.html", "<!DOCTYPE html>"},
                                                                   {"r.png", "\x89PNG"}};
  const std::vector<std::pair<std::string, std::string>> runs = {
      {"diff layers/golden.safetensors layers/port_with_bug.safetensors", "name,status"},
      {"top5 logits/lenet_f32.npy labels.txt --per-class --max top1=1", "class,name"},
      {"psnr images/golden.npy images/degraded.npy --threshold 99", "name,status"},
      {"stats images/golden.npy --max max=1", "name,status"},
  };
  for (const auto& [command, header] : runs) {
    INFO(command);
    std::string arguments = command + " --report r.csv";
    for (const auto& [file, start] : starts) arguments += " --report " + file;
    REQUIRE(scratch.run(arguments).exit_code == 1);
    for (const auto& [file, start] : starts) CHECK(scratch.read(file).starts_with(start));
    CHECK(scratch.read("r.csv").starts_with(header));
    CHECK(contains(scratch.read("r.xml"), "<failure "));
  }
}

TEST_CASE("HPVM's files hold six decimals, and only lists have newlines") {
  const Scratch scratch;
  scratch.write_npy("g.npy", DType::u8, {3, 1, 1, 2}, {100, 100, 100, 100, 100, 100});
  scratch.write_npy("t.npy", DType::u8, {3, 1, 1, 2}, {101, 101, 110, 110, 100, 100});
  const std::string psnr = "psnr g.npy t.npy ";

  REQUIRE(scratch.run(psnr).exit_code == 0);
  CHECK(scratch.run(psnr + "--threshold 30 --no-files -q").out ==
        "FAIL  1 of 3 images falls short of 30 dB; mean PSNR 38.13 dB over 2 images\n");
  CHECK(scratch.run(psnr + "--append-run").refused("--threshold"));
  CHECK(scratch.run(psnr + "--out-dir g.npy/x").refused("--out-dir"));
  CHECK(scratch.shell("ls").out == "g.npy\nt.npy\n");

  REQUIRE(scratch.run(psnr + "--out-dir new/folder").exit_code == 0);
  CHECK(scratch.shell("cd new/folder && cat avg_psnr psnr_std.txt img_psnr.txt").out ==
        "38.13080410.00000048.130804\n28.130804\ninf\n");
  CHECK_FALSE(scratch.exists("new/folder/final_accuracy"));

  for (int run = 0; run < 2; ++run)
    REQUIRE(scratch.run(psnr + "--threshold 30 --append-run").exit_code == 1);
  CHECK(scratch.read("final_accuracy") == "66.666667");
  CHECK(scratch.read("run_accuracies.txt") == "66.666667\n66.666667\n");
}

}  // namespace tensoreval::testing
