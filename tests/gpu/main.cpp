#include <fmt/core.h>

#include <string_view>

#include "kernels/cuda/device.h"
#include "tensoreval/error.h"
#include "tests/gpu/gpu_check.h"

namespace tensoreval::gpu_check {
namespace {

LogSoftmax cudnn_if_present(CUstream_st* stream) {
  try {
    return load_cudnn_log_softmax(stream);
  } catch (const Error& error) {
    fmt::print(stderr, "skipped cuDNN: {}\n", error.what());
    return {};
  }
}

int run(std::string_view job) {
  const std::string name = cuda::device_name(0);
  if (job == "name") {
    fmt::print("{}\n", name);
    return 0;
  }
  testing::Gpu gpu;
  const LogSoftmax cudnn = cudnn_if_present(gpu.queue().stream);
  if (job == "losses") return check_losses(gpu, cudnn) ? 0 : 1;
  if (job != "time" && job != "time-small") throw Error("give name, losses, time or time-small");
  time_kernels(gpu, cudnn, job == "time" ? 1 : 2048);
  return 0;
}

}  // namespace
}  // namespace tensoreval::gpu_check

int main(int argc, char** argv) try {
  return tensoreval::gpu_check::run(argc == 2 ? argv[1] : "");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
