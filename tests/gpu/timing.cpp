// scripts/gpu/torch_baseline.py times the same work under the same names.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

#include "tensoreval/tensoreval.h"
#include "tests/gpu/gpu_check.h"
#include "tests/support/tensors.h"

namespace tensoreval::gpu_check {
namespace {

using cuda::check;
using cuda::Event;

Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "create an event");
  return Event(event);
}

/// Two operands far larger than any cache, which each benchmark fills and reads its own way.
class Bench {
 public:
  Bench(testing::Gpu& gpu, std::int64_t divisor)
      : queue(gpu.queue()),
        bytes((std::int64_t{1} << 30) / divisor),
        divisor_(divisor),
        operands_{gpu.allocate<std::byte>(bytes), gpu.allocate<std::byte>(bytes)} {}

  [[nodiscard]] std::int64_t scaled(std::int64_t usual) const {
    return std::max<std::int64_t>(usual / divisor_, 1);
  }
  [[nodiscard]] SsimTile plane() const {
    return divisor_ == 1 ? SsimTile{1080, 1920} : SsimTile{27, 48};
  }
  [[nodiscard]] std::byte* memory(std::size_t side) const { return operands_.at(side); }

  static double noise_of(DType dtype) { return is_integer(dtype) ? 0.5 : 0.02; }

  /// Normal values, and a copy with 1% of noise.
  std::array<Values, 2> fill(DType golden, DType test) {
    constexpr std::int64_t kPeriod = 250'007;
    const double sigma = 100 * noise_of(golden);
    std::vector<double> values =
        testing::normal_values(kPeriod, 1, sigma, golden == DType::u8 ? 128 : 0);
    tile(0, testing::stored_bytes(golden, values));
    const std::vector<double> noise = testing::normal_values(kPeriod, 2, noise_of(golden));
    for (std::int64_t i = 0; i < kPeriod; ++i) values[i] += noise[i];
    tile(1, testing::stored_bytes(test, values));
    return {Values{operands_[0], golden}, Values{operands_[1], test}};
  }

  void copy(std::byte* to, const std::byte* from, std::int64_t length) const {
    check(cudaMemcpyAsync(to, from, length, cudaMemcpyDeviceToDevice, queue.stream),
          "copy on the GPU");
  }

  template <class State>
  State* states(std::int64_t count) {
    return states_.reserve<State>(count);
  }

  /// Prints the median of several runs, after one to warm up.
  void time(std::string_view name, std::int64_t moved, const std::function<void()>& enqueue) {
    std::vector<float> times(divisor_ == 1 ? 15 : 1);
    enqueue();
    for (float& milliseconds : times) {
      check(cudaEventRecord(start_.get(), queue.stream), "record an event");
      enqueue();
      check(cudaEventRecord(stop_.get(), queue.stream), "record an event");
      cuda::wait_for(queue.stream);
      check(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()), "read the events");
    }
    std::sort(times.begin(), times.end());
    fmt::print("{}\t{}\t{}\n", name, moved, times[times.size() / 2]);
    std::fflush(stdout);  // A run that hangs or crashes later must keep this row.
  }

  const cuda::Queue& queue;
  const std::int64_t bytes;

 private:
  void tile(std::size_t side, const std::string& pattern) {
    std::int64_t filled = std::min(std::ssize(pattern), bytes);
    cuda::copy_to_device(memory(side), pattern.data(), filled, queue.stream);
    for (; filled < bytes; filled *= 2) {
      copy(memory(side) + filled, memory(side), std::min(filled, bytes - filled));
    }
    cuda::wait_for(queue.stream);
  }

  std::int64_t divisor_;
  std::array<std::byte*, 2> operands_;
  cuda::Buffer states_;
  Event start_ = make_event();
  Event stop_ = make_event();
};

void time_device_copy(Bench& bench) {
  // A copy reads and writes each byte, and both count as bandwidth.
  bench.fill(DType::f32, DType::f32);
  bench.time("copy", 2 * bench.bytes,
             [&] { bench.copy(bench.memory(1), bench.memory(0), bench.bytes); });
}

void time_pinned_copy(Bench& bench) {
  cuda::Buffer pinned(cuda::Buffer::Place::pinned);
  const std::int64_t bytes = bench.bytes / 4;
  std::byte* host = pinned.reserve(bytes);
  std::fill_n(host, bytes, std::byte{1});
  bench.time("pinned copy to the GPU", bytes,
             [&] { cuda::copy_to_device(bench.memory(0), host, bytes, bench.queue.stream); });
}

struct DiffCase {
  const char* name;
  DType golden;
  DType test = golden;
  std::int64_t width = 4096;
  /// In deviations of the noise. At 1, a third of the elements mismatch.
  double atol = 6;
  /// Takes the sums of GPUs whose f64 is slow.
  bool avoids_f64 = false;
};

constexpr DiffCase kDiffCases[] = {
    {"diff f32", DType::f32},
    {"diff f16", DType::f16},
    {"diff bf16", DType::bf16},
    {"diff f32 against bf16", DType::f32, DType::bf16},
    {"diff i8", DType::i8},
    {"diff f8e4m3", DType::f8e4m3},
    {"diff f64", DType::f64},
    {.name = "diff bf16, rows of 64", .golden = DType::bf16, .width = 64},
    {.name = "diff bf16, rows of 768", .golden = DType::bf16, .width = 768},
    {.name = "diff bf16, rows of 50257", .golden = DType::bf16, .width = 50257},
    {.name = "diff bf16, failing", .golden = DType::bf16, .atol = 1},
    {.name = "diff f32, sums in f32", .golden = DType::f32, .avoids_f64 = true},
    {.name = "diff bf16, sums in f32", .golden = DType::bf16, .avoids_f64 = true}};

void time_diff(Bench& bench, const DiffCase& work) {
  const auto in = bench.fill(work.golden, work.test);
  const RowBlock rows = {bench.bytes / size_of(work.golden) / work.width, work.width};
  DiffParams params = {.atol = work.atol * Bench::noise_of(work.golden)};
  if (is_float(work.test)) {
    params.rtol = work.atol > 1 ? info_of(work.test).tolerance.rtol : 0;
    params.ulp_floor = std::ldexp(1.0, float_format(work.test).min_exponent);
    params.ulp_steps = std::ldexp(1.0, float_format(work.test).mantissa_bits);
  }
  cuda::Queue queue = bench.queue;
  if (work.avoids_f64) queue.gpu.has_fast_f64 = false;
  auto* result = bench.states<DiffAndRows>(1);
  bench.time(work.name, rows.rows * rows.width * (size_of(work.golden) + size_of(work.test)), [&] {
    cuda::launch_diff(queue, in[0], in[1], rows.rows * rows.width, params, {.width = work.width},
                      result);
  });
}

Values spread_labels(testing::Gpu& gpu, RowBlock block) {
  std::vector<std::int64_t> classes(block.rows);
  for (std::int64_t row = 0; row < block.rows; ++row) classes[row] = row * 7919 % block.width;
  return {gpu.upload(testing::bytes_of(classes)), DType::i64};
}

void time_top_k(Bench& bench, testing::Gpu& gpu, std::string_view name, DType dtype,
                RowBlock block) {
  const Values scores = bench.fill(dtype, dtype)[0];
  const Values labels = spread_labels(gpu, block);
  auto* counts = bench.states<RankCounts>(1);
  bench.time(name, block.rows * (block.width * size_of(dtype) + 8),
             [&] { cuda::launch_top_k(bench.queue, scores, block, labels, {.k = 5}, counts); });
}

void time_images(Bench& bench, DType dtype) {
  const auto in = bench.fill(dtype, dtype);
  const SsimTile plane = bench.plane();
  const RowBlock images = {256 / size_of(dtype), plane.height * plane.width};
  const std::int64_t pair_bytes = 2 * images.width * size_of(dtype);
  auto* errors = bench.states<SquaredErrorState>(images.rows);
  bench.time(fmt::format("psnr {}", name_of(dtype)), images.rows * pair_bytes,
             [&] { cuda::launch_squared_error(bench.queue, in[0], in[1], images, 1, errors); });

  constexpr std::int64_t kSsimPlanes = 16;
  auto* sums = bench.states<double>(kSsimPlanes);
  bench.time(fmt::format("ssim {}", name_of(dtype)), kSsimPlanes * pair_bytes,
             [&] { cuda::launch_ssim_sum(bench.queue, in[0], in[1], plane, kSsimPlanes, sums); });
}

/// CIFAR's size: 3 planes of 32 by 32, so that the cost for each image shows.
void time_small_images(Bench& bench) {
  const auto in = bench.fill(DType::u8, DType::u8);
  constexpr std::int64_t kChannels = 3;
  const SsimTile plane = {32, 32};
  const RowBlock images = {bench.scaled(50'000), kChannels * plane.height * plane.width};
  const std::int64_t bytes = 2 * images.rows * images.width;
  auto* errors = bench.states<SquaredErrorState>(images.rows);
  bench.time("psnr u8, small images", bytes,
             [&] { cuda::launch_squared_error(bench.queue, in[0], in[1], images, 1, errors); });

  const std::int64_t planes = kChannels * images.rows;
  auto* sums = bench.states<double>(planes);
  bench.time("ssim u8, small images", bytes,
             [&] { cuda::launch_ssim_sum(bench.queue, in[0], in[1], plane, planes, sums); });
}

void time_logits(Bench& bench, DType dtype, const LogSoftmax& cudnn) {
  const auto in = bench.fill(dtype, dtype);
  const RowBlock block = {bench.scaled(2048), 50257};
  const std::int64_t bytes = block.rows * block.width * size_of(dtype);
  auto* divergences = bench.states<KlState>(block.rows);
  bench.time(fmt::format("kl {}", name_of(dtype)), 2 * bytes,
             [&] { cuda::launch_kl_rows(bench.queue, in[0], in[1], block, divergences); });
  auto* softmaxes = bench.states<SoftmaxState>(block.rows);
  bench.time(fmt::format("loss {}", name_of(dtype)), bytes,
             [&] { cuda::launch_softmax_rows(bench.queue, in[0], block, 1, softmaxes); });
  cuda::Queue narrow = bench.queue;
  narrow.gpu.has_fast_f64 = false;
  bench.time(fmt::format("kl {}, sums in f32", name_of(dtype)), 2 * bytes,
             [&] { cuda::launch_kl_rows(narrow, in[0], in[1], block, divergences); });
  bench.time(fmt::format("loss {}, sums in f32", name_of(dtype)), bytes,
             [&] { cuda::launch_softmax_rows(narrow, in[0], block, 1, softmaxes); });
  if (!cudnn) return;
  bench.time("cuDNN log-softmax f32", 2 * bytes, [&] { cudnn(in[0], block, bench.memory(1)); });
}

/// Whole calls of the library, with their sampling, their waits and their work on the host.
void time_calls(Bench& bench, testing::Gpu& gpu) {
  Evaluator evaluator = Evaluator::on_gpu(bench.queue.stream);
  const auto time_pair = [&](std::string_view name, DType dtype, const Shape& shape, auto call) {
    const auto in = bench.fill(dtype, dtype);
    const View golden = {in[0].data, dtype, shape};
    const View test = {in[1].data, dtype, shape};
    bench.time(name, 2 * element_count(shape) * size_of(dtype), [&] { call(golden, test); });
  };
  const auto diff = [&](const View& golden, const View& test) {
    evaluator.diff(golden, test, {.atol = 5});
  };
  const auto filling = [&](DType dtype) {
    return Shape{bench.bytes / size_of(dtype) / 4096, 4096};
  };
  for (const DType dtype : {DType::f32, DType::bf16, DType::i8}) {
    time_pair(fmt::format("call: diff {}", name_of(dtype)), dtype, filling(dtype), diff);
  }
  time_pair("call: diff f32, failing", DType::f32, filling(DType::f32),
            [&](const View& golden, const View& test) { evaluator.diff(golden, test); });
  time_pair("call: diff, 1024 values", DType::f32, {1024}, diff);
  time_pair("call: kl f32", DType::f32, {bench.scaled(2048), 50257},
            [&](const View& golden, const View& test) { evaluator.kl(golden, test); });
  time_pair("call: psnr u8", DType::u8, {256, 1, bench.plane().height, bench.plane().width},
            [&](const View& golden, const View& test) { evaluator.psnr(golden, test, {255}); });

  const RowBlock block = {bench.scaled(250'000), 1000};
  const View scores = {
      bench.fill(DType::f32, DType::f32)[0].data, DType::f32, {block.rows, block.width}};
  const View labels = {spread_labels(gpu, block).data, DType::i64, {block.rows}};
  bench.time("call: top5 f32", block.rows * (block.width * 4 + 8),
             [&] { evaluator.accuracy(scores, labels, 5); });
}

void time_moments(Bench& bench) {
  const Values values = bench.fill(DType::f32, DType::f32)[0];
  auto* state = bench.states<MomentState>(1);
  bench.time("stats f32", bench.bytes,
             [&] { cuda::launch_moments(bench.queue, values, bench.bytes / 4, {}, state); });
}

}  // namespace

void time_upload(testing::Gpu& gpu, std::int64_t divisor) {
  Bench bench(gpu, divisor);
  time_pinned_copy(bench);
}

void time_kernels(testing::Gpu& gpu, const LogSoftmax& cudnn, std::int64_t divisor) {
  Bench bench(gpu, divisor);
  time_device_copy(bench);
  time_pinned_copy(bench);
  for (const DiffCase& work : kDiffCases) time_diff(bench, work);
  time_top_k(bench, gpu, "top5 f32", DType::f32, {bench.scaled(250'000), 1000});
  time_top_k(bench, gpu, "top5 f32, rows of 10", DType::f32, {bench.scaled(1 << 23), 10});
  time_top_k(bench, gpu, "top5 bf16, rows of 50257", DType::bf16, {bench.scaled(8192), 50257});
  time_images(bench, DType::u8);
  time_images(bench, DType::f32);
  time_small_images(bench);
  time_logits(bench, DType::f32, cudnn);
  time_logits(bench, DType::bf16, {});
  time_moments(bench);
  time_calls(bench, gpu);
}

}  // namespace tensoreval::gpu_check
