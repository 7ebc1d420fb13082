#include "lib/inputs/reading_options.h"

#include <cmath>
#include <filesystem>

#include "lib/base/fail.h"
#include "lib/base/limits.h"
#include "lib/base/parse.h"
#include "lib/io/open.h"
#include "lib/io/text/columns.h"
#include "lib/tensor/channel_blocks.h"

namespace tensoreval {
namespace {

bool names_tensor(std::string_view text) {
  std::error_code absent;
  return !to_real(text) && std::filesystem::exists(path_in_operand(std::string(text)), absent);
}

double parse_finite(std::string_view text) {
  if (!to_real(split(text, '/').front())) fail("'{}' is neither a number nor a file", text);
  const double value = parse_real(text);
  if (!std::isfinite(value)) fail("'{}' is not a finite number", text);
  return value;
}

double parse_zero_point(std::string_view text) {
  return names_tensor(text) ? 0 : parse_finite(text);
}

double parse_scale(std::string_view text) {
  if (names_tensor(text)) return 1;
  const double scale = parse_finite(text);
  if (scale == 0) fail("a scale of 0 would make every value alike");
  return scale;
}

Region parse_region(std::string_view text, bool is_ltrb) {
  const Shape numbers = parse_integers(text);
  const char* const form = is_ltrb ? "L,T,R,B" : "X,Y,W,H";
  if (numbers.size() != 4) fail("'{}' is not {}", text, form);
  for (const std::int64_t number : numbers) {
    if (number < 0 || number > limits::kElements) fail("'{}' lies outside any image", text);
  }
  Region region = {numbers[0], numbers[1], numbers[2], numbers[3]};
  if (is_ltrb) {
    region.width += 1 - region.x;
    region.height += 1 - region.y;
  }
  if (region.width < 1 || region.height < 1) fail("'{}' as {} holds no pixels", text, form);
  return region;
}

std::vector<std::string> parse_columns(std::string_view text) {
  std::vector<std::string> names = Columns(text, ',').cells;
  if (names.empty()) fail("no column is named");
  return names;
}

FrameSize parse_frame_size(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, 'x');
  const FrameSize size = {to_integer(parts.front()).value_or(0),
                          to_integer(parts.back()).value_or(0)};
  if (parts.size() != 2 || size.width < 1 || size.height < 1)
    fail("'{}' is not a size such as 1920x1080", text);
  return size;
}

Layout parse_stored_layout(std::string_view text) {
  if (channel_block_in(text) > 0) return Layout::nchw;
  try {
    return parse_layout(text);
  } catch (const Error& error) {
    fail("{}, or a blocked one such as nchw16c", error.what());
  }
}

std::string integers_text(const Shape& integers) {
  return integers.empty() ? "[]" : join_integers(integers);
}

/// The table of reading options: calls use(name, value's name, help, member, parse, spell).
template <class Use>
void for_each_reading_option(const Use& use) {
  using R = ReadingOptions;
  const auto by_name = [](auto value) { return std::string(name_of(value)); };
  use("format", "NAME", "Read as raw, text, npy, ... whatever the file looks like", &R::format,
      lower_case, lower_case);
  use(
      "header", "yes|no", "Whether text starts with a header line", &R::header,
      [](std::string_view text) { return parse_either(text, "yes", "no"); },
      [](bool has_header) { return has_header ? "yes" : "no"; });
  use("column", "NAMES", "Read only these columns of a table, by heading or by number from 1",
      &R::columns, parse_columns,
      [](const std::vector<std::string>& names) { return join(names, ","); });
  use("pixel-format", "NAME", "Read raw bytes as video: yuv420p, nv12, yuv422p10le, gray, ...",
      &R::pixel_format, lower_case, lower_case);
  use("size", "WxH", "The frame size of raw video, as in 1920x1080", &R::frame_size,
      parse_frame_size,
      [](FrameSize size) { return fmt::format("{}x{}", size.width, size.height); });
  static const std::string kDTypeHelp = "The element type: " + dtype_names();
  use("dtype", "TYPE", kDTypeHelp.c_str(), &R::dtype, parse_dtype, by_name);
  use("shape", "DIMS", "The shape as stored, as in 8,3,32,32; one -1 is worked out", &R::shape,
      parse_shape, integers_text);
  use("offset", "BYTES", "Where the first element of a raw file is", &R::offset, parse_count,
      [](std::int64_t offset) { return std::to_string(offset); });
  use("strides", "STEPS", "A raw file's strides, in elements", &R::strides, parse_integers,
      integers_text);
  use(
      "endian", "little|big", "A raw file's byte order", &R::big_endian,
      [](std::string_view text) { return parse_either(text, "big", "little"); },
      [](bool is_big) { return is_big ? "big" : "little"; });
  use("layout", "NAME", "The axes as stored: nchw nhwc chw hwc nhw hw pkd3 pln3 pln1 nchw16c ...",
      &R::layout, parse_stored_layout, by_name);
  use("permute", "AXES", "Reorder the axes as numpy.transpose does, as in 0,3,1,2", &R::permute,
      parse_integers, integers_text);
  use("slice", "SLICE", "Take a part as NumPy does, as in 100:200,:,::-1", &R::slice, parse_slice,
      slice_text);
  use("zero-point", "Z", "The stored value that means 0: a number, or a file of several",
      &R::zero_point, parse_zero_point,
      [](double value) { return fmt::format("{:.{}g}", value, kSpelledDigits); });
  use("scale", "S", "value = (stored - Z) * S: a number, as in 1/255, or a file of several",
      &R::scale, parse_scale, [](double scale) { return ratio_text(scale, kSpelledDigits); });
  use("scale-axis", "AXIS", "The axis, as stored, that has a scale for each position",
      &R::scale_axis, parse_integer, [](std::int64_t axis) { return std::to_string(axis); });
  use(
      "dequantize", "", "Read a weight with its scales and packing as one tensor", &R::dequantises,
      [](std::string_view text) { return parse_either(text, "true", "false"); },
      [](bool dequantises) { return dequantises ? "true" : "false"; });
}

std::string with_role(const std::string& role, const char* name) {
  return role.empty() ? name : role + "-" + name;
}

void declare_for_role(OptionTable& table, ReadingOptions& options, const std::string& role) {
  for_each_reading_option([&](const char* name, const char* value_name, const char* help,
                              auto member, auto parse, auto /*spell*/) {
    table.value(with_role(role, name), value_name, help, options.*member, parse).is_hidden =
        !role.empty();
  });
  const auto also = [&](const char* name, auto set) {
    OptionSpec& option = table.at(with_role(role, name));
    option.apply = [set, apply = option.apply](std::string_view text) {
      apply(text);
      set(text);
    };
  };
  const auto named = [](std::string_view text, bool is_zero_point) {
    const ScaleOperand tensor = {std::string(text), is_zero_point};
    return names_tensor(text) ? std::make_shared<ScaleOperand>(tensor) : nullptr;
  };
  also("layout", [&options](auto text) { options.channel_block = channel_block_in(text); });
  also("scale", [&options, named](auto text) { options.scale_tensor = named(text, false); });
  also("zero-point",
       [&options, named](auto text) { options.zero_point_tensor = named(text, true); });
}

}  // namespace

ReadingOptions overlaid(ReadingOptions base, const ReadingOptions& over) {
  for_each_reading_option([&](auto, auto, auto, auto member, auto, auto) {
    if (over.*member) base.*member = over.*member;
  });
  if (over.layout) base.channel_block = over.channel_block;
  if (over.scale) base.scale_tensor = over.scale_tensor;
  if (over.zero_point) base.zero_point_tensor = over.zero_point_tensor;
  return base;
}

Options spelled(const ReadingOptions& options, const std::string& role) {
  Options words;
  for_each_reading_option([&](const char* name, auto, auto, auto member, auto, auto spell) {
    if (options.*member) words.emplace_back(with_role(role, name), spell(*(options.*member)));
  });
  for (Option& word : words) {
    if (options.is_blocked() && word.name == with_role(role, "layout"))
      word.value = blocked_layout_name(options.channel_block);
  }
  return words;
}

const ReadingOptions& Readings::own(const std::string& role) const {
  static const ReadingOptions kNone;
  const auto found = by_role.find(role);
  return found == by_role.end() ? kNone : found->second;
}

void declare_reading_options(OptionTable& table, Readings& readings,
                             const std::vector<std::string>& roles) {
  table.group("Reading operands");
  table.rare([&table, &readings, roles] {
    declare_for_role(table, readings.common, "");
    for (const std::string& role : roles) declare_for_role(table, readings.by_role[role], role);
  });
}

void declare_region_options(OptionTable& table, std::vector<Region>& regions) {
  table.group("Reading operands");
  const auto add = [&](const char* name, const char* value_name, const char* help, bool is_ltrb) {
    OptionSpec& option = table.action(name, value_name, help, [&regions, is_ltrb](auto text) {
      regions.push_back(parse_region(text, is_ltrb));
    });
    option.clear = [&regions] { regions.clear(); };
  };
  add("roi", "X,Y,W,H", "A region: give it once for all images, or once for each", false);
  add("roi-ltrb", "L,T,R,B", "A region by its left, top, right and bottom pixels", true);
}

void declare_allow_missing(OptionTable& table, bool& allow_missing) {
  table.group("Sets of tensors");
  table.flag("allow-missing", "Let tensors that only one side has pass", allow_missing);
}

void declare_set_options(OptionTable& table, SetOptions& options, bool are_joined) {
  table.group("Sets of tensors");
  table.list("only", "GLOB", "Take only the tensors that match; repeatable", options.only);
  table.list("skip", "GLOB", "Leave out the tensors that match; repeatable", options.skip);
  table.text("order", "FILE", "Take the tensors in the order of this list, one name per line",
             options.order_file);
  if (!are_joined) return;
  table.list("rename", "REGEX=NEW", "Rewrite TEST's names before pairing; repeatable",
             options.renames);
  table.list("golden-rename", "REGEX=NEW", "The same for GOLDEN's names", options.golden_renames);
  table.value("pair", "names|values",
              "Whether to pair by their values the tensors that no name pairs",
              options.pairs_by_values,
              [](std::string_view text) { return parse_either(text, "values", "names"); });
}

int class_axis_of(std::optional<std::int64_t> given, const std::string& name, int rank) {
  const std::int64_t axis = given.value_or(-1);
  if (axis < -rank || axis >= rank) {
    fail("{}: has {} axes, so there is no --class-axis {}", name, rank, axis);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

std::string option_names(std::string_view name, const std::string& role) {
  if (role.empty()) return fmt::format("--{}", name);
  return fmt::format("--{0} or --{1}-{0}", name, role);
}

}  // namespace tensoreval
