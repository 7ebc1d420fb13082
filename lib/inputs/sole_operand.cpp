#include "lib/inputs/sole_operand.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/inputs/checkpoints/prepare.h"
#include "lib/inputs/regions.h"
#include "lib/inputs/selection.h"
#include "lib/inputs/text_fit.h"

namespace tensoreval {

std::vector<std::string> OperandSet::assumed(bool layout_matters) const {
  std::vector<std::string> known;
  const auto assume = [&](const std::string& phrase) {
    if (std::find(known.begin(), known.end(), phrase) == known.end()) known.push_back(phrase);
  };
  for (const Operand& member : members) {
    for (const std::string& phrase : member.assumed) assume(phrase);
    if (!layout_matters && !has_regions) continue;
    if (const auto phrase = guessed_layout_phrase(member)) assume(*phrase);
  }
  return known;
}

Result OperandSet::begin_result(std::string command, bool layout_matters) const {
  return {.command = std::move(command),
          .device = "cpu",
          .is_set = is_set,
          .has_names = has_names,
          .assumed = assumed(layout_matters),
          .skipped = skipped,
          .left_out = left_out};
}

void OperandSet::require_readable() const {
  for (const Operand& member : members) {
    if (member.unreadable.empty()) continue;
    fail("{}: {}{}", member.label, member.unreadable,
         members.size() > 1 ? "; leave it out with --skip" : "");
  }
}

void SoleOperand::declare(OptionTable& table) {
  declare_reading_options(table, readings);
  declare_region_options(table, readings.regions);
  declare_set_options(table, selection, false);
}

OperandSet SoleOperand::open(InputFiles& files, const Input& input,
                             const FormatOptions& purpose) const {
  std::vector<OpenedInput> opened;
  opened.push_back(open_input(files, {}, input, readings, selection.skip, purpose));
  add_shared_neighbours(opened);
  dequantise_as_asked(files, opened, readings);
  Contents& contents = opened.front().contents;
  OperandSet set = {.is_set = contents.is_set,
                    .has_names = !contents.tensors.front().name.empty(),
                    .skipped = std::move(contents.skipped),
                    .has_regions = !readings.regions.empty()};
  std::vector<std::string> names = names_in(contents);
  if (!set.has_names) names.front() = describe(contents.tensors.front()).name;
  const std::vector<std::int64_t> chosen = select_names(files, names, selection, set.skipped);
  set.left_out = std::ssize(names) - std::ssize(chosen);

  CommonScope scope;
  for (const std::int64_t index : chosen) {
    StoredTensor& stored = contents.tensors[index];
    if (stored.lines && !readings.common.shape && stored.lines->counts[0] == 1 &&
        stored.lines->first_line == FirstLine::likely_header) {
      set.doubtful_zero = *stored.path;
    }
    if (stored.lines && !readings.common.shape && stored.lines->ends_in_empty_rows)
      set.doubtful_rows = *stored.path;
    fit_text_alone(stored, readings.common, set.skipped);
    scope.add(stored);
  }
  ImagePlace place;
  set.members.reserve(chosen.size());
  for (const std::int64_t index : chosen) {
    const StoredTensor& stored = contents.tensors[index];
    const Operand& member = set.members.emplace_back(
        interpret(stored, scope.options_for(stored, {}, readings.common, set.is_set), {}));
    require_no(member.problem);
    require_no(dtype_doubt(member));
    place.total += image_count(member);
  }
  for (Operand& member : set.members) {
    require_no(apply_regions(member, readings.regions, place));
    place.before += image_count(member);
  }
  return set;
}

std::string part_name(const std::string& name, std::int64_t index, std::int64_t count) {
  return count == 1 ? name : fmt::format("{}_{}", name, index);
}

}  // namespace tensoreval
