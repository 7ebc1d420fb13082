#include "lib/io/format.h"

#include <array>

#include "lib/io/formats/gzip.h"
#include "lib/io/formats/idx.h"
#include "lib/io/formats/npy.h"
#include "lib/io/formats/raw.h"

namespace tensoreval {

std::span<const Format> formats() {
  // Strong magics come first. Text and raw, which have none, stay last.
  static constexpr std::array kFormats = {
      Format{"npy", ".npy", recognises_npy, read_npy},
      Format{"gzip", ".gz", recognises_gzip, read_gzip},
      Format{"idx", ".idx .idx1-ubyte .idx3-ubyte", recognises_idx, read_idx},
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
