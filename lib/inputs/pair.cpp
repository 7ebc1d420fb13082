#include "lib/inputs/pair.h"

#include <algorithm>
#include <utility>

#include "lib/base/fail.h"
#include "lib/base/parse.h"
#include "lib/inputs/blocked_operand.h"
#include "lib/inputs/borrow.h"

namespace tensoreval {
namespace {

Problem signal_problem(const Operand& golden, const Operand& test, bool is_scaled) {
  if (!golden.signal || !test.signal) return std::nullopt;
  const auto differ = [&](const std::string& own, const std::string& other) {
    return fmt::format("{}: it has {}, but {} has {}; convert one of them", test.label, own,
                       golden.label, other);
  };
  const Signal& wanted = *golden.signal;
  const Signal& given = *test.signal;
  if (!wanted.form.empty() && !given.form.empty() && wanted.form != given.form)
    return differ(given.form, wanted.form);
  if (is_scaled || wanted.peak == 0 || given.peak == 0 || wanted.peak == given.peak)
    return std::nullopt;
  return differ(fmt::format("samples up to {}", given.peak),
                fmt::format("them up to {}", wanted.peak));
}

/// Reads both sides with the layouts that they now have.
OperandPair read_sides(PairSide golden, PairSide test) {
  borrow_from_counterparts(golden, test);
  borrow_for_blocks(golden, test);
  borrow_for_blocks(test, golden);
  OperandPair pair = {read_side(golden), read_side(test)};
  Operand& left = *pair.golden;
  Operand& right = *pair.test;
  if (!left.layout_is_guessed && !right.layout_is_guessed) {
    if (std::optional<Tensor> brought = with_layout(right.tensor, right.layout, left.layout)) {
      right.tensor = std::move(*brought);
      right.layout = left.layout;
    }
  }
  arrange(left, golden.options);
  arrange(right, test.options);
  // A raw side that could borrow nothing may not fit either, but its lender is the cause.
  const bool test_lends = golden.is_raw() && !test.is_raw();
  pair.problem = left.problem && !(test_lends && right.problem) ? left.problem : right.problem;
  if (pair.problem) return pair;
  pair.comparable = left.tensor.shape == right.tensor.shape;
  // A scale is how the user brings two ranges together.
  if (pair.comparable)
    pair.problem = signal_problem(left, right, golden.options.scale || test.options.scale);
  if (pair.problem) pair.comparable = false;
  if (left.tensor.rank() == right.tensor.rank() &&
      (pair.comparable || left.layout_is_guessed || right.layout_is_guessed)) {
    const Operand& known = left.layout_is_guessed && !right.layout_is_guessed ? right : left;
    left.layout = right.layout = known.layout;
    left.layout_is_guessed = right.layout_is_guessed = known.layout_is_guessed;
  }
  return pair;
}

/// Whether both readings put the same stored elements side by side.
bool pairs_alike(const OperandPair& first, const OperandPair& second) {
  const auto steps = [](const Tensor& tensor) {
    const Tensor plain = reshaped(tensor, squeezed(tensor.shape));
    return std::pair(plain.shape, plain.strides);
  };
  return steps(first.golden->tensor) == steps(second.golden->tensor) &&
         steps(first.test->tensor) == steps(second.test->tensor);
}

/// With a layout on one side only, the other's is the one that makes the shapes agree.
std::optional<OperandPair> read_with_inferred_layout(PairSide golden, PairSide test) {
  const bool golden_is_known = golden.layout().has_value();
  PairSide& unknown = golden_is_known ? test : golden;
  const Layout known = *(golden_is_known ? golden : test).layout();
  const int rank = unknown.has_shape() ? unknown.rank() : rank_of(known);
  std::optional<OperandPair> found;
  std::vector<std::string> names;
  unknown.options.channel_block = 0;
  for (const Layout layout : kAllLayouts) {
    if (rank_of(layout) != std::min(rank, rank_of(Layout::nchw))) continue;
    unknown.options.layout = layout;
    OperandPair pair = read_sides(golden, test);
    if (!pair.comparable || (found && pairs_alike(*found, pair))) continue;
    names.emplace_back(name_of(layout));
    if (!found) found = std::move(pair);
  }
  if (names.size() > 1) {
    found->comparable = false;
    found->problem = fmt::format("{}: the shapes agree whether its layout is {}; give --{}-layout",
                                 describe(unknown.stored).label, join(names, " or "), unknown.role);
  }
  if (found)
    (golden_is_known ? found->test : found->golden)->assumed.push_back("layout " + names[0]);
  return found;
}

}  // namespace

Problem doubt_about_dtypes(const Operand& golden, const Operand& test) {
  if (Problem doubt = dtype_doubt(golden)) return doubt;
  if (Problem doubt = dtype_doubt(test)) return doubt;
  return narrower_dtype_doubt(test) ? narrower_dtype_doubt(golden) : std::nullopt;
}

OperandPair read_pair(PairSide golden, PairSide test, bool is_in_set) {
  if (!golden.stored.unreadable.empty() || !test.stored.unreadable.empty()) {
    return {describe(golden.stored), describe(test.stored)};
  }
  if (is_in_set) drop_unfitting_layouts(golden, test);
  if (golden.layout().has_value() == test.layout().has_value()) return read_sides(golden, test);

  // Shapes that already agree are left alone if the layout only comes from an image format, or if
  // the user has chosen a permutation. Blocks are those of NCHW, so that is tried first.
  if (!(golden.options.layout || test.options.layout) || golden.own.permute || test.own.permute ||
      golden.options.is_blocked() || test.options.is_blocked()) {
    OperandPair pair = read_sides(golden, test);
    if (pair.comparable) return pair;
  }
  std::optional<OperandPair> inferred = read_with_inferred_layout(golden, test);
  return inferred ? std::move(*inferred) : read_sides(golden, test);
}

}  // namespace tensoreval
