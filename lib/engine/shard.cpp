#include "lib/engine/shard.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>
#include <utility>

#include "lib/base/fail.h"
#include "lib/base/limits.h"
#include "lib/base/parse.h"

namespace tensoreval {
namespace {

/// Opening a tensor costs about as much as reading this much of it.
constexpr std::int64_t kTaskOverheadBytes = 4096;

/// "RANK/SIZE" from the launcher. MPI comes first: under `mpirun` in a Slurm job, Slurm's
/// variables describe the job and not this process.
std::string launcher_shard() {
  constexpr std::array<std::pair<const char*, const char*>, 3> kVariables = {
      {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
       {"PMI_RANK", "PMI_SIZE"},
       {"SLURM_PROCID", "SLURM_NTASKS"}}};
  for (const auto& [rank_name, size_name] : kVariables) {
    const char* const rank = std::getenv(rank_name);
    const char* const size = std::getenv(size_name);
    if (rank != nullptr && size != nullptr) return fmt::format("{}/{}", rank, size);
  }
  fail(
      "neither Slurm nor MPI has given this process a rank; start it with srun or mpirun, or "
      "give I/N");
}

}  // namespace

Shard parse_shard(std::string_view text) {
  const std::string fraction = text == "auto" ? launcher_shard() : std::string(text);
  const std::vector<std::string_view> parts = split(fraction, '/');
  const auto index = parts.size() == 2 ? to_integer(parts[0]) : std::nullopt;
  const auto count = parts.size() == 2 ? to_integer(parts[1]) : std::nullopt;
  if (!index || !count || *index < 0 || *index >= *count) {
    fail("'{}' is not a shard; write I/N with I from 0 to N-1, or auto", fraction);
  }
  if (*count > limits::kShards) fail("{} shards are past the limit of {}", *count, limits::kShards);
  return {*index, *count};
}

std::int64_t rank_on_node() {
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}) {
    const char* const rank = std::getenv(name);
    if (rank != nullptr) return std::max<std::int64_t>(to_integer(rank).value_or(0), 0);
  }
  return 0;
}

Range Portion::of(std::int64_t count) const {
  const auto boundary = [&](std::int64_t position) {
    return static_cast<std::int64_t>((Int128{position} * count + total - 1) / total);
  };
  return {boundary(begin), boundary(end)};
}

std::vector<Portion> divide(const std::vector<std::int64_t>& task_bytes, Shard shard) {
  Int128 all = 0;
  for (const std::int64_t bytes : task_bytes) all += bytes + kTaskOverheadBytes;
  Int128 begin = all * shard.index / shard.count;
  Int128 end = all * (shard.index + 1) / shard.count;
  std::vector<Portion> portions;
  portions.reserve(task_bytes.size());
  for (const std::int64_t bytes : task_bytes) {
    const std::int64_t total = bytes + kTaskOverheadBytes;
    portions.push_back({static_cast<std::int64_t>(std::clamp<Int128>(begin, 0, total)),
                        static_cast<std::int64_t>(std::clamp<Int128>(end, 0, total)), total});
    begin -= total;
    end -= total;
  }
  return portions;
}

}  // namespace tensoreval
