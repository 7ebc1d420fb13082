// Checks a result in host memory against its reference, whose order in memory is another.
#include <tensoreval/tensoreval.h>

#include <iostream>
#include <vector>

int main() try {
  using tensoreval::DType;
  const std::vector<double> reference = {0.1, 0.2, 0.3, 0.4, 0.5, 0.6};    // Row by row.
  const std::vector<float> result = {0.1F, 0.4F, 0.2F, 0.5F, 0.3F, 0.6F};  // Column by column.

  auto evaluator = tensoreval::Evaluator::on_cpu();
  const tensoreval::Comparison comparison = evaluator.diff(
      {reference.data(), DType::f64, {2, 3}}, {result.data(), DType::f32, {2, 3}, {1, 2}});

  std::cout << (comparison.pass ? "PASS" : "FAIL") << "  rel_l2 " << comparison.metrics.at("rel_l2")
            << '\n';
  return comparison.pass ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
