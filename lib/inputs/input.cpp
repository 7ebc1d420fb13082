#include "lib/inputs/input.h"

#include <map>
#include <span>
#include <unordered_set>
#include <utility>

#include "lib/base/fail.h"
#include "lib/inputs/scale_tensors.h"
#include "lib/inputs/selection.h"
#include "lib/inputs/views.h"
#include "lib/io/open.h"

namespace tensoreval {
namespace {

Contents contents_of_views(const std::vector<NamedView>& views, bool is_set, const Input& input) {
  const std::string& label = input.label;
  const std::optional<int> gpu = input.gpu ? std::optional(input.gpu->ordinal) : std::nullopt;
  Contents contents = {.is_set = is_set, .format = "memory"};
  const auto path = std::make_shared<const std::string>(label);
  std::unordered_set<std::string_view> names;
  for (const auto& [name, view] : views) {
    if (is_set && name.empty()) fail("{}: a tensor of the set has no name", label);
    if (!names.insert(name).second) fail("{}: two tensors are named '{}'", label, name);
    contents.tensors.push_back(
        {name, path, tensor_of(view, is_set ? fmt::format("{}:{}", label, name) : label, gpu)});
  }
  return contents;
}

}  // namespace

OpenedInput open_input(InputFiles& files, const std::string& role, const Input& input,
                       const Readings& readings, const std::vector<std::string>& skip,
                       FormatOptions purpose) {
  OpenedInput opened = {role, input.label};
  open_scale_tensors(files, readings);
  if (const auto* const path = std::get_if<std::string>(&input.source)) {
    const ReadingOptions options = overlaid(readings.common, readings.own(role));
    purpose.format = options.format;
    purpose.may_guess_text = !options.dtype && !options.shape;
    purpose.expects_bytes = options.dtype && size_of(*options.dtype) == 1;
    purpose.has_offset = options.offset.has_value();
    purpose.dequantises = options.dequantises.value_or(false);
    purpose.header = options.header;
    purpose.columns = options.columns.value_or(std::vector<std::string>());
    purpose.pixel_format = options.pixel_format;
    purpose.frame_size = options.frame_size;
    purpose.is_skipped = [skip](const std::string& name) { return matches_any(skip, name); };
    opened.contents = open_contents(files, *path, purpose);
  } else if (const auto* const view = std::get_if<View>(&input.source)) {
    opened.contents = contents_of_views({{"", *view}}, false, input);
  } else {
    opened.contents =
        contents_of_views(std::get<std::vector<NamedView>>(input.source), true, input);
    opened.contents.is_capture = input.is_capture;
  }
  if (opened.contents.tensors.empty()) {
    const std::vector<std::string>& skipped = opened.contents.skipped;
    fail("{}: it holds no tensors{}", input.label,
         skipped.empty() ? "" : " (" + skipped.front() + ")");
  }
  return opened;
}

void add_shared_neighbours(std::vector<OpenedInput>& inputs) {
  std::map<std::string, int> holders;
  bool are_folders = inputs.size() > 1;
  for (const OpenedInput& input :
       std::span(inputs).first(std::min<std::size_t>(inputs.size(), 2))) {
    for (const Neighbour& neighbour : input.contents.neighbours) ++holders[neighbour.name];
    are_folders = are_folders && input.contents.is_checkpoint_folder;
  }
  for (OpenedInput& input : inputs) {
    for (const Neighbour& neighbour : std::exchange(input.contents.neighbours, {})) {
      const bool is_compared =
          holders[neighbour.name] == 2 || (are_folders && neighbour.holds_weights);
      Contents contents = is_compared ? neighbour.read() : Contents();
      if (contents.tensors.empty())
        contents.skipped = {neighbour.path + ": not part of the checkpoint"};
      input.contents.append(std::move(contents));
    }
  }
}

StoredTensor only_tensor(OpenedInput input, std::vector<std::string>& skipped) {
  Contents& contents = input.contents;
  const std::string& path = input.label;
  StoredTensor& first = contents.tensors.front();
  if (contents.tensors.size() > 1) {
    fail("{}: holds {} tensors; name one, as in {}:{}", path, contents.tensors.size(), path,
         first.name);
  }
  if (!first.unreadable.empty()) fail("{}: {}", path, first.unreadable);
  if (first.tensor.count() == 0) fail("{}: holds no values", path);
  skipped.insert(skipped.end(), contents.skipped.begin(), contents.skipped.end());
  return std::move(first);
}

std::vector<std::string> names_in(const Contents& contents) {
  std::vector<std::string> names;
  names.reserve(contents.tensors.size());
  for (const StoredTensor& stored : contents.tensors) names.push_back(stored.name);
  return names;
}

}  // namespace tensoreval
