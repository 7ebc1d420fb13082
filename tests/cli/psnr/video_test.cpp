#include <cmath>

#include "tests/cli/psnr/psnr_support.h"
#include "tests/support/expectations.h"

namespace tensoreval::testing {
namespace {

double decibels(double peak, double mse) {
  return 10 * std::log10(peak * peak / mse);
}

/// A frame of 4 x 2 pixels in 4:2:0, each plane one value throughout.
std::string flat_frame(DType dtype, double y, double u, double v, bool has_pairs = false) {
  std::vector<double> samples(8, y);
  samples.insert(samples.end(), {u, has_pairs ? v : u, has_pairs ? u : v, v});
  return stored_bytes(dtype, samples);
}

void write_y4m(const Scratch& folder, const std::string& name, const std::string& form,
               const std::string& first, const std::string& second) {
  folder.write(name, "YUV4MPEG2 " + form + " F25:1\nFRAME\n" + first + "FRAME Ip\n" + second);
}

}  // namespace

TEST_CASE("video is scored by frame and by plane, however it is packed") {
  const Scratch folder;
  const std::string grey = flat_frame(DType::u8, 100, 100, 100);
  write_y4m(folder, "g.y4m", "W4 H2", grey, grey);
  write_y4m(folder, "t.y4m", "W4 H2 C420jpeg", flat_frame(DType::u8, 104, 101, 100),
            flat_frame(DType::u8, 102, 101, 103));
  folder.write("t.yuv", flat_frame(DType::u8, 104, 101, 100, true) +
                            flat_frame(DType::u8, 102, 101, 103, true));
  for (const std::string test : {"t.y4m", "t.yuv --pixel-format nv12 --size 4x2"}) {
    const Json result = psnr_json(folder, "g.y4m " + test);
    CHECK(run_metric(result, "images") == 2);
    CHECK(run_metric(result, "psnr_y") == about(decibels(255, 10)));
    CHECK(run_metric(result, "psnr_u") == about(decibels(255, 1)));
    CHECK(run_metric(result, "psnr_v") == about(decibels(255, 4.5)));
    CHECK(run_metric(result, "psnr_pooled") == about(decibels(255, (4 * 10 + 1 + 4.5) / 6)));
    CHECK(image_metric(result, 1, "psnr_y") == about(decibels(255, 4)));
  }
  CHECK(run_metric(psnr_json(folder, "g.y4m t.y4m --luma --slice 1:"), "psnr_mean") ==
        about(decibels(255, 4)));
  const Outcome merged = folder.shell(
      "for i in 0 1; do tensoreval psnr g.y4m t.y4m --shard $i/2 --partial p$i; done; tensoreval "
      "merge p0 p1 --json");
  CHECK(merged.json()["metrics"] == psnr_json(folder, "g.y4m t.y4m")["metrics"]);

  write_y4m(folder, "tall.y4m", "W2 H4", grey, grey);
  write_good_and_bad_image(folder);
  expect(folder, "psnr",
         {{"g.y4m t.y4m --min psnr_y=38", 0},
          {"g.y4m t.y4m --min psnr_y=39", 1},
          {"g.y4m tall.y4m", 1},
          {"g.npy t.npy --min psnr_y=1", 2, "needs video"},
          {"g.y4m t.y4m --roi 0,0,2,2", 2, "scored whole"},
          {"g.y4m t.yuv --pixel-format yuv420p --size 4x6", 2, "whole frames"},
          {"g.y4m t.yuv --pixel-format yuv420p", 2, "--size"},
          {"t.yuv t.yuv", 2, "--pixel-format"},
          {"g.y4m t.yuv --pixel-format rgb24 --size 4x2", 2, "not one of"}});
  CHECK(folder.shell("head -c -1 t.y4m | tensoreval psnr g.y4m -").refused("cut short in frame 1"));
}

TEST_CASE("the peak of video follows its depth") {
  const Scratch folder;
  const std::string grey = flat_frame(DType::u16, 100, 100, 100);
  write_y4m(folder, "g.y4m", "W4 H2 C420p10", grey, grey);
  write_y4m(folder, "deeper.y4m", "W4 H2 C420p12", grey, grey);
  const std::string shifted = flat_frame(DType::u16, 102 * 64, 101 * 64, 101 * 64, true);
  folder.write("t.yuv", shifted + shifted);
  CHECK(
      run_metric(psnr_json(folder, "g.y4m t.yuv --pixel-format p010le --size 4x2 --min psnr_y=50"),
                 "psnr_y") == about(decibels(1023, 4)));
  expect(folder, "psnr", {{"g.y4m deeper.y4m", 2, "up to 4095"}});
}

TEST_CASE("the peak that only TEST states holds for an array as GOLDEN") {
  const Scratch folder;
  const std::string frame = flat_frame(DType::u16, 102, 102, 102);
  write_y4m(folder, "t.y4m", "W4 H2 C420p10", frame, frame);
  write_y4m(folder, "deep.y4m", "W4 H2 C420p16", frame, frame);
  for (const DType dtype : {DType::f32, DType::u16}) {
    folder.write_npy("g.npy", dtype, {2, 3, 4}, std::vector<double>(24, 100));
    CHECK(run_metric(psnr_json(folder, "g.npy t.y4m"), "psnr_y") == about(decibels(1023, 4)));
  }
  expect(folder, "psnr g.npy", {{"deep.y4m --min psnr_y=80", 2, "--peak"}});
  folder.write_npy("bytes.npy", DType::u8, {1, 2}, {50, 50});
  folder.write("t.pgm", "P2 2 1 100 52 52");
  CHECK(run_metric(psnr_json(folder, "bytes.npy t.pgm"), "psnr_mean") == about(decibels(100, 4)));
}

TEST_CASE("psnr --luma scores the studio-range Y of RGB") {
  const Scratch folder;
  const auto write_flat = [&](const std::string& name, const std::vector<double>& pixel) {
    std::vector<double> values;
    for (int i = 0; i < 144; ++i) values.insert(values.end(), pixel.begin(), pixel.end());
    folder.write_npy(name, DType::u8, {12, 12, std::ssize(pixel)}, values);
  };
  write_flat("g.npy", {0, 0, 0});
  write_flat("t.npy", {10, 20, 40});
  write_flat("alpha.npy", {1, 2, 3, 4});
  const double step = (65.481 * 10 + 128.553 * 20 + 24.966 * 40) / 255;
  const Json result = psnr_json(folder, "g.npy t.npy --luma --ssim");
  CHECK(run_metric(result, "psnr_mean") == about(decibels(255, step * step)));
  // Flat images leave only SSIM's term for the means, which black at 16 changes.
  const double c1 = 2.55 * 2.55;
  CHECK(run_metric(result, "ssim_mean") ==
        about((2 * 16 * (16 + step) + c1) / (16 * 16 + (16 + step) * (16 + step) + c1)));
  expect(folder, "psnr", {{"alpha.npy alpha.npy --luma", 2, "4 channels"}});
}

TEST_CASE("three planes of unknown layout must pass as one image and as three") {
  const Scratch folder;
  // Errors of 1, 1 and 10: 32.82 dB together, and 28.13 dB for the last plane.
  std::vector<double> values(288, 201);
  values.insert(values.end(), 144, 210);
  folder.write_npy("g.npy", DType::u8, {3, 12, 12}, std::vector<double>(432, 200));
  folder.write_npy("t.npy", DType::u8, {3, 12, 12}, values);
  const Json result = psnr_json(folder, "g.npy t.npy --threshold 28 --ssim");
  CHECK(run_metric(result, "images") == 1);
  CHECK(run_metric(result, "psnr_mean") == about(decibels(255, 34)));
  CHECK(run_metric(result, "ssim_mean") ==
        about(run_metric(psnr_json(folder, "g.npy t.npy --layout chw --ssim"), "ssim_mean")));
  expect(folder, "psnr g.npy t.npy",
         {{"--threshold 30", 2, "--layout"},
          {"--min psnr_min=30", 2, "--layout"},
          {"--ssim --min ssim_min=0.9992", 2, "--layout"},
          {"--threshold 30 --layout chw", 0},
          {"--threshold 30 --layout nhw", 1},
          {"--threshold 30 --luma", 0},
          {"--threshold 33", 1}});
  CHECK(folder
            .shell("for i in 0 1; do tensoreval psnr g.npy t.npy --threshold 30 --shard $i/2 "
                   "--partial p$i >log; done; tensoreval merge p0 p1")
            .refused("--layout"));
}

}  // namespace tensoreval::testing
