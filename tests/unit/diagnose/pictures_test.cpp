#include "lib/diagnose/pictures/pictures.h"

#include <cmath>
#include <numeric>

#include "lib/diagnose/diagnose.h"
#include "tests/support/backends.h"
#include "tests/support/catch.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {
namespace {

/// The RMS error in each cell of a grid over two axes, by a plain loop.
std::vector<double> reference_map(const TensorPair& pair, int row_axis, int column_axis, int side) {
  const Shape& shape = pair.golden.shape;
  const std::int64_t height = (shape[row_axis] + side - 1) / side;
  const std::int64_t width = (shape[column_axis] + side - 1) / side;
  const std::int64_t columns = (shape[column_axis] + width - 1) / width;
  std::vector<double> cells((shape[row_axis] + height - 1) / height * columns);
  std::vector<double> counts(cells.size());
  const std::vector<double> golden = values_of(pair.golden);
  const std::vector<double> test = values_of(pair.test);
  for (std::int64_t i = 0; i < std::ssize(golden); ++i) {
    const Shape index = unravel(i, shape);
    const std::int64_t cell = index[row_axis] / height * columns + index[column_axis] / width;
    cells[cell] += (test[i] - golden[i]) * (test[i] - golden[i]);
    ++counts[cell];
  }
  for (std::size_t cell = 0; cell < cells.size(); ++cell)
    cells[cell] = std::sqrt(cells[cell] / counts[cell]);
  return cells;
}

}  // namespace

TEST_CASE("The error map holds the RMS error of each cell") {
  struct Row {
    Shape shape;
    DType dtype;
    Layout layout;
    int row_axis;
    int column_axis;
  };
  const std::vector<Row> rows = {{{2, 3, 37, 41}, DType::f32, Layout::nchw, 2, 3},
                                 {{2, 19, 33, 3}, DType::u8, Layout::nhwc, 1, 2},
                                 {{70, 601}, DType::f64, Layout::hw, 0, 1},
                                 {{5, 17, 1, 1}, DType::bf16, Layout::nchw, 0, 1},
                                 {{9, 7, 1, 65}, DType::i32, Layout::nchw, 1, 3}};
  for (const Row& row : rows) {
    const auto tensor = [&](std::uint64_t seed) {
      return make_tensor(row.dtype, row.shape,
                         normal_values(element_count(row.shape), seed, 20, 100));
    };
    const TensorPair pair = {tensor(1), tensor(2)};
    const std::vector<double> expected = reference_map(pair, row.row_axis, row.column_axis, 8);
    on_every_backend([&](Engine& engine) {
      const Pictures pictures = survey_errors(engine, pair, row.layout, 8);
      INFO(shape_text(row.shape));
      REQUIRE(pictures.map.cells.size() == expected.size());
      double worst = 0;
      for (std::size_t i = 0; i < expected.size(); ++i) {
        worst = std::max(worst, std::abs(pictures.map.cells[i] / expected[i] - 1));
      }
      CHECK(worst < 1e-5);  // The squares of a chunk are summed in f32.
      const auto& counts = pictures.histogram.counts;
      CHECK(std::accumulate(counts.begin(), counts.end(), std::int64_t{0}) == pair.golden.count());
    });
  }
}

TEST_CASE("A vector's map is folded, NaN marks its cell, and the histogram's bins double") {
  const TensorPair pair = {make_tensor(DType::f32, {8}, {0, 0, 0, 0, 0, 0, 0, HUGE_VAL}),
                           make_tensor(DType::f32, {8}, {0, 1, -1.5, 2, 0, 7, NAN, HUGE_VAL})};
  on_every_backend([&](Engine& engine) {
    const Pictures pictures = survey_errors(engine, pair, Layout::hw, 4);
    CHECK(pictures.map.rows == 2);
    CHECK(pictures.map.cells[2] == 1.5);
    CHECK(std::isnan(pictures.map.cells[6]));
    CHECK(pictures.map.cells[7] == 0);
    CHECK(pictures.histogram.edges == std::vector<double>{0, 1, 2, 4, 8});
    CHECK(pictures.histogram.counts == Shape{3, 2, 1, 1});
  });
}

TEST_CASE("A preview averages squares of pixels and shows the peak as white") {
  const Tensor golden = make_tensor(DType::f32, {1, 2, 3}, {0, 1, 2, 1, 0, 2});
  const Tensor test = make_tensor(DType::f32, {1, 2, 3}, {NAN, -5, 0, 9, 0, 2});
  const Preview preview = preview_images({golden, test}, 2, 2);
  CHECK(Shape{preview.height, preview.width, preview.channels} == Shape{1, 2, 1});
  CHECK(preview.golden == std::vector<std::uint8_t>{64, 255});
  CHECK(preview.test == std::vector<std::uint8_t>{64, 128});

  const Tensor colour = make_tensor(DType::u8, {3, 1, 2}, {1, 2, 3, 4, 5, 6});
  CHECK(preview_images({colour, colour}, 255, 8).golden ==
        std::vector<std::uint8_t>{1, 3, 5, 2, 4, 6});
}

TEST_CASE("The mismatch map counts what is outside the tolerance, however small its error") {
  // Cells are 2 x 2, over a batch of 2. The largest error is on a large value, and passes.
  std::vector<double> golden(32, 1);
  golden[0] = 1000;
  std::vector<double> test = golden;
  test[0] = 1005;
  test[3] = test[16 + 6] = 1.5;
  test[15] = NAN;
  golden[8] = test[8] = NAN;
  const TensorPair pair = {make_tensor(DType::f32, {2, 4, 4}, golden),
                           make_tensor(DType::f32, {2, 4, 4}, test)};
  on_every_backend([&](Engine& engine) {
    Pictures pictures = survey_errors(engine, pair, Layout::nhw, 2);
    diagnosis::add_mismatch_map(engine, pair, {.rtol = 0.01, .equal_nan = true}, Layout::nhw, 2,
                                pictures);
    CHECK(pictures.map.cells[0] > pictures.map.cells[1]);
    CHECK(pictures.mismatches.cells == std::vector<float>{0, 0.25, 0, 0.125});
  });
}

TEST_CASE("The row profile holds each token's relative error") {
  const TensorPair pair = {make_tensor(DType::f32, {1, 4, 2}, {3, 4, 3, 4, 30, 40, 3, 4}),
                           make_tensor(DType::f32, {1, 4, 2}, {3, 4, 3, 5, 30, 41, NAN, 4})};
  on_every_backend([&](Engine& engine) {
    const RowProfile profile = survey_errors(engine, pair, Layout::nhw, 8).profile;
    REQUIRE((profile.axis == 1 && profile.errors.size() == 4));
    CHECK(profile.errors[0] == 0);
    CHECK(profile.errors[1] == Approx(0.2));
    CHECK(profile.errors[2] == Approx(0.02));
    CHECK(std::isnan(profile.errors[3]));
  });
}

TEST_CASE("A preview that is scaled down comes with its worst area at full size") {
  std::vector<double> pixels(std::size_t{200} * 300);
  const Tensor golden = make_tensor(DType::u8, {1, 200, 300}, pixels);
  pixels[195 * 300 + 130] = 9;
  const TensorPair images = {golden, make_tensor(DType::u8, {1, 200, 300}, pixels)};
  const CloseUp area = preview_images(images, 255, 100).close_up;
  REQUIRE(Shape{area.top, area.left, area.map.rows, area.map.columns} == Shape{136, 104, 64, 64});
  const std::size_t wrong = (195 - 136) * 64 + 130 - 104;
  CHECK((area.golden[wrong] == 0 && area.test[wrong] == 9 && area.map.cells[wrong] == 9));
  CHECK(preview_images(images, 255, 300).close_up.golden.empty());
}

}  // namespace tensoreval::testing
