// Loss and KL divergence with the exponentials of GPUs whose f64 is slow, and of the others.
#include "lib/metrics/logits.h"
#include "tests/support/catch.h"
#include "tests/support/hard_logits.h"
#include "tests/support/reference_rows.h"
#include "tests/unit/cuda/gpu.h"

namespace tensoreval::testing {

TEST_CASE("loss and KL keep their digits on a GPU of either kind") {
  const bool has_fast_f64 = GENERATE(true, false);
  for (const HardLogits& row : hard_logits()) {
    CAPTURE(row.name, has_fast_f64);
    Gpu gpu;
    cuda::Queue queue = gpu.queue();
    queue.gpu.has_fast_f64 = has_fast_f64;
    const RowBlock block = {1, std::ssize(row.golden)};
    const Values golden = {gpu.upload(stored_bytes(DType::f32, row.golden)), DType::f32};
    const Values test = {gpu.upload(stored_bytes(DType::f32, row.test)), DType::f32};
    const auto kl = [&](const Values& other) {
      return divergence_of(gpu.states<KlState>(
          1, [&](KlState* state) { cuda::launch_kl_rows(queue, golden, other, block, state); })[0]);
    };
    const Row reals = row_of(row.test, 0, block.width);
    const double expected = reference_kl(row_of(row.golden, 0, block.width), reals);
    CAPTURE(kl(test), expected);
    CHECK(is_near_in_f32(kl(test), expected));
    CHECK(kl(golden) < 1e-14);

    constexpr double kTemperature = 0.7;
    const SoftmaxState softmax = gpu.states<SoftmaxState>(1, [&](SoftmaxState* state) {
      cuda::launch_softmax_rows(queue, test, block, 1 / kTemperature, state);
    })[0];
    const long double loss = -reference_log_softmax(reals, kTemperature).at(softmax.first_max);
    CHECK(is_near_in_f32(std::log(softmax.sum_exp), loss));
  }
}

}  // namespace tensoreval::testing
