#include "lib/inputs/raw_operand.h"

#include <algorithm>
#include <bitset>
#include <cstdlib>
#include <unordered_set>
#include <vector>

#include "lib/base/fail.h"
#include "lib/base/parse.h"
#include "lib/io/files/input.h"
#include "lib/io/text/lines.h"
#include "lib/tensor/tensor_reader.h"

namespace tensoreval {
namespace {

Problem fit_shape(Shape& shape, std::int64_t bytes, const ReadingOptions& options,
                  const std::string& role) {
  const DType dtype = options.dtype.value_or(DType::f32);
  const auto unknown = std::find(shape.begin(), shape.end(), -1);
  const bool has_unknown = unknown != shape.end();
  if (has_unknown) *unknown = 1;
  const std::int64_t needed = element_count(shape) * size_of(dtype);
  if (has_unknown && options.strides) {
    return fmt::format("--strides needs every extent; give {}", option_names("shape", role));
  }
  if (has_unknown && needed > 0 && bytes % needed == 0) {
    *unknown = bytes / needed;
    return std::nullopt;
  }
  if (!has_unknown && (options.strides || (options.offset ? needed <= bytes : needed == bytes))) {
    return std::nullopt;
  }
  const std::string held =
      fmt::format("its {} bytes{}", bytes, options.offset ? " from there on" : "");
  const std::string remedy = options.dtype
                                 ? "check --dtype and --shape"
                                 : "check --shape, or give " + option_names("dtype", role);
  if (!options.shape) {
    return fmt::format("{} are not a whole number of {} values; give {}", held, name_of(dtype),
                       option_names("dtype", role));
  }
  if (has_unknown) {
    return fmt::format("{} do not divide into {} {}; {}", held, name_of(dtype),
                       shape_text(*options.shape), remedy);
  }
  return fmt::format("{} are not the {} of {} {}; {}", held, needed, name_of(dtype),
                     shape_text(shape), remedy);
}

/// The distinct non-zero bit patterns in a few runs spread over the tensor. Counting each once
/// keeps a mask or a fill value from swaying the answer.
std::vector<std::uint32_t> sample_patterns(const Tensor& tensor) {
  constexpr std::int64_t kRuns = 8;
  const TensorReader reader(tensor);
  const std::int64_t part = (tensor.count() + kRuns - 1) / kRuns;
  std::vector<std::uint32_t> patterns;
  for (std::int64_t first = 0; first < tensor.count(); first += part) {
    const std::int64_t count = std::min<std::int64_t>({128, part, tensor.count() - first});
    patterns.resize(patterns.size() + count);
    reader.read_flat(first, count, reinterpret_cast<std::byte*>(&*(patterns.end() - count)));
  }
  std::erase_if(patterns, [](std::uint32_t bits) { return bits << 1U == 0; });
  std::sort(patterns.begin(), patterns.end());
  patterns.erase(std::unique(patterns.begin(), patterns.end()), patterns.end());
  return patterns;
}

bool looks_like_16_bit_floats(const std::vector<std::uint32_t>& patterns) {
  // Round numbers and arithmetic series repeat a few halves, so each half counts only once.
  std::unordered_set<std::uint32_t> halves;
  int pairs = 0;
  int alike = 0;
  for (const std::uint32_t bits : patterns) {
    const std::uint32_t high = bits >> 16U;
    const std::uint32_t low = bits & 0xffffU;
    if ((low & 0x3ffU) == 0 || halves.contains(high) || halves.contains(low)) continue;
    halves.insert({high, low});
    // Two f16 neighbours have close exponents; the halves of an f32 do in only 9 cases of 32.
    const auto exponent = [](std::uint32_t half) { return static_cast<int>(half >> 10U & 0x1fU); };
    alike += std::abs(exponent(high) - exponent(low)) <= 4 ? 1 : 0;
    ++pairs;
  }
  constexpr int kEnough = 32;
  return pairs >= kEnough && 4 * alike > 3 * pairs;
}

bool is_plain_text(std::string_view head) {
  constexpr std::size_t kConvincingBytes = 16;
  const std::string text = ascii_of_head(head);
  // A fill value may be four printable bytes.
  return text.size() >= kConvincingBytes && text.find_first_of(" ,\n") != std::string::npos &&
         !head.starts_with(head.substr(4));
}

/// The top byte of an f32 takes few values, and its second byte any. In narrower data the two are
/// alike.
bool halves_look_alike(std::vector<std::uint32_t> patterns) {
  std::bitset<256> tops;
  std::bitset<256> seconds;
  // The low half of a round number says nothing.
  std::erase_if(patterns, [](std::uint32_t bits) { return (bits & 0xffU) == 0; });
  for (const std::uint32_t bits : patterns) tops.set(bits >> 24U);
  std::size_t alike = 0;
  for (const std::uint32_t bits : patterns) {
    seconds.set(bits >> 8U & 0xffU);
    alike += tops[bits >> 8U & 0xffU] ? 1 : 0;
  }
  constexpr std::size_t kEnough = 16;
  return patterns.size() >= kEnough && tops.count() <= 160 && tops.count() <= 2 * seconds.count() &&
         5 * alike > 4 * patterns.size();
}

}  // namespace

Problem describe_raw(Tensor& tensor, const ReadingOptions& options, const std::string& role) {
  const std::int64_t size = tensor.count();
  const std::int64_t offset = options.offset.value_or(0);
  if (offset > size) return fmt::format("--offset {} lies past its {} bytes", offset, size);
  Shape shape = options.shape.value_or(Shape{-1});
  if (Problem problem = fit_shape(shape, size - offset, options, role)) return problem;
  tensor = dense_tensor(tensor.source, options.dtype.value_or(DType::f32), shape,
                        tensor.offset + offset);
  tensor.big_endian = options.big_endian.value_or(false);
  if (!options.strides) return std::nullopt;

  if (options.strides->size() != tensor.shape.size()) {
    return fmt::format("--strides {} has not one stride for each axis of {}",
                       join_integers(*options.strides), shape_text(tensor.shape));
  }
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    if (tensor.shape[axis] > 1) tensor.strides[axis] = (*options.strides)[axis];
  }
  if (!tensor.is_in_bounds()) {
    return fmt::format("{} {} with --strides {} reaches outside its {} bytes",
                       name_of(tensor.dtype), shape_text(tensor.shape),
                       join_integers(*options.strides), size);
  }
  return std::nullopt;
}

std::optional<std::string_view> narrower_type_in(const Tensor& tensor) {
  const std::vector<std::uint32_t> patterns = sample_patterns(tensor);
  if (looks_like_16_bit_floats(patterns)) return "f16 or bf16 values";
  if (halves_look_alike(patterns)) return "8- or 16-bit values";
  return std::nullopt;
}

std::optional<std::string> doubt_about_f32(const Tensor& tensor) {
  if (is_plain_text(read_head(*tensor.source))) {
    return "they are text, though no table of numbers (--format text says why)";
  }
  // Small integers read as subnormals, and negative ones as NaNs that no arithmetic produces.
  const std::vector<std::uint32_t> patterns = sample_patterns(tensor);
  std::size_t odd = 0;
  std::vector<std::uint32_t> exponents;
  for (const std::uint32_t bits : patterns) {
    const std::uint32_t exponent = (bits >> 23U) & 0xffU;
    const std::uint32_t fraction = bits & 0x7fffffU;
    const bool is_usual = fraction == 0 || fraction == 0x400000U || fraction == 0x7fffffU;
    odd += exponent == 0 || (exponent == 0xffU && !is_usual) ? 1 : 0;
    if (exponent != 0xffU) exponents.push_back(exponent);
  }
  constexpr std::size_t kEnough = 8;
  if (2 * odd > patterns.size() || (odd >= kEnough && 4 * odd > patterns.size())) {
    return "many would be subnormal or NaN";
  }
  std::sort(exponents.begin(), exponents.end());
  constexpr std::uint32_t kWidestSpread = 80;
  const std::size_t tail = exponents.size() / 8;
  if (exponents.size() >= kEnough &&
      exponents[exponents.size() - 1 - tail] - exponents[tail] > kWidestSpread) {
    return "their exponents would be wildly spread";
  }
  return std::nullopt;
}

}  // namespace tensoreval
