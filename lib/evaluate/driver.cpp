#include "lib/evaluate/driver.h"

#include <algorithm>
#include <filesystem>

#include "lib/base/fail.h"
#include "lib/io/open.h"

namespace tensoreval {
namespace {

[[noreturn]] void refuse_stale(std::string_view what) {
  fail("{} changed since the shards ran, so the partials are stale; run all shards again", what);
}

/// A compressed tensor is unpacked by the first thread that reads it, while the others wait. So the
/// large ones of a task are each read at their end, at the same time.
void unpack_together(Engine& engine, const std::vector<const Tensor*>& tensors) {
  const auto is_large = [](const Tensor* tensor) {
    return tensor->source->size() > (1 << 20) && !tensor->source->on_gpu();
  };
  if (std::count_if(tensors.begin(), tensors.end(), is_large) < 2) return;
  engine.for_each(std::ssize(tensors), [&](std::int64_t i) {
    if (!is_large(tensors[i])) return;
    const Source& source = *tensors[i]->source;
    std::byte last;
    source.open()->read(source.size() - 1, {&last, 1});
  });
}

}  // namespace

void Assumptions::add(std::int64_t task, const std::vector<std::string>& phrases) {
  const std::lock_guard lock(mutex_);
  for (std::size_t i = 0; i < phrases.size(); ++i) {
    Place& first = places_.try_emplace(phrases[i], task, i).first->second;
    first = std::min(first, {task, i});
  }
}

void Assumptions::append_to(std::vector<std::string>& all) const {
  std::map<Place, std::string> in_order;
  for (const auto& [phrase, place] : places_) in_order[place] = phrase;
  for (const auto& [place, phrase] : in_order) all.push_back(phrase);
}

std::int64_t TaskRunner::bytes_of(std::int64_t task) const {
  std::int64_t bytes = 0;
  for (const Tensor* tensor : tensors_of(task)) bytes += tensor->byte_count();
  return bytes;
}

Outline TaskRunner::open_for(const Run& run) {
  require_inputs();
  const std::vector<std::string> paths = operands();
  for (std::size_t i = 0; i < paths.size(); ++i) {
    for (std::size_t earlier = 0; earlier < i; ++earlier) {
      if (!are_one_stream(paths[earlier], paths[i])) continue;
      fail("{} and {} are the same stream, which would be compared with itself; give one as a file",
           paths[earlier], paths[i]);
    }
  }
  Outline outline = open(run);
  outline.assumed.insert(outline.assumed.begin(), run.assumed.begin(), run.assumed.end());
  return outline;
}

Result TaskRunner::begin_result(const Run& run, const Outline& outline) {
  Result result = empty_result();
  result.device = run.engine.device();
  result.is_set = outline.is_set;
  result.has_names = outline.has_names;
  result.assumed = outline.assumed;
  result.skipped = outline.skipped;
  result.left_out = outline.left_out;
  prepare(outline.tasks, result);
  return result;
}

void TaskRunner::for_each_task(const Run& run, std::int64_t tasks, Shard shard,
                               const std::function<void(std::int64_t, Portion)>& work) const {
  std::vector<std::int64_t> bytes(tasks);
  for (std::int64_t task = 0; task < tasks; ++task) bytes[task] = bytes_of(task);
  const std::vector<Portion> portions = divide(bytes, shard);
  std::vector<std::int64_t> own;
  for (std::int64_t task = 0; task < tasks; ++task) {
    if (!portions[task].is_empty()) own.push_back(task);
    run.engine.progress().expected += portions[task].of(bytes[task]).size();
  }

  // Neighbours mostly share a file, which a batch then opens once.
  const std::int64_t count = std::ssize(own);
  const std::int64_t batch = std::clamp<std::int64_t>(count / 256, 1, 64);
  run.engine.for_each((count + batch - 1) / batch, [&](std::int64_t item) {
    std::vector<std::shared_ptr<const Reader>> held;
    for (std::int64_t i = item * batch; i < std::min(count, (item + 1) * batch); ++i) {
      const std::vector<const Tensor*> tensors = tensors_of(own[i]);
      held.resize(tensors.size());
      for (std::size_t slot = 0; slot < held.size(); ++slot)
        held[slot] = tensors[slot]->source->open();
      unpack_together(run.engine, tensors);
      work(own[i], portions[own[i]]);
    }
  });
}

void TaskRunner::take_looks(const Run& run, const std::vector<SecondLook>& looks) {
  run.engine.for_each(std::ssize(looks), [&](std::int64_t i) { looks[i](); });
}

bool TaskRunner::reopen_after_shards(const Run& run, const Partial& partial, std::int64_t tasks,
                                     bool is_needed) {
  bool is_any_gone = false;
  for (const FileStamp& file : partial.files) {
    const FileStamp::State state = file.state();
    if (state == FileStamp::State::changed) refuse_stale(file.path + ": it has");
    is_any_gone = is_any_gone || state == FileStamp::State::gone;
  }
  std::error_code absent;
  bool has_folder = false;
  bool are_in_place = true;
  for (const std::string& operand : operands()) {
    const std::filesystem::path path = path_in_operand(operand);
    const auto status = std::filesystem::status(path, absent);
    if (names_descriptor(path.native()) || !(is_regular_file(status) || is_directory(status)))
      return false;
    has_folder = has_folder || is_directory(status);
    are_in_place = are_in_place && exists(partial.directory / path, absent);
  }
  // The list of files says all, unless a folder has gained or lost one, or the partial has no list.
  const bool must_match = are_in_place && (has_folder || partial.version == 1 || !is_any_gone);
  const bool is_known_same = must_match && !has_folder && partial.version > 1;
  if (!is_needed && (is_known_same || !must_match)) return false;
  std::string cause = "the inputs have";
  keeps_stored_ = partial.version < 3;
  try {
    if (open(run).tasks == tasks && run.files.fingerprint() == partial.inputs_fingerprint)
      return true;
  } catch (const Error& error) {
    cause = fmt::format("{}. The inputs have", error.what());
  }
  if (must_match) refuse_stale(cause);
  return false;
}

void TaskRunner::take_looks_after_merge(const Run& run, const Partial& partial, std::int64_t tasks,
                                        std::vector<SecondLook> looks, Result& result) {
  std::erase(looks, nullptr);
  if (reopen_after_shards(run, partial, tasks, !looks.empty())) return take_looks(run, looks);
  if (!looks.empty()) result.skipped.emplace_back("findings and pictures: the operands are gone");
}

}  // namespace tensoreval
