#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "lib/metrics/logits.h"
#include "tests/gpu/gpu_check.h"
#include "tests/support/tensors.h"

namespace tensoreval::gpu_check {
namespace {

using Rows = std::vector<double>;
using Reference = std::function<Rows(const Rows& logits, RowBlock block)>;

Rows plain_log_softmax(const Rows& logits, RowBlock block) {
  Rows result;
  for (auto row = logits.begin(); row != logits.end(); row += block.width) {
    long double sum = 0;
    for (auto x = row; x != row + block.width; ++x) sum += std::exp(static_cast<long double>(*x));
    for (auto x = row; x != row + block.width; ++x) result.push_back(*x - std::log(sum));
  }
  return result;
}

/// The error as a share of what is promised: 1e-5 relative plus 1e-7.
void raise_to_error(double& worst, double value, double expected) {
  const double error = std::abs(value - expected) / (1e-5 * std::abs(expected) + 1e-7);
  worst = std::max(worst, std::isnan(error) ? HUGE_VAL : error);
}

/// f32 logits against their bf16 rounding.
bool check_block(testing::Gpu& gpu, RowBlock block, const char* name, const Reference& reference) {
  const Rows golden =
      testing::rounded(DType::f32, testing::normal_values(block.rows * block.width, 1, 4));
  const Rows test = testing::rounded(DType::bf16, golden);
  const Values g = {gpu.upload(testing::stored_bytes(DType::f32, golden)), DType::f32};
  const Values t = {gpu.upload(testing::stored_bytes(DType::bf16, test)), DType::bf16};
  const auto softmaxes = gpu.states<SoftmaxState>(block.rows, [&](SoftmaxState* states) {
    cuda::launch_softmax_rows(gpu.queue(), g, block, 1, states);
  });
  const auto divergences = gpu.states<KlState>(
      block.rows, [&](KlState* states) { cuda::launch_kl_rows(gpu.queue(), g, t, block, states); });

  const Rows log_p = reference(golden, block);
  const Rows log_q = reference(test, block);
  double loss_error = 0;
  double kl_error = 0;
  for (std::int64_t row = 0; row < block.rows; ++row) {
    const std::int64_t first = row * block.width;
    const std::int64_t label = first + row % block.width;
    const SoftmaxState& softmax = softmaxes[row];
    raise_to_error(loss_error, softmax.max - golden[label] + std::log(softmax.sum_exp),
                   -log_p[label]);
    double kl = 0;
    for (std::int64_t i = first; i < first + block.width; ++i) {
      kl += std::exp(log_p[i]) * (log_p[i] - log_q[i]);
    }
    raise_to_error(kl_error, divergence_of(divergences[row]), kl);
  }
  const bool holds = loss_error <= 1 && kl_error <= 1;
  fmt::print("{:<14} {:<12} {:>16.1e} {:>14.1e}  {}\n",
             fmt::format("[{},{}]", block.rows, block.width), name, loss_error, kl_error,
             holds ? "ok" : "FAIL");
  return holds;
}

}  // namespace

bool check_losses(testing::Gpu& gpu, const LogSoftmax& cudnn) {
  const Reference by_cudnn = [&](const Rows& logits, RowBlock block) {
    const Values in = {gpu.upload(testing::bytes_of(logits)), DType::f64};
    return gpu.states<double>(std::ssize(logits), [&](double* out) { cudnn(in, block, out); });
  };
  fmt::print("{:<14} {:<12} {:>16} {:>14}\n", "logits", "against", "loss error/bound",
             "KL error/bound");
  bool all_hold = true;
  for (const RowBlock block : {RowBlock{1000, 10}, RowBlock{128, 1000}, RowBlock{8, 50257}}) {
    all_hold &= check_block(gpu, block, "a plain loop", plain_log_softmax);
    if (cudnn) all_hold &= check_block(gpu, block, "cuDNN", by_cudnn);
  }
  return all_hold;
}

}  // namespace tensoreval::gpu_check
