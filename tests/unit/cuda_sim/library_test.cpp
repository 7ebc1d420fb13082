// What only the simulation can show of the library on a GPU.
#include "tests/cuda_sim/simulation.h"
#include "tests/support/catch.h"
#include "tests/unit/cuda/twin_views.h"

namespace tensoreval::testing {
namespace {

/// Every call of an evaluator, on an operand that has to be gathered.
void evaluate_all(Evaluator& evaluator, const View& scores, const View& labels) {
  evaluator.diff(scores, scores);
  evaluator.kl(scores, scores);
  evaluator.psnr(scores, scores, {.peak = 255, .ssim = true});
  evaluator.accuracy(scores, labels);
}

}  // namespace

TEST_CASE("the library waits for the caller's stream, and reads no GPU memory on the host") {
  TwinEvaluators in;
  const TwinView scores = in.place({nullptr, DType::u8, {12, 12}, {1, 12}}, counting_values(144));
  const TwinView labels = in.place({nullptr, DType::u8, {12}}, counting_values(12));
  auto* late = in.gpu.allocate<std::byte>(144);
  const cuda_sim::HostAccessTrap trap;
  cuda::copy_to_device(late, scores.host.data, 144, in.gpu.queue().stream);
  CHECK(in.on_gpu.diff(scores.device, {late, DType::u8, {12, 12}, {1, 12}}).pass);
  CHECK_NOTHROW(evaluate_all(in.on_gpu, scores.device, labels.device));
}

TEST_CASE("a pass on the GPU copies back only a sample, and no stray read reaches its memory") {
  TwinEvaluators in;
  const Shape shape = {4, 1, 512, 1024};
  const std::vector<double> values = normal_values(element_count(shape), 1, 20, 100);
  const Input golden = in.on_device(in.place({nullptr, DType::f32, shape}, values).device);
  const Input test = in.on_device(in.place({nullptr, DType::bf16, shape}, values).device);
  const cuda_sim::HostAccessTrap trap;
  cuda_sim::take_returned_bytes();
  CHECK(diff(golden, test).pass);
  CHECK(cuda_sim::take_returned_bytes() < 1 << 20);
  CHECK(stats(golden, {{"max", "nan=0"}}).pass);
  CHECK(cuda_sim::take_returned_bytes() < 1 << 19);
  CHECK(psnr(golden, test, {{"peak", 255}, {"threshold", 40}, {"no-explain"}}).pass);
  CHECK(cuda_sim::take_returned_bytes() < 1 << 10);
}

TEST_CASE("a CUDA error at any call is an Error from the library, and leaks nothing") {
  TwinEvaluators in;
  const TwinView scores = in.place({nullptr, DType::f32, {12, 12}, {1, 12}}, counting_values(144));
  const TwinView labels = in.place({nullptr, DType::u8, {12}}, counting_values(12));
  const std::int64_t resources = cuda_sim::live_resources();
  std::int64_t calls = 0;
  for (bool has_struck = true; has_struck; ++calls) {
    bool has_thrown = false;
    cuda_sim::fail_after(calls);
    try {
      Evaluator evaluator = Evaluator::on_gpu(in.gpu.queue().stream);
      evaluate_all(evaluator, scores.device, labels.device);
    } catch (const Error&) {
      has_thrown = true;
    }
    has_struck = cuda_sim::fail_after(-1);
    CAPTURE(calls);
    REQUIRE(has_thrown == has_struck);
    REQUIRE(cuda_sim::live_resources() == resources);
  }
  CHECK(calls > 50);
}

}  // namespace tensoreval::testing
