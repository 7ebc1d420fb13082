// How the work of a run is divided among processes.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace tensoreval {

struct Shard {
  std::int64_t index = 0;
  std::int64_t count = 1;
};

/// "I/N", or "auto" for the rank that Slurm or MPI gave this process. Throws Error.
Shard parse_shard(std::string_view text);

/// The number that Slurm or MPI gave this process among those of its node, else 0.
std::int64_t rank_on_node();

/// Half open.
struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  [[nodiscard]] std::int64_t size() const { return end - begin; }
};

/// The fraction [begin / total, end / total) of a task that one shard does; by default all of it.
struct Portion {
  std::int64_t begin = 0;
  std::int64_t end = 1;
  std::int64_t total = 1;

  [[nodiscard]] bool is_empty() const { return begin == end; }
  /// True in exactly one shard for each task.
  [[nodiscard]] bool is_first() const { return begin == 0 && end > 0; }
  /// This portion's part of `count` chunks. Over all shards, each chunk occurs exactly once.
  [[nodiscard]] Range of(std::int64_t count) const;
};

/// Concatenates tasks of these sizes, splits the total evenly among the shards, and returns this
/// shard's portion of each task. Every task, even an empty one, is assigned to some shard.
std::vector<Portion> divide(const std::vector<std::int64_t>& task_bytes, Shard shard);

}  // namespace tensoreval
