// The launchers on memory of the GPU against the CPU's kernels, where the two are built
// differently: unaligned operands, every size of team, several blocks to a row, and a grid too
// small for the rows. The kernels' own tests hold both against plain references.
#include <cmath>
#include <random>

#include "kernels/cpu/kernels.h"
#include "lib/metrics/logits.h"
#include "tests/support/catch.h"
#include "tests/support/tensors.h"
#include "tests/unit/cuda/gpu.h"

namespace tensoreval::testing {
namespace {

struct Twin {
  Values host;
  Values device;
};

struct LaunchCase {
  DType golden;
  DType test;
  int golden_skew;  ///< Elements past an aligned address.
  int test_skew;
};

/// Every kind of pack; pairs that align late or never; and some that are read one by one.
constexpr LaunchCase kLaunchCases[] = {
    {DType::f32, DType::f32, 0, 0},    {DType::f32, DType::f32, 3, 3},
    {DType::f32, DType::f32, 1, 2},    {DType::f16, DType::f16, 5, 5},
    {DType::bf16, DType::bf16, 0, 0},  {DType::f32, DType::f16, 1, 5},
    {DType::f32, DType::bf16, 0, 0},   {DType::u8, DType::u8, 7, 7},
    {DType::f64, DType::f64, 1, 0},    {DType::bf16, DType::f32, 0, 1},
    {DType::i64, DType::u64, 0, 1},    {DType::i8, DType::i16, 3, 0},
    {DType::i16, DType::f8e5m2, 2, 2}, {DType::i8, DType::i8, 0, 0}};

/// Teams of 1, 2, 16, 64 and 256 threads, then three blocks to a row.
constexpr RowBlock kLaunchBlocks[] = {{1, 1},    {300, 10}, {131, 67}, {19, 1001},
                                      {5, 2051}, {2, 8195}, {2, 49157}};

/// Noisy copies of random values, with ties; `special` is planted in both, here and there.
class Operands {
 public:
  Operands(const LaunchCase& types, std::int64_t count, const std::vector<double>& special) {
    const bool whole = is_integer(types.golden);
    std::vector<double> g = normal_values(count, count, whole ? 30 : 3, whole ? 60 : 0);
    std::vector<double> t = normal_values(count, count + 1, whole ? 2 : 0.01);
    for (std::int64_t i = 0; i < count; ++i) t[i] += g[i];
    std::mt19937_64 random(count);
    for (const double value : whole ? std::vector<double>() : special) {
      const std::size_t both = random() % count;
      g[both] = t[both] = g[random() % count] = t[random() % count] = value;
    }
    golden = place(types.golden, g, types.golden_skew);
    test = place(types.test, t, types.test_skew);
  }

  Gpu gpu;
  Twin golden;
  Twin test;

 private:
  Twin place(DType dtype, const std::vector<double>& values, int skew) {
    std::string& bytes = bytes_.emplace_back(stored_bytes(dtype, values));
    bytes.reserve(64);  // Off the string's own small buffer, whose alignment is unknown.
    return {{bytes.data(), dtype}, {gpu.upload(bytes, skew * size_of(dtype)), dtype}};
  }

  std::deque<std::string> bytes_;
};

template <class Check>
void for_each_launch(const std::vector<double>& special, const Check& check) {
  for (const LaunchCase& types : kLaunchCases) {
    for (const RowBlock block : kLaunchBlocks) {
      INFO(name_of(types.golden) << '+' << types.golden_skew << " against " << name_of(types.test)
                                 << '+' << types.test_skew << ", " << block.rows << " rows of "
                                 << block.width);
      Operands operands(types, block.rows * block.width, special);
      check(operands, block);
    }
  }
}

/// Sums of 100,000 terms in another order, and exponentials of another make, differ by less.
bool are_close(double left, double right) {
  return left == right || std::abs(left - right) <= 1e-10 * (1 + std::abs(right));
}

auto exact_part(const DiffState& s) {
  return std::tuple(s.mismatches, s.nonfinite_pairs, s.nonfinite_mismatches, s.golden_nan,
                    s.test_nan, s.golden_inf, s.test_inf, s.max_abs, s.max_rel, s.max_ulp,
                    s.atol_needed, s.max_golden, s.max_abs_golden, s.max_abs_test,
                    s.max_abs_integer);
}

bool agree(const DiffState& a, const DiffState& b) {
  return exact_part(a) == exact_part(b) && are_close(a.sum_abs, b.sum_abs) &&
         are_close(a.sum_dd, b.sum_dd) && are_close(a.sum_gg, b.sum_gg) &&
         are_close(a.sum_tt, b.sum_tt) && are_close(a.sum_gt, b.sum_gt);
}

bool agree(const SquaredErrorState& a, const SquaredErrorState& b) {
  return a.nonfinite_pairs == b.nonfinite_pairs && are_close(a.sum_dd, b.sum_dd) &&
         a.max_abs == b.max_abs && a.max_abs_golden == b.max_abs_golden;
}

bool agree(const MomentState& a, const MomentState& b) {
  const auto exact = [](const MomentState& s) {
    return std::tuple(s.nan, s.inf, s.zeros, s.min, s.max, s.integer_sum, s.integer_min,
                      s.integer_max);
  };
  return exact(a) == exact(b) && are_close(a.sum, b.sum) && are_close(a.sum_squares, b.sum_squares);
}

bool agree(const RankState& a, const RankState& b) {
  if (a.has_nan || b.has_nan) return a.has_nan == b.has_nan;
  return a.greater == b.greater && a.equal_before == b.equal_before &&
         a.equal_after == b.equal_after;
}

/// Either side may have taken its exponentials in f32.
bool are_close_in_f32(double left, double right) {
  return left == right || std::abs(left - right) <= 1e-5 * std::abs(right) + 1e-9;
}

bool agree(const SoftmaxState& a, const SoftmaxState& b) {
  if (a.has_nan || b.has_nan) return a.has_nan == b.has_nan;
  return a.max == b.max && a.min == b.min && a.first_max == b.first_max &&
         a.last_max == b.last_max && are_close_in_f32(a.sum_exp, b.sum_exp);
}

bool agree(const KlState& a, const KlState& b) {
  const double left = divergence_of(a);
  const double right = divergence_of(b);
  return agree(a.golden, b.golden) && agree(a.test, b.test) &&
         (std::isnan(right) ? std::isnan(left) : are_close_in_f32(left, right));
}

template <class State>
void require_agreement(const std::vector<State>& gpu, const std::vector<State>& cpu) {
  std::size_t agreeing = 0;
  while (agreeing < cpu.size() && agree(gpu.at(agreeing), cpu[agreeing])) ++agreeing;
  REQUIRE(agreeing == cpu.size());
}

const std::vector<double> kNonFinite = {NAN, HUGE_VAL, -HUGE_VAL, 0};

}  // namespace

TEST_CASE("diff on the GPU has the definition's counts and maxima at any alignment") {
  const DiffParams params{.atol = 0.01, .rtol = 1e-3, .ulp_floor = 0x1p-14, .ulp_steps = 1024};
  const auto special = GENERATE(std::vector<double>(), kNonFinite);
  for_each_launch(special, [&](Operands& in, RowBlock block) {
    const std::int64_t count = block.rows * block.width;
    DiffState expected;
    for (std::int64_t i = 0; i < count; ++i) {
      add_element(expected, params, in.golden.host, in.test.host, i);
    }
    const auto launch = [&](DiffAndRows* result) {
      cuda::launch_diff(in.gpu.queue(), in.golden.device, in.test.device, count, params,
                        {.width = block.width}, result);
    };
    require_agreement<DiffState>({in.gpu.states<DiffAndRows>(1, launch)[0].state}, {expected});
  });
}

TEST_CASE("squared errors and moments on the GPU are the CPU's at any alignment") {
  for_each_launch(kNonFinite, [&](Operands& in, RowBlock block) {
    std::vector<SquaredErrorState> expected;
    for (std::int64_t first = 0; first < block.rows * block.width; first += block.width) {
      expected.push_back(
          cpu::squared_error(in.golden.host.from(first), in.test.host.from(first), block.width, 2));
    }
    const auto launch_errors = [&](SquaredErrorState* states) {
      cuda::launch_squared_error(in.gpu.queue(), in.golden.device, in.test.device, block, 2,
                                 states);
    };
    require_agreement(in.gpu.states<SquaredErrorState>(block.rows, launch_errors), expected);

    const MomentParams params{.pivot = 3};
    const auto launch_moments = [&](MomentState* state) {
      cuda::launch_moments(in.gpu.queue(), in.test.device, block.width, params, state);
    };
    require_agreement(in.gpu.states<MomentState>(1, launch_moments),
                      {cpu::moments(in.test.host, block.width, params)});
  });
}

TEST_CASE("ranks on the GPU are the CPU's for rows of any length") {
  for_each_launch(kNonFinite, [&](Operands& in, RowBlock block) {
    const Values& scores = in.test.host;
    std::vector<RankQuery> queries;
    for (std::int64_t row = 0; row < block.rows; ++row) {
      const std::int64_t column = (row * 7919 + block.width / 2) % block.width;
      const std::int64_t at = row * block.width + column;
      queries.push_back({column, value_at(scores, at),
                         is_integer(scores.dtype) ? stored_integer(scores, at) : 0});
    }
    std::vector<RankState> expected(block.rows);
    cpu::rank_rows(scores, block, queries.data(), expected.data());
    const auto* uploaded = static_cast<const RankQuery*>(in.gpu.upload(bytes_of(queries)));
    const auto launch = [&](RankState* states) {
      cuda::launch_rank_rows(in.gpu.queue(), in.test.device, block, uploaded, states);
    };
    require_agreement(in.gpu.states<RankState>(block.rows, launch), expected);
  });
}

TEST_CASE("softmax and KL on the GPU are the CPU's, with masks and outliers that move the anchor") {
  const auto special = GENERATE(std::vector<double>{-3e4, -200, 45}, kNonFinite);
  const bool has_fast_f64 = GENERATE(true, false);
  for_each_launch(special, [&](Operands& in, RowBlock block) {
    cuda::Queue queue = in.gpu.queue();
    queue.gpu.has_fast_f64 = has_fast_f64;
    std::vector<SoftmaxState> softmaxes(block.rows);
    cpu::softmax_rows(in.test.host, block, 4, softmaxes.data());
    const auto launch_softmax = [&](SoftmaxState* states) {
      cuda::launch_softmax_rows(queue, in.test.device, block, 4, states);
    };
    require_agreement(in.gpu.states<SoftmaxState>(block.rows, launch_softmax), softmaxes);

    std::vector<KlState> divergences(block.rows);
    cpu::kl_rows(in.golden.host, in.test.host, block, divergences.data());
    const auto launch_kl = [&](KlState* states) {
      cuda::launch_kl_rows(queue, in.golden.device, in.test.device, block, states);
    };
    require_agreement(in.gpu.states<KlState>(block.rows, launch_kl), divergences);
  });
}

TEST_CASE("more rows than a grid has threads are all reached") {
  constexpr RowBlock kBlock{4096 * 256 + 3, 1};
  std::string golden(kBlock.rows, 0);
  std::string test = golden;
  for (std::int64_t row = 0; row < kBlock.rows; ++row) test[row] = static_cast<char>(row % 127);
  Gpu gpu;
  const auto states = gpu.states<SquaredErrorState>(kBlock.rows, [&](SquaredErrorState* out) {
    cuda::launch_squared_error(gpu.queue(), {gpu.upload(golden), DType::u8},
                               {gpu.upload(test), DType::u8}, kBlock, 1, out);
  });
  std::int64_t right = 0;
  while (right < kBlock.rows && states[right].sum_dd == test[right] * test[right]) ++right;
  REQUIRE(right == kBlock.rows);
}

TEST_CASE("SSIM on the GPU is the CPU's for each tile of a batch") {
  struct Batch {
    SsimTile tile;
    std::int64_t tiles;
  };
  // One window; one whole patch; patches cut at both edges; and two patches to a block.
  for (const Batch batch :
       {Batch{{11, 11}, 3}, Batch{{26, 42}, 1}, Batch{{61, 77}, 2}, Batch{{11, 43}, 2049}}) {
    const std::int64_t area = batch.tile.height * batch.tile.width;
    Operands in({DType::u8, DType::f32, 1, 1}, area * batch.tiles, {});
    const std::vector<double> sums = in.gpu.states<double>(batch.tiles, [&](double* out) {
      cuda::launch_ssim_sum(in.gpu.queue(), in.golden.device, in.test.device, batch.tile,
                            batch.tiles, out);
    });
    for (const std::int64_t tile : {std::int64_t{0}, batch.tiles - 1}) {
      REQUIRE(are_close(sums[tile], cpu::ssim_sum(in.golden.host.from(tile * area),
                                                  in.test.host.from(tile * area), batch.tile)));
    }
  }
}

TEST_CASE("a kernel on the GPU gives the same bits every time") {
  constexpr std::int64_t kCount = 300'000;
  Operands in(kLaunchCases[0], kCount, {});
  const auto run = [&] {
    const DiffState state =
        in.gpu
            .states<DiffAndRows>(1,
                                 [&](DiffAndRows* out) {
                                   cuda::launch_diff(in.gpu.queue(), in.golden.device,
                                                     in.test.device, kCount, {}, {.width = 1024},
                                                     out);
                                 })[0]
            .state;
    return std::vector{state.sum_abs, state.sum_dd, state.sum_gg, state.sum_tt, state.sum_gt};
  };
  const std::vector<double> first = run();
  for (int repeat = 0; repeat < 3; ++repeat) REQUIRE(run() == first);
}

}  // namespace tensoreval::testing
