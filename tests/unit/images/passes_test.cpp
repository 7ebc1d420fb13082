#include <cmath>

#include "lib/metrics/psnr.h"
#include "lib/metrics/ssim.h"
#include "tests/support/backends.h"
#include "tests/support/catch.h"
#include "tests/support/reference_images.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {
namespace {

/// A [n,c,h,w] view of random bytes whose axes lie in memory in this order.
Tensor stored_in_order(const Shape& shape, const Shape& order, std::uint64_t seed) {
  Shape stored(4);
  Shape back(4);
  for (int axis = 0; axis < 4; ++axis) {
    stored[axis] = shape[order[axis]];
    back[order[axis]] = axis;
  }
  const auto values = typical_values(DType::u8, element_count(shape), seed);
  return permuted(make_tensor(DType::u8, stored, values), back);
}

double psnr_of_constants(Engine& engine, DType dtype, const Shape& shape, double golden,
                         double test, double peak) {
  const auto constant = [&](double value) {
    Tensor tensor = make_tensor(dtype, {1, 1, 1, shape[3]}, std::vector<double>(shape[3], value));
    tensor.shape = shape;
    tensor.strides = {0, 0, 0, 1};
    return tensor;
  };
  const BatchTotals totals = sum_squared_errors(engine, {constant(golden), constant(test)});
  return psnr_of(mean_squared_error(totals.images.at(0)), peak);
}

}  // namespace

TEST_CASE("Each image gets its own squared error, in any memory order and at any size") {
  const std::vector<Shape> orders = {{0, 1, 2, 3}, {0, 2, 3, 1}, {3, 2, 1, 0}};
  Engine engine;
  for (const Shape& shape : std::vector<Shape>{{700, 1, 28, 28}, {2, 3, 301, 307}, {5, 4, 1, 3}}) {
    for (std::size_t pair = 0; pair < 2 * orders.size(); ++pair) {
      CAPTURE(shape, pair);
      const ImageBatch batch = {stored_in_order(shape, orders[pair / 2], 1),
                                stored_in_order(shape, orders[pair % 2], 2)};
      const std::vector<double> golden = values_of(batch.golden);
      const std::vector<double> test = values_of(batch.test);
      const std::int64_t size = element_count(shape) / shape[0];
      const BatchTotals totals = sum_squared_errors(engine, batch);
      std::int64_t right = 0;
      for (const auto& [index, image] : totals.images) {
        const long double expected =
            reference_squared_error(&golden.at(index * size), &test.at(index * size), size);
        if (image.elements == size && image.sum_dd.value() == expected) ++right;
      }
      CHECK(right == shape[0]);
    }
  }
}

TEST_CASE("PSNR does not drift over the six million values of a 1080p image") {
  Engine engine;
  CHECK(psnr_of_constants(engine, DType::f32, {1, 3, 1080, 1920}, 100, 103, 255) ==
        Approx(38.588379).epsilon(0).margin(1e-6));
}

TEST_CASE("PSNR survives squares that overflow or underflow") {
  on_every_backend([](Engine& engine) {
    for (const double size : {1e300, 1e160, 1e-160, 1e-300, 0x1p-1070}) {
      CAPTURE(size);
      CHECK(psnr_of_constants(engine, DType::f64, {1, 1, 2, 19}, 0, size, 8 * size) ==
            Approx(20 * std::log10(8.0)).epsilon(1e-12));
    }
    CHECK(psnr_of_constants(engine, DType::f64, {1, 1, 2, 19}, -1.5e308, 1.5e308, 3e307) ==
          Approx(-20).epsilon(1e-12));
    CHECK(psnr_of_constants(engine, DType::f32, {1, 1, 2, 19}, -0x1p127, 0x1p127, 0x1p128) == 0);
  });
}

TEST_CASE("SSIM in chunks counts each window once, and averages the channels") {
  Engine engine;
  for (const Shape& shape : std::vector<Shape>{{2, 3, 700, 450}, {900, 2, 13, 17}}) {
    CAPTURE(shape);
    const ImageBatch batch = {stored_in_order(shape, {0, 2, 3, 1}, 1),
                              stored_in_order(shape, {0, 1, 2, 3}, 2)};
    const BatchTotals totals = sum_ssim(engine, batch, 255);
    REQUIRE(static_cast<std::int64_t>(totals.images.size()) == shape[0]);

    // The kernel on whole planes, which its own tests hold against long double.
    const std::vector<double> golden = values_of(batch.golden);
    const std::vector<double> test = values_of(batch.test);
    const std::int64_t windows = shape[1] * (shape[2] - 10) * (shape[3] - 10);
    std::int64_t first = 0;
    double worst = 0;
    for (const auto& [index, image] : totals.images) {
      double sum = 0;
      for (int channel = 0; channel < shape[1]; ++channel, first += shape[2] * shape[3]) {
        sum += engine.backend().ssim_sums({&golden[first], DType::f64}, {&test[first], DType::f64},
                                          {shape[2], shape[3], 255}, 1)[0];
      }
      worst += std::abs(mean_ssim(image) - sum / static_cast<double>(windows));
    }
    CHECK(worst < 1e-12);
  }
}

}  // namespace tensoreval::testing
