// The options that say how to read an operand, and which of its tensors to take.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/base/option_table.h"
#include "lib/io/contents.h"
#include "lib/tensor/layout.h"
#include "lib/tensor/slice.h"

namespace tensoreval {

/// An operand that an option names. It is opened once, before any tensor is read.
struct ScaleOperand {
  std::string operand;
  bool is_zero_point = false;
  std::optional<Tensor> tensor = {};
};

struct ReadingOptions {
  std::optional<std::string> format;
  std::optional<bool> header;
  std::optional<std::vector<std::string>> columns;
  std::optional<std::string> pixel_format;
  std::optional<FrameSize> frame_size;
  std::optional<DType> dtype;
  std::optional<Shape> shape;
  std::optional<std::int64_t> offset;
  std::optional<Shape> strides;
  std::optional<bool> big_endian;
  std::optional<Layout> layout;
  std::optional<Shape> permute;
  std::optional<Slice> slice;
  std::optional<double> zero_point;
  std::optional<double> scale;
  std::optional<std::int64_t> scale_axis;
  std::optional<bool> dequantises;
  /// These go with `zero_point` and `scale`, which are then 0 and 1.
  std::shared_ptr<ScaleOperand> zero_point_tensor;
  std::shared_ptr<ScaleOperand> scale_tensor;
  /// Goes with `layout`, which is then nchw: the 16 of nchw16c, or else 0.
  std::int64_t channel_block = 0;

  [[nodiscard]] bool has_scale_tensors() const {
    return (scale && scale_tensor) || (zero_point && zero_point_tensor);
  }
  [[nodiscard]] bool is_blocked() const { return layout && channel_block > 0; }

  /// Whether any is set that applies after the file is opened.
  [[nodiscard]] bool changes_values() const {
    return dtype || shape || offset || strides || big_endian || layout || permute || slice ||
           zero_point || scale || dequantises;
  }
};

/// `base`, with the options that `over` sets in their place.
ReadingOptions overlaid(ReadingOptions base, const ReadingOptions& over);

/// A zero point or a scale is spelled with this many digits.
inline constexpr int kSpelledDigits = 12;

/// Those that are set, as the options of this role.
Options spelled(const ReadingOptions& options, const std::string& role);

struct Region {
  std::int64_t x = 0;
  std::int64_t y = 0;
  std::int64_t width = 0;
  std::int64_t height = 0;
};

struct Mask;

/// How all the inputs of a command are read. A rule or a fix may change it for one tensor.
struct Readings {
  ReadingOptions common;
  std::map<std::string, ReadingOptions> by_role;
  std::vector<Region> regions;
  /// Set by `diff --mask`.
  std::shared_ptr<const Mask> mask = nullptr;
  /// That of `diff --logits`. A mask passes over it.
  std::optional<std::int64_t> class_axis = {};

  /// Those that were given for this role alone.
  [[nodiscard]] const ReadingOptions& own(const std::string& role) const;
};

struct SetOptions {
  std::vector<std::string> only;
  std::vector<std::string> skip;
  std::vector<std::string> renames;  ///< REGEX=NEW
  std::vector<std::string> golden_renames;
  bool pairs_by_values = false;
  /// Whether checkpoints are compared as they are stored, unless --dequantize is given.
  bool keeps_stored = false;
  std::optional<std::string> order_file;
  /// Whether to take the tensors in the order of their run, as far as it is known.
  bool follows_run = false;
};

/// --dtype, --shape and the rest, and for each role the hidden forms --ROLE-dtype and so on.
void declare_reading_options(OptionTable& table, Readings& readings,
                             const std::vector<std::string>& roles = {});
/// --roi and --roi-ltrb.
void declare_region_options(OptionTable& table, std::vector<Region>& regions);
/// --allow-missing, which a rule may hold too.
void declare_allow_missing(OptionTable& table, bool& allow_missing);
/// --only, --skip and --order; for inputs that are joined, also --rename and --pair.
void declare_set_options(OptionTable& table, SetOptions& options, bool are_joined);

/// The axis that --class-axis names, by default the last. Throws an Error that starts with `name`.
int class_axis_of(std::optional<std::int64_t> given, const std::string& name, int rank);

/// For messages: "--dtype or --test-dtype".
std::string option_names(std::string_view name, const std::string& role);

}  // namespace tensoreval
