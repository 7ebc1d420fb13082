#include "lib/metrics/diff.h"

#include <cmath>

#include <numeric>
#include <random>

#include "lib/base/archive.h"
#include "lib/engine/plan.h"
#include "lib/metrics/tolerance.h"
#include "lib/result/metric_info.h"
#include "tests/support/backends.h"
#include "tests/support/catch.h"
#include "tests/support/reference_diff.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {
namespace {

/// Two tensors, and what the reference says of them.
class DiffCase {
 public:
  DiffCase(DType golden_type, const std::vector<double>& golden, DType test_type,
           const std::vector<double>& test, const ToleranceOptions& options)
      : golden_(make_tensor(golden_type, {std::ssize(golden)}, golden)),
        test_(make_tensor(test_type, {std::ssize(test)}, test)),
        params_(choose_tolerance(options, {golden_type}, {test_type}, 0).params) {
    ReferenceParams params = {*options.atol, *options.rtol, options.equal_nan};
    if (const std::optional<DType> coarser = less_precise_float(golden_type, test_type)) {
      params.mantissa_bits = float_format(*coarser).mantissa_bits;
      params.min_exponent = float_format(*coarser).min_exponent;
    }
    const std::vector<long double> g =
        stored_values(golden_type, stored_bytes(golden_type, golden));
    const std::vector<long double> t = stored_values(test_type, stored_bytes(test_type, test));
    expected_ = reference_diff(g, t, params);
    for (std::int64_t i = 0; i < std::ssize(g); ++i) {
      if (!reference_matches(g[i], t[i], params)) worst_.push_back(i);
    }
    const auto severity = [&](std::int64_t i) -> long double {
      if (!std::isfinite(g[i]) || !std::isfinite(t[i])) return HUGE_VALL;
      return params.mantissa_bits == 0 ? std::fabs(t[i] - g[i])
                                       : reference_distance(g[i], t[i], false);
    };
    std::stable_sort(worst_.begin(), worst_.end(),
                     [&](auto left, auto right) { return severity(left) > severity(right); });
    worst_.resize(std::min<std::size_t>(worst_.size(), 5));
  }

  /// The metrics that disagree with the reference.
  [[nodiscard]] std::string errors(Engine& engine) const {
    const DiffTotals totals = compare_tensors(engine, golden_, test_, {params_, 5});
    const Metrics metrics = diff_metrics(totals, {});
    std::string errors;
    for (const auto& [name, exact] : expected_) {
      const auto wanted = static_cast<double>(exact);
      const double found = metrics.real(*find_metric(name));
      const bool is_sum = name == "mean_abs" || name == "rmse" || name.ends_with("_l2");
      const double allowed = name == "cosine" ? 1e-9 : is_sum ? 1e-9 * wanted : 0;
      if (name == "normalized_l2" && totals.state.nonfinite_mismatches > 0) {
        if (std::isnan(found)) continue;
      } else if (found == wanted || std::fabs(found - wanted) <= allowed) {
        continue;
      }
      errors += name + " is " + Number(found).text() + ", not " + Number(wanted).text() + "; ";
    }
    Shape worst;
    for (const Mismatch& mismatch : totals.worst) worst.push_back(mismatch.index[0]);
    if (worst != worst_) errors += "worst is " + shape_text(worst) + ", not " + shape_text(worst_);
    if (errors.empty()) return errors;
    return errors + " for " + std::string(name_of(golden_.dtype)) + " against " +
           std::string(name_of(test_.dtype)) + shape_text(golden_.shape);
  }

 private:
  Tensor golden_;
  Tensor test_;
  DiffParams params_;
  std::map<std::string, long double> expected_;
  Shape worst_;
};

void check_diff_cases(const std::vector<DiffCase>& cases) {
  on_every_backend([&](Engine& engine) {
    for (const DiffCase& diff_case : cases) {
      const std::string errors = diff_case.errors(engine);
      INFO(errors);
      REQUIRE(errors.empty());
    }
  });
}

/// A third of the values are kept, a third disturbed a little, and a third replaced.
std::vector<double> disturbed(std::vector<double> values, DType dtype, std::uint64_t seed) {
  const std::vector<double> others = typical_values(dtype, std::ssize(values), seed);
  std::mt19937_64 random(seed);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto choice = random() % 3;
    if (choice > 0) values[i] = choice == 1 ? values[i] * 0.99 : others[i];
  }
  return values;
}

TEST_CASE("diff agrees with the reference for every dtype and awkward length") {
  std::vector<DiffCase> cases;
  for (const DType dtype : kAllDTypes) {
    for (const std::int64_t length : awkward_lengths()) {
      const std::vector<double> golden = typical_values(dtype, length, length);
      cases.emplace_back(dtype, golden, dtype, disturbed(golden, dtype, length + 1),
                         ToleranceOptions{0.25, 0.01});
    }
  }
  check_diff_cases(cases);
}

TEST_CASE("bytes agree with the reference, with the largest sums and in any length") {
  std::vector<DiffCase> cases;
  for (const DType dtype : {DType::i8, DType::u8}) {
    for (const std::int64_t length : awkward_lengths()) {
      std::vector<double> golden = typical_values(dtype, length, length);
      // Only without zeros is max_rel finite.
      if (length % 2 == 0) std::replace(golden.begin(), golden.end(), 0.0, 3.0);
      for (const double atol : {0.0, 2.5, 1e30}) {
        cases.emplace_back(dtype, golden, dtype, disturbed(golden, dtype, length + 1),
                           ToleranceOptions{atol, 0.0});
      }
    }
    const std::vector<double> low(300'000, dtype == DType::i8 ? -128 : 0);
    const std::vector<double> high(low.size(), low[0] + 255);
    cases.emplace_back(dtype, low, dtype, high, ToleranceOptions{254.0, 0.0});
    cases.emplace_back(dtype, high, dtype, low, ToleranceOptions{255.0, 0.0});
  }
  check_diff_cases(cases);
}

TEST_CASE("blocks that both sides share count as any others") {
  std::vector<DiffCase> cases;
  for (const DType dtype : {DType::f64, DType::f32, DType::bf16, DType::f8e5m2, DType::i16}) {
    for (const double extreme : {-96.0, 96.0, kNan}) {
      std::vector<double> golden = normal_values(9000, 11, 8);
      golden[100] = is_float(dtype) || !std::isnan(extreme) ? extreme : 0;
      std::vector<double> test = golden;
      test[5000] += 16;
      cases.emplace_back(dtype, golden, dtype, test, ToleranceOptions{0.5, 0.0});
    }
  }
  check_diff_cases(cases);
}

TEST_CASE("diff agrees with the reference for every pair of dtypes") {
  std::vector<DiffCase> cases;
  for (const DType golden_type : kAllDTypes) {
    const std::vector<double> golden = rounded(golden_type, normal_values(301, 1, 20));
    for (const DType test_type : kAllDTypes) {
      cases.emplace_back(golden_type, golden, test_type, disturbed(golden, test_type, 2),
                         ToleranceOptions{0.5, 0.03});
    }
  }
  check_diff_cases(cases);
}

TEST_CASE("diff agrees with the reference whatever kind of error there is") {
  const std::vector<double> golden = normal_values(40'000, 3);
  const std::vector<double> noise = normal_values(40'000, 4);
  const std::vector<double (*)(double, double)> errors = {
      [](double g, double) { return g; },
      [](double g, double n) { return g + 1e-6 * n; },
      [](double g, double n) { return g * (1 + 1e-7 * n); },
      [](double g, double n) { return g * (1 + 4e-3 * n); },
      [](double g, double n) { return g + 1e-5 * (1 + std::fabs(g)) * (1 + 1e-7 * n); },
      [](double g, double n) { return n > 3.5 ? g + 1 : g; },
      [](double g, double) { return g + 1; },
      [](double g, double) { return 2 * g; },
      [](double g, double) { return -g; },
      [](double g, double) { return 0.05 * g; },
      [](double g, double) { return 1e-7 * g; },
      [](double g, double n) { return g < 0 ? g : g * (1 + n / 3); },
      [](double, double) { return 0.0; },
      [](double, double n) { return n; }};
  std::vector<DiffCase> cases;
  for (const auto error : errors) {
    for (const double scale : {1.0, 1e-38, 1e30}) {
      std::vector<double> g(golden.size());
      std::vector<double> t(golden.size());
      for (std::size_t i = 0; i < g.size(); ++i) {
        g[i] = golden[i] * scale;
        t[i] = error(golden[i], noise[i]) * scale;
      }
      cases.emplace_back(DType::f32, g, DType::f32, t, ToleranceOptions{1e-5 * scale, 1e-5});
      if (scale != 1) continue;
      cases.emplace_back(DType::bf16, g, DType::bf16, t, ToleranceOptions{0.0, 0x1p-7});
      cases.emplace_back(DType::f32, g, DType::f16, t, ToleranceOptions{0.0, 0.0});
    }
  }
  check_diff_cases(cases);
}

TEST_CASE("a difference that f32 would round onto the bound is still a mismatch") {
  // The first block sets the records, so that the second is decided by the screen alone.
  std::vector<double> golden(4096, 1);
  std::vector<double> test = golden;
  golden[0] = 0;
  test[0] = 100;
  golden[1] = 1.5;
  test[1] = -1.5;
  golden[3000] = -0x1p-30;
  test[3000] = 1;
  check_diff_cases({{DType::f32, golden, DType::f32, test, {1.0, 0.0}}});
}

TEST_CASE("the closest ratio above many ties is still the largest") {
  std::vector<DiffCase> cases;
  for (const auto& [dtype, n] : {std::pair(DType::bf16, 63.0), std::pair(DType::f16, 511.0)}) {
    // No fraction of numbers this small lies between (n - 1) / (4n - 3) and n / (4n + 1).
    std::vector<double> g(10'000, 4 * n - 3);
    std::vector<double> t(g.size(), g[0] - (n - 1));
    // The first pair has set every other record.
    g[0] = 4 * n + 3;
    g[9'000] = 4 * n + 1;
    for (const int at : {0, 9'000}) t[at] = g[at] - n;
    cases.emplace_back(dtype, g, dtype, t, ToleranceOptions{0.0, 0.0});
  }
  check_diff_cases(cases);
}

TEST_CASE("a record is found among the ties of values that were rounded to a grid") {
  const std::vector<std::pair<double, double>> late_pairs = {{0.25, 0.25},
                                                             {0x1.fep-4, -0x1p-40},
                                                             {-0x1.fep-4, 0x1p-40},
                                                             {0.125, 0.25 + 0x1p-25},
                                                             {0.125, -0.0},
                                                             {0, 0x1p-140},
                                                             {8.5, 8.5},
                                                             {-8, -9},
                                                             {0x1p-130, -0x1p-149},
                                                             {0.5, 0.875}};
  std::vector<DiffCase> cases;
  for (const auto& [golden, test] : late_pairs) {
    for (const DType dtype : {DType::bf16, DType::f16, DType::f32}) {
      std::vector<double> g = rounded(dtype, normal_values(20'000, 5));
      g[0] = std::ldexp(2 - std::ldexp(1.0, -float_format(dtype).mantissa_bits), -3);
      std::vector<double> t;
      t.reserve(g.size());
      for (const double value : g) t.push_back(std::round(2 * value) / 2);
      g[15'000] = golden;
      t[15'000] = test;
      cases.emplace_back(dtype, g, DType::f32, t, ToleranceOptions{0.3, 0.01});
    }
  }
  check_diff_cases(cases);
}

TEST_CASE("a record is found where few values were rounded to zero") {
  std::vector<DiffCase> cases;
  for (const auto& [golden, test] : {std::pair(1.0, 1.0), {1.25, 0.0}, {1.75, 0.125}, {1.0, 2.5}}) {
    std::vector<double> g(20'000, 1.75);
    std::vector<double> t(g.size(), 1.625);
    g[0] = 1.5;
    t[0] = 0;
    // So that the distance itself is no record.
    g[1] = 64;
    t[1] = 32;
    g[15'000] = golden;
    t[15'000] = test;
    cases.emplace_back(DType::bf16, g, DType::f32, t, ToleranceOptions{0.3, 0.01});
  }
  check_diff_cases(cases);
}

TEST_CASE("the peaks of each side are found in a late chunk that sets no other record") {
  std::vector<double> golden(300'000, 1);
  std::vector<double> test(golden.size(), 1.5);
  golden[0] = -64;
  test[0] = 32;
  test[1] = -16;
  golden[150'000] = test[150'000] = 2;
  golden[290'000] = -20;
  test[290'000] = -40;
  on_every_backend([&](Engine& engine) {
    const DiffState state = compare_tensors(engine, make_tensor(DType::bf16, {300'000}, golden),
                                            make_tensor(DType::f32, {300'000}, test))
                                .state;
    CHECK(state.max_golden == 2);
    CHECK(state.max_abs_golden == 64);
    CHECK(state.max_abs_test == 40);
  });
}

TEST_CASE("64-bit integers that one double stands for are told apart") {
  const std::vector<std::int64_t> golden(40, std::int64_t{1} << 53);
  std::vector<std::int64_t> test = golden;
  ++test[21];
  on_every_backend([&](Engine& engine) {
    for (const DType dtype : {DType::i64, DType::u64}) {
      const DiffState state =
          engine.backend().diff({golden.data(), dtype}, {test.data(), dtype}, 40, {});
      CHECK(state.mismatches == 1);
      CHECK(state.max_abs == 1);
    }
  });
}

TEST_CASE("NaN and infinity are counted, and kept out of the sums") {
  const std::vector<double> specials = {kNan, HUGE_VAL, -HUGE_VAL, 1.5, 0};
  std::vector<double> golden = normal_values(3000, 5);
  std::vector<double> test = normal_values(3000, 6);
  for (std::size_t i = 0; i < specials.size() * specials.size(); ++i) {
    golden[i * 113 + 7] = specials[i / specials.size()];
    test[i * 113 + 7] = specials[i % specials.size()];
  }
  std::vector<DiffCase> cases;
  for (const DType dtype : {DType::f64, DType::f32, DType::f16, DType::bf16, DType::f8e5m2}) {
    for (const bool equal_nan : {false, true}) {
      cases.emplace_back(dtype, golden, dtype, test,
                         ToleranceOptions{.atol = 1.0, .rtol = 0.1, .equal_nan = equal_nan});
    }
  }
  check_diff_cases(cases);
}

TEST_CASE("no result is lost to overflow or underflow") {
  std::vector<DiffCase> cases;
  for (const double golden_scale : {1e-300, 1e-160, 1.0, 1e160, 1e300}) {
    for (const double ratio : {1e-8, 1.0}) {
      cases.emplace_back(DType::f64, normal_values(1100, 7, golden_scale), DType::f64,
                         normal_values(1100, 8, golden_scale * ratio), ToleranceOptions{0.0, 0.5});
    }
  }
  cases.emplace_back(DType::f32, std::vector(40, 3e38), DType::f32, std::vector(40, -3e38),
                     ToleranceOptions{0.0, 1.5});
  check_diff_cases(cases);
}

TEST_CASE("a fused multiply-add does not move the verdict") {
  check_diff_cases(
      {{DType::f64, std::vector(64, 3.0), DType::f64, std::vector(64, 4.0), {0.1, 0.3}},
       {DType::f32, std::vector(64, 3.0), DType::f32, std::vector(64, 4.0), {0.1, 0.3}}});
}

TEST_CASE("one changed element is found at every chunk's edge, in any dtype and layout") {
  // Several chunks, also of the larger ones that a transposition takes, for the widest types.
  const Shape shape = {2, 5, 121, 250};
  const Shape nhwc = {0, 2, 3, 1};
  const std::int64_t count = element_count(shape);
  for (const DType dtype : kAllDTypes) {
    const std::string zeros(count * size_of(dtype), '\0');
    const Tensor golden = dense_tensor(source_of(zeros), dtype, shape);
    for (const bool is_transposed : {false, true}) {
      const auto test_of = [&](const std::string& bytes) {
        if (!is_transposed) return dense_tensor(source_of(bytes), dtype, shape);
        return permuted(dense_tensor(source_of(bytes), dtype, permuted(golden, nhwc).shape),
                        {0, 3, 1, 2});
      };
      // Each pass has the first and last element of every chunk changed, and must list them all.
      std::string bytes = zeros;
      const Tensor blank = test_of(zeros);
      const ChunkPlan plan = plan_chunks({&golden, &blank}, Engine().chunk_bytes());
      std::vector<Shape> changed;
      for (std::int64_t chunk = 0; chunk < plan.count(); ++chunk) {
        const Box box = plan.box(chunk);
        for (const Shape& index : {box.origin, box.index_of(box.count() - 1)}) {
          const auto at = std::inner_product(index.begin(), index.end(), blank.strides.begin(), 0L);
          bytes.replace(at * size_of(dtype), size_of(dtype), stored_bytes(dtype, {1}));
          changed.push_back(index);
        }
      }
      std::sort(changed.begin(), changed.end());
      const Tensor test = test_of(bytes);
      on_every_backend([&](Engine& engine) {
        const DiffTotals totals = compare_tensors(engine, golden, test, {.worst = count});
        std::vector<Shape> found;
        for (const Mismatch& mismatch : totals.worst) found.push_back(mismatch.index);
        CAPTURE(name_of(dtype), is_transposed);
        REQUIRE(totals.elements == count);
        REQUIRE(totals.state.mismatches == std::ssize(changed));
        REQUIRE(found == changed);
      });
    }
  }
}

TEST_CASE("one changed element or NaN is found at every place in a block") {
  constexpr std::int64_t kLength = 2067;
  for (const DType dtype : {DType::f64, DType::f32, DType::f16, DType::bf16, DType::u8}) {
    const std::string golden = stored_bytes(dtype, std::vector(kLength, 8.0));
    on_every_backend([&](Engine& engine) {
      const std::int64_t step = engine.device() == "cpu" ? 1 : 73;
      std::int64_t missed = 0;
      for (std::int64_t at = 0; at < kLength; at += step) {
        std::string test = golden;
        const double wrong = at % 3 == 0 && is_float(dtype) ? kNan : 9;
        test.replace(at * size_of(dtype), size_of(dtype), stored_bytes(dtype, {wrong}));
        const DiffState state = engine.backend().diff({golden.data(), dtype}, {test.data(), dtype},
                                                      kLength, {.atol = 0.5, .rtol = 0.01});
        missed += state.mismatches == 1 ? 0 : 1;
      }
      CAPTURE(name_of(dtype));
      REQUIRE(missed == 0);
    });
  }
}

TEST_CASE("threads and shards do not change a bit") {
  const Tensor golden = make_tensor(DType::f32, {700, 999}, normal_values(699'300, 9));
  const Tensor test = make_tensor(DType::f32, {700, 999}, normal_values(699'300, 10));
  const auto bits_with = [&](int threads, std::int64_t shards) {
    Engine engine({.threads = threads});
    DiffTotals totals;
    for (std::int64_t shard = shards; shard-- > 0;) {
      totals.merge(compare_tensors(engine, golden, test, {{}, 5, {shard, shard + 1, shards}}));
    }
    ArchiveWriter archive;
    archive(totals);
    return archive.bytes();
  };
  const std::string single = bits_with(1, 1);
  CHECK((bits_with(7, 1) == single));
  CHECK((bits_with(2, 5) == single));
  CHECK((bits_with(3, 64) == single));
}

}  // namespace
}  // namespace tensoreval::testing
