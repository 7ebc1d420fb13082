#include "lib/inputs/operand.h"

#include <algorithm>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/inputs/blocked_operand.h"
#include "lib/inputs/raw_operand.h"
#include "lib/inputs/scale_tensors.h"
#include "lib/io/detect.h"
#include "lib/io/open.h"
#include "lib/tensor/dense_source.h"
#include "lib/tensor/tensor_reader.h"

namespace tensoreval {
namespace {

bool is_untyped(const StoredTensor& stored) {
  return stored.described == Described::shape_only || stored.described == Described::as_words;
}

void refuse(Operand& operand, const Problem& problem) {
  if (problem) operand.problem = fmt::format("{}: {}", operand.label, *problem);
}

Problem convert_text(Tensor& text, DType dtype) {
  constexpr std::int64_t kPiece = 1 << 16;
  const TensorReader written(text);
  text = converted(text, dtype);
  const TensorReader kept(text);
  for (std::int64_t first = 0; first < text.count(); first += kPiece) {
    const std::int64_t count = std::min(kPiece, text.count() - first);
    const std::vector<double> before = written.reals_flat(first, count);
    const std::vector<double> after = kept.reals_flat(first, count);
    for (std::int64_t i = 0; i < count; ++i) {
      const bool fits =
          is_float(dtype) ? std::isinf(before[i]) == std::isinf(after[i]) : before[i] == after[i];
      if (fits) continue;
      return fmt::format("{} cannot hold its value {}; drop --dtype", name_of(dtype), before[i]);
    }
  }
  return std::nullopt;
}

/// Bytes are joined into wider values, low byte first. Longer words may leave out leading zeros.
Problem reinterpret_words(Tensor& words, DType dtype) {
  const int size = size_of(dtype);
  if (size < size_of(words.dtype)) {
    return fmt::format("its words have up to {} bits, too many for {}; check --dtype",
                       8 * size_of(words.dtype), name_of(dtype));
  }
  if (size_of(words.dtype) == 1 && size > 1) {
    if (words.count() % size != 0)
      return fmt::format("its {} bytes are not whole {} values", words.count(), name_of(dtype));
    words = dense_tensor(dense_source(words, words.dtype), dtype, {words.count() / size});
    return std::nullopt;
  }
  // They were parsed into 8 bytes each.
  words.strides = {static_cast<std::int64_t>(sizeof(std::uint64_t)) / size};
  words.dtype = dtype;
  return std::nullopt;
}

/// Applies --dtype and --shape to a tensor that has both already.
Problem redescribe(Operand& operand, const StoredTensor& stored, const ReadingOptions& options) {
  if (options.offset || options.strides || options.big_endian) {
    return "it describes itself, and --offset, --strides and --endian are for raw files; drop "
           "them, or add --format raw";
  }
  Tensor& tensor = operand.tensor;
  // NumPy has no bf16, so people save its bits as integers.
  const bool may_hold_bits = !stored.layout && !stored.signal && stored.stored_type.empty();
  if (operand.described == Described::shape_only) {
    const int size = size_of(tensor.dtype);
    if (!options.dtype || size_of(*options.dtype) != size) {
      return fmt::format(
          "it holds {}-byte values and does not say their dtype; give {}, such as {}", size,
          option_names("dtype", operand.role), size == 2 ? "bf16" : "f8e4m3");
    }
    tensor.dtype = *options.dtype;
  } else if (options.dtype && operand.described == Described::as_words) {
    if (Problem problem = reinterpret_words(tensor, *options.dtype)) return problem;
  } else if (options.dtype && operand.described == Described::fully && is_integer(tensor.dtype) &&
             is_float(*options.dtype) && size_of(*options.dtype) == size_of(tensor.dtype) &&
             may_hold_bits) {
    tensor.dtype = *options.dtype;
  } else if (options.dtype && *options.dtype != tensor.dtype) {
    if (operand.described != Described::as_text) {
      return fmt::format("it holds {}, which contradicts --dtype {}", name_of(tensor.dtype),
                         name_of(*options.dtype));
    }
    if (Problem problem = convert_text(tensor, *options.dtype)) return problem;
  }
  if (!options.shape) return std::nullopt;
  if (const Problem problem = reshape_problem(*options.shape, tensor.count())) {
    return *problem + "; check --shape";
  }
  tensor = reshaped(tensor, *options.shape);
  return std::nullopt;
}

std::optional<Layout> layout_named(std::string_view letters) {
  for (const Layout layout : kAllLayouts) {
    if (name_of(layout) == letters) return layout;
  }
  return std::nullopt;
}

/// A batch's layout also serves a single image. Empty if the shape has too few axes even so.
std::optional<Layout> fitted_layout(Layout layout, const Shape& shape) {
  const int missing = rank_of(layout) - static_cast<int>(shape.size());
  if (missing <= 0 || layout == Layout::hw) return layout;
  if (missing > 1 || !name_of(layout).starts_with('n')) return std::nullopt;
  return layout_named(name_of(layout).substr(1));
}

Problem choose_layout(Operand& operand, const StoredTensor& stored, const ReadingOptions& options) {
  const Shape& shape = operand.tensor.shape;
  std::optional<Layout> layout = shape == stored.tensor.shape ? stored.layout : std::nullopt;
  if (options.layout) {
    const std::optional<Layout> given = fitted_layout(*options.layout, shape);
    if (!given) {
      return fmt::format("the layout {} needs {} axes, but the shape is {}; give --shape",
                         name_of(*options.layout), rank_of(*options.layout), shape_text(shape));
    }
    if (layout && layout != given) {
      return fmt::format("it is an image in {} order, which contradicts --layout {}",
                         name_of(*layout), name_of(*options.layout));
    }
    layout = given;
  }
  operand.layout_is_guessed = !layout;
  operand.layout = layout.value_or(guess_layout(shape));
  return std::nullopt;
}

/// The layout that is left when the options have moved or dropped axes, if it still has a name.
std::optional<Layout> layout_after(Layout layout, int rank, const ReadingOptions& options) {
  // Each axis carries its letter as its stride through the permutation and the slice.
  Tensor axes;
  axes.shape.assign(rank, 1);
  axes.strides.assign(rank, 'n');
  for (const char letter : name_of(layout)) {
    if (const auto axis = axis_of(layout, letter, rank))
      axes.strides[*axis] = static_cast<unsigned char>(letter);
  }
  if (options.permute) axes = permuted(axes, *options.permute);
  Slice slice = options.slice.value_or(Slice());
  for (SliceItem& item : slice) item = {.kind = item.kind, .start = 0};
  std::string letters;
  for (const std::int64_t letter : sliced(axes, slice).strides) {
    letters += letter == 0 ? 'n' : static_cast<char>(letter);
  }
  while (letters.starts_with("nn")) letters.erase(0, 1);
  return layout_named(letters);
}

}  // namespace

void CommonScope::add(const StoredTensor& stored) {
  has_raw_ = has_raw_ || stored.described == Described::not_at_all;
  has_untyped_ = has_untyped_ || is_untyped(stored);
}

ReadingOptions CommonScope::options_for(const StoredTensor& stored, const ReadingOptions& own,
                                        const ReadingOptions& common, bool is_in_set) const {
  ReadingOptions options = overlaid(common, own);
  if (stored.described != Described::not_at_all) {
    if ((has_raw_ || has_untyped_) && !is_untyped(stored)) {
      options.dtype = own.dtype;
    }
    if (has_raw_) {
      options.shape = own.shape;
      options.offset = own.offset;
      options.strides = own.strides;
      options.big_endian = own.big_endian;
    }
  }
  if (stored.layout && !options.shape) {
    options.layout = own.layout;
    options.channel_block = own.channel_block;
  }
  // In a set, a layout is for the tensors that have its rank; the others are not images.
  const bool has_rank = options.shape || stored.described != Described::not_at_all;
  if (is_in_set && options.layout && has_rank && !stored.layout) {
    const auto rank = std::ssize(options.shape.value_or(stored.tensor.shape));
    const bool is_in_blocks = options.is_blocked() && rank == rank_of(*options.layout) + 1;
    if (rank != rank_of(*options.layout) && !is_in_blocks) options.layout.reset();
  }
  return options;
}

Operand describe(const StoredTensor& stored) {
  Operand operand;
  operand.name = stored.name.empty() ? file_stem(*stored.path) : stored.name;
  const bool path_names_it =
      stored.name.empty() || stored.path->find(stored.name) != std::string::npos;
  operand.label = path_names_it ? *stored.path : *stored.path + ":" + stored.name;
  operand.tensor = stored.tensor;
  operand.described = stored.described;
  operand.half_digit = stored.half_digit;
  operand.whole_columns = stored.whole_columns;
  operand.quantisation = stored.quantisation;
  operand.derivation = stored.derivation;
  if (stored.derivation) operand.assumed = stored.derivation->assumed;
  operand.dtype_name =
      stored.stored_type.empty() ? name_of(stored.tensor.dtype) : stored.stored_type;
  if (stored.quantisation) operand.dtype_name = stored.quantisation->name;
  operand.unreadable = stored.unreadable;
  operand.signal = stored.signal;
  return operand;
}

Operand as_stored(const StoredTensor& stored, const ReadingOptions& options,
                  const std::string& role) {
  if (options.has_scale_tensors()) {
    ReadingOptions plain = options;
    plain.scale = plain.zero_point = std::nullopt;
    Operand codes = as_stored(stored, plain, role);
    if (!codes.problem && codes.unreadable.empty()) apply_scale_tensors(codes, stored, options);
    return codes;
  }
  if (options.is_blocked()) return read_blocked(stored, options, role);
  Operand operand = describe(stored);
  operand.role = role;
  if (!operand.unreadable.empty()) return operand;
  const bool is_raw = stored.described == Described::not_at_all;
  refuse(operand, is_raw ? describe_raw(operand.tensor, options, role)
                         : redescribe(operand, stored, options));
  if (!operand.problem) refuse(operand, choose_layout(operand, stored, options));
  if (stored.stored_type.empty() && !stored.quantisation)
    operand.dtype_name = name_of(operand.tensor.dtype);
  operand.stored = operand.tensor;
  operand.dtype_is_assumed = is_raw && !options.dtype;
  if (operand.dtype_is_assumed) operand.assumed.emplace_back("dtype f32 for raw bytes");
  if (is_raw && !options.shape) operand.assumed.emplace_back("a flat shape for raw bytes");
  return operand;
}

void arrange(Operand& operand, const ReadingOptions& options) {
  if (!operand.unreadable.empty() || operand.problem) return;
  Tensor& tensor = operand.tensor;
  operand.unsliced = tensor;
  if (options.permute || options.slice) {
    const int rank = tensor.rank();
    if (options.permute) refuse(operand, permutation_problem(tensor.shape, *options.permute));
    if (operand.problem) return;
    if (options.permute) operand.unsliced = tensor = permuted(tensor, *options.permute);
    if (options.slice) refuse(operand, slice_problem(tensor.shape, *options.slice));
    if (operand.problem) return;
    if (options.slice) tensor = sliced(tensor, *options.slice);
    std::optional<Layout> layout;
    // Cutting a few columns from an image must not change the guess, but a permutation may.
    if (!operand.layout_is_guessed || (!options.permute && tensor.rank() == rank)) {
      layout = layout_after(operand.layout, rank, options);
    }
    operand.layout_is_guessed = operand.layout_is_guessed || !layout;
    operand.layout = layout.value_or(guess_layout(tensor.shape));
  }
  if (!options.has_scale_tensors()) {
    tensor.affine.zero_point += options.zero_point.value_or(0);
    tensor.affine.scale *= options.scale.value_or(1);
  }
  operand.regions = {Box::whole(tensor.shape)};
}

Operand interpret(const StoredTensor& stored, const ReadingOptions& options,
                  const std::string& role) {
  Operand operand = as_stored(stored, options, role);
  arrange(operand, options);
  return operand;
}

Problem dtype_doubt(const Operand& operand) {
  const Problem doubt = operand.dtype_is_assumed ? doubt_about_f32(operand.tensor) : std::nullopt;
  if (operand.dtype_is_assumed && has_extension(operand.label, ".yuv")) {
    return operand.label + ": raw video does not say its format; give --pixel-format and --size";
  }
  if (!doubt) return std::nullopt;
  return fmt::format("{}: its raw bytes do not look like f32 values, as {}; give {}", operand.label,
                     *doubt, option_names("dtype", operand.role));
}

Problem narrower_dtype_doubt(const Operand& operand) {
  const auto kind = operand.dtype_is_assumed ? narrower_type_in(operand.stored) : std::nullopt;
  if (!kind) return std::nullopt;
  return fmt::format("{}: its raw bytes look like {}, not f32; give --dtype", operand.label, *kind);
}

}  // namespace tensoreval
