#include "tests/cli/psnr/psnr_support.h"

namespace tensoreval::testing {

TEST_CASE("A violation fails the run, unless a gate on a rate allows for it") {
  const Scratch folder;
  write_good_and_bad_image(folder);
  const std::vector<std::pair<std::string, int>> runs = {
      {"--threshold 28", 0},
      {"--threshold 30", 1},
      {"--threshold 30 --report-only", 0},
      {"--threshold 30 --max violation_rate=50", 0},
      {"--threshold 30 --min success_rate=50", 0},
      {"--threshold 30 --min success_rate=51", 1},
      {"--threshold 30 --min psnr_mean=35", 1},
      {"--threshold 30 --min success_rate=50 --min psnr_mean=39", 1},
      {"--min psnr_mean=35", 0},
      {"--min psnr_min=35", 1},
      {"--peak 10 --threshold 0", 0},
  };
  for (const auto& [options, exit_code] : runs) {
    psnr_json(folder, "g.npy t.npy " + options, exit_code);
  }
  CHECK(of_each_image(psnr_json(folder, "g.npy t.npy --threshold 30", 1), "status") == "pass fail");
  CHECK(folder.run("psnr g.npy t.npy --max violation_rate=50").refused("--threshold"));
  CHECK(folder.run("psnr g.npy t.npy --max rel_l2=1").refused("psnr_mean"));
  CHECK(folder.run("psnr g.npy t.npy --threshold nan").refused("--threshold"));
}

TEST_CASE("An image with a NaN or infinity always fails") {
  const Scratch folder;
  write_flat_images(folder, "g.npy", {100, 100}, DType::f32);
  for (const double bad : {kNotANumber, std::numeric_limits<double>::infinity()}) {
    folder.write_npy("t.npy", DType::f32, {2, 1, 2, 2}, {100, 100, 100, 100, 100, 100, 100, bad});
    for (const std::string arguments : {"g.npy t.npy", "t.npy g.npy", "t.npy t.npy",
                                        "g.npy t.npy --threshold=-inf --max violation_rate=100"}) {
      const Json result = psnr_json(folder, arguments, 1);
      CHECK(of_each_image(result, "status") == "pass fail");
      CHECK(run_metric(result, "identical") == 1);
      CHECK(result.at("metrics").at("psnr_min") == "nan");
    }
  }
}

TEST_CASE("A failure's first line does not open with what held") {
  const Scratch folder;
  for (const char* name : {"g/a.npy", "g/b.npy"}) write_flat_images(folder, name, {100});
  write_flat_images(folder, "t/a.npy", {101});
  CHECK(folder.run("psnr g t --threshold 30 --min psnr_mean=30 -q").out ==
        "FAIL  PSNR 48.13 dB (1 missing)\n");
}

TEST_CASE("The threshold comes from psnr.txt, however it was saved") {
  const Scratch folder;
  write_good_and_bad_image(folder);
  const std::string utf16 = {'\xff', '\xfe', '3', '\0', '0', '\0', '\r', '\0', '\n', '\0'};
  for (const std::string& text :
       std::vector<std::string>{"30", " 30.5 \r\n\r\n", "\xef\xbb\xbf# dB\n3e1\n", utf16}) {
    folder.write("psnr.txt", text);
    const Json result = psnr_json(folder, "g.npy t.npy", 1);
    CHECK(run_metric(result, "violation_rate") == 50);
    CHECK(contains(result.at("assumed").dump(), "psnr.txt"));
  }
  for (const char* text : {"", "high\n", "30\n20\n", "30,5\n", "nan\n"}) {
    CAPTURE(text);
    folder.write("psnr.txt", text);
    CHECK(folder.run("psnr g.npy t.npy").refused("psnr.txt"));
    psnr_json(folder, "g.npy t.npy --threshold 20");
  }
}

TEST_CASE("HPVM's files are written with a threshold or an --out-dir") {
  const Scratch folder;
  write_good_and_bad_image(folder);
  psnr_json(folder, "g.npy t.npy");
  psnr_json(folder, "g.npy t.npy --threshold 30 --no-files", 1);
  CHECK_FALSE(folder.exists("avg_psnr"));

  psnr_json(folder, "g.npy t.npy --out-dir out");
  CHECK(folder.read("out/img_psnr.txt") == "48.130804\n28.130804\n");
  CHECK_FALSE(folder.exists("out/final_accuracy"));

  psnr_json(folder, "g.npy t.npy --threshold 30", 1);
  CHECK(folder.read("final_accuracy") == "50.000000");
  CHECK(folder.read("avg_psnr") == "38.130804");
  CHECK(folder.read("psnr_std.txt") == "10.000000");
}

TEST_CASE("Images of another shape fail, and no images at all are refused") {
  const Scratch folder;
  write_flat_images(folder, "two.npy", {100, 100});
  write_flat_images(folder, "three.npy", {100, 100, 100});
  write_flat_images(folder, "none.npy", {});
  const Json result = psnr_json(folder, "two.npy three.npy --threshold 1 --min success_rate=0", 1);
  CHECK(of_each_image(result, "status") == "shape_mismatch");
  CHECK(run_metric(result, "success_rate") == 0);
  psnr_json(folder, "three.npy two.npy", 1);
  CHECK(folder.run("psnr none.npy none.npy").refused("nothing to compare"));
  CHECK(folder.run("psnr two.npy absent.npy").refused("absent.npy"));
}

TEST_CASE("Raw bytes are not taken for floats") {
  const Scratch folder;
  folder.write_raw("g.bin", DType::u8, typical_values(DType::u8, 4096, 1));
  folder.write_raw("t.bin", DType::u8, typical_values(DType::u8, 4096, 2));
  CHECK(folder.run("psnr g.bin t.bin --peak 255").refused("dtype"));
}

TEST_CASE("A failing image is explained, and the fix mends it") {
  const Scratch folder;
  const std::string golden = "'" + project_path("data-samples/images/golden.npy") + "'";
  const std::string degraded = "'" + project_path("data-samples/images/degraded.npy") + "'";
  const double mended = run_metric(psnr_json(folder, golden + " " + degraded), "psnr_mean");
  for (const auto& [slice, axis] : {std::pair(":,:,:,::-1", 3), std::pair(":,::-1", 1)}) {
    REQUIRE(folder.run("dump " + degraded + " t.npy --slice " + slice).exit_code == 0);
    const std::string arguments = golden + " t.npy --threshold 25";
    const Json result = psnr_json(folder, arguments, 1);
    std::string fix;
    for (const Json& image : result.at("images")) {
      if (!image.contains("findings")) continue;
      const Json& finding = image.at("findings").at(0);
      CHECK((finding.at("kind") == "flipped" && finding.at("axis") == axis));
      fix.clear();
      for (const Json& word : finding.at("fix")) fix += " " + word.get<std::string>();
    }
    CHECK(run_metric(psnr_json(folder, arguments + fix), "psnr_mean") == mended);
    CHECK_FALSE(contains(psnr_json(folder, arguments + " --no-explain", 1).dump(), "flipped"));
  }
}

}  // namespace tensoreval::testing
