// --any-order, and the layouts that store channels in blocks.
#include <algorithm>
#include <numeric>
#include <random>

#include "tests/cli/findings/arrays.h"
#include "tests/support/catch.h"
#include "tests/support/expectations.h"

namespace tensoreval::testing {
namespace {

/// Each run of `rows` rows of the last axis, in an order of its own.
Array with_shuffled_rows(const Array& array, std::int64_t rows) {
  std::mt19937 random(7);
  const std::int64_t width = array.shape.back();
  Shape order(array.count() / width);
  std::iota(order.begin(), order.end(), 0);
  for (auto first = order.begin(); first != order.end(); first += rows) {
    std::shuffle(first, first + rows, random);
  }
  return array.changed([&](double, const Shape& at) {
    return array.values[order[ravel(at, array.shape) / width] * width + at.back()];
  });
}

/// [N, C, H, W] as [N, C / block, H, W, block], padded with 9s.
Array in_channel_blocks(const Array& images, std::int64_t block) {
  const Shape& shape = images.shape;
  return normal_array({shape[0], (shape[1] + block - 1) / block, shape[2], shape[3], block}, 0)
      .changed([&](double, const Shape& at) {
        const std::int64_t channel = at[1] * block + at[4];
        return channel < shape[1] ? images.values[ravel({at[0], channel, at[2], at[3]}, shape)] : 9;
      });
}

}  // namespace

TEST_CASE("diff --any-order matches slices one to one") {
  const Scratch scratch;
  const Array boxes = normal_array({3000, 6}, 1);
  Array shuffled = with_shuffled_rows(boxes, 3000);
  scratch.write("g.npy", boxes.npy());
  scratch.write("t.npy", shuffled.npy());
  scratch.write("noisy.npy", shuffled.with_mantissa(7).npy());
  scratch.write("g_columns.npy", boxes.transposed({1, 0}).npy());
  scratch.write("t_columns.npy", shuffled.transposed({1, 0}).npy());
  std::swap(shuffled.values[0], shuffled.values[6]);
  scratch.write("mixed.npy", shuffled.transposed({1, 0}).npy());
  Array twice = boxes;
  std::copy_n(boxes.values.begin(), 6, twice.values.begin() + 6);
  scratch.write("twice.npy", with_shuffled_rows(twice, 3000).npy());
  const Array batch = boxes.as({30, 100, 6});
  scratch.write("g_batch.npy", batch.npy());
  scratch.write("t_batch.npy", with_shuffled_rows(batch, 100).npy());
  scratch.write("across.npy", with_shuffled_rows(batch, 3000).npy());
  expect(scratch, "diff",
         {{"g.npy t.npy", 1},
          {"g.npy t.npy --any-order 0 --exact", 0},
          {"g.npy noisy.npy --any-order 0 --tolerance bf16", 0},
          {"g.npy noisy.npy --any-order 0 --baseline noisy.npy", 0},
          {"g.npy twice.npy --any-order 0", 1, metrics_with(R"("mismatches": 6)")},
          {"g_columns.npy t_columns.npy --any-order -1", 0},
          {"g_columns.npy mixed.npy --any-order -1", 1, metrics_with(R"("mismatches": 2)")},
          {"g_batch.npy t_batch.npy --any-order 1", 0},
          {"g_batch.npy across.npy --any-order 1", 1},
          {"g.npy t.npy --any-order 2", 2, "there is no --any-order 2"},
          {"g.npy t.npy --any-order 0 --roi 0,0,2,2", 2, "cannot go with"}});
}

TEST_CASE("diff --any-order takes each row of ids as a list, and finds the pairing that passes") {
  const Scratch scratch;
  scratch.write_npy("g.npy", DType::i64, {2, 3}, {1, 5, 9, 2, 4, 6});
  scratch.write_npy("t.npy", DType::i64, {2, 3}, {9, 1, 5, 4, 2, 6});
  scratch.write_npy("one.npy", DType::i64, {2, 3}, {9, 20, 5, 4, 2, 6});
  // TEST's (0.4, 0.1) is the nearest to both of GOLDEN's points.
  scratch.write_npy("near_g.npy", DType::f32, {2, 2}, {0, 0, 0.7, 0});
  scratch.write_npy("near_t.npy", DType::f32, {2, 2}, {1.1, 0, 0.4, 0.1});
  expect(scratch, "diff --any-order",
         {{"1 g.npy t.npy", 0},
          {"1 g.npy one.npy", 1, metrics_with(R"("mismatches": 1)")},
          {"0 near_g.npy near_t.npy --atol 0.45", 0}});
}

TEST_CASE("a blocked layout is read as NCHW, without its padding") {
  const Scratch scratch;
  const Array images = normal_array({2, 6, 5, 3}, 2);
  scratch.write("g.npy", images.npy());
  scratch.write("nhwc.npy", images.transposed({0, 2, 3, 1}).npy());
  scratch.write("four.bin", in_channel_blocks(images, 4).raw());
  scratch.write("four.npy", in_channel_blocks(images, 4).npy());
  scratch.write("sixteen.bin", in_channel_blocks(images, 16).raw(DType::f16));
  expect(scratch, "diff",
         {{"g.npy four.bin --test-layout nchw4c --exact", 0},
          {"g.npy four.bin --test-layout NC4HW4 --exact", 0},
          {"g.npy four.npy --test-layout nchw4c --exact", 0},
          {"four.npy g.npy --golden-layout nchw4c --exact", 0},
          {"nhwc.npy four.bin --golden-layout nhwc --test-layout nchw4c --exact", 0},
          {"g.npy sixteen.bin --test-layout nchw16c --test-dtype f16", 0},
          {"four.bin four.bin --layout nchw4c --shape 2,6,5,3 --dtype f32", 0,
           metrics_with(R"("elements": 180)")},
          {"g.npy four.bin --test-layout nchw8c", 1},
          {"g.npy four.npy --test-layout nchw8c", 2, "needs the shape"},
          {"g.npy four.bin --test-layout nc4hw8", 2, "is not a layout"}});
  REQUIRE(scratch.run("dump four.bin out.npy --layout nchw4c --shape 2,6,5,3").exit_code == 0);
  CHECK(scratch.run("diff g.npy out.npy --exact").exit_code == 0);
}

}  // namespace tensoreval::testing
