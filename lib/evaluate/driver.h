// The one way to run, shard and merge. A plain run is one shard that is judged on the spot.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "lib/evaluate/evaluation.h"

namespace tensoreval {

/// Work on a result that needs the inputs again: findings and pictures. May be null.
using SecondLook = std::function<void()>;

/// The phrases that tasks assumed, each once, in the order of the tasks. Safe from many threads.
class Assumptions {
 public:
  void add(std::int64_t task, const std::vector<std::string>& phrases);
  void append_to(std::vector<std::string>& all) const;

 private:
  /// The first task that had the phrase, and its place among that task's.
  using Place = std::pair<std::int64_t, std::size_t>;

  std::mutex mutex_;
  std::map<std::string, Place> places_;
};

/// The part of the driver that does not depend on what is measured. A task is what has a measure of
/// its own, usually one tensor of each input.
class TaskRunner : public Evaluation {
 protected:
  using Evaluation::Evaluation;

  /// Opens the inputs, reading headers only, and refuses gates that the run could not check.
  virtual Outline open(const Run& run) = 0;
  /// The tensors that a task reads. Their sources are held open while it is measured and explained.
  [[nodiscard]] virtual std::vector<const Tensor*> tensors_of(std::int64_t task) const = 0;
  /// What the task will load in all its passes; by default each of its tensors once.
  [[nodiscard]] virtual std::int64_t bytes_of(std::int64_t task) const;

  /// Makes room for the judgements of so many tasks; by default an item for each.
  virtual void prepare(std::int64_t tasks, Result& result) { result.items.resize(tasks); }
  /// Gives the verdict, once every task has been judged.
  virtual std::vector<SecondLook> conclude(const Run& run, Result& result) = 0;

  /// Whether the inputs are opened for partials that compared checkpoints as they are stored.
  [[nodiscard]] bool keeps_stored() const { return keeps_stored_; }

  [[nodiscard]] Outline open_for(const Run& run);
  [[nodiscard]] Result begin_result(const Run& run, const Outline& outline);
  /// Calls work(task, portion), on all threads, for each task that the shard has a part in.
  void for_each_task(const Run& run, std::int64_t tasks, Shard shard,
                     const std::function<void(std::int64_t, Portion)>& work) const;
  static void take_looks(const Run& run, const std::vector<SecondLook>& looks);
  /// Takes the looks if the inputs are still there, and else says so. Throws Error if they differ
  /// from those that the shards read.
  void take_looks_after_merge(const Run& run, const Partial& partial, std::int64_t tasks,
                              std::vector<SecondLook> looks, Result& result);

 private:
  /// Returns whether it has opened the inputs.
  bool reopen_after_shards(const Run& run, const Partial& partial, std::int64_t tasks,
                           bool is_needed);

  bool keeps_stored_ = false;
};

/// A command derives from this, and says how to measure and judge a task.
///
/// A Measure holds all that judging needs, since `merge` may find the inputs gone. It has fields()
/// for the archive, merge() for a later portion of the same task, and may have is_whole() and
/// `assumed`.
template <class Measure>
class Driver : public TaskRunner {
 public:
  Result run(const Run& run) final {
    const Outline outline = open_for(run);
    Result result = begin_result(run, outline);
    for_each_task(run, outline.tasks, {}, [&](std::int64_t task, Portion portion) {
      // At once, while the task's sources are open: opening may inflate or decode.
      if (const SecondLook look = take(run, task, measure(run, task, portion), result)) look();
    });
    assumptions_.append_to(result.assumed);
    take_looks(run, conclude(run, result));
    run.files.require_unchanged();
    caution_on_fractions(result);
    return result;
  }

  std::string run_shard(const Run& run, Shard shard) final {
    const Outline outline = open_for(run);
    Measures measures;
    std::mutex mutex;
    for_each_task(run, outline.tasks, shard, [&](std::int64_t task, Portion portion) {
      Measure part = measure(run, task, portion);
      const std::lock_guard lock(mutex);
      measures.emplace(task, std::move(part));
    });
    run.files.require_unchanged();
    ArchiveWriter state;
    state(outline, measures);
    return state.bytes();
  }

  Result merge(const Run& run, std::span<const Partial> partials) final {
    require_inputs();
    const SavedStates saved = saved_states(partials);
    Measures measures;
    for (const std::string& bytes : saved.measures) {
      auto parts = ArchiveReader(bytes, partials.front().version).read<Measures>();
      measures.merge(parts);  // Leaves in `parts` the tasks that an earlier shard began.
      for (const auto& [task, part] : parts) measures.at(task).merge(part);
    }
    ArchiveReader::require(!measures.empty() && std::ssize(measures) == saved.outline.tasks);

    Result result = begin_result(run, saved.outline);
    if (partials.front().device != "cpu") result.device = partials.front().device;
    std::vector<SecondLook> looks;
    for (auto& [task, whole] : measures) {
      ArchiveReader::require(task >= 0 && task < saved.outline.tasks);
      looks.push_back(take(run, task, std::move(whole), result));
    }
    assumptions_.append_to(result.assumed);
    for (SecondLook& look : conclude(run, result)) looks.push_back(std::move(look));
    take_looks_after_merge(run, partials.front(), saved.outline.tasks, std::move(looks), result);
    caution_on_fractions(result);
    return result;
  }

 protected:
  using TaskRunner::TaskRunner;

  /// Both are called from many threads, for different tasks.
  ///@{
  [[nodiscard]] virtual Measure measure(const Run& run, std::int64_t task,
                                        Portion portion) const = 0;
  /// Must not touch the inputs, and leaves that to the look that it returns.
  virtual SecondLook judge(const Run& run, std::int64_t task, Measure measure, Result& result) = 0;
  ///@}

 private:
  using Measures = std::map<std::int64_t, Measure>;

  SecondLook take(const Run& run, std::int64_t task, Measure whole, Result& result) {
    if constexpr (requires { whole.is_whole(); }) ArchiveReader::require(whole.is_whole());
    if constexpr (requires { whole.assumed; }) assumptions_.add(task, whole.assumed);
    return judge(run, task, std::move(whole), result);
  }

  Assumptions assumptions_;
};

}  // namespace tensoreval
