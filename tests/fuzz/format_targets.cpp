#include <algorithm>

#include "lib/evaluate/accuracy/columns.h"
#include "lib/inputs/text_fit.h"
#include "lib/io/detect.h"
#include "lib/io/formats/hdf5/lzf.h"
#include "lib/io/formats/video/pixel_format.h"
#include "lib/io/quantised/dequantise.h"
#include "lib/io/text/columns.h"
#include "lib/tensor/tensor_reader.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/targets.h"
#include "tests/support/containers.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {
namespace {

/// The folder does not exist, so no input can make a reader open another file.
constexpr std::string_view kFuzzedPath = "/nonexistent/tensoreval/input";

void read_both_ends(const Tensor& tensor) {
  const TensorReader reader(tensor);
  const std::int64_t count = std::min<std::int64_t>(tensor.count(), 300);
  for (const std::int64_t first : {std::int64_t{0}, tensor.count() - count}) {
    require_promise(std::ssize(reader.reals_flat(first, count)) == count, "all values are read");
  }
}

void read_fuzzed_file(const FormatOptions& options, std::string_view bytes) {
  try {
    Contents contents = read_file({std::string(kFuzzedPath), source_of(bytes)}, options);
    InputFiles files;
    if (!contents.nodes.empty()) dequantise(files, contents);
    std::size_t left = 32;
    for (StoredTensor& stored : contents.tensors) {
      if (left-- == 0) break;
      fit_text_alone(stored, {}, contents.skipped);
      if (stored.unreadable.empty()) keep_score_columns(stored, std::nullopt, contents.skipped);
      if (stored.lines) read_both_ends(stored.lines->values);
      if (stored.unreadable.empty()) read_both_ends(stored.tensor);
    }
  } catch (const Error& error) {
    require_promise(std::string_view(error.what()).starts_with(kFuzzedPath),
                    std::string("an error names the file: ") + error.what());
    throw;
  }
}

/// A Y4M file; or a line with a pixel format, and then frames of 6 x 3 pixels.
void read_fuzzed_video(std::string_view input) {
  if (input.starts_with("YUV4")) return read_fuzzed_file({"y4m"}, input);
  const std::string name(input.substr(0, input.find('\n')));
  if (!pixel_format_named(name)) throw Error("no pixel format");
  read_fuzzed_file({.format = "raw", .pixel_format = name, .frame_size = FrameSize{6, 3}},
                   input.substr(std::min(name.size() + 1, input.size())));
}

void read_fuzzed_index(std::string_view input) {
  try {
    read_fuzzed_file({"safetensors-index"}, input);
  } catch (const Error& error) {
    if (!std::string_view(error.what()).ends_with(" folder")) throw;
  }
}

/// Inside an HDF5 file, few mutations would reach it.
void expand_fuzzed_lzf(std::string_view input) {
  const std::vector<std::uint8_t> packed(input.begin(), input.end());
  if (hdf5::expand_lzf(packed).empty()) throw Error("damaged");
}

FuzzTarget format_target(const std::string& format, std::vector<std::string> seeds,
                         const std::string& name = "") {
  return {name.empty() ? format : name, std::move(seeds),
          [format](std::string_view input) { read_fuzzed_file({format}, input); }};
}

/// Without this, nearly every mutation would stop at a checksum.
std::string with_png_checksums_mended(std::string_view input) {
  std::string file(input.substr(0, 8));
  input.remove_prefix(file.size());
  while (input.size() >= 12) {
    std::size_t length = 0;
    for (const char byte : input.substr(0, 4)) length = 256 * length + std::uint8_t(byte);
    if (length > input.size() - 12) break;
    file += png_chunk(input.substr(4, 4), input.substr(8, length));
    input.remove_prefix(length + 12);
  }
  return file.append(input);
}

/// A short seed of every format, for the code that tells them apart.
std::vector<std::string> first_seeds(const std::vector<FuzzTarget>& targets) {
  std::vector<std::string> seeds;
  seeds.reserve(targets.size());
  for (const FuzzTarget& target : targets) seeds.push_back(target.seeds.front());
  return seeds;
}

}  // namespace

std::vector<FuzzTarget> format_fuzz_targets() {
  std::vector<FuzzTarget> targets = {
      format_target("npy", npy_seeds()),
      format_target("text", text_seeds()),
      format_target("idx", idx_seeds()),
      format_target("safetensors", safetensors_seeds()),
      format_target("npz", set_seeds(".npz")),
      format_target("torch", set_seeds(".pt")),
      format_target("gguf", gguf_seeds()),
      format_target("onnx", onnx_seeds()),
      format_target("jpeg", jpeg_seeds()),
      format_target("c", c_seeds()),
      format_target("hex", {"// words\n@10 0f_ff 0xA /* c */\n@12 7\n"}),
      format_target("netpbm", netpbm_seeds()),
      format_target("wav", wav_seeds()),
      format_target("hdf5", {test_data("elsewhere.h5"), test_data("layouts.h5")}),
      format_target("text", array_seeds(), "arrays"),
      format_target("json", trtexec_seeds(), "trtexec"),
      format_target("json",
                    {test_data("polygraphy-inputs.json"), test_data("polygraphy-results.json")},
                    "polygraphy"),
      {"labels", label_seeds(),
       [](std::string_view input) {
         read_fuzzed_file({.format = "text", .label_columns = kLabelColumns}, input);
         if (input.find("\n\n") != std::string_view::npos)
           read_fuzzed_file({.format = "text", .columns = {"2", "1"}}, input);
       }},
      {"video", video_seeds(), read_fuzzed_video},
      // Its shards cannot be opened, so this tests only the index.
      {"index", {R"({"metadata": {}, "weight_map": {"w": "../a.bin"}})"}, read_fuzzed_index},
      {"png", png_seeds(),
       [](std::string_view input) { read_fuzzed_file({"png"}, with_png_checksums_mended(input)); }},
      {"pickle", pickle_seeds(),
       [](std::string_view input) {
         read_fuzzed_file({"torch"}, torch_file(input, {{"0", noise_bytes(kSeedStorageBytes)}}));
       }},
  };
  std::vector<std::string> any_file = first_seeds(targets);
  // An index cannot be read without its shards.
  std::erase_if(any_file, [](const std::string& seed) { return seed.starts_with("{\"metadata"); });
  any_file.push_back(gzip_seed());
  targets.push_back(format_target("gzip", {gzip_seed()}));
  targets.push_back({"lzf", {"\x02xyz\x20\x01\xe0\x05\x02"}, expand_fuzzed_lzf});
  targets.push_back(
      {"detect", std::move(any_file), [](std::string_view input) { read_fuzzed_file({}, input); }});
  return targets;
}

}  // namespace tensoreval::testing
