// What the tests of `psnr` share.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "tests/support/catch.h"
#include "tests/support/scratch.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {

inline constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

inline Approx about(double value, double margin = 1e-9) {
  return Approx(value).epsilon(0).margin(margin);
}

/// The JSON of `psnr ARGUMENTS`, which has to end with this exit code.
inline Json psnr_json(const Scratch& folder, const std::string& arguments, int exit_code = 0) {
  const Outcome outcome = folder.run("psnr --json " + arguments);
  INFO(arguments << '\n' << outcome);
  REQUIRE(outcome.exit_code == exit_code);
  return outcome.json();
}

inline double run_metric(const Json& result, const char* name) {
  return result.at("metrics").at(name).get<double>();
}

inline double image_metric(const Json& result, std::size_t image, const char* name) {
  return result.at("images").at(image).at("metrics").at(name).get<double>();
}

/// One member of every image, joined by spaces.
inline std::string of_each_image(const Json& result, const char* key) {
  std::string text;
  for (const Json& image : result.at("images")) {
    text += (text.empty() ? "" : " ") + image.at(key).get<std::string>();
  }
  return text;
}

/// [levels, 1, 2, 2]: each image is one value throughout.
inline void write_flat_images(const Scratch& folder, const std::string& name,
                              const std::vector<double>& levels, DType dtype = DType::u8) {
  std::vector<double> values;
  for (const double level : levels) values.insert(values.end(), 4, level);
  folder.write_npy(name, dtype, {static_cast<std::int64_t>(levels.size()), 1, 2, 2}, values);
}

/// g.npy and t.npy: two images, of 48.13 and 28.13 dB.
inline void write_good_and_bad_image(const Scratch& folder) {
  write_flat_images(folder, "g.npy", {100, 100});
  write_flat_images(folder, "t.npy", {101, 110});
}

inline constexpr double kPsnrOfOneStep = 48.130803609;

}  // namespace tensoreval::testing
