// The kernels for chunks in host memory: copy in, launch, copy the states out. Each thread has its
// own stream, so one thread's read and copy overlap another's kernel.
#include <algorithm>
#include <array>

#include "kernels/cuda/device.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/runtime.h"

namespace tensoreval::cuda {
namespace {

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(int ordinal) : ordinal_(ordinal) {
    select_device();
    stream_ = make_stream();
    queue_ = {stream_.get(), scratch_.reserve(Queue::kScratchBytes)};
  }

  std::byte* buffer(int slot, std::int64_t bytes) override {
    select_device();
    return staging_.at(static_cast<std::size_t>(slot)).reserve(bytes);
  }

  DiffState diff(const Values& golden, const Values& test, std::int64_t count,
                 const DiffRule& rule) override {
    return state_from<DiffState>([&](DiffState* state) {
      launch_diff(queue_, upload(0, golden, count), upload(1, test, count), count, rule, state);
    });
  }

  SquaredErrorState squared_error(const Values& golden, const Values& test, std::int64_t count,
                                  double factor) override {
    return state_from<SquaredErrorState>([&](SquaredErrorState* state) {
      launch_squared_error(queue_, upload(0, golden, count), upload(1, test, count), {1, count},
                           factor, state);
    });
  }

  double ssim_sum(const Values& golden, const Values& test, const SsimTile& tile) override {
    const std::int64_t count = tile.height * tile.width;
    return state_from<double>([&](double* sum) {
      launch_ssim_sum(queue_, upload(0, golden, count), upload(1, test, count), tile, 1, sum);
    });
  }

  MomentState moments(const Values& values, std::int64_t count, const MomentRule& rule) override {
    return state_from<MomentState>([&](MomentState* state) {
      launch_moments(queue_, upload(0, values, count), count, rule, state);
    });
  }

  void rank_rows(const Values& scores, RowBlock block, const RankQuery* queries,
                 RankState* states) override {
    run(block.rows, states, [&](RankState* on_device) {
      auto* uploaded = inputs_[1].reserve<RankQuery>(block.rows);
      copy_to_device(uploaded, queries, block.rows * sizeof(RankQuery), queue_.stream);
      launch_rank_rows(queue_, upload(0, scores, block.rows * block.width), block, uploaded,
                       on_device);
    });
  }

  void softmax_rows(const Values& scores, RowBlock block, double inverse_temperature,
                    SoftmaxState* states) override {
    run(block.rows, states, [&](SoftmaxState* on_device) {
      launch_softmax_rows(queue_, upload(0, scores, block.rows * block.width), block,
                          inverse_temperature, on_device);
    });
  }

  void kl_rows(const Values& golden, const Values& test, RowBlock block, KlState* states) override {
    const std::int64_t count = block.rows * block.width;
    run(block.rows, states, [&](KlState* on_device) {
      launch_kl_rows(queue_, upload(0, golden, count), upload(1, test, count), block, on_device);
    });
  }

 private:
  /// Not a DeviceScope: putting GPU 0 back would start a context there, on every thread's behalf.
  void select_device() const { check(cudaSetDevice(ordinal_), "select the GPU"); }

  Values upload(std::size_t slot, const Values& values, std::int64_t count) {
    const std::int64_t bytes = count * size_of(values.dtype);
    std::byte* on_device = inputs_.at(slot).reserve(bytes);
    copy_to_device(on_device, values.data, bytes, queue_.stream);
    return {on_device, values.dtype, values.affine};
  }

  /// Calls enqueue(states on the GPU), and waits for those.
  template <class State, class Enqueue>
  void run(std::int64_t count, State* states, const Enqueue& enqueue) {
    select_device();
    auto* on_device = states_.reserve<State>(count);
    auto* returned = returned_.reserve<State>(count);
    try {
      enqueue(on_device);
      copy_to_host(returned, on_device, count * sizeof(State), queue_.stream);
    } catch (...) {
      // The caller's memory must not be read after this call ends.
      static_cast<void>(cudaStreamSynchronize(queue_.stream));
      throw;
    }
    wait_for(queue_.stream);
    std::copy_n(returned, count, states);
  }

  template <class State, class Enqueue>
  State state_from(const Enqueue& enqueue) {
    State state{};
    run(1, &state, enqueue);
    return state;
  }

  int ordinal_;
  Stream stream_;
  Queue queue_;
  std::array<Buffer, kSlots> staging_{Buffer(Buffer::Place::pinned), Buffer(Buffer::Place::pinned)};
  std::array<Buffer, kSlots> inputs_;
  Buffer scratch_;
  Buffer states_;
  Buffer returned_{Buffer::Place::pinned};
};

}  // namespace

std::unique_ptr<Backend> make_backend(int ordinal) {
  return std::make_unique<CudaBackend>(ordinal);
}

}  // namespace tensoreval::cuda
