// The interface that every file format implements.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "lib/io/contents.h"
#include "lib/io/files/input.h"
#include "tensoreval/error.h"

namespace tensoreval {

/// A file, or what a gzip file or zip member holds.
struct InputFile {
  /// For messages, and to find the files that this one refers to.
  std::string path;
  SourcePtr source;
  /// Opens the files that this one refers to. May be null, in which case none can be opened.
  InputFiles* opener = nullptr;
  /// Whether opening `path` gives these very bytes, for a library that must do so itself.
  bool is_on_disk = false;
};

/// Thrown when a file is certainly in the reader's format but cannot be read. After any other
/// Error, a file with an unknown extension is tried as the remaining formats, and finally as raw.
class RecognisedFileError : public Error {
 public:
  using Error::Error;
};

enum class Resemblance : std::uint8_t {
  none,
  /// If the reader refuses the file, the remaining formats are tried.
  possible,
  certain,
};

struct Format {
  std::string_view name;
  /// The extensions that select this format: lower case, with the dot, separated by spaces.
  std::string_view extensions;
  /// Whether to try this format on a file with an unknown extension, given its first bytes (up to 4
  /// KiB) and its size. Null for a format without a magic number.
  bool (*recognises)(std::string_view head, std::int64_t size);
  /// Reads headers only, wherever the format allows. Throws an Error that names the file.
  /// The caller fills in `Contents::format` and any `StoredTensor::path` left null, and checks
  /// every tensor against its source's size and the limits on names, rank and count.
  Contents (*read)(const InputFile& file, const FormatOptions& options);
  /// Whether it is made for something other than tensors, such as sound or source code. --offset
  /// then reads it raw, and it may lie beside a tensor's file of the same name.
  bool is_general = false;
  /// If set, the extension counts only where this accepts the file's first bytes.
  bool (*confirms)(std::string_view head) = nullptr;
  /// If set, it takes the place of `recognises`, for a format that the options make more or less
  /// likely.
  Resemblance (*resembles)(std::string_view head, const FormatOptions& options) = nullptr;
};

/// The table of formats, in the order of detection.
std::span<const Format> formats();

/// The contents of a file that holds one tensor and does not name it.
Contents lone_tensor(Tensor tensor, Described described = Described::fully);

}  // namespace tensoreval
