// The simulation stands in for a GPU, so it must be seen to catch what it claims to catch.
#include <string>

#include "kernels/cuda/reduce.cuh"
#include "tensoreval/error.h"
#include "tests/support/catch.h"
#include "tests/support/scratch.h"
#include "tests/support/tensors.h"
#include "tests/unit/cuda/gpu.h"

namespace tensoreval::testing {
namespace {

constexpr int kTestThreads = 64;
using TestKernel = void (*)(const unsigned* in, unsigned* out);

__global__ void sum_of_warps(const unsigned* in, unsigned* out) {
  __shared__ unsigned sums[2];
  std::uint64_t sum = __ldg(in + threadIdx.x);
  for (unsigned step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x == 0) *out = sums[0] + sums[1];
}

__global__ void no_barrier(const unsigned* in, unsigned* out) {
  __shared__ unsigned passed;
  if (threadIdx.x == 63) passed = *in;
  if (threadIdx.x == 0) *out = passed;
}

/// What the kernel writes when it is given 64 times `value`, or the error that ends it.
std::string outcome_of(TestKernel kernel, unsigned value = 1) {
  Gpu gpu;
  const auto* in = static_cast<const unsigned*>(
      gpu.upload(bytes_of(std::vector<unsigned>(kTestThreads, value))));
  try {
    return std::to_string(gpu.states<unsigned>(
        1, [&](unsigned* out) { cuda::launch(gpu.queue(), kernel, kTestThreads, in, out); })[0]);
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

TEST_CASE("the simulation ends a faulty kernel with an error, and runs a sound one after it") {
  const std::pair<TestKernel, const char*> faults[] = {
      {[](const unsigned* in, unsigned* out) { *out = __ldg(in + threadIdx.x + 1); },
       "cudaErrorIllegalAddress"},
      {[](const unsigned*, unsigned* out) { *out = __ldg(&kTestThreads); },
       "cudaErrorIllegalAddress"},
      {[](const unsigned* in, unsigned* out) {
         *out = __ldg(reinterpret_cast<const uint4*>(in + 1)).x;
       },
       "cudaErrorMisalignedAddress"},
      {[](const unsigned*, unsigned*) {
         if (threadIdx.x != 40) __syncthreads();
       },
       "cudaErrorLaunchFailure"},
      {[](const unsigned*, unsigned* out) {
         if (threadIdx.x != 31) *out = __shfl_down_sync(~0U, 1, 1);
       },
       "cudaErrorLaunchFailure"},
      {[](const unsigned*, unsigned* out) {
         if (threadIdx.x != 0) *out = __shfl_down_sync(~0U, 1, 1);
       },
       "cudaErrorLaunchFailure"}};
  for (const auto& fault : faults) {
    const std::string outcome = outcome_of(fault.first);
    CAPTURE(outcome);
    CHECK(contains(outcome, fault.second));
    CHECK(outcome_of(sum_of_warps, 3) == "192");
  }
}

TEST_CASE("in the simulation a missing barrier spoils one of any two runs") {
  CHECK(outcome_of(no_barrier, 5) + outcome_of(no_barrier, 7) != "57");
}

TEST_CASE("the simulation refuses host memory as a kernel's argument") {
  Gpu gpu;
  unsigned on_host = 0;
  cuda::launch(gpu.queue(), no_barrier, kTestThreads, &on_host, gpu.allocate<unsigned>(1));
  CHECK_THROWS_AS(cuda::wait_for(gpu.queue().stream), Error);
}

TEST_CASE("in the simulation nothing arrives before the stream is waited for") {
  Gpu gpu;
  char arrived = 'a';
  cuda::copy_to_host(&arrived, gpu.upload("b"), 1, gpu.queue().stream);
  CHECK(arrived == 'a');
  cuda::wait_for(gpu.queue().stream);
  CHECK(arrived == 'b');
}

}  // namespace tensoreval::testing
