#include "lib/evaluate/diff/open_pair.h"

#include "lib/base/fail.h"
#include "lib/evaluate/any_order/any_order.h"

namespace tensoreval {
namespace {

/// Two raw files of unknown type as bytes, which can still show them to be identical. Empty where
/// equal bytes would not mean equal values, or where the user's own options do not fit.
std::optional<OperandPair> pair_of_bytes(const Join& join, std::int64_t index,
                                         const Readings& readings, bool do_options_fit) {
  if (readings.common.dtype || readings.own("golden").changes_values() ||
      readings.own("test").changes_values()) {
    return std::nullopt;
  }
  if (!do_options_fit && (readings.common.changes_values() || !readings.regions.empty())) {
    return std::nullopt;
  }
  OperandPair pair = join.open(index, {.common = {.dtype = DType::u8}});
  const auto is_raw = [](const Operand& side) { return side.described == Described::not_at_all; };
  if (!pair.comparable || !is_raw(*pair.golden) || !is_raw(*pair.test)) return std::nullopt;
  return pair;
}

/// A raw TEST of unknown type whose size is that of GOLDEN's elements in another type than f32. It
/// cannot pass, but is read as far as it goes, so that a finding can name the type.
std::optional<OperandPair> pair_of_other_width(const Join& join, std::int64_t index,
                                               Readings readings, const OperandPair& pair) {
  const Operand& golden = *pair.golden;
  if (!pair.test->dtype_is_assumed || golden.described != Described::fully || golden.problem ||
      readings.common.changes_values() || readings.own("test").changes_values()) {
    return std::nullopt;
  }
  const std::int64_t bytes = join.stored(index)[1]->byte_count();
  const std::int64_t count = golden.tensor.count();
  if (bytes != count && bytes != 2 * count && bytes != 8 * count) return std::nullopt;
  readings.by_role["test"].shape = Shape{bytes / size_of(DType::f32)};
  readings.by_role["test"].offset = 0;
  OperandPair flat = join.open(index, readings);
  return flat.problem || flat.comparable ? std::nullopt : std::optional(std::move(flat));
}

}  // namespace

OperandPair open_pair(const Join& join, std::int64_t index, const DiffSettings& settings,
                      std::string& doubt) {
  const Readings& readings = settings.readings;
  OperandPair pair = join.open(index, readings);
  if (!pair.golden || !pair.test) return pair;
  for (const Operand* operand : {&*pair.golden, &*pair.test}) {
    if (operand->unreadable.empty()) continue;
    fail("{}: {}{}", operand->label, operand->unreadable,
         join.is_set() ? fmt::format("; --skip '{}' leaves it out", join.name(index)) : "");
  }
  const Problem problem =
      pair.problem ? pair.problem : doubt_about_dtypes(*pair.golden, *pair.test);
  if (!problem) {
    match_slices(pair, settings.any_order, join.is_set());
    return pair;
  }
  if (auto flat = pair_of_other_width(join, index, readings, pair)) return std::move(*flat);
  std::optional<OperandPair> bytes = pair_of_bytes(join, index, readings, !pair.problem);
  if (!bytes) throw Error(*problem);
  doubt = *problem;
  return std::move(*bytes);
}

}  // namespace tensoreval
