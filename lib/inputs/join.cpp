#include "lib/inputs/join.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "lib/base/fail.h"
#include "lib/base/limits.h"
#include "lib/base/natural_order.h"
#include "lib/base/nearest.h"
#include "lib/inputs/checkpoints/by_values.h"
#include "lib/inputs/checkpoints/prepare.h"
#include "lib/inputs/positions.h"
#include "lib/inputs/regions.h"
#include "lib/inputs/rename.h"
#include "lib/inputs/run_order.h"
#include "lib/inputs/selection.h"
#include "lib/inputs/text_fit.h"
#include "lib/io/open.h"
#include "lib/io/quantised/dequantise.h"
#include "lib/tensor/tensor_reader.h"

namespace tensoreval {
namespace {

bool is_text_file(const Contents& contents) {
  return contents.format == "text" && (contents.is_set || contents.tensors.front().lines);
}

/// Whether each line must be a tensor of its own, and not the file one vector.
bool needs_splitting(const Contents& text, bool split_column) {
  if (text.is_set) return text.tensors.size() > 1;
  const std::vector<std::int64_t>& counts = text.tensors.front().lines->counts;
  return counts.size() > 1 && (split_column || *std::max_element(counts.begin(), counts.end()) > 1);
}

/// Which columns of a table hold only whole numbers; empty for anything but a table.
std::vector<bool> find_whole_columns(const StoredTensor& text) {
  const Shape& shape = text.tensor.shape;
  if (!text.unreadable.empty() || shape.size() != 2) return {};
  std::vector<bool> are_whole(shape[1], true);
  const TensorReader reader(text.tensor);
  for (std::int64_t row = 0; row < shape[0]; ++row) {
    const std::vector<double> values = reader.reals_flat(row * shape[1], shape[1]);
    bool is_any_left = false;
    for (std::size_t i = 0; i < values.size(); ++i) {
      are_whole[i] = are_whole[i] && values[i] == std::trunc(values[i]);
      is_any_left = is_any_left || are_whole[i];
    }
    if (!is_any_left) return {};
  }
  return are_whole;
}

/// Each line takes the name of the same line in another input, or else its number.
void split_into_lines(Contents& text, const std::vector<std::string>& names) {
  if (text.is_set) return;
  const StoredTensor whole = std::move(text.tensors.front());
  if (std::ssize(whole.lines->counts) > limits::kTensors) {
    fail("{}: its lines are past the limit of {} tensors; give --shape to read it as one",
         *whole.path, limits::kTensors);
  }
  text.tensors.clear();
  text.is_set = true;
  const auto whole_columns = std::make_shared<const std::vector<bool>>(find_whole_columns(whole));
  std::int64_t first = 0;
  for (const std::int64_t count : whole.lines->counts) {
    const std::size_t line = text.tensors.size();
    text.tensors.push_back({.name = line < names.size() ? names[line] : std::to_string(line + 1),
                            .path = whole.path,
                            .tensor = cropped(whole.lines->values, {{first}, {count}}),
                            .described = Described::as_text,
                            .half_digit = whole.half_digit,
                            .whole_columns = whole_columns});
    first += count;
  }
}

bool regions_agree(const Operand& golden, const Operand& test) {
  return std::equal(golden.regions.begin(), golden.regions.end(), test.regions.begin(),
                    test.regions.end(),
                    [](const Box& left, const Box& right) { return left.extent == right.extent; });
}

}  // namespace

Join::Join(InputFiles& files, std::vector<OpenedInput> inputs, const SetOptions& selection,
           const Readings& readings, LineTensors lines)
    : inputs_(std::move(inputs)) {
  add_shared_neighbours(inputs_);
  prepare_checkpoints(files, inputs_, readings, selection);
  for (const OpenedInput& input : inputs_) {
    const Contents& contents = input.contents;
    if (&input == &inputs_.front() || input.label != inputs_.front().label) {
      skipped_.insert(skipped_.end(), contents.skipped.begin(), contents.skipped.end());
    }
    has_names_ = has_names_ || !contents.tensors.front().name.empty();
    if (!is_text_file(contents) || readings.common.shape || readings.own(input.role).shape) {
      lines = LineTensors::never;
    }
  }
  if (lines != LineTensors::never) split_text(lines, readings);
  is_set_ = inputs_[0].contents.is_set && inputs_[1].contents.is_set;
  is_set_ ? join_by_name(files, selection) : join_lone(files, selection);

  for (const Entry& entry : entries_) {
    fit_members(entry.members, readings);
    for (const StoredTensor* member : entry.members) {
      if (member != nullptr) scope_.add(*member);
    }
  }
  if (readings.regions.size() > 1) count_images(readings);
}

void Join::fit_members(const std::vector<StoredTensor*>& members, const Readings& readings) {
  const auto is_table = [](const StoredTensor* member) {
    return member != nullptr && member->lines;
  };
  if (std::none_of(members.begin(), members.end(), is_table)) return;
  std::vector<TextSide> sides;
  for (std::size_t input = 0; input < members.size(); ++input) {
    sides.push_back({members[input], overlaid(readings.common, readings.own(inputs_[input].role))});
  }
  const std::size_t known = skipped_.size();
  fit_texts(sides, skipped_);
  // A file may be compared with itself.
  skipped_.erase(std::unique(skipped_.begin() + known, skipped_.end()), skipped_.end());
}

void Join::split_text(LineTensors lines, const Readings& readings) {
  std::vector<StoredTensor*> tables;
  for (OpenedInput& input : inputs_) {
    tables.push_back(input.contents.is_set ? nullptr : &input.contents.tensors.front());
  }
  fit_members(tables, readings);
  // A result for each line would take far more memory than the values do.
  const auto is_long_matrix = [](const StoredTensor* table) {
    return table != nullptr && table->unreadable.empty() &&
           table->lines->count > limits::kLineTensors;
  };
  if (lines != LineTensors::always && std::all_of(tables.begin(), tables.end(), is_long_matrix))
    return;
  bool splits = false;
  std::vector<std::string> names;
  for (const OpenedInput& input : inputs_) {
    splits = splits || needs_splitting(input.contents, lines == LineTensors::always);
    if (has_names_ && names.empty() && input.contents.is_set) names = names_in(input.contents);
  }
  if (!splits) return;
  for (OpenedInput& input : inputs_) split_into_lines(input.contents, names);
}

/// Some input is one tensor, and each set among the others gives its only or its namesake.
void Join::join_lone(InputFiles& files, const SetOptions& selection) {
  const auto is_set = [](const OpenedInput& input) { return input.contents.is_set; };
  const StoredTensor& lone =
      std::find_if_not(inputs_.begin(), inputs_.end(), is_set)->contents.tensors.front();
  const auto member_of = [&](OpenedInput& input) {
    Contents& contents = input.contents;
    if (!contents.is_set) return &contents.tensors.front();
    const std::vector<std::string> names = names_in(contents);
    const std::vector<std::int64_t> chosen = select_names(files, names, selection, skipped_);
    for (const std::int64_t index : chosen) {
      if (chosen.size() > 1 && names[index] != lone.name) continue;
      left_out_ += std::ssize(names) - 1;
      return &contents.tensors[index];
    }
    fail("{0}: it holds {1} tensors, but the other operand is one; name one, as in {0}:{2}",
         input.label, chosen.size(),
         nearest_name(describe(lone).name, names).value_or(names[chosen.front()]));
  };
  Entry& entry = entries_.emplace_back();
  for (OpenedInput& input : inputs_) entry.members.push_back(member_of(input));
  has_names_ = !entry.members.front()->name.empty();
  entry.name = has_names_ ? entry.members.front()->name : file_stem(inputs_.front().label);
  if (std::none_of(inputs_.begin(), inputs_.end(), is_set)) {
    select_names(files, {entry.name}, selection, skipped_);
  }
}

void Join::join_by_name(InputFiles& files, const SetOptions& selection) {
  std::vector<std::string> names = names_in(inputs_.front().contents);
  rename_all(names, selection.golden_renames);
  // Room for the names that only TEST has, so that the views in `places` stay valid.
  names.reserve(names.size() + inputs_[1].contents.tensors.size());
  std::unordered_map<std::string_view, std::size_t> places(names.size());
  std::vector<std::vector<StoredTensor*>> members;
  for (StoredTensor& stored : inputs_.front().contents.tensors) {
    const auto [place, is_new] = places.emplace(names[members.size()], members.size());
    if (!is_new) {
      fail("--golden-rename gives both '{}' and '{}' the name '{}'",
           members[place->second].front()->name, stored.name, place->first);
    }
    members.emplace_back(inputs_.size()).front() = &stored;
  }
  for (std::size_t input = 1; input < inputs_.size(); ++input) {
    std::vector<StoredTensor>& tensors = inputs_[input].contents.tensors;
    std::vector<std::string> own_names = names_in(inputs_[input].contents);
    rename_all(own_names, selection.renames);
    if (!inputs_[input].contents.is_set && names.size() == 1) own_names = names;
    if (selection.pairs_by_values) {
      const std::vector<std::string> golden_names(
          names.begin(), names.begin() + std::ssize(inputs_.front().contents.tensors));
      pair_by_values(inputs_.front().contents, golden_names, inputs_[input].contents, own_names);
    }
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      auto place = places.find(own_names[i]);
      if (place == places.end()) {
        if (input > 1) continue;
        place = places.emplace(names.emplace_back(own_names[i]), members.size()).first;
        members.emplace_back(inputs_.size());
      }
      if (const auto* earlier = std::exchange(members[place->second][input], &tensors[i])) {
        fail("--rename gives both '{}' and '{}' the name '{}'", earlier->name, tensors[i].name,
             own_names[i]);
      }
    }
  }
  if (!selection.keeps_stored) find_folds(names, members);
  for (const std::int64_t index : select_names(files, names, selection, skipped_)) {
    entries_.push_back({std::move(names[index]), std::move(members[index])});
  }
  left_out_ = std::ssize(names) - size();
  find_run_order(selection);
  list_unpaired();
}

void Join::list_unpaired() {
  for (Entry& entry : entries_) {
    if (entry.members[0] != nullptr && entry.members[1] != nullptr) continue;
    if (names_a_part(entry.name)) continue;
    std::vector<std::string>& unpaired = entry.members[1] == nullptr ? missing_ : extra_;
    entry.place_among_unpaired = unpaired.size();
    unpaired.push_back(entry.name);
    unpaired_bytes_ += entry.name.size();
  }
}

/// Among all names, since a factor's other end may be one that --only leaves out.
void Join::find_folds(const std::vector<std::string>& names,
                      const std::vector<std::vector<StoredTensor*>>& members) {
  const auto is_quantised_test = [](const std::vector<StoredTensor*>& own) {
    return own[0] != nullptr && own[1] != nullptr && own[1]->quantisation && !own[0]->quantisation;
  };
  if (std::none_of(members.begin(), members.end(), is_quantised_test)) return;
  std::map<std::string, Folds::Pair> pairs;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const StoredTensor* const golden = members[i][0];
    const StoredTensor* const test = members[i][1];
    if (golden != nullptr && test != nullptr && golden->unreadable.empty() &&
        test->unreadable.empty() && golden->tensor.shape == test->tensor.shape &&
        golden->tensor.count() > 0) {
      pairs.emplace(names[i], Folds::Pair{golden, test});
    }
  }
  folds_.emplace(std::move(pairs));
}

void Join::find_run_order(const SetOptions& selection) {
  std::size_t keeper = 0;
  while (keeper < inputs_.size() && !keeps_run_order(inputs_[keeper].contents)) ++keeper;
  has_run_order_ = selection.order_file || keeper < inputs_.size();
  for (std::int64_t index = 0; index < size(); ++index) {
    Entry& entry = entries_[index];
    entry.place_in_run = index;
    if (selection.order_file || !has_run_order_) continue;
    const std::vector<StoredTensor>& tensors = inputs_[keeper].contents.tensors;
    const StoredTensor* const member = entry.members[keeper];
    entry.place_in_run = member != nullptr ? member - tensors.data() : std::ssize(tensors) + index;
  }
  if (!selection.follows_run) return;
  std::sort(entries_.begin(), entries_.end(), [this](const Entry& left, const Entry& right) {
    return has_run_order_ ? left.place_in_run < right.place_in_run
                          : natural_less(left.name, right.name);
  });
}

std::optional<std::int64_t> Join::place_in_run(std::int64_t index) const {
  return has_run_order_ ? std::optional(entries_[index].place_in_run) : std::nullopt;
}

void Join::count_images(const Readings& readings) {
  for (Entry& entry : entries_) {
    entry.images_before = image_total_;
    if (entry.members[0] == nullptr) continue;
    const OperandPair pair = open_whole(entry, readings, 1);
    require_no(pair.problem);
    image_total_ += image_count(*pair.golden);
  }
}

std::optional<std::string> Join::suggestion(std::int64_t index) const {
  // Each search looks at every unpaired name, so with very many only the first get one.
  constexpr std::size_t kComparedBytes = 1'500'000;
  const Entry& entry = entries_[index];
  if (!has_names_ || (entry.members[0] != nullptr && entry.members[1] != nullptr) ||
      names_a_part(entry.name))
    return std::nullopt;
  const bool is_missing = entry.members[1] == nullptr;
  const std::vector<std::string>& others = is_missing ? extra_ : missing_;
  if (others.empty()) return std::nullopt;
  const std::size_t mean_bytes = unpaired_bytes_ / (missing_.size() + extra_.size()) + 32;
  if (entry.place_among_unpaired > kComparedBytes / mean_bytes / others.size()) return std::nullopt;
  const std::optional<std::string> nearest = nearest_name(entry.name, others);
  if (!nearest) return std::nullopt;
  return fmt::format("{} has '{}'; --rename can pair them", is_missing ? "TEST" : "GOLDEN",
                     *nearest);
}

std::vector<const Tensor*> Join::stored(std::int64_t index) const {
  const std::vector<StoredTensor*>& members = entries_[index].members;
  std::vector<const Tensor*> tensors;
  if (members[0] == nullptr || members[1] == nullptr) return tensors;
  for (const StoredTensor* member : members) {
    if (member != nullptr && member->unreadable.empty()) tensors.push_back(&member->tensor);
  }
  return tensors;
}

OperandPair Join::open_whole(const Entry& entry, const Readings& readings,
                             std::size_t other) const {
  const auto folded = folds_ && other == 1 ? folds_->folded(entry.name) : std::nullopt;
  const auto side = [&](std::size_t input) {
    const StoredTensor& stored = input == 0 && folded ? *folded : *entry.members[input];
    const std::string& role = inputs_[input].role;
    const ReadingOptions& own = readings.own(role);
    return PairSide{stored, own, role, scope_.options_for(stored, own, readings.common, is_set_)};
  };
  if (entry.members[0] != nullptr && entry.members[other] != nullptr) {
    return read_pair(side(0), side(other), is_set_);
  }
  // A tensor without a counterpart is only listed, so options that do not fit it are no error.
  const auto listed = [&](std::size_t input) -> std::optional<Operand> {
    if (entry.members[input] == nullptr) return std::nullopt;
    const Operand operand = interpret(*entry.members[input], side(input).options, {});
    return operand.problem ? describe(*entry.members[input]) : operand;
  };
  return {listed(0), listed(other)};
}

OperandPair Join::open(std::int64_t index, const Readings& readings, std::size_t other) const {
  const Entry& entry = entries_[index];
  OperandPair pair = open_whole(entry, readings, other);
  if (readings.mask && pair.comparable) {
    const std::vector<Box> kept =
        readings.mask->boxes_in(pair.golden->tensor.shape, readings.class_axis);
    pair.is_masked = !kept.empty();
    if (pair.is_masked) pair.golden->regions = pair.test->regions = kept;
  }
  if (readings.regions.empty() || pair.problem || !pair.golden || !pair.test ||
      pair.golden->regions.empty()) {
    return pair;
  }
  const ImagePlace place = {entry.images_before,
                            is_set_ ? image_total_ : image_count(*pair.golden)};
  const bool counts_agree = image_count(*pair.golden) == image_count(*pair.test);
  pair.problem = apply_regions(*pair.golden, readings.regions, place);
  if (!pair.problem && counts_agree)
    pair.problem = apply_regions(*pair.test, readings.regions, place);
  pair.comparable = !pair.problem && counts_agree && regions_agree(*pair.golden, *pair.test);
  return pair;
}

}  // namespace tensoreval
