#include "lib/io/writers/writer.h"

#include <array>
#include <filesystem>

#include "lib/base/fail.h"
#include "lib/base/parse.h"

namespace tensoreval {
namespace {

void write_raw(const WriteRequest& file) {
  file.tensors.front().write_elements(file.sink);
}

constexpr std::array kWriters = {
    Writer{".bin", Writer::Holds::tensor, write_raw},
    Writer{".raw", Writer::Holds::tensor, write_raw},
    Writer{".npy", Writer::Holds::tensor, write_npy},
    Writer{".npz", Writer::Holds::set, write_npz},
    Writer{".safetensors", Writer::Holds::set, write_safetensors},
    Writer{".csv", Writer::Holds::set, write_csv},
    Writer{".png", Writer::Holds::image, write_png},
};

}  // namespace

const Writer& writer_for(const std::string& path) {
  const std::string lower = lower_case(path);
  std::vector<std::string> extensions;
  for (const Writer& writer : kWriters) {
    if (lower.ends_with(writer.extension)) return writer;
    extensions.emplace_back(writer.extension);
  }
  std::error_code ignored;
  if (path == "/dev/stdout" || std::filesystem::is_other(path, ignored)) return kWriters.front();
  fail("{}: the name does not say which format to write; end it in one of {}", path,
       join(extensions, " "));
}

}  // namespace tensoreval
