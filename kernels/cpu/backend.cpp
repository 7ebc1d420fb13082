#include <array>
#include <memory>
#include <vector>

#include "kernels/cpu/kernels.h"
#include "lib/tensor/scratch_buffer.h"

namespace tensoreval::cpu {
namespace {

class CpuBackend final : public Backend {
 public:
  std::byte* buffer(int slot, std::int64_t bytes) override {
    std::vector<CacheLine>& lines = slots_.at(static_cast<std::size_t>(slot));
    const std::size_t needed = static_cast<std::size_t>(bytes) / sizeof(CacheLine) + 1;
    if (lines.size() < needed) lines = std::vector<CacheLine>(needed);
    return reinterpret_cast<std::byte*>(lines.data());
  }

  DiffState diff(const Values& golden, const Values& test, std::int64_t count,
                 const DiffParams& params, const RowErrorRequest* rows) override {
    return cpu::diff(golden, test, count, params, rows);
  }
  std::vector<RowError> column_errors(const Values& golden, const Values& test, std::int64_t count,
                                      const RowErrorParams& params) override {
    std::vector<RowError> columns(params.width);
    add_column_errors(golden, test, count, params, columns.data());
    return columns;
  }
  std::vector<SquaredErrorState> squared_errors(const Values& golden, const Values& test,
                                                RowBlock images, double factor) override {
    std::vector<SquaredErrorState> states(images.rows);
    for (std::int64_t i = 0; i < images.rows; ++i) {
      const std::int64_t first = i * images.width;
      states[i] = squared_error(golden.from(first), test.from(first), images.width, factor);
    }
    return states;
  }
  std::vector<double> ssim_sums(const Values& golden, const Values& test, const SsimTile& tile,
                                std::int64_t tiles) override {
    std::vector<double> sums(tiles);
    for (std::int64_t i = 0; i < tiles; ++i) {
      const std::int64_t first = i * tile.height * tile.width;
      sums[i] = ssim_sum(golden.from(first), test.from(first), tile);
    }
    return sums;
  }
  MomentState moments(const Values& values, std::int64_t count,
                      const MomentParams& params) override {
    return cpu::moments(values, count, params);
  }
  void rank_rows(const Values& scores, RowBlock block, const RankQuery* queries,
                 RankState* states) override {
    cpu::rank_rows(scores, block, queries, states);
  }
  void softmax_rows(const Values& scores, RowBlock block, double inverse_temperature,
                    SoftmaxState* states) override {
    cpu::softmax_rows(scores, block, inverse_temperature, states);
  }
  void kl_rows(const Values& golden, const Values& test, RowBlock block, KlState* states) override {
    cpu::kl_rows(golden, test, block, states);
  }
  void binary_losses(const Values& scores, RowBlock block, const BinaryQuery* queries,
                     double inverse_temperature, double* losses) override {
    cpu::binary_losses(scores, block, queries, inverse_temperature, losses);
  }

 private:
  std::array<std::vector<CacheLine>, kSlots> slots_;
};

}  // namespace

std::unique_ptr<Backend> make_backend() {
  return std::make_unique<CpuBackend>();
}

}  // namespace tensoreval::cpu
