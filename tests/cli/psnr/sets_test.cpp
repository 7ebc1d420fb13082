#include "tests/cli/psnr/psnr_support.h"

namespace tensoreval::testing {
namespace {

/// g/ and t/: a grey image of 48.13 dB, a colour one of 28.13 dB, and a batch of one of each.
void write_image_folders(const Scratch& folder) {
  for (const bool is_test : {false, true}) {
    const std::string side = is_test ? "t/" : "g/";
    const double good = is_test ? 101 : 100;
    const double bad = is_test ? 110 : 100;
    folder.write_npy(side + "a.npy", DType::u8, {5, 7}, std::vector<double>(35, good));
    folder.write_npy(side + "b.npy", DType::u8, {6, 2, 3}, std::vector<double>(36, bad));
    write_flat_images(folder, side + "c.npy", {good, bad});
  }
}

/// Runs the shards, and returns what `merge --json` prints.
std::string merged_output(const Scratch& folder, const std::string& arguments, int shards,
                          const std::string& before_merging = "true") {
  std::string script;
  for (int shard = 0; shard < shards; ++shard) {
    script += "tensoreval psnr " + arguments + " --partial 'part{}' --shard " +
              std::to_string(shard) + "/" + std::to_string(shards) + " >/dev/null && ";
  }
  return folder.shell(script + before_merging + " && tensoreval merge part* --json; rm part*").out;
}

}  // namespace

TEST_CASE("Folders hold images and batches of different sizes") {
  const Scratch folder;
  write_image_folders(folder);
  const Json result = psnr_json(folder, "g t");
  CHECK(of_each_image(result, "name") == "a b c[0] c[1]");
  CHECK(run_metric(result, "psnr_mean") == about(kPsnrOfOneStep - 10));
  CHECK(run_metric(result, "psnr_pooled") ==
        about(kPsnrOfOneStep - 10 * std::log10((35 + 3600 + 4 + 400) / 79.0)));
  CHECK(of_each_image(psnr_json(folder, "g t --only a --threshold 40"), "name") == "a");
}

TEST_CASE("An image that one side lacks fails the run and the success rate") {
  const Scratch folder;
  write_image_folders(folder);
  REQUIRE(folder.shell("mv t/c.npy t/c2.npy").exit_code == 0);
  const Json result = psnr_json(folder, "g t --threshold 20 --min success_rate=0", 1);
  CHECK(of_each_image(result, "status") == "pass pass missing extra");
  CHECK(run_metric(result, "success_rate") == 50);
  psnr_json(folder, "g t", 1);
  CHECK(run_metric(psnr_json(folder, "g t --threshold 20 --allow-missing"), "success_rate") == 100);
  CHECK(run_metric(psnr_json(folder, "g t --rename c2=c"), "images") == 4);
  CHECK(folder.run("psnr g t --only 'c*' --allow-missing").refused("nothing to compare"));
}

TEST_CASE("Rules give images a threshold and a peak of their own") {
  const Scratch folder;
  write_image_folders(folder);
  folder.write("rules.toml",
               "[[rule]]\nmatch = 'b'\nthreshold = 20\n[[rule]]\nmatch = 'c'\npeak = 2550\n");
  const Json result = psnr_json(folder, "g t --threshold 40 --rules rules.toml");
  CHECK(image_metric(result, 3, "psnr") == about(kPsnrOfOneStep));

  folder.write("rules.toml", "[[rule]]\nmatch = 'b'\nthreshold = 30\n");
  CHECK(run_metric(psnr_json(folder, "g t --rules rules.toml", 1), "violation_rate") == 25);
}

TEST_CASE("A black frame follows the peak of its set, and a dim one does not") {
  const Scratch folder;
  write_flat_images(folder, "g/bright.npy", {200}, DType::f32);
  write_flat_images(folder, "g/dark.npy", {0}, DType::f32);
  psnr_json(folder, "g g");
  write_flat_images(folder, "g/dark.npy", {0.5}, DType::f32);
  CHECK(folder.run("psnr g g").refused("dark"));
}

TEST_CASE("Shards and threads give the result of a single run, to the bit") {
  const Scratch folder;
  const std::vector<Shape> shapes = {{300, 500}, {400, 1, 14, 14}, {12, 12, 3}};
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const std::string name = std::to_string(i) + ".npy";
    const std::int64_t count = element_count(shapes[i]);
    folder.write_npy("g/" + name, DType::f32, shapes[i], normal_values(count, i, 20, 100));
    folder.write_npy("t/" + name, DType::f32, shapes[i], normal_values(count, 9 + i, 20, 100));
  }
  write_flat_images(folder, "g/alone.npy", {1});
  const std::string arguments = "g t --ssim --threshold 19";
  const Outcome single = folder.run("psnr --json --threads 1 " + arguments);
  REQUIRE(run_metric(single.json(), "images") == 402);
  // Compared outside CHECK, which would print both results in full.
  for (const std::string& output :
       {folder.run("psnr --json --threads 5 " + arguments).out, merged_output(folder, arguments, 2),
        merged_output(folder, arguments, 7)}) {
    CHECK(static_cast<bool>(output == single.out));
  }
}

TEST_CASE("Shards merge when the images and psnr.txt are gone") {
  const Scratch folder;
  write_good_and_bad_image(folder);
  folder.write("psnr.txt", "30\n");
  const Json merged = Json::parse(merged_output(folder, "g.npy t.npy", 2, "rm *.npy psnr.txt"));
  CHECK(run_metric(merged, "psnr_pooled") == about(31.097889827));
  CHECK(merged.at("pass") == false);
  CHECK(folder.read("final_accuracy") == "50.000000");
}

}  // namespace tensoreval::testing
