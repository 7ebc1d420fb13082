// What an operand holds, whatever its format.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/io/quantised/quantisation.h"
#include "lib/tensor/half_digit.h"
#include "lib/tensor/layout.h"
#include "lib/tensor/tensor.h"

namespace tensoreval {

/// How much of a tensor's shape and dtype the file itself records.
enum class Described : std::uint8_t {
  fully,
  /// A .npy of opaque type 'V1' or 'V2': the tensor is u8 or u16 until the user gives its dtype.
  shape_only,
  /// Raw: the tensor is the file's bytes, as a u8 vector.
  not_at_all,
  /// Text: i64 (u64 if need be) or f64, as a matrix or a vector.
  as_text,
  /// Hexadecimal words: a vector of unsigned integers, which are the bits of some dtype.
  as_words,
};

/// What the first line of a table of text is, given that pandas' header is 0,1,2,...
enum class FirstLine : std::uint8_t {
  values,
  /// It counts, but other lines of integers show that values may look like that.
  counts_above_integers,
  /// A lone 0 above reals, which %g would also write as a value.
  possible_header,
  /// It counts, and the values below it are written in another way.
  likely_header,
};

/// A digest of the names or indices of a table's rows.
struct RowKeys {
  std::uint64_t as_set = 0;
  std::uint64_t in_order = 0;

  void add(std::string_view key) {
    const std::uint64_t hash = std::hash<std::string_view>()(key);
    as_set += hash;
    in_order = 31 * in_order + hash;
  }
  [[nodiscard]] bool is_shuffle_of(const RowKeys& other) const {
    return as_set == other.as_set && in_order != other.in_order;
  }
};

/// A table of text, with what is needed to read it in the light of another input.
struct TextLines {
  Tensor values;  ///< All of them, as one vector.
  std::int64_t count = 0;
  std::vector<std::int64_t> counts;  ///< Values per line; cut off just past limits::kTensors.
  /// The names of the columns that were read; empty without a header.
  std::vector<std::string> headings;
  /// Equal for tables whose columns of words are; 0 without any.
  std::uint64_t words_digest = 0;
  RowKeys keys;
  /// Whether rows of empty cells follow it, which may be missing values.
  bool ends_in_empty_rows = false;
  /// Whether only the last line is shorter than the rest, as when a vector is wrapped.
  bool is_wrapped = false;
  FirstLine first_line = FirstLine::values;
  /// For Contents::skipped, if the first line is dropped.
  std::string first_line_phrase;
};

/// What a file says about its samples: an image, video, sound, or values with their places.
struct Signal {
  /// Two tensors can be compared only if these agree: "a rate of 16000 Hz". May be empty.
  std::string form;
  /// The largest value that a sample can have; 0 if the file does not say.
  double peak = 0;
  /// The [height, width] of each plane of a video frame, in the order Y, U, V.
  std::vector<Shape> planes;
};

struct StoredTensor {
  /// Empty for the one tensor of a file that names none.
  std::string name;
  /// The file, as the user would type it.
  std::shared_ptr<const std::string> path;
  Tensor tensor;
  Described described = Described::fully;
  /// Set by image formats.
  std::optional<Layout> layout;
  /// Set where the values are decoded from codes and scales.
  std::shared_ptr<const Quantisation> quantisation;
  /// The file's name for a type that was widened, such as "int4". Static text.
  std::string_view stored_type;
  /// When not empty, why the values cannot be read ("type IQ2_XS cannot be decoded", "line 3 has 2
  /// values, but line 1 has 4"). The shape is set if it is known; the source may be null.
  std::string unreadable;
  /// Set for text whose lines have no names.
  std::shared_ptr<const TextLines> lines;
  HalfDigit half_digit = {};
  /// For a line of a table of text: which of the table's columns hold only whole numbers.
  std::shared_ptr<const std::vector<bool>> whole_columns = nullptr;
  std::shared_ptr<const Signal> signal = nullptr;
  /// Set where the tensor was made from several, or changed to fit its counterpart.
  std::shared_ptr<const Derivation> derivation = nullptr;
};

/// A node of a graph that dequantises weights.
struct GraphNode {
  std::string operation;
  std::vector<std::string> inputs;
  std::string output;
  std::map<std::string, std::int64_t> attributes;
};

struct Contents;

/// A file in a checkpoint's folder that is no part of the checkpoint.
struct Neighbour {
  std::string path;
  /// Its path below the folder.
  std::string name;
  /// Whether it holds further weights, which another folder should have too.
  bool holds_weights = false;
  /// Its tensors, named as in any folder. None if it turns out to hold something else.
  std::function<Contents()> read;
};

struct Contents {
  /// In the file's own order. Names are unique.
  std::vector<StoredTensor> tensors;
  /// Whether this is a container or a directory, however many tensors it holds.
  bool is_set = false;
  /// The name that --format takes, or "directory". Static text.
  std::string_view format;
  /// A message for each file, entry or line that was skipped, starting with the file's name.
  std::vector<std::string> skipped;
  /// The other files that were read for it: shards, or external data.
  std::vector<std::string> parts;
  bool is_checkpoint_folder = false;
  /// Whether it says that it is a model's outputs in the order of execution.
  bool is_capture = false;
  std::vector<Neighbour> neighbours;
  /// What a GGUF file says of its model: the architecture, integers, and the lengths of lists.
  std::string architecture;
  std::map<std::string, std::int64_t> counts;
  std::vector<GraphNode> nodes;

  /// Takes over the tensors of another file, and what it skipped.
  void append(Contents other) {
    std::move(other.tensors.begin(), other.tensors.end(), std::back_inserter(tensors));
    std::move(other.skipped.begin(), other.skipped.end(), std::back_inserter(skipped));
  }
};

struct FrameSize {
  std::int64_t width = 0;
  std::int64_t height = 0;
};

struct FormatOptions {
  std::optional<std::string> format;
  /// Whether a short file with an unknown extension may be taken for text. --dtype and --shape
  /// clear it.
  bool may_guess_text = true;
  /// Whether the user has said that raw values have one byte, so that any file may be such.
  bool expects_bytes = false;
  /// With --offset, the user reads past the header of anything but an array or a checkpoint.
  bool has_offset = false;
  /// Whether to check the CRC of zip members that are read in place.
  bool checks_stored_members = false;
  /// Whether FILE:NAME names a weight as --dequantize gives it.
  bool dequantises = false;
  /// Whether text starts with a header line; by default that is worked out.
  std::optional<bool> header;
  /// The columns of a table to read, by name or by number from 1. Empty for all.
  std::vector<std::string> columns;
  /// For labels or a mask, the names of the column that holds them, as for Columns::find(). A line
  /// may then start with a sample's name, and have true and false as values.
  std::string_view label_columns;
  /// For raw video.
  std::optional<std::string> pixel_format;
  std::optional<FrameSize> frame_size;
  /// Whether --skip excludes this file of a directory, in which case it may be unreadable.
  std::function<bool(const std::string& name)> is_skipped;
};

}  // namespace tensoreval
