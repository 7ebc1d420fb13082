// Whole runs with --device cuda. The program under test is the one that TENSOREVAL_CUDA_BINARY
// names, or else tensoreval linked with the simulation. Cases tagged [default-programs] hold only
// when it is not set.
#include <fmt/core.h>

#include <cmath>
#include <cstdlib>

#include "tests/support/catch.h"
#include "tests/support/scratch.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {
namespace {

std::string cuda_command(std::string_view arguments) {
  const char* const chosen = std::getenv("TENSOREVAL_CUDA_BINARY");
  return fmt::format("S='{}'; '{}' {}", project_path("data-samples"),
                     chosen != nullptr ? chosen : TENSOREVAL_SIMULATED_BINARY, arguments);
}

/// Counts, indices and extrema must be identical; sums differ in their order of addition.
bool agree_in_json(std::string_view key, const Json& cpu, const Json& cuda) {
  if (contains(key, "/message") || key == "/device") return true;
  const bool is_extremum = contains(key, "/max_") || contains(key, "/worst/") ||
                           key.ends_with("/min") || key.ends_with("/max");
  if (!cpu.is_number() || !cuda.is_number() || is_extremum) return cpu == cuda;
  // The CPU sums each row and column in f32.
  const bool is_of_rows =
      key.ends_with("row_l2") || key.ends_with("column_l2") || contains(key, "/checks/");
  const double share = is_of_rows ? 1e-6 : 1e-9;
  return std::abs(cpu.get<double>() - cuda.get<double>()) <=
         share * std::abs(cpu.get<double>()) + 1e-12;
}

}  // namespace

TEST_CASE("every command gives the CPU's result on CUDA") {
  const Scratch scratch;
  // Two chunks of a GPU's, with the one mismatch in the second.
  std::vector<double> values = normal_values(1'100'003, 1);
  scratch.write_npy("golden.npy", DType::f32, {std::ssize(values)}, values);
  values[1'100'000] += 1;
  scratch.write_npy("test.npy", DType::f32, {std::ssize(values)}, values);

  for (const std::string_view arguments :
       {"diff golden.npy test.npy", "diff golden.npy test.npy --logits",
        "diff $S/layers/golden.safetensors $S/layers/port.safetensors",
        "diff $S/layers/golden.safetensors $S/layers/port_with_bug.safetensors",
        "diff $S/transformer/golden.safetensors $S/transformer/port.safetensors --trace",
        "diff $S/logits/lenet_f32.npy $S/logits/lenet_f16.npy --logits",
        "diff $S/images/golden.npy $S/images/degraded.npy",
        "accuracy $S/logits/mlp_int8.npy $S/labels.txt --loss --per-class --no-files",
        "top5 $S/logits/lenet_f16.npy $S/labels.txt --baseline $S/logits/mlp_f32.npy --no-files",
        "psnr $S/images/golden.npy $S/images/degraded.npy --ssim",
        "stats $S/layers/port.safetensors", "stats $S/images/golden.npy --per-image"}) {
    const auto run_on = [&](std::string_view device) {
      return scratch.shell(cuda_command(fmt::format("{} --json --device {}", arguments, device)));
    };
    const Outcome cpu = run_on("cpu");
    const Outcome cuda = run_on("cuda");
    INFO(arguments << '\n' << cpu.err << cuda.err);
    REQUIRE(cuda.exit_code == cpu.exit_code);
    const Json expected = cpu.json().flatten();
    const Json found = cuda.json().flatten();
    CHECK(found.at("/device") == "cuda:0");
    CHECK(found.size() == expected.size());
    std::string differences;
    for (const auto& entry : expected.items()) {
      const Json value = found.value(entry.key(), Json());
      if (agree_in_json(entry.key(), entry.value(), value)) continue;
      differences +=
          fmt::format("{}: {} and {}\n", entry.key(), entry.value().dump(), value.dump());
    }
    INFO(differences);
    CHECK(differences.empty());
  }
}

TEST_CASE("a GPU that is not there is refused, and never replaced by the CPU") {
  const Scratch scratch;
  scratch.write_npy("a.npy", DType::f32, {2}, {1, 2});
  CHECK(scratch.shell(cuda_command("diff a.npy a.npy --device cuda:999")).refused("cuda:999"));
}

TEST_CASE("a GPU that is older than the build's code is refused", "[default-programs]") {
  const Scratch scratch;
  scratch.write_npy("a.npy", DType::f32, {2}, {1, 2});
  CHECK(scratch.shell(cuda_command("diff a.npy a.npy --device cuda:1")).refused("capability 7.0"));
}

TEST_CASE("the ranks of a node take its GPUs in turn", "[default-programs]") {
  const Scratch scratch;
  scratch.write_npy("a.npy", DType::f32, {2}, {1, 2});
  const auto run = [&](int rank, std::string_view device) {
    return scratch.shell(
        fmt::format("export SLURM_PROCID=0 SLURM_NTASKS=4 SLURM_LOCALID={}; ", rank) +
        cuda_command(fmt::format("diff a.npy a.npy --shard auto --partial p --device {}", device)));
  };
  CHECK(run(2, "cuda").exit_code == 0);
  CHECK(run(3, "cuda").refused("cuda:1"));
  CHECK(run(3, "cuda:0").exit_code == 0);
}

TEST_CASE("the real program says why it cannot use CUDA", "[default-programs]") {
  const Scratch scratch;
  scratch.write_npy("a.npy", DType::f32, {2}, {1, 2});
  CHECK(scratch.shell("CUDA_VISIBLE_DEVICES= tensoreval diff a.npy a.npy --device cuda")
            .refused("--device cpu"));
}

TEST_CASE("a CUDA error at any call of a run is exit 2 and leaves the report",
          "[default-programs]") {
  const Scratch scratch;
  scratch.write_npy("a.npy", DType::u8, {1, 1, 12, 12}, counting_values(144));
  scratch.write_npy("labels.npy", DType::i64, {1, 1, 12}, counting_values(12));
  for (const std::string_view arguments :
       {"diff a.npy a.npy --logits", "accuracy a.npy labels.npy --loss --binary-loss --no-files",
        "psnr a.npy a.npy --ssim", "stats a.npy"}) {
    scratch.write("report.json", "earlier");
    for (int calls = 0;; ++calls) {
      const Outcome outcome = scratch.shell(
          fmt::format("export TENSOREVAL_SIMULATION_FAIL_AFTER={}; {}", calls,
                      cuda_command(fmt::format("{} --device cuda --threads 1 --report report.json",
                                               arguments))));
      INFO(arguments << ", failing after " << calls << " calls: " << outcome);
      // Once the failure comes too late to strike, the run is whole.
      const bool has_struck = contains(outcome.err, "simulated failure");
      if (!has_struck) {
        CHECK(outcome.exit_code == 0);
        CHECK(calls > 10);
        break;
      }
      REQUIRE(outcome.refused("CUDA could not"));
      REQUIRE(scratch.read("report.json") == "earlier");
    }
  }
}

TEST_CASE("a run on the CPU makes no call to CUDA", "[default-programs]") {
  const Scratch scratch;
  scratch.write_npy("a.npy", DType::f32, {2}, {1, 2});
  const Outcome outcome = scratch.shell("export TENSOREVAL_SIMULATION_FAIL_AFTER=0; " +
                                        cuda_command("diff a.npy a.npy"));
  CHECK(outcome.exit_code == 0);
  CHECK_FALSE(contains(outcome.err, "simulated failure"));
}

}  // namespace tensoreval::testing
