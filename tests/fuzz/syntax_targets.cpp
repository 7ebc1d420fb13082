#include <algorithm>
#include <array>

#include "lib/base/parse.h"
#include "lib/tensor/slice.h"
#include "tests/fuzz/targets.h"
#include "tests/fuzz/whole_run.h"
#include "tests/support/containers.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {
namespace {

const Tensor& fuzzed_tensor() {
  static const Tensor tensor = make_tensor(DType::i16, {2, 3, 4}, counting_values(24));
  return tensor;
}

void use_view(const Tensor& view) {
  require_promise(view.is_in_bounds(), "a view stays inside its source");
  for (const double value : values_of(view)) {
    require_promise(value >= 0 && value < 24, "a view shows the tensor's values");
  }
}

void use_shape(std::string_view text) {
  const Shape shape = parse_shape(text);
  require_promise(parse_shape(shape_text(shape)) == shape, "a shape reads back from its text");
  use_view(reshaped(flipped(fuzzed_tensor(), 1), shape));
}

void use_slice(std::string_view text) {
  const Slice slice = parse_slice(text);
  const Tensor view = sliced(fuzzed_tensor(), slice);
  use_view(view);
  require_promise(
      values_of(sliced(fuzzed_tensor(), parse_slice(slice_text(slice)))) == values_of(view),
      "a slice reads back from its text");
}

/// The first line is a command, and each other an option and its value, for two small raw files.
void use_options(std::string_view text) {
  // None of these can name a file.
  constexpr std::array<std::string_view, 11> kNames = {
      "min",     "max",   "roi",    "layout",       "shape", "slice",
      "permute", "dtype", "offset", "pixel-format", "size"};
  static TemporaryFolder folder;
  static const Options operands = {{"GOLDEN", folder.write("g.bin", noise_bytes(384))},
                                   {"TEST", folder.write("t.bin", std::string(384, 'A'))}};
  const std::vector<std::string_view> lines = split(text, '\n');
  Options options = operands;
  for (std::size_t i = 1; i < lines.size(); ++i) {
    const std::string_view name = lines[i].substr(0, lines[i].find(' '));
    if (name == lines[i] || std::find(kNames.begin(), kNames.end(), name) == kNames.end())
      fail("not one of the options");
    options.emplace_back(std::string(name), std::string(lines[i].substr(name.size() + 1)));
  }
  run_and_report(text.substr(0, text.find('\n')), options);
}

}  // namespace

std::vector<FuzzTarget> syntax_fuzz_targets() {
  return {
      {"shape", {"2,3,4", "4x-1", "(24,)", "[1, 2, 12]"}, use_shape},
      {"slice", {"1:2,:,::-1", "0,...,None", "[-1, -3:9223372036854775807:2]"}, use_slice},
      {"options",
       {"diff\ndtype u8\nmax rel_l2=0.5\nmin cosine=1e-3\noffset 64\nshape 4,-1\npermute 1,0",
        "psnr\ndtype u8\nshape 2,8,8,3\nlayout nhwc\nroi 1,2,4,4\nroi 0,0,8,8\nmin psnr_mean=30",
        "diff\ndtype i16\nshape 3,8,8\nlayout chw\nslice 1:\nroi 1,1,2,3",
        "psnr\npixel-format nv12\nsize 8x8"},
       use_options},
  };
}

}  // namespace tensoreval::testing
