// The formats that can be written. Each streams to a sink and never seeks, so a pipe will do.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "lib/base/sink.h"
#include "lib/tensor/dtype.h"
#include "lib/tensor/shape.h"

namespace tensoreval {

struct OutputTensor {
  /// UTF-8 without a NUL, where the format holds sets.
  std::string name;
  DType dtype = DType::f32;
  Shape shape;
  /// Writes the elements in C order, in aligned pieces of whole elements. Called once.
  std::function<void(Sink&)> write_elements;

  [[nodiscard]] std::int64_t byte_count() const { return element_count(shape) * size_of(dtype); }
};

struct WriteRequest {
  /// For messages.
  std::string path;
  /// Exactly one, unless the format holds sets.
  std::span<const OutputTensor> tensors;
  Sink& sink;
};

struct Writer {
  enum class Holds : std::uint8_t {
    tensor,
    set,
    image,  ///< One tensor of [height, width] or [height, width, channels].
  };

  /// Lower case, with the dot.
  std::string_view extension;
  Holds holds;
  /// Throws an Error that names the file when the format has no place for a tensor.
  void (*write)(const WriteRequest& file);
};

/// By the path's extension, in any case; raw for a device or a pipe that has none. Throws an Error
/// that lists the extensions.
const Writer& writer_for(const std::string& path);

/// Whether a .npy header can name the type. If not, the elements are stored as opaque bytes.
bool numpy_has(DType dtype);

void write_npy(const WriteRequest& file);
void write_npz(const WriteRequest& file);
void write_safetensors(const WriteRequest& file);
void write_csv(const WriteRequest& file);
void write_png(const WriteRequest& file);

}  // namespace tensoreval
