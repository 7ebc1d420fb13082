#include "lib/io/format.h"

#include <array>

#include "lib/io/formats/checkpoint_index.h"
#include "lib/io/formats/gguf/gguf.h"
#include "lib/io/formats/gzip.h"
#include "lib/io/formats/hdf5/hdf5.h"
#include "lib/io/formats/idx.h"
#include "lib/io/formats/jpeg.h"
#include "lib/io/formats/json/json.h"
#include "lib/io/formats/netpbm.h"
#include "lib/io/formats/npy.h"
#include "lib/io/formats/npz.h"
#include "lib/io/formats/onnx/onnx.h"
#include "lib/io/formats/png.h"
#include "lib/io/formats/raw.h"
#include "lib/io/formats/safetensors.h"
#include "lib/io/formats/torch/torch.h"
#include "lib/io/formats/video/video.h"
#include "lib/io/formats/wav.h"
#include "lib/io/text/c_arrays.h"
#include "lib/io/text/hex_words.h"
#include "lib/io/text/text.h"

namespace tensoreval {
namespace {

/// Wraps the reader of a format with an unmistakable signature, so that a damaged model.bin is
/// reported as damaged instead of being read as raw data.
template <auto kRead>
Contents read_for_certain(const InputFile& file, const FormatOptions& options) {
  try {
    return kRead(file, options);
  } catch (const Error& error) {
    throw RecognisedFileError(error.what());
  }
}

}  // namespace

std::span<const Format> formats() {
  // Formats with distinctive magic numbers come first. Text and raw have none, and must stay last.
  static constexpr std::array kFormats = {
      Format{"npy", ".npy", recognises_npy, read_npy},
      Format{"npz", ".npz", recognises_npz, read_for_certain<read_npz>},
      Format{"torch", ".pt .pth .ckpt", recognises_torch, read_for_certain<read_torch>},
      Format{"safetensors", ".safetensors", recognises_safetensors,
             read_for_certain<read_safetensors>},
      Format{"safetensors-index", ".safetensors.index.json", recognises_checkpoint_index,
             read_for_certain<read_checkpoint_index>},
      Format{"torch-index", ".bin.index.json", nullptr, read_checkpoint_index},
      Format{"gguf", ".gguf", recognises_gguf, read_for_certain<read_gguf>},
      Format{"onnx", ".onnx .pb", nullptr, read_onnx},
      Format{"png", ".png", recognises_png, read_png},
      Format{"jpeg", ".jpg .jpeg", recognises_jpeg, read_jpeg},
      Format{"hdf5", ".h5 .hdf5", recognises_hdf5, read_for_certain<read_hdf5>, true},
      Format{"netpbm", ".ppm .pgm .pfm .pnm", recognises_netpbm, read_for_certain<read_netpbm>,
             true},
      Format{"wav", ".wav", recognises_wav, read_for_certain<read_wav>, true},
      Format{"y4m", ".y4m", recognises_y4m, read_for_certain<read_y4m>, true},
      Format{"json", ".json", recognises_json_dump, read_for_certain<read_json>, true,
             [](std::string_view head) { return !recognises_checkpoint_index(head, 0); }},
      Format{"c", ".h .c .hpp .cpp .cc", nullptr, read_c_arrays, true, is_c_source},
      Format{"hex", ".hex .mem", nullptr, read_hex_words, true, is_hex_text},
      Format{"gzip", ".gz", recognises_gzip, read_gzip},
      Format{"idx", ".idx .idx1-ubyte .idx3-ubyte", recognises_idx, read_idx},
      Format{"text", ".csv .tsv .txt", recognises_text, read_text, false, nullptr, resembles_text},
      Format{"raw", "", nullptr, read_raw},
  };
  return kFormats;
}

Contents lone_tensor(Tensor tensor, Described described) {
  Contents contents;
  StoredTensor& stored = contents.tensors.emplace_back();
  stored.tensor = std::move(tensor);
  stored.described = described;
  return contents;
}

}  // namespace tensoreval
