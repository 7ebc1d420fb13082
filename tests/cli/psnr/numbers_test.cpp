#include "tests/cli/psnr/psnr_support.h"
#include "tests/support/reference_images.h"

namespace tensoreval::testing {

TEST_CASE("Differences of bytes do not wrap") {
  const Scratch folder;
  folder.write_npy("g.npy", DType::u8, {4}, {10, 200, 0, 50});
  folder.write_npy("t.npy", DType::u8, {4}, {26, 184, 16, 34});
  const Json result = psnr_json(folder, "g.npy t.npy");
  CHECK(image_metric(result, 0, "psnr") == about(24.048403956));
  CHECK(image_metric(result, 0, "mse") == 256);
  CHECK(result.at("pass").is_null());
}

TEST_CASE("The mean PSNR and the pooled one are told apart") {
  const Scratch folder;
  write_good_and_bad_image(folder);
  const Json result = psnr_json(folder, "g.npy t.npy");
  CHECK(run_metric(result, "images") == 2);
  CHECK(run_metric(result, "psnr_mean") == about(38.130803609));
  CHECK(run_metric(result, "psnr_std") == about(10));
  CHECK(run_metric(result, "psnr_min") == about(28.130803609));
  CHECK(run_metric(result, "psnr_pooled") == about(31.097889827));
  CHECK_FALSE(result.at("metrics").contains("success_rate"));
}

TEST_CASE("Identical images have an infinite PSNR and stay out of the mean") {
  const Scratch folder;
  write_flat_images(folder, "g.npy", {100, 100});
  write_flat_images(folder, "t.npy", {100, 101});
  const Json same = psnr_json(folder, "g.npy g.npy --threshold 1e300");
  CHECK(same.at("images").at(0).at("metrics").at("psnr") == "inf");
  CHECK(same.at("metrics").at("psnr_mean") == "inf");
  CHECK(run_metric(same, "psnr_std") == 0);
  CHECK(same.at("pass") == true);

  const Json mixed = psnr_json(folder, "g.npy t.npy");
  CHECK(run_metric(mixed, "identical") == 1);
  CHECK(run_metric(mixed, "psnr_mean") == about(kPsnrOfOneStep));
  CHECK(run_metric(mixed, "psnr_pooled") == about(kPsnrOfOneStep + 10 * std::log10(2)));
}

TEST_CASE("The peak is never guessed from the data") {
  const Scratch folder;
  folder.write_npy("g.npy", DType::f32, {4}, {0, 0.25, 0.5, 0.5});
  folder.write_npy("t.npy", DType::f32, {4}, {0.015625, 0.265625, 0.515625, 0.515625});
  CHECK(folder.run("psnr g.npy t.npy").refused("--peak"));
  CHECK(run_metric(psnr_json(folder, "g.npy t.npy --peak 1"), "psnr_mean") == about(36.123599480));
  for (const std::string peak : {"0", "-1", "inf", "nan", "high"}) {
    CHECK(folder.run("psnr g.npy t.npy --peak=" + peak).refused("--peak"));
  }
}

TEST_CASE("The default peak follows GOLDEN's type, where the values bear it out") {
  struct Row {
    DType dtype;
    double level;
    const char* options;
    double peak;  // 0 for a refusal.
  };
  const std::vector<Row> rows = {
      {DType::u8, 1, "", 255},
      {DType::i8, -100, "", 255},
      {DType::u16, 5000, "", 65535},
      {DType::i16, -5000, "", 65535},
      {DType::f32, 4, "", 0},
      {DType::f32, -4.5, "", 255},
      {DType::f64, 1024, "", 255},
      {DType::i32, 1025, "", 0},
      {DType::f16, 0, "", 0},
      {DType::u8, 200, "--scale 1/255", 0},
      {DType::u16, 5000, "--scale 1/257", 255},
  };
  const Scratch folder;
  for (const Row& row : rows) {
    CAPTURE(name_of(row.dtype), row.level);
    write_flat_images(folder, "g.npy", {row.level}, row.dtype);
    write_flat_images(folder, "t.npy", {row.level + 1}, DType::f64);
    const std::string arguments = std::string("g.npy t.npy ") + row.options;
    if (row.peak == 0) {
      CHECK(folder.run("psnr " + arguments).refused("--peak"));
      continue;
    }
    const Json result = psnr_json(folder, arguments);
    CHECK(image_metric(result, 0, "psnr") ==
          about(10 * std::log10(row.peak * row.peak / image_metric(result, 0, "mse"))));
    CHECK(result.at("findings").empty());
  }
}

TEST_CASE("16-bit images that stay under 4096 get the finding peak") {
  const Scratch folder;
  write_flat_images(folder, "g.npy", {1000, 4095}, DType::u16);
  write_flat_images(folder, "full.npy", {1000, 4096}, DType::u16);
  const Json finding = psnr_json(folder, "g.npy full.npy").at("findings").at(0);
  CHECK(finding.at("kind") == "peak");
  CHECK(finding.at("fix").dump() == R"(["--peak","4095"])");
  CHECK(psnr_json(folder, "g.npy full.npy --peak 4095").at("findings").empty());
  CHECK(psnr_json(folder, "full.npy g.npy").at("findings").empty());
}

TEST_CASE("SSIM is that of Wang et al.") {
  std::vector<double> golden;
  std::vector<double> test;
  for (int i = 0; i < 256; ++i) {
    const int sum = i / 16 + i % 16;
    golden.push_back(sum / 32.0);
    test.push_back((sum + (sum % 2 == 1 ? 1 : -1)) / 32.0);
  }
  const Scratch folder;
  folder.write_npy("g.npy", DType::f32, {16, 16}, golden);
  folder.write_npy("t.npy", DType::f32, {16, 16}, test);
  const Json result = psnr_json(folder, "g.npy t.npy --peak 1 --ssim");
  CHECK(image_metric(result, 0, "ssim") == about(0.908219487));
  CHECK(run_metric(result, "ssim_min") == about(0.908219487));
  CHECK(run_metric(psnr_json(folder, "g.npy g.npy --peak 1 --ssim"), "ssim_mean") == 1);
  CHECK(folder.run("psnr g.npy t.npy --peak 1 --ssim --roi 0,0,16,10").refused("SSIM window"));
  CHECK(folder.run("psnr g.npy t.npy --peak 1 --min ssim_mean=0.9").refused("--ssim"));
  psnr_json(folder, "g.npy t.npy --peak 1 --ssim --min ssim_mean=0.91", 1);
}

TEST_CASE("Layouts, padding and regions change nothing about an image's PSNR and SSIM") {
  const Shape shape = {2, 3, 12, 13};
  constexpr std::int64_t kPlane = 12 * 13;
  const Tensor golden = make_tensor(DType::u8, shape, normal_values(6 * kPlane, 1, 9, 100));
  const Tensor test = make_tensor(DType::u8, shape, normal_values(6 * kPlane, 2, 5, 100));
  const std::vector<double> g = values_of(golden);
  const std::vector<double> t = values_of(test);
  const auto mse = reference_squared_error(&g[3 * kPlane], &t[3 * kPlane], 3 * kPlane) / 3 / kPlane;
  long double ssim = 0;
  for (int plane = 3; plane < 6; ++plane) {
    ssim += reference_ssim(&g[plane * kPlane], &t[plane * kPlane], 12, 13, 255) / 3;
  }

  const Scratch folder;
  const auto write = [&](const std::string& stem, const Tensor& images, double padding) {
    const std::vector<double> values = values_of(images);
    folder.write_npy(stem + ".npy", DType::u8, shape, values);
    folder.write_raw(stem + ".bin", DType::u8, values_of(permuted(images, {0, 2, 3, 1})));
    std::vector<double> padded(6 * 16 * 20, padding);
    for (std::int64_t i = 0; i < 6 * kPlane; ++i) {
      const Shape at = unravel(i, shape);
      padded[ravel({at[0], at[2] + 1, at[3] + 2 * at[0], at[1]}, {2, 16, 20, 3})] = values[i];
    }
    folder.write_npy(stem + "_padded.npy", DType::u8, {2, 16, 20, 3}, padded);
  };
  write("g", golden, 0);
  write("t", test, 255);
  for (const std::string arguments :
       {"g.npy t.npy", "g.npy t.bin --golden-layout nchw --test-layout nhwc",
        "g.bin t.bin --dtype u8 --shape 2,12,13,3", "g_padded.npy t_padded.npy --roi 2,1,13,12",
        "g_padded.npy t_padded.npy --roi 0,0,11,11 --roi-ltrb 2,1,14,12"}) {
    CAPTURE(arguments);
    const Json result = psnr_json(folder, arguments + " --ssim");
    CHECK(image_metric(result, 1, "mse") == about(static_cast<double>(mse)));
    CHECK(image_metric(result, 1, "ssim") == about(static_cast<double>(ssim)));
  }
  CHECK(folder.run("psnr g.npy t.npy --roi 1,0,13,12").refused("outside"));
}

TEST_CASE("RPP's bilinear and bicubic resize differ by the figures that NumPy gives") {
  const std::string bilinear = corpus_path("rpp/resize_u8_Tensor_interpolationTypeBilinear.bin");
  if (bilinear.empty()) return skip("TENSOREVAL_CORPUS is not set");
  const std::string bicubic = corpus_path("rpp/resize_u8_Tensor_interpolationTypeBicubic.bin");
  const Json result =
      psnr_json(Scratch(), "'" + bilinear + "' '" + bicubic +
                               "' --dtype u8 --offset 0 --shape 3,150,152,3 --layout pkd3"
                               " --roi 0,0,25,25 --roi 0,0,50,50 --roi 0,0,75,75");
  CHECK(image_metric(result, 0, "psnr") == about(26.275828, 1e-6));
  CHECK(image_metric(result, 1, "psnr") == about(33.274157, 1e-6));
  CHECK(image_metric(result, 2, "psnr") == about(49.017373, 1e-6));
}

}  // namespace tensoreval::testing
