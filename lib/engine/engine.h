// Runs passes: chunks stream through a kernel into states, and states merge.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/common/backend.h"
#include "lib/engine/shard.h"
#include "lib/tensor/tensor_reader.h"

namespace tensoreval {

namespace cuda {
class GpuBackend;
}

class OptionTable;
class ThreadPool;

struct EngineOptions {
  /// 0 takes the cores that affinity and cgroup limits allow.
  int threads = 0;
  /// The GPU to run on; empty for the CPU.
  std::optional<int> gpu;
};

/// "auto", "cpu", "cuda" or "cuda:N" as EngineOptions::gpu. Throws Error.
std::optional<int> parse_device(std::string_view text);

/// The GPU that this process gets when the ranks of its node take theirs in turn. Throws Error.
int gpu_of_rank();

/// --device and --threads.
void declare_engine_options(OptionTable& table, EngineOptions& options);

/// Stored bytes, for the progress bar and for throughput.
struct Progress {
  std::atomic<std::int64_t> expected = 0;  ///< Commands add the bytes they plan to load.
  std::atomic<std::int64_t> done = 0;
};

class Engine {
 public:
  /// Throws Error when the GPU cannot be used. Threads start when there is work for them.
  explicit Engine(const EngineOptions& options = {});
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  /// "cpu" or "cuda:N".
  [[nodiscard]] std::string device() const;
  /// The device, its instruction set or name, and the threads.
  [[nodiscard]] std::string description() const;
  /// How much of one operand a chunk should hold on this device.
  [[nodiscard]] std::int64_t chunk_bytes() const;
  /// The same for a pass that stages these tensors. It is far more if they all lie on the GPU.
  [[nodiscard]] std::int64_t chunk_bytes_of(std::initializer_list<const Tensor*> tensors) const;
  Progress& progress() { return progress_; }
  /// Makes every later load() and stage() throw Error. Safe from any thread.
  void cancel() { is_cancelled_ = true; }

  /// Calls work(i) for each i in [0, count), on all threads. Loops may nest: threads that run out
  /// of tensors help with the chunks of those that remain. If calls throw, the lowest i's
  /// exception is rethrown.
  void for_each(std::int64_t count, const std::function<void(std::int64_t)>& work);

  /// Calls add_chunk(chunk, state) for each chunk of the range, and merges the states with
  /// State::merge(const State&), which must give the same result in any order.
  template <class State, class AddChunk>
  State reduce(Range chunks, const State& empty, const AddChunk& add_chunk) {
    // Chunks are handed out in batches, to reduce locking and keep reads sequential.
    const std::int64_t batch = std::clamp<std::int64_t>(chunks.size() / 64, 1, 16);
    State total = empty;
    if (chunks.size() == 1) {
      add_chunk(chunks.begin, total);
      return total;
    }
    std::mutex mutex;
    for_each((chunks.size() + batch - 1) / batch, [&](std::int64_t item) {
      const std::int64_t first = chunks.begin + item * batch;
      State state = empty;
      for (std::int64_t chunk = first; chunk < std::min(first + batch, chunks.end); ++chunk) {
        add_chunk(chunk, state);
      }
      const std::lock_guard lock(mutex);
      total.merge(state);
    });
    return total;
  }

  /// The calling thread's back end. A nested for_each() may overwrite its buffers.
  Backend& backend();

  /// Reads a box into one of the calling thread's buffers, and counts it as progress.
  Values load(int slot, const TensorReader& reader, const Box& box);
  /// The same for kernels alone: what lies on the engine's GPU stays there.
  Values stage(int slot, const TensorReader& reader, const Box& box);

  /// Whether the tensor lies on the engine's GPU.
  [[nodiscard]] bool holds(const Tensor& tensor) const;
  /// Of such a tensor, a run of `length` elements from each flat C-order index, in one copy. They
  /// are valid until the thread's next call.
  Values fetch_runs(const Tensor& tensor, std::span<const std::int64_t> starts,
                    std::int64_t length);
  /// The calling thread's back end, of an engine that has a GPU.
  cuda::GpuBackend& gpu_backend();

 private:
  void require_not_cancelled() const;

  std::optional<int> gpu_;
  std::string gpu_name_;
  Progress progress_;
  std::atomic<bool> is_cancelled_ = false;
  std::vector<std::unique_ptr<Backend>> backends_;
  std::unique_ptr<ThreadPool> pool_;
};

}  // namespace tensoreval
