// Whatever the format, one changed element, one NaN or one missing tensor is caught and located.
#include <fmt/core.h>

#include <cmath>
#include <random>

#include "tests/support/catch.h"
#include "tests/support/containers.h"
#include "tests/support/scratch.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {
namespace {

/// `diff` must fail for this one element of this one tensor, and for nothing else.
void check_located(const Outcome& outcome, std::size_t tensor, const Shape& index) {
  CAPTURE(outcome, tensor, index);
  REQUIRE(outcome.exit_code == 1);
  const Json result = outcome.json();
  CHECK(result["metrics"]["failed"] == 1);
  const Json& failed = result["tensors"].at(tensor);
  CHECK(failed["metrics"]["mismatches"] == 1);
  CHECK(failed["worst"].at(0)["index"] == Json(index));
}

Outcome diff_of(const Scratch& scratch, std::string_view golden, std::string_view test,
                std::string_view test_bytes, std::string_view options = "") {
  scratch.write(test, test_bytes);
  return scratch.run(fmt::format("diff {} {} --json --no-explain {}", golden, test, options));
}

}  // namespace

TEST_CASE("in every container, a changed element, a NaN and a missing tensor are located") {
  const Scratch scratch;
  // The last tensor spans several chunks.
  const FloatSet golden = {{"bias", {7}, normal_values(7, 1)},
                           {"conv", {2, 3, 5}, normal_values(30, 2)},
                           {"embedding", {601, 257}, normal_values(601 * 257, 3)}};
  scratch.write("golden.safetensors", safetensors_of(golden));
  std::mt19937 random(7);
  for (const SetFormat& format : set_formats()) {
    CAPTURE(format.file_name);
    const auto compare = [&](const FloatSet& test) {
      return diff_of(scratch, "golden.safetensors", format.file_name, format.build(test));
    };
    CHECK(compare(golden).exit_code == 0);

    for (const double change : {0.01, std::nan("")}) {
      FloatSet test = golden;
      const std::size_t tensor = std::isnan(change) ? random() % test.size() : 2;
      const std::size_t flat = random() % test[tensor].values.size();
      test[tensor].values[flat] += change;
      check_located(compare(test), tensor, unravel(std::int64_t(flat), test[tensor].shape));
    }

    const Outcome missing = compare({golden[0], golden[1]});
    CHECK(missing.exit_code == 1);
    CHECK(missing.json()["tensors"].at(2)["status"] == "missing");
  }
}

TEST_CASE("a change in one shard of a checkpoint is located") {
  const Scratch scratch;
  scratch.write("golden.safetensors", safetensors_of({{"a", {1}, {1}}, {"b", {2}, {2, 3}}}));
  scratch.write("test/model.safetensors.index.json", R"({"weight_map":{"a":"1","b":"2"}})");
  scratch.write("test/1", safetensors_of({{"a", {1}, {1}}}));
  scratch.write("test/2", safetensors_of({{"b", {2}, {2, 4}}}));
  check_located(scratch.run("diff golden.safetensors test --json"), 1, {1});
}

TEST_CASE("a changed sample of an image is located") {
  const Scratch scratch;
  const std::vector<double> golden = counting_values(9 * 8 * 3);
  scratch.write_npy("golden.npy", DType::u8, {9, 8, 3}, golden);
  std::vector<double> test = golden;
  test.back() += 1;
  for (const PngForm& form : {PngForm{2, 8}, PngForm{2, 16, true}}) {
    CHECK(diff_of(scratch, "golden.npy", "test.png", png_file(9, 8, golden, form)).exit_code == 0);
    check_located(diff_of(scratch, "golden.npy", "test.png", png_file(9, 8, test, form)), 0,
                  {8, 7, 2});
  }
  // At the best quality, JPEG's own error is at most 4.
  test.back() = 0;
  check_located(diff_of(scratch, "golden.npy", "test.jpg", jpeg_file({9, 8, 3}, test), "--atol 4"),
                0, {8, 7, 2});
}

TEST_CASE("a changed quant and a NaN factor of a quantised tensor are caught") {
  const Scratch scratch;
  const std::string block = little_endian(0x3c00, 2) + stored_bytes(DType::i8, counting_values(32));
  const auto file = [&](const std::string& last) {
    return gguf_file({{"q", {2, 32}, 8, block + last}});
  };
  scratch.write("golden.gguf", file(block));
  check_located(
      diff_of(scratch, "golden.gguf", "test.gguf", file(block.substr(0, 33) + "?"), "--exact"), 0,
      {1, 31});
  const std::string poisoned = little_endian(0x7e00, 2) + block.substr(2);
  CHECK(diff_of(scratch, "golden.gguf", "test.gguf", file(poisoned)).exit_code == 1);
}

TEST_CASE("a tensor that cannot be decoded is named and never passes, even against itself") {
  const Scratch scratch;
  scratch.write("a.gguf",
                gguf_file({{"good", {1}, 0, "1234"}, {"odd", {256}, 77, noise_bytes(74)}}));
  for (const char* options : {"", "--allow-missing"}) {
    const Outcome outcome = scratch.run(fmt::format("diff a.gguf a.gguf {}", options));
    CAPTURE(outcome);
    CHECK(outcome.exit_code != 0);
    CHECK(contains(outcome.out + outcome.err, "odd"));
    CHECK(contains(outcome.out + outcome.err, "GGUF type 77"));
  }
  CHECK(scratch.run("diff a.gguf a.gguf --skip odd").exit_code == 0);
}

TEST_CASE("damage that shows only while values are read gives no result") {
  const Scratch scratch;
  const std::string image = jpeg_file({32, 32, 1}, typical_values(DType::u8, 1024, 1));
  scratch.write("cut.jpg", image.substr(0, image.size() - 100));
  CHECK(scratch.run("diff cut.jpg cut.jpg").refused("cut short"));

  std::string archive =
      zip_file({{"a.npy", npy_header(DType::u8, {9000}) + noise_bytes(9000)}}, {.deflate = true});
  archive[8000] = static_cast<char>(~archive[8000]);
  scratch.write("bad.npz", archive);
  CHECK(scratch.run("diff bad.npz bad.npz").refused("bad.npz:a"));
}

TEST_CASE("containers without tensors do not pass") {
  const Scratch scratch;
  for (const SetFormat& format : set_formats()) {
    const Outcome outcome = diff_of(scratch, format.file_name, format.file_name, format.build({}));
    CAPTURE(format.file_name, outcome);
    CHECK(outcome.exit_code == 2);
  }
}

}  // namespace tensoreval::testing
