#include "lib/metrics/one_pass.h"

#include "tests/support/backends.h"
#include "tests/support/catch.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {
namespace {

long double squared_distance(const std::vector<double>& left, const std::vector<double>& right) {
  long double sum = 0;
  for (std::size_t i = 0; i < left.size(); ++i) sum += (left[i] - right[i]) * (left[i] - right[i]);
  return sum;
}

long double summed_divergence(const std::vector<double>& golden, const std::vector<double>& test,
                              std::size_t width) {
  long double total = 0;
  for (std::size_t first = 0; first < golden.size(); first += width) {
    long double golden_sum = 0;
    long double test_sum = 0;
    long double gap = 0;
    for (std::size_t i = first; i < first + width; ++i) {
      golden_sum += std::exp(golden[i]);
      test_sum += std::exp(test[i]);
      gap += std::exp(golden[i]) * (golden[i] - test[i]);
    }
    total += gap / golden_sum + std::log(test_sum / golden_sum);
  }
  return total;
}

TEST_CASE("a baseline and the logits are measured without reading anything twice") {
  const Shape shape = {300, 1000};
  std::vector<std::vector<double>> values;
  std::vector<Tensor> tensors;
  for (const int seed : {1, 2, 3}) {
    values.push_back(rounded(DType::f32, normal_values(element_count(shape), seed)));
    tensors.push_back(make_tensor(DType::f32, shape, values.back()));
  }
  const LogitPass logits;
  on_every_backend([&](Engine& engine) {
    const std::int64_t before = engine.progress().done;
    const PassTotals totals =
        compare_in_one_pass(engine, tensors[0], tensors[1], {}, {tensors[2], &logits, 1});
    CHECK(engine.progress().done - before == 3 * tensors[0].byte_count());
    const auto is_near = [](const ExactSum& found, long double wanted) {
      return std::fabs(found.value() / wanted - 1) < 1e-9;
    };
    CHECK(is_near(totals.diff.sum_dd, squared_distance(values[0], values[1])));
    CHECK(is_near(totals.baseline->sum_dd, squared_distance(values[0], values[2])));
    CHECK(is_near(totals.logits->kl_sum, summed_divergence(values[0], values[1], 1000)));
  });
}

}  // namespace
}  // namespace tensoreval::testing
