#include "lib/tensor/tensor.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "lib/tensor/layout.h"
#include "lib/tensor/slice.h"
#include "lib/tensor/tensor_reader.h"
#include "tensoreval/error.h"
#include "tests/support/catch.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {
namespace {

/// The box's bytes, fetched one element at a time from the definition of strides.
std::string gathered_plainly(const Tensor& view, const Box& box, const std::string& bytes) {
  const int size = size_of(view.dtype);
  std::string out;
  for (std::int64_t i = 0; i < box.count(); ++i) {
    const Shape index = box.index_of(i);
    const auto steps = std::inner_product(index.begin(), index.end(), view.strides.begin(), 0L);
    out.append(bytes, view.offset + steps * size, size);
    if (view.big_endian) std::reverse(out.end() - size, out.end());
  }
  return out;
}

std::string random_bytes(std::int64_t count, std::mt19937_64& random) {
  std::string bytes(count, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

Box random_box(const Shape& shape, std::mt19937_64& random) {
  Box box = Box::whole(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (random() % 2 == 0) continue;
    box.origin[axis] = static_cast<std::int64_t>(random() % shape[axis]);
    box.extent[axis] = 1 + static_cast<std::int64_t>(random() % (shape[axis] - box.origin[axis]));
  }
  return box;
}

Tensor random_view(Tensor tensor, std::mt19937_64& random) {
  Shape axes(tensor.shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::shuffle(axes.begin(), axes.end(), random);
  Slice slice(axes.size());
  for (SliceItem& item : slice) item.step = Shape{1, 1, 1, 1, -1, 2, -3}[random() % 7];
  tensor.big_endian = random() % 4 == 0;
  return sliced(permuted(tensor, axes), slice);
}

TEST_CASE("any box or run of any view reads as its strides say") {
  std::mt19937_64 random(1);
  const std::vector<Shape> shapes = {{}, {7}, {33, 47}, {3, 1, 700}, {2, 19, 17, 35}, {150, 300}};
  for (int round = 0; round < 240; ++round) {
    const DType dtype = std::array{DType::u8, DType::u16, DType::u32, DType::u64}[round % 4];
    const Shape& shape = shapes[round / 4 % shapes.size()];
    const std::string bytes = random_bytes(element_count(shape) * size_of(dtype) + 1, random);
    const Tensor view = random_view(dense_tensor(source_of(bytes), dtype, shape, 1), random);
    const Box box = random_box(view.shape, random);
    CAPTURE(round, view.shape, view.strides, box.origin, box.extent);
    std::string out(box.count() * size_of(dtype), '\0');
    TensorReader(view).read(box, reinterpret_cast<std::byte*>(out.data()));
    REQUIRE((out == gathered_plainly(view, box, bytes)));

    const Box run = random_box({view.count()}, random);
    out.resize(run.count() * size_of(dtype));
    TensorReader(reshaped(view, {-1})).read(run, reinterpret_cast<std::byte*>(out.data()));
    const std::string all = gathered_plainly(view, Box::whole(view.shape), bytes);
    REQUIRE((out == all.substr(run.origin[0] * size_of(dtype), out.size())));
  }
}

TEST_CASE("slices select what NumPy's do") {
  const Tensor tensor = make_tensor(DType::i32, {3, 4}, counting_values(12));
  const std::vector<std::tuple<std::string, Shape, std::vector<double>>> rows = {
      {"1", {4}, {4, 5, 6, 7}},
      {"-1,-2", {}, {10}},
      {"::-1,0", {3}, {8, 4, 0}},
      {"...,3:0:-2", {3, 2}, {3, 1, 7, 5, 11, 9}},
      {"[None, 2:99, -99:1]", {1, 1, 1}, {8}},
      {"2:1", {0, 4}, {}},
      {"0,99::-9223372036854775807", {1}, {3}}};
  for (const auto& [text, shape, values] : rows) {
    const Tensor part = sliced(tensor, parse_slice(text));
    INFO(text);
    CHECK(part.shape == shape);
    CHECK(values_of(part) == values);
  }
  for (const char* bad : {"3", "-4", "0,0,0", "::0", "a", "1:2:3:4", "...,...", "", "0,,1"}) {
    INFO(bad);
    CHECK_THROWS_AS(sliced(tensor, parse_slice(bad)), Error);
  }
}

TEST_CASE("a layout is guessed from the shape") {
  const std::vector<std::pair<Shape, std::string>> rows = {
      {{2, 3, 8, 8}, "nchw"}, {{2, 8, 8, 3}, "nhwc"}, {{2, 3, 8, 3}, "nchw"}, {{8, 8, 4}, "hwc"},
      {{3, 8, 8}, "chw"},     {{5, 8, 8}, "nhw"},     {{8, 3}, "hw"},         {{}, "hw"}};
  for (const auto& row : rows) CHECK(name_of(guess_layout(row.first)) == row.second);
}

TEST_CASE("images move between layouts that have a place for them") {
  const Tensor hwc = make_tensor(DType::u8, {1, 2, 3}, counting_values(6));
  const Tensor nchw = *with_layout(hwc, Layout::hwc, Layout::nchw);
  CHECK(nchw.shape == Shape{1, 3, 1, 2});
  CHECK(values_of(nchw) == std::vector<double>{0, 3, 1, 4, 2, 5});
  CHECK_FALSE(with_layout(hwc, Layout::hwc, Layout::nhw));
}

TEST_CASE("strides that leave the source are seen, however large") {
  Tensor tensor = make_tensor(DType::f32, {2, 3}, counting_values(6));
  CHECK(tensor.is_in_bounds());
  for (const std::int64_t stride : {4L, -1L, 1L << 62, INT64_MIN}) {
    tensor.strides[0] = stride;
    CHECK_FALSE(tensor.is_in_bounds());
  }
}

}  // namespace
}  // namespace tensoreval::testing
