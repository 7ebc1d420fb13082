#include "kernels/cuda/resident.h"

#include <array>
#include <limits>

#include "kernels/cuda/device.h"
#include "kernels/cuda/workspace.h"
#include "lib/base/fail.h"

namespace tensoreval::cuda {
namespace {

RowBlock rows_of(const Strided& tensor) {
  const std::int64_t width = tensor.extents[tensor.rank - 1];
  return {tensor.count / width, width};
}

class CudaResident final : public Resident {
 public:
  CudaResident(int ordinal, cudaStream_t stream) : ordinal_(ordinal), workspace_(stream) {}

  bool can_read(const void* address) override {
    const DeviceScope scope(ordinal_);
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, address), "look up an address");
    if (attributes.type == cudaMemoryTypeDevice) return attributes.device == ordinal_;
    // Managed memory, and pinned memory that has the same address on the GPU.
    return attributes.type != cudaMemoryTypeUnregistered && attributes.devicePointer == address;
  }

  std::vector<std::byte> sample(const Strided& tensor, const std::vector<std::int64_t>& starts,
                                std::int64_t length) override {
    const std::int64_t runs = std::ssize(starts);
    return states<std::byte>(runs * length * size_of(tensor.values.dtype), [&](std::byte* bytes) {
      auto* uploaded = gathered_[0].reserve<std::int64_t>(runs);
      copy_to_device(uploaded, starts.data(), runs * sizeof(std::int64_t), queue_.stream);
      launch_gather(queue_, tensor, {length, runs, uploaded}, bytes);
    });
  }

  DiffAndRows diff(const Strided& golden, const Strided& test, std::int64_t line,
                   const DiffParams& params, const RowErrorParams& rows) override {
    return states<DiffAndRows>(1, [&](DiffAndRows* result) {
      launch_diff(queue_, dense(0, golden), dense(1, test), {golden.count / line, line}, params,
                  rows, result);
    })[0];
  }

  std::vector<RowError> column_errors(const Strided& golden, const Strided& test,
                                      const RowErrorParams& params) override {
    return states<RowError>(params.width, [&](RowError* columns) {
      launch_column_errors(queue_, dense(0, golden), dense(1, test), golden.count, params, columns);
    });
  }

  std::vector<SquaredErrorState> squared_errors(const Strided& golden, const Strided& test,
                                                std::int64_t images, double factor) override {
    return states<SquaredErrorState>(images, [&](SquaredErrorState* each) {
      launch_squared_error(queue_, dense(0, golden), dense(1, test),
                           {images, golden.count / images}, factor, each);
    });
  }

  std::vector<double> ssim_sums(const Strided& golden, const Strided& test,
                                const SsimTile& tile) override {
    const std::int64_t tiles = golden.count / (tile.height * tile.width);
    return states<double>(tiles, [&](double* sums) {
      launch_ssim_sum(queue_, dense(0, golden), dense(1, test), tile, tiles, sums);
    });
  }

  std::vector<KlState> kl_rows(const Strided& golden, const Strided& test) override {
    const RowBlock block = rows_of(golden);
    return states<KlState>(block.rows, [&](KlState* each) {
      launch_kl_rows(queue_, dense(0, golden), dense(1, test), block, each);
    });
  }

  RankCounts top_k(const Strided& scores, const Strided& labels,
                   const RankParams& params) override {
    const RowBlock block = rows_of(scores);
    return states<RankCounts>(1, [&](RankCounts* counts) {
      launch_top_k(queue_, dense(0, scores), block, dense(1, labels), params, counts);
    })[0];
  }

 private:
  template <class State, class Enqueue>
  std::vector<State> states(std::int64_t count, const Enqueue& enqueue) {
    const DeviceScope scope(ordinal_);
    return workspace_.states_from<State>(count, enqueue);
  }

  Values dense(std::size_t slot, const Strided& tensor) {
    if (tensor.is_dense) return tensor.values;
    if (tensor.count > std::numeric_limits<std::int32_t>::max()) {
      fail("a row or image plane of {} elements must be dense to be read on the GPU", tensor.count);
    }
    std::byte* gathered = gathered_.at(slot).reserve(tensor.count * size_of(tensor.values.dtype));
    launch_gather(queue_, tensor, {tensor.count}, gathered);
    return {gathered, tensor.values.dtype, tensor.values.affine};
  }

  int ordinal_;
  Workspace workspace_;
  const Queue& queue_ = workspace_.queue();
  std::array<Buffer, 2> gathered_;
};

}  // namespace

std::unique_ptr<Resident> make_resident(CUstream_st* stream) {
  device_name(0);  // Called for its clear error message when no GPU is usable.
  int ordinal = 0;
  check(cudaGetDevice(&ordinal), "find the current GPU");
  return std::make_unique<CudaResident>(ordinal, stream);
}

}  // namespace tensoreval::cuda
