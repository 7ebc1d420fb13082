#include "lib/engine/engine.h"

#include "kernels/cpu/isa.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cuda/device.h"
#include "lib/base/fail.h"
#include "lib/base/limits.h"
#include "lib/base/option_table.h"
#include "lib/base/parse.h"
#include "lib/engine/cores.h"
#include "lib/engine/thread_pool.h"

namespace tensoreval {

namespace {

int parse_threads(std::string_view text) {
  const std::int64_t threads = parse_integer(text);
  if (threads < 1 || threads > limits::kThreads) {
    fail("{} is not between 1 and {}", threads, limits::kThreads);
  }
  return static_cast<int>(threads);
}

cuda::Strided strided(const Tensor& tensor) {
  const std::byte* const bytes = tensor.source->on_gpu().value().bytes;
  cuda::Strided result = {{bytes + tensor.offset, tensor.dtype, tensor.affine, true},
                          tensor.count(),
                          tensor.is_dense(),
                          tensor.rank()};
  std::copy(tensor.shape.begin(), tensor.shape.end(), result.extents);
  std::copy(tensor.strides.begin(), tensor.strides.end(), result.strides);
  return result;
}

}  // namespace

std::optional<int> parse_device(std::string_view text) {
  // `auto` means the CPU: CUDA takes longer to start than most runs from files take in all.
  if (text == "auto" || text == "cpu") return std::nullopt;
  if (text == "cuda") return 0;
  const auto ordinal = text.starts_with("cuda:") ? to_integer(text.substr(5)) : std::nullopt;
  constexpr std::int64_t kHighestOrdinal = 1023;
  if (!ordinal || *ordinal < 0 || *ordinal > kHighestOrdinal) {
    fail("'{}' is not a device; choose from auto, cpu, cuda and cuda:N", text);
  }
  return static_cast<int>(*ordinal);
}

int gpu_of_rank() {
  return static_cast<int>(rank_on_node() % cuda::device_count());
}

void declare_engine_options(OptionTable& table, EngineOptions& options) {
  table.value("device", "auto|cpu|cuda[:N]", "Where to compute (auto takes the CPU)", options.gpu,
              parse_device);
  table.value("threads", "N", "How many threads to use (default: one for each usable core)",
              options.threads, parse_threads);
}

Engine::Engine(const EngineOptions& options) : gpu_(options.gpu) {
  if (gpu_) gpu_name_ = cuda::device_name(*gpu_);
  const int threads = options.threads > 0 ? options.threads : usable_cores();
  backends_.resize(threads);
  pool_ = std::make_unique<ThreadPool>(threads);
}

Engine::~Engine() = default;

std::string Engine::device() const {
  return gpu_ ? fmt::format("cuda:{}", *gpu_) : "cpu";
}

std::string Engine::description() const {
  return fmt::format("{} ({}, {} thread{})", device(),
                     gpu_ ? std::string_view(gpu_name_) : name_of(cpu::active_isa()),
                     backends_.size(), backends_.size() == 1 ? "" : "s");
}

std::int64_t Engine::chunk_bytes() const {
  // On the CPU: small enough for the cache, large enough to keep reads few. A GPU needs larger
  // chunks to amortise the launch overhead.
  return gpu_ ? 4 << 20 : 256 << 10;
}

std::int64_t Engine::chunk_bytes_of(std::initializer_list<const Tensor*> tensors) const {
  // Each chunk costs a wait, in which a GPU could read 100 MB. Those that are not dense are
  // gathered, and this bounds their buffers.
  std::int64_t bytes = std::int64_t{4} << 30;
  for (const Tensor* tensor : tensors) {
    if (!holds(*tensor)) return chunk_bytes();
    if (!tensor->is_dense()) bytes = 64 << 20;
  }
  return bytes;
}

void Engine::for_each(std::int64_t count, const std::function<void(std::int64_t)>& work) {
  pool_->for_each(count, work);
}

Backend& Engine::backend() {
  std::unique_ptr<Backend>& backend = backends_[pool_->thread_index()];
  if (!backend && gpu_) backend = cuda::make_backend(*gpu_);
  if (!backend) backend = cpu::make_backend();
  return *backend;
}

Values Engine::load(int slot, const TensorReader& reader, const Box& box) {
  require_not_cancelled();
  const std::int64_t bytes = box.count() * size_of(reader.tensor().dtype);
  const Values values = reader.read(box, backend().buffer(slot, bytes));
  progress_.done.fetch_add(bytes, std::memory_order_relaxed);
  return values;
}

Values Engine::stage(int slot, const TensorReader& reader, const Box& box) {
  if (!holds(reader.tensor())) return load(slot, reader, box);
  require_not_cancelled();
  return gpu_backend().densify(slot, strided(cropped(reader.tensor(), box)));
}

void Engine::require_not_cancelled() const {
  if (is_cancelled_.load(std::memory_order_relaxed)) fail("the run was cancelled");
}

bool Engine::holds(const Tensor& tensor) const {
  const std::optional<GpuAddress> address = tensor.source->on_gpu();
  return address && address->ordinal == gpu_;
}

Values Engine::fetch_runs(const Tensor& tensor, std::span<const std::int64_t> starts,
                          std::int64_t length) {
  return gpu_backend().fetch_runs(strided(tensor), starts, length);
}

cuda::GpuBackend& Engine::gpu_backend() {
  return dynamic_cast<cuda::GpuBackend&>(backend());
}

}  // namespace tensoreval
