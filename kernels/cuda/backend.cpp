// The kernels as a back end: copy a chunk in unless it is there, launch, copy the states out. Each
// thread has its own stream, so one thread's read and copy overlap another's kernel.
#include <array>
#include <limits>
#include <span>

#include "kernels/cuda/device.h"
#include "kernels/cuda/workspace.h"
#include "lib/base/fail.h"

namespace tensoreval::cuda {
namespace {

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

class CudaBackend final : public GpuBackend {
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
      launch_diff(queue_, upload(0, golden, count), upload(1, test, count), count, params,
                  row_params, on_device);
    });
    if (rows != nullptr) rows->summary->merge(result.rows);
    return result.state;
  }

  std::vector<RowError> column_errors(const Values& golden, const Values& test, std::int64_t count,
                                      const RowErrorParams& params) override {
    return workspace().states_from<RowError>(params.width, [&](RowError* columns) {
      launch_column_errors(queue_, upload(0, golden, count), upload(1, test, count), count, params,
                           columns);
    });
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

  void binary_losses(const Values& scores, RowBlock block, const BinaryQuery* queries,
                     double inverse_temperature, double* losses) override {
    workspace().run(block.rows, losses, [&](double* on_device) {
      auto* uploaded = inputs_[1].reserve<BinaryQuery>(block.rows);
      copy_to_device(uploaded, queries, block.rows * sizeof(BinaryQuery), queue_.stream);
      launch_binary_losses(queue_, upload(0, scores, block.rows * block.width), block, uploaded,
                           inverse_temperature, on_device);
    });
  }

  RankCounts top_k(const Values& scores, RowBlock block, const Values& labels,
                   const RankParams& params) override {
    return workspace().state_from<RankCounts>([&](RankCounts* counts) {
      launch_top_k(queue_, upload(0, scores, block.rows * block.width), block,
                   upload(1, labels, block.rows), params, counts);
    });
  }

  Values on_host(int slot, const Values& values, std::int64_t count) override {
    if (!values.is_on_gpu) return values;
    const std::int64_t bytes = count * size_of(values.dtype);
    std::byte* const copy = buffer(slot, bytes);
    workspace().finish([&] { copy_to_host(copy, values.data, bytes, queue_.stream); });
    return {copy, values.dtype, values.affine};
  }

  Values densify(int slot, const Strided& tensor) override {
    if (tensor.is_dense) return tensor.values;
    if (tensor.count > std::numeric_limits<std::int32_t>::max()) {
      fail("a row or image plane of {} elements must be dense to be read on the GPU", tensor.count);
    }
    Values dense = tensor.values;
    workspace().finish([&] {
      std::byte* const gathered = gathered_.at(slot).reserve(tensor.count * size_of(dense.dtype));
      launch_gather(queue_, tensor, {tensor.count}, gathered);
      dense.data = gathered;
    });
    return dense;
  }

  Values fetch_runs(const Strided& tensor, std::span<const std::int64_t> starts,
                    std::int64_t length) override {
    const std::int64_t runs = std::ssize(starts);
    fetched_.resize(runs * length * size_of(tensor.values.dtype));
    workspace().run(std::ssize(fetched_), fetched_.data(), [&](std::byte* bytes) {
      auto* uploaded = inputs_[0].reserve<std::int64_t>(runs);
      copy_to_device(uploaded, starts.data(), runs * sizeof(std::int64_t), queue_.stream);
      launch_gather(queue_, tensor, {length, runs, uploaded}, bytes);
    });
    return {fetched_.data(), tensor.values.dtype, tensor.values.affine};
  }

 private:
  Values upload(std::size_t slot, const Values& values, std::int64_t count) {
    if (values.is_on_gpu) return values;
    const std::int64_t bytes = count * size_of(values.dtype);
    if (bytes >= 1 << 20) workspace_.expect_long_wait();
    for (StagedChunk& chunk : staged_) {
      if (const std::byte* copy = chunk.on_device(values.data, queue_.stream)) {
        return {copy, values.dtype, values.affine};
      }
    }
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
  std::array<Buffer, kSlots> gathered_;
  std::vector<std::byte> fetched_;
};

}  // namespace

std::unique_ptr<GpuBackend> make_backend(int ordinal) {
  select_device(ordinal);
  return std::make_unique<CudaBackend>(ordinal);
}

}  // namespace tensoreval::cuda
