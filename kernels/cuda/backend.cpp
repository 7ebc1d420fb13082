// The kernels for chunks in host memory: copy in, launch, copy the states out. Each thread has its
// own stream, so one thread's read and copy overlap another's kernel.
#include <array>
#include <span>

#include "kernels/cuda/device.h"
#include "kernels/cuda/workspace.h"

namespace tensoreval::cuda {
namespace {

/// Does not use DeviceScope, because switching back to GPU 0 would create a context on it.
void select_device(int ordinal) {
  check(cudaSetDevice(ordinal), "select the GPU");
}

/// A chunk in pinned memory, which is copied to the GPU once, however many kernels read it.
class StagedChunk {
 public:
  std::byte* renew(std::int64_t bytes) {
    copy_ = nullptr;
    host_ = {pinned_.reserve(bytes), static_cast<std::size_t>(bytes)};
    return host_.data();
  }

  /// The place of that byte in the copy; null if it is no byte of the chunk.
  const std::byte* on_device(const void* address, cudaStream_t stream) {
    const std::uintptr_t offset =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(host_.data());
    if (offset >= host_.size()) return nullptr;
    if (copy_ == nullptr) {
      std::byte* const copy = device_.reserve(std::ssize(host_));
      copy_to_device(copy, host_.data(), std::ssize(host_), stream);
      copy_ = copy;
    }
    return copy_ + offset;
  }

 private:
  Buffer pinned_{Buffer::Place::pinned};
  Buffer device_;
  std::span<std::byte> host_;
  const std::byte* copy_ = nullptr;
};

class CudaBackend final : public Backend {
 public:
  /// GPU `ordinal` must be the current device.
  explicit CudaBackend(int ordinal) : ordinal_(ordinal) {}

  std::byte* buffer(int slot, std::int64_t bytes) override {
    select_device(ordinal_);
    return staged_.at(static_cast<std::size_t>(slot)).renew(bytes);
  }

  DiffState diff(const Values& golden, const Values& test, std::int64_t count,
                 const DiffParams& params, const RowErrorRequest* rows) override {
    // The kernel goes by rows even if nobody asks for them.
    const RowErrorParams row_params =
        rows != nullptr ? rows->params : RowErrorParams{.width = 4096};
    const auto result = workspace().state_from<DiffAndRows>([&](DiffAndRows* on_device) {
      launch_diff(queue_, upload(0, golden, count), upload(1, test, count), {1, count}, params,
                  row_params, on_device);
    });
    if (rows != nullptr) rows->summary->merge(result.rows);
    return result.state;
  }

  std::vector<SquaredErrorState> squared_errors(const Values& golden, const Values& test,
                                                RowBlock images, double factor) override {
    const std::int64_t count = images.rows * images.width;
    return workspace().states_from<SquaredErrorState>(images.rows, [&](SquaredErrorState* states) {
      launch_squared_error(queue_, upload(0, golden, count), upload(1, test, count), images, factor,
                           states);
    });
  }

  std::vector<double> ssim_sums(const Values& golden, const Values& test, const SsimTile& tile,
                                std::int64_t tiles) override {
    const std::int64_t count = tiles * tile.height * tile.width;
    return workspace().states_from<double>(tiles, [&](double* sums) {
      launch_ssim_sum(queue_, upload(0, golden, count), upload(1, test, count), tile, tiles, sums);
    });
  }

  MomentState moments(const Values& values, std::int64_t count,
                      const MomentParams& params) override {
    return workspace().state_from<MomentState>([&](MomentState* state) {
      launch_moments(queue_, upload(0, values, count), count, params, state);
    });
  }

  void rank_rows(const Values& scores, RowBlock block, const RankQuery* queries,
                 RankState* states) override {
    workspace().run(block.rows, states, [&](RankState* on_device) {
      auto* uploaded = inputs_[1].reserve<RankQuery>(block.rows);
      copy_to_device(uploaded, queries, block.rows * sizeof(RankQuery), queue_.stream);
      launch_rank_rows(queue_, upload(0, scores, block.rows * block.width), block, uploaded,
                       on_device);
    });
  }

  void softmax_rows(const Values& scores, RowBlock block, double inverse_temperature,
                    SoftmaxState* states) override {
    workspace().run(block.rows, states, [&](SoftmaxState* on_device) {
      launch_softmax_rows(queue_, upload(0, scores, block.rows * block.width), block,
                          inverse_temperature, on_device);
    });
  }

  void kl_rows(const Values& golden, const Values& test, RowBlock block, KlState* states) override {
    const std::int64_t count = block.rows * block.width;
    workspace().run(block.rows, states, [&](KlState* on_device) {
      launch_kl_rows(queue_, upload(0, golden, count), upload(1, test, count), block, on_device);
    });
  }

 private:
  Values upload(std::size_t slot, const Values& values, std::int64_t count) {
    for (StagedChunk& chunk : staged_) {
      if (const std::byte* copy = chunk.on_device(values.data, queue_.stream)) {
        return {copy, values.dtype, values.affine};
      }
    }
    const std::int64_t bytes = count * size_of(values.dtype);
    std::byte* on_device = inputs_.at(slot).reserve(bytes);
    copy_to_device(on_device, values.data, bytes, queue_.stream);
    return {on_device, values.dtype, values.affine};
  }

  Workspace& workspace() {
    select_device(ordinal_);
    return workspace_;
  }

  int ordinal_;
  Stream stream_ = make_stream();
  Workspace workspace_{stream_.get()};
  const Queue& queue_ = workspace_.queue();
  std::array<StagedChunk, kSlots> staged_;
  /// For operands that lie elsewhere on the host.
  std::array<Buffer, kSlots> inputs_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(int ordinal) {
  select_device(ordinal);
  return std::make_unique<CudaBackend>(ordinal);
}

}  // namespace tensoreval::cuda
